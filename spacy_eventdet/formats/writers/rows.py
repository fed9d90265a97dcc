"""One row an event: for CSV, for data frames and for the terminal."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ...data.codec import get_fields
from ...data.document import Record, with_fields
from ..sentences import Sentences

COLUMNS = ("id", "type", "trigger", "start", "end", "score", "sentence")
ROLES = (
    *("agent", "patient", "source", "destination", "amount"),
    *("instrument", "title", "reason", "place", "time"),
)
_OPTIONAL = ("model", "factuality")

# In East Asian locales, the full-width signs start a formula too.
_FORMULA = re.compile(r"(?![+-]?\d+([.,]\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


def to_rows(record: Record, doc: Doc) -> list[Record]:
    """Each event's values. Their columns depend on the other rows, and `Layout` gives those."""
    if not record["spans"]:
        return []
    sentences = Sentences(doc, record["text"])
    fields = get_fields(doc)
    fields.pop("id", None)
    rows = []
    for span in record["spans"]:
        start, end = span["start"], span["end"]
        before, trigger, after = sentences.around(start, end)
        sentence = " ".join(f"{before}{trigger}{after}".split())
        values = (record["id"], span["label"], trigger, start, end, span.get("score"), sentence)
        rows.append({"values": values, "fields": fields, **details(span, record["text"])})
    return rows


def details(span: Record, text: str) -> Record:
    """An event's "model", "factuality" and the words of each of its "roles", if it has them."""
    found = {name: span[name] for name in _OPTIONAL if name in span}
    if "arguments" in span:
        words = defaultdict(list)
        for argument in span["arguments"]:
            words[argument["role"]].append(text[argument["start"] : argument["end"]])
        found["roles"] = {role: " ".join("; ".join(all_).split()) for role, all_ in words.items()}
    return found


class Layout:
    """The columns of some rows: ours, the model, factuality and roles, then the input's fields.

    `event_fields` and `roles` get columns even if no row has them. Without `roles`, the general
    ones come as a set, so that the tables of the shipped details all have the same columns.
    """

    def __init__(
        self,
        rows: Iterable[Record],
        event_fields: Iterable[str] = (),
        roles: Iterable[str] | None = None,
    ) -> None:
        present, found = set(event_fields), set(roles or ())
        fields: Record = {}
        for row in rows:
            present.update(row)
            found.update(row.get("roles", ()))
            fields.update((name, name) for name in row["fields"])
        if roles is None and "roles" in present and found <= {*ROLES}:
            found.update(ROLES)
        self.optional = [name for name in _OPTIONAL if name in present]
        self.roles = [role for role in ROLES if role in found] + sorted(found - {*ROLES})
        self.fields = list(fields)
        ours = [*COLUMNS, *self.optional]
        for name in self.roles:
            while name in ours:
                name = f"role_{name}"
            ours.append(name)
        self.columns = list(with_fields(dict.fromkeys(ours), fields))

    def flatten(self, row: Record) -> Record:
        values = [
            *row["values"],
            *map(row.get, self.optional),
            *map(row.get("roles", {}).get, self.roles),
            *map(row["fields"].get, self.fields),
        ]
        return dict(zip(self.columns, values, strict=True))


def export(
    rows: Iterable[Record],
    path: Path,
    delimiter: str = ",",
    event_fields: Iterable[str] = (),
    roles: Iterable[str] | None = None,
) -> None:
    """Write CSV. `rows` is read twice, since a column may first appear in the last document."""
    layout = Layout(rows, event_fields, roles)
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(_cell, layout.columns))
        writer.writerows(map(_cell, layout.flatten(row).values()) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    # A leading apostrophe stops a spreadsheet from running the text as a formula.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
