"""Telling suggestions that nobody has accepted from gold labels.

Label Studio and Prodigy record that a person has answered. Elsewhere our own marks have to.
"""

import json
import zlib
from typing import Any

from ...data.document import Record
from .draft import Draft

# In our JSONL, a field with a fingerprint of the spans as they were suggested.
UNCHECKED = "unchecked"
UNACCEPTED = f'suggestions that nobody has accepted: change their spans, or delete "{UNCHECKED}"'
# In doccano and brat, which take what they import for a person's work, a span with this label.
MARKER = "DELETE_WHEN_CHECKED"


def fingerprint(spans: Any) -> str:
    return f"{zlib.crc32(json.dumps(spans, sort_keys=True).encode()):08x}"


def take_unchecked(fields: Record) -> bool:
    """Take our field out. Returns whether the record is still as it was suggested."""
    if not isinstance(fields.get(UNCHECKED), str):
        return False
    is_unchanged = fields.pop(UNCHECKED) == fingerprint(fields.get("spans"))
    return is_unchanged and fields.get("answer") != "accept"


def still_marked(draft: Draft) -> str:
    """The reason to leave a document out, if it still has the marker."""
    is_marked = any(mention.label == MARKER for mention in draft.mentions)
    return f"suggestions that still have their {MARKER} span" if is_marked else ""
