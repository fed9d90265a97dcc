"""CSV and TSV. In: one row a document. Out: one row an event."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..data.codec import get_fields
from ..data.document import Document, Record, with_fields
from ..data.limits import MAX_LENGTH
from ..errors import EventDetError
from .fields import find_field, from_fields, no_such_field
from .files import check_decoded, name_of, open_text
from .items import Item, attempt
from .options import ReadOptions
from .sentences import Sentences

COLUMNS = ("id", "type", "trigger", "start", "end", "score", "sentence")

_MAX_TITLE_LINES = 20
_NO_DELIMITER = "\x1f"
_FORMULA = re.compile(r"(?![+-]?\d+([.,]\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LENGTH))
    name = name_of(path)
    with open_text(path, options, newline="") as file:
        head = list(islice(file, _MAX_TITLE_LINES))
        if not "".join(head).strip():
            return
        header_line, delimiter, header = _find_header(head, name, options)
        lines = chain(head[header_line:], file)
        padded = f"{delimiter} " in head[header_line - 1]
        rows = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=padded)
        while True:
            place = f"{name}:{header_line + rows.line_num + 1}"
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                # A stray quote takes in the rows after it, so they cannot be skipped one by one.
                raise EventDetError(
                    f"{place}: not valid CSV ({error}). Put the cell in quotes, and double each "
                    "quote inside it."
                ) from None
            if "".join(cells).strip():
                yield attempt(_document, header, cells, place, options)


def _find_header(head: list[str], name: str, options: ReadOptions) -> tuple[int, str, list[str]]:
    """The first line that names the text field, its delimiter and its names."""
    for number, line in enumerate(head, 1):
        # With one column, spreadsheets in many countries leave commas unquoted.
        for delimiter in (_NO_DELIMITER, ",", ";", "\t", "|"):
            cells = _split(line, delimiter)
            # Titles fill fewer cells than the header. Under a full row, "text" is only a value.
            if find_field(cells, options.text_field) and all(
                sum(map(bool, _split(title, delimiter))) < sum(map(bool, cells))
                for title in head[: number - 1]
            ):
                check_decoded(line, f"{name}:{number}")
                return number, delimiter, _distinct(cells)
    first = next(line for line in head if line.strip())
    names = re.split("[,;\t|]", check_decoded(first, name).strip())
    raise no_such_field(name, options.text_field, names, "--text-field")


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'}_{number}"
        for number, name in enumerate(names, 1)
    ]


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


def to_rows(record: Record, doc: Doc) -> list[Record]:
    if not record["spans"]:
        return []
    sentences = Sentences(doc, record["text"])
    fields = get_fields(doc)
    id_ = fields.pop("id")
    rows = []
    for span in record["spans"]:
        start, end = span["start"], span["end"]
        before, trigger, after = sentences.around(start, end)
        sentence = " ".join(f"{before}{trigger}{after}".split())
        values = (id_, span["label"], trigger, start, end, span["score"], sentence)
        rows.append(with_fields(dict(zip(COLUMNS, values, strict=True)), fields))
    return rows


def export(rows: Iterable[Record], path: Path) -> None:
    """`rows` is read twice, since a field may first appear in the last document."""
    columns = list(dict.fromkeys(chain(COLUMNS, chain.from_iterable(rows))))
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    # A leading apostrophe stops a spreadsheet from running the text as a formula.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
