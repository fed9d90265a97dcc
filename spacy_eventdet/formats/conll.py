"""CoNLL columns: one token a line with its BIO tag, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..data.document import Document, EventRecord
from ..errors import EventDetError
from .files import numbered_lines
from .items import keep_as_triggers
from .options import ReadOptions
from .tokens import TokenText

_TAG = re.compile(r"O|[BIESLU]-.+")

Row = tuple[str, list[str]]  # the place and the cells


def read(path: Path, options: ReadOptions) -> Iterator[Document]:
    sentences = list(_sentences(path, options))
    rows = [row for _, sentence in sentences for row in sentence]
    columns = _tag_columns(rows, options) if rows else []
    numbered = all(len(cells) > 2 and cells[0].isdigit() for _, cells in rows)
    for doc_id, sentence in sentences:
        tokens = TokenText(place=sentence[0][0])
        tokens.add_sentence([cells[1 if numbered else 0] for _, cells in sentence])
        events = [
            EventRecord(*tokens.span(*span))
            for column in columns
            for span in _decode([cells[column] for _, cells in sentence])
        ]
        fields = {"doc_id": doc_id} if doc_id else {}
        document = Document(tokens.text, tokens.place, fields=fields, events=events)
        keep_as_triggers(document, options.types)
        yield document


def _sentences(path: Path, options: ReadOptions) -> Iterator[tuple[str | None, list[Row]]]:
    doc_id = None
    lines = numbered_lines(path, options)
    for _, block in groupby(lines, key=lambda numbered: not numbered[1].strip()):
        sentence = []
        for place, line in block:
            cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line else None)]
            if line.startswith("-DOCSTART-"):
                doc_id = place
            elif line.strip() and (not line.startswith("#") or _TAG.fullmatch(cells[-1])):
                sentence.append((place, cells))
        if sentence:
            yield doc_id, sentence


def _tag_columns(rows: list[Row], options: ReadOptions) -> list[int]:
    """The last column and any others that hold only tags, counted from the right."""
    for place, cells in rows:
        if len(cells) < 2 or not _TAG.fullmatch(cells[-1]):
            raise EventDetError(
                f"{place}: {' '.join(cells)!r:.60} is not a token and its tag. End each line with "
                "O, B-Type or I-Type or, if this is not a CoNLL file, name its format."
            )
    width = min(len(cells) for _, cells in rows)
    columns = [i for i in range(1 - width, 0) if all(_TAG.fullmatch(row[1][i]) for row in rows)]
    if len(columns) > 1 and not options.types:
        raise EventDetError(
            f"{rows[0][0]}: {len(columns)} columns hold BIO tags. Name the labels that mark "
            "triggers with --types; the others are kept as entities."
        )
    return columns


def _decode(tags: list[str]) -> list[tuple[int, int, str]]:
    """Spans from BIO, IOB1, BIOES or BILOU tags."""
    spans: list[tuple[int, int, str]] = []
    for index, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        if tag[0] in "IEL" and before[0] in "BI" and before[2:] == tag[2:]:
            spans[-1] = (spans[-1][0], index + 1, tag[2:])
        elif tag != "O":
            spans.append((index, index + 1, tag[2:]))
    return spans
