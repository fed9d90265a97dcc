"""Events as users read them: `doc._.events` and `span._.events`."""

from bisect import bisect_left
from typing import NamedTuple
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span, SpanGroup

from .codec import EVENTS_KEY, StoredEvent, details_key, read_events
from .document import ArgumentRecord, EventRecord, Record
from .spans import read_group, read_note

# With more events than this, reading them all for each sentence would take quadratic time.
_INDEXED_ABOVE = 100


class Argument(NamedTuple):
    role: str
    span: Span
    # None on gold data.
    score: float | None = None


class Event(NamedTuple):
    trigger: Span
    type: str
    # None on gold data.
    score: float | None = None
    # "actual", "planned", "possible" or "negated"; None if nothing has judged it.
    factuality: str | None = None
    arguments: tuple[Argument, ...] = ()

    def to_dict(self) -> Record:
        """The event as a span of our JSONL, with the words of each part under "text"."""
        arguments = tuple(
            ArgumentRecord(span.start_char, span.end_char, role, score)
            for role, span, score in self.arguments
        )
        values = EventRecord(
            *(self.trigger.start_char, self.trigger.end_char, self.type, self.score),
            factuality=self.factuality,
            arguments=arguments if arguments or self.factuality else None,
        ).to_dict()
        for plain, argument in zip(values.get("arguments", ()), self.arguments, strict=True):
            plain["text"] = argument.span.text
        return {**values, "text": self.trigger.text}


def get_events(doclike: Doc | Span, key: str = EVENTS_KEY) -> list[Event]:
    """The events in `doc.spans[key]`, or those whose trigger is inside a Span."""
    if isinstance(doclike, Span):
        return _events_inside(doclike, key)
    # Whatever left our spans behind did so to the other groups too, and they would break a copy.
    for name, group in doclike.spans.items():
        if name not in (key, details_key(key)):
            read_group(group)
    return list(map(_to_event, read_events(doclike, key)))


def _to_event(stored: StoredEvent) -> Event:
    trigger, described, arguments = stored
    score = read_note(trigger).get("score")
    if described is None:
        return Event(trigger, trigger.label_, score)
    return Event(
        *(trigger, trigger.label_, score, read_note(described)["factuality"]),
        tuple(Argument(span.label_, span, read_note(span).get("score")) for span in arguments),
    )


def _events_inside(span: Span, key: str) -> list[Event]:
    doc = span.doc
    if len(doc.spans.get(key, ())) > _INDEXED_ABOVE:
        index = _indices.get(doc)
        if index is None or not index.fits(doc, key):
            index = _indices[doc] = _Index(doc, key)
        events = index.starting_in(span)
    else:
        events = get_events(doc, key)
    return [e for e in events if span.start <= e.trigger.start and e.trigger.end <= span.end]


class _Index:
    """Where a long Doc's events are in their groups. It holds no Span, which would hold the Doc."""

    def __init__(self, doc: Doc, key: str) -> None:
        stored = read_events(doc, key)
        self.groups, self.sizes = self._state(doc, key)
        places: dict[Span | None, int] = {
            span: place for place, span in enumerate(self.groups[1] or ())
        }
        self.rows = sorted(
            (event.trigger.start, place, places.get(event.described), len(event.arguments))
            for place, event in enumerate(stored)
        )

    def fits(self, doc: Doc, key: str) -> bool:
        return (self.groups, self.sizes) == self._state(doc, key)

    def starting_in(self, span: Span) -> list[Event]:
        first, end = (bisect_left(self.rows, (token,)) for token in (span.start, span.end))
        return [_to_event(self._read(*row[1:])) for row in self.rows[first:end]]

    def _read(self, place: int, described: int | None, n_arguments: int) -> StoredEvent:
        triggers, details = self.groups
        if described is None:
            return StoredEvent(triggers[place])
        header, *arguments = (details[described + i] for i in range(n_arguments + 1))
        return StoredEvent(triggers[place], header, tuple(arguments))

    @staticmethod
    def _state(doc: Doc, key: str) -> tuple[list[SpanGroup], list[int]]:
        groups = [doc.spans[key], doc.spans.get(details_key(key), ())]
        return groups, [len(doc), *map(len, groups)]


_indices: WeakKeyDictionary[Doc, _Index] = WeakKeyDictionary()

Doc.set_extension("events", getter=get_events, force=True)
Span.set_extension("events", getter=get_events, force=True)
