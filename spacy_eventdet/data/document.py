"""A text and its events in character offsets, free of any tokeniser. Every `end` is exclusive."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

# A row of plain values, as in a JSON line.
Record: TypeAlias = dict[str, Any]

# Where several fit, the first wins.
FACTUALITIES = ("negated", "possible", "planned", "actual")


class Extent(NamedTuple):
    """A labelled stretch of text: a trigger, an entity, or where a label was skipped."""

    start: int
    end: int
    label: str

    def overlaps(self, other: "Extent") -> bool:
        return self.start < other.end and other.start < self.end


class ArgumentRecord(NamedTuple):
    start: int
    end: int
    role: str
    score: float | None = None


class EventRecord(NamedTuple):
    start: int
    end: int
    label: str
    # None on gold data.
    score: float | None = None
    # These two are None where that layer was not annotated.
    factuality: str | None = None
    arguments: tuple[ArgumentRecord, ...] | None = None
    # The trigger is discontinuous, and the offsets are its first and last character.
    has_gap: bool = False

    @property
    def trigger(self) -> Extent:
        return Extent(self.start, self.end, self.label)

    def shift(self, by: int) -> "EventRecord":
        arguments = self.arguments and tuple(
            a._replace(start=a.start + by, end=a.end + by) for a in self.arguments
        )
        return self._replace(start=self.start + by, end=self.end + by, arguments=arguments)

    def to_dict(self) -> Record:
        """A span of our JSONL. What was not annotated is left out."""
        span = {"start": self.start, "end": self.end, "label": self.label}
        span |= _present({"score": self.score, "factuality": self.factuality})
        if self.arguments is not None:
            span["arguments"] = [_present(argument._asdict()) for argument in self.arguments]
        return span


@dataclass
class Document:
    text: str
    # The file and line, for messages.
    place: str = ""
    id: Any = None
    # The record's other fields.
    fields: Record = field(default_factory=dict)
    # None if the text is unlabelled, and empty if it has no events.
    events: list[EventRecord] | None = None
    # The types of which every event is marked; None for all. It says nothing of the others.
    complete_for: frozenset[str] | None = None
    # Where an event of that type may be unmarked. An empty label stands for any type.
    skipped: list[Extent] = field(default_factory=list)
    entities: list[Extent] = field(default_factory=list)
    # Whether entities were annotated, so that an empty list means that the text has none.
    has_entities: bool = False

    def __post_init__(self) -> None:
        if self.id is None:
            self.id = self.place


def merge_events(events: Iterable[EventRecord]) -> list[EventRecord]:
    """In the order of the text. Events that share a trigger and a type become one."""
    merged: dict[tuple[int, int, str, bool], EventRecord] = {}
    for event in events:
        key = event.start, event.end, event.label, event.has_gap
        merged[key] = _merge(merged[key], event) if key in merged else event
    return [merged[key] for key in sorted(merged)]


def _merge(first: EventRecord, second: EventRecord) -> EventRecord:
    stated = (value for value in FACTUALITIES if value in (first.factuality, second.factuality))
    arguments = first.arguments
    if second.arguments is not None:
        arguments = tuple(dict.fromkeys((*(first.arguments or ()), *second.arguments)))
    return first._replace(factuality=next(stated, None), arguments=arguments)


def with_fields(record: Record, fields: Record) -> Record:
    """Add the input's fields to a record of ours. One whose name is taken becomes input_NAME."""
    merged = dict(record)
    for name, value in fields.items():
        while name in merged:
            name = f"input_{name}"
        merged[name] = value
    return merged


def _present(values: Record) -> Record:
    return {name: value for name, value in values.items() if value is not None}
