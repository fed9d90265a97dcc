"""Recognising annotations that no reader understands, and saying what to do about them."""

import re
import shlex
from collections.abc import Collection, Iterable
from typing import Any

from ...data.document import Record
from ...errors import EventDetError

SPAN_EXAMPLE = '{"start": 7, "end": 15, "label": "Arrest"}'
REWRITE = (
    "JSONL, one document a line, with character offsets: "
    f'{{"text": "Police arrested him.", "spans": [{SPAN_EXAMPLE}]}}'
)

_ANNOTATION_NAME = re.compile(r"trigger|^events?$|(annotations?|mentions|spans|entities)$", re.I)
_OFFSET_NAME = re.compile(r"^(start|begin|span)(_?(char|idx|index|pos))?$|offset|trigger", re.I)
_MAX_DEPTH = 8


def unknown_layout(place: str, found: str) -> EventDetError:
    return EventDetError(f"{place}: no reader knows this layout: {found}. Rewrite it as {REWRITE}")


def unknown_fields(place: str, names: list[str]) -> EventDetError:
    return unknown_layout(place, f"its annotations seem to be in {', '.join(map(repr, names))}")


def ask_for_types(place: str, why: str, labels: Iterable[str]) -> EventDetError:
    names = (f'"{name}"' if "," in name else name for name in sorted(set(labels) - {""}))
    listed = shlex.quote(",".join(names))
    return EventDetError(
        f"{place}: {why}. Keep the event types in --types {listed}; labels that you leave out are "
        "entities."
    )


def annotation_fields(record: Record, known: Collection[str] = ()) -> list[str]:
    """The other fields that, by their name or their content, look like annotations."""
    return [
        name
        for name, value in record.items()
        if name not in known and value and (_ANNOTATION_NAME.search(name) or _has_offsets(value))
    ]


def _has_offsets(value: Any, depth: int = 0) -> bool:
    match value:
        case [int(), int(), str(), *_] | [str(), int(), int(), *_]:
            return True
        case dict() if any(_OFFSET_NAME.search(str(key)) for key in value):
            return True
        case dict() | list() if depth < _MAX_DEPTH:
            parts = value.values() if isinstance(value, dict) else value
            return any(_has_offsets(part, depth + 1) for part in parts)
    return False
