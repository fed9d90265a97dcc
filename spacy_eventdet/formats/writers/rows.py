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
    """An event's "factuality", and the words of each of its "roles", if it has them."""
    found = {"factuality": span["factuality"]} if "factuality" in span else {}
    if "arguments" in span:
        words = defaultdict(list)
        for argument in span["arguments"]:
            words[argument["role"]].append(text[argument["start"] : argument["end"]])
        found["roles"] = {role: " ".join("; ".join(all_).split()) for role, all_ in words.items()}
    return found


class Layout:
    """The columns that some rows need: ours, then factuality and roles, then the input's fields."""

    def __init__(self, rows: Iterable[Record]) -> None:
        has_factuality = has_roles = False
        roles: set[str] = set()
        fields: Record = {}
        for row in rows:
            has_factuality |= "factuality" in row
            has_roles |= "roles" in row
            roles.update(row.get("roles", ()))
            fields.update((name, name) for name in row["fields"])
        ours = [*COLUMNS, *["factuality"] * has_factuality]
        # The general roles come as a set, so that one model's tables all have the same columns.
        self.roles = ROLES if has_roles and roles <= {*ROLES} else sorted(roles)
        self.has_factuality, self.fields = has_factuality, list(fields)
        ours += [f"role_{role}" if role in ours else role for role in self.roles]
        self.columns = list(with_fields(dict.fromkeys(ours), fields))

    def flatten(self, row: Record) -> Record:
        values = [
            *row["values"],
            *[row.get("factuality")] * self.has_factuality,
            *map(row.get("roles", {}).get, self.roles),
            *map(row["fields"].get, self.fields),
        ]
        return dict(zip(self.columns, values, strict=True))


def export(rows: Iterable[Record], path: Path) -> None:
    """Write CSV. `rows` is read twice, since a column may first appear in the last document."""
    layout = Layout(rows)
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, layout.columns))
        writer.writerows(map(_cell, layout.flatten(row).values()) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    # A leading apostrophe stops a spreadsheet from running the text as a formula.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
