"""CoNLL columns: one token a line with its tag, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...errors import EventDetError
from ..files import name_of, numbered_lines
from ..gold.draft import Draft
from ..gold.refusals import unknown_layout
from ..items import Item, attempt
from ..options import ReadOptions
from . import webanno
from .tags import BARE_TYPE, TAG, from_tags

# With fewer rows than this that end in O or a BIO tag, a ragged file is something else.
_MIN_TAGGED_SHARE = 0.25
_QUOTED = re.compile(r'"([^"]|"")+"')
_LABEL_STUDIO_ROW = re.compile(r"(\S+) (-X-) (_) (.+)")  # its labels may hold spaces
_HEADING = re.compile(r"(\w+[_ -])?(tag|label)s?", re.I)


class _Row(NamedTuple):
    place: str
    cells: list[str]
    has_tabs: bool


class _Layout(NamedTuple):
    width: int
    is_numbered: bool
    has_bare_tags: bool


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    lines = list(numbered_lines(path, options))
    if any(line.startswith(webanno.HEADER) for _, line in lines[:5]):
        yield from webanno.read(path, options)
        return
    sentences = list(_sentences(lines))
    rows = [row for _, sentence in sentences for row in sentence]
    _drop_last_columns(rows)
    tagged = [row.cells for row in rows if len(row.cells) > 1 and TAG.fullmatch(row.cells[-1])]
    is_even = bool(tagged) and len({len(row.cells) for row in rows}) == 1
    if not is_even and len(tagged) < _MIN_TAGGED_SHARE * len(rows):
        first = next(line.strip() for _, line in lines if line.strip())
        yield unknown_layout(
            name_of(path), f"it starts with {first!r:.80}, and has no token and tag a line"
        )
    elif rows:
        widths = Counter(sorted(map(len, tagged)))
        layout = _Layout(
            width=widths.most_common(1)[0][0],
            is_numbered=all(len(cells) > 2 and cells[0].isdigit() for cells in tagged),
            has_bare_tags=all(cells[-1] == "O" for cells in tagged),
        )
        columns = [
            i for i in range(1 - min(widths), -1) if all(TAG.fullmatch(c[i]) for c in tagged)
        ]
        for doc_id, sentence in sentences:
            yield attempt(_draft, sentence, doc_id, layout, [*columns, -1])


def _sentences(lines: list[tuple[str, str]]) -> Iterator[tuple[str | None, list[_Row]]]:
    doc_id, is_first = None, True
    # Label Studio puts one -DOCSTART- above all of its texts.
    has_documents = sum(line.startswith("-DOCSTART-") for _, line in lines) > 1
    for _, block in groupby(lines, key=lambda numbered: not numbered[1].strip()):
        sentence = []
        for place, line in block:
            row = _Row(place, _split(line), "\t" in line)
            if line.startswith("-DOCSTART-"):
                doc_id = place if has_documents else None
            # A line of only "O" is a token of white space.
            elif line.strip() not in ("", "O") and not _is_comment(row):
                if not (is_first and _HEADING.fullmatch(row.cells[-1])):
                    sentence.append(row)
                is_first = False
        if sentence:
            yield doc_id, sentence


def _drop_last_columns(rows: list[_Row]) -> None:
    """Those after the tags, which hold notes such as who annotated the token."""
    if not any(TAG.fullmatch(row.cells[-1]) for row in rows if len(row.cells) > 1):
        columns = list(zip(*(row.cells for row in rows), strict=False))
        tagged = [i for i, cells in enumerate(columns) if i and all(map(TAG.fullmatch, cells))]
        for row in rows if tagged else ():
            del row.cells[tagged[-1] + 1 :]


def _split(line: str) -> list[str]:
    if match := _LABEL_STUDIO_ROW.fullmatch(line.strip()):
        return list(match.groups())
    cells = [cell.strip() for cell in re.split("\t" if "\t" in line else " +", line.strip(" \t"))]
    # A spreadsheet puts quotes round every cell, or round those that have a quote of their own.
    is_all_quoted = bool(_QUOTED.fullmatch(cells[-1]))
    return [
        cell[1:-1].replace('""', '"')
        if _QUOTED.fullmatch(cell) and (is_all_quoted or '""' in cell)
        else cell
        for cell in cells
    ]


def _is_comment(row: _Row) -> bool:
    first, *rest = row.cells
    if not first.startswith("#") or TAG.fullmatch(row.cells[-1]):
        return False
    return not rest or not (row.has_tabs or (first != "#" and len(rest) == 1))


def _draft(rows: list[_Row], doc_id: str | None, layout: _Layout, columns: list[int]) -> Draft:
    words = [_word(row, layout, len(columns)) for row in rows]
    tags = {f"column {layout.width + i + 1}": [row.cells[i] for row in rows] for i in columns}
    draft = from_tags(words, tags, rows[0].place)
    draft.fields = {"doc_id": doc_id} if doc_id else {}
    for row, word in zip(rows, words, strict=True):
        if " " in word and not row.has_tabs:
            draft.notes.append(("tokens that hold a space", f"{row.place} {word!r}"))
    return draft


def _word(row: _Row, layout: _Layout, n_tags: int) -> str:
    """Where spaces divide the columns, the extra cells of a long row are part of its token."""
    place, cells, has_tabs = row
    extra, first = len(cells) - layout.width, int(layout.is_numbered)
    word = cells[first : first + 1 + (0 if has_tabs else max(extra, 0))]
    is_bare = layout.has_bare_tags and not (extra if has_tabs else extra < 0)
    is_tag = TAG.fullmatch(cells[-1]) or (is_bare and BARE_TYPE.search(cells[-1]))
    if len(cells) <= first + n_tags or not is_tag:
        raise EventDetError(
            f"{place}: {' '.join(cells)!r:.60} is not a token and its tag. End the line with "
            f"{'O or a type' if layout.has_bare_tags else 'O, B-Type or I-Type'}."
        )
    if any(map(TAG.fullmatch, word[1:])):
        raise EventDetError(
            f"{place}: {' '.join(cells)!r:.60} has {len(cells)} columns, and most lines have "
            f"{layout.width}. Give all the same number, with tabs between."
        )
    return " ".join(word)
