"""Reading CSV and TSV: one row a document."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from ...data.document import Document
from ...data.limits import MAX_LENGTH
from ...errors import EventDetError
from ..fields import distinct_names, find_field, from_fields, no_such_field
from ..files import check_decoded, name_of, open_text, suffix
from ..items import Item, attempt
from ..options import ReadOptions
from . import tsv

_MAX_TITLE_LINES = 20
# With one column, spreadsheets in many countries leave commas unquoted.
_NO_DELIMITER = "\x1f"
_DELIMITERS = (_NO_DELIMITER, ",", ";", "\t", "|")


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LENGTH))
    name = name_of(path)
    with open_text(path, options, newline="") as file:
        head = list(islice(file, _MAX_TITLE_LINES))
        if not "".join(head).strip():
            return
        number, delimiter = _find_header(head, name, options)
        header_line = check_decoded(head[number - 1], f"{name}:{number}")
        header = distinct_names(_split(header_line, delimiter))
        lines, padded = chain(head[number:], file), f"{delimiter} " in header_line
        if delimiter == "\t" or (delimiter == _NO_DELIMITER and suffix(path) == ".tsv"):
            rows = tsv.split_rows(lines, delimiter, len(header), padded)
        else:
            rows = _split_rows(lines, delimiter, padded)
        try:
            for cells, n_lines in rows:
                if "".join(cells).strip():
                    yield attempt(_document, header, cells, f"{name}:{number + 1}", options)
                number += n_lines
        except csv.Error as error:
            # A stray quote takes in the rows after it, so they cannot be skipped one by one.
            raise EventDetError(
                f"{name}:{number + 1}: not valid CSV ({error}). Put the cell in quotes, and double "
                "each quote inside it."
            ) from None


def _split_rows(
    lines: Iterator[str], delimiter: str, padded: bool
) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of lines that it takes."""
    rows, done = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=padded), 0
    for cells in rows:
        yield cells, rows.line_num - done
        done = rows.line_num


def _find_header(head: list[str], name: str, options: ReadOptions) -> tuple[int, str]:
    """The number and delimiter of a line that names the text field, with only titles above it."""
    naming = [
        (number, delimiter)
        for number, line in enumerate(head, 1)
        for delimiter in _DELIMITERS
        if find_field(_split(line, delimiter), options.text_field)
    ]
    if headers := [(n, delimiter) for n, delimiter in naming if _is_header(head[:n], delimiter)]:
        # A title may have the word too, but with a space before it.
        return min(headers, key=lambda at: at[1] + " " in head[at[0] - 1])
    first = next(line for line in head if line.strip())
    names = re.split("[,;\t|]", check_decoded(first, name).strip())
    fix = f"delete what is above line {naming[0][0]}" if naming else "add one"
    advice = f"Name the right one with --text-field or, if that is no header, {fix}."
    raise no_such_field(name, options.text_field, names, "--text-field", advice)


def _is_header(lines: list[str], delimiter: str) -> bool:
    """Whether the last line is one. Under a header, "text" is only a value."""
    *titles, line = lines
    cells = _split(line, delimiter)
    if find_field(cells, "id"):
        return True
    if delimiter == _NO_DELIMITER:
        return all(" " in title or not title.strip() for title in titles)
    if f"{delimiter} " not in line:
        titles = [title.replace(f"{delimiter} ", " ") for title in titles]  # mere punctuation
    return all(sum(map(bool, _split(t, delimiter))) < sum(map(bool, cells)) for t in titles)


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _document(header: list[str], cells: list[str], place: str, options: ReadOptions) -> Document:
    check_decoded(" ".join(cells), place)
    record = dict(zip(header, cells, strict=False))
    if "".join(cells[len(header) :]).strip() or (
        len(cells) < len(header) and not find_field(record, options.text_field)
    ):
        raise EventDetError(
            f"{place}: the row has {len(cells)} cells and the header has {len(header)}. Put "
            "quotes round any cell that holds the delimiter or a line break."
        )
    return from_fields(record, place, options)
