"""Writing our JSONL."""

import json
import re
from collections.abc import Iterable

from ...data.document import Document, Record, with_fields


def to_record(document: Document) -> Record:
    """A line of our JSONL, with all that the document holds."""
    record: Record = {"id": document.id, "text": document.text}
    record["spans"] = [
        event.to_dict() | ({"discontinuous": True} if event.has_gap else {})
        for event in document.events or ()
    ]
    if document.entities or document.has_entities:
        record["entities"] = [entity._asdict() for entity in document.entities]
    if document.complete_for is not None:
        record["complete_for"] = sorted(document.complete_for)
    if document.skipped:
        record["skipped"] = [span._asdict() for span in document.skipped]
    return with_fields(record, document.fields)


def dump(records: Iterable[Record]) -> bytes:
    lines = (_dump(record) + "\n" for record in records)
    # These three end a line for str.splitlines and some editors.
    text = re.sub("[\x85\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", "".join(lines))
    return text.encode(errors="backslashreplace")


def _dump(record: Record) -> str:
    try:
        return json.dumps(record, ensure_ascii=False, default=str, allow_nan=False)
    except ValueError:
        # JSON has no NaN or Infinity.
        return _dump(json.loads(json.dumps(record, default=str), parse_constant=lambda _: None))
