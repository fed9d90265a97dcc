"""Splitting TSV. Spreadsheets quote its cells as in CSV; to most programs a quote is only text."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

_SAMPLE_LINES = 200
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n]) *"(?:[^"]|"")*+(?:"(?![^\t\r\n])|\Z)')


def split_rows(
    lines: Iterator[str], delimiter: str, width: int, padded: bool
) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of lines that it takes. The header has `width` cells."""
    ahead = deque(islice(lines, _SAMPLE_LINES))
    has_bare_quotes = '"' in _QUOTED_CELL.sub("", "".join(ahead))
    taken: list[str] = []

    def take() -> str:
        taken.append(ahead.popleft() if ahead else next(lines, ""))
        return taken[-1]

    while line := take():
        cells = line.rstrip("\r\n").split(delimiter)
        cells = [cell.lstrip(" ") for cell in cells] if padded else cells
        if any(cell.startswith('"') for cell in cells):
            quoted = _read_quoted(chain([line], iter(take, "")), delimiter, padded)
            if quoted and _is_quoting(taken, cells, quoted, width, has_bare_quotes):
                cells = quoted
            else:
                ahead.extendleft(reversed(taken[1:]))
                del taken[1:]
        yield cells, len(taken)
        taken.clear()


def _read_quoted(lines: Iterator[str], delimiter: str, padded: bool) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=padded))
    except csv.Error:
        return None


def _is_quoting(
    lines: list[str], plain: list[str], quoted: list[str], width: int, has_bare_quotes: bool
) -> bool:
    """Whether quotes that pair up round whole cells do so by design and not by chance."""
    if len(lines) > 1 and width > 1:
        # Between two stray quotes, each line is a row. A cell's own lines have few tabs.
        has_full_row = any(line.count("\t") + 1 >= width for line in lines[:-1])
        return not (has_full_row and all("\t" in line[1:] for line in lines[1:] if line.strip()))
    if len(lines) == 1 and len(plain) != len(quoted):
        return len(plain) != width
    return not has_bare_quotes or any('"' in cell for cell in quoted)
