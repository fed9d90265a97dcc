"""Events on a Doc: `doc._.events`, and how it is stored in `doc.spans`.

Spans and custom objects in extensions do not serialise, so all is kept in a span group and its
`attrs`. Rows in `attrs` are matched to spans by value: editing the group cannot move a score or
an original offset to the wrong span.
"""

from collections.abc import Iterable
from typing import NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

EVENTS_KEY = "events"
ENTITIES_KEY = "entities"
KNOWLEDGE_KEY = "trigger_knowledge"


class Event(NamedTuple):
    trigger: Span
    type: str
    score: float | None  # None on gold data


class Trigger(NamedTuple):
    """An annotation in character offsets, end exclusive, whatever the tokens are."""

    start: int
    end: int
    label: str


def get_events(doc: Doc, key: str = EVENTS_KEY) -> list[Event]:
    """The events in `doc.spans[key]`; none if there is no such group."""
    group = doc.spans.get(key)
    if not group:
        return []
    if group.attrs.get("n_tokens", len(doc)) != len(doc):
        # Tokens were merged or split since, and spaCy does not move a group's spans with them.
        return [
            Event(doc.char_span(start, end, label, alignment_mode="expand"), label, score)  # type: ignore[arg-type]
            for start, end, label, score in group.attrs["scores"]
        ]
    scores = {
        (start, end, label): score for start, end, label, score in group.attrs.get("scores", ())
    }
    events = []
    for span in group:
        label = span.label_
        events.append(Event(span, label, scores.get((span.start_char, span.end_char, label))))
    return events


def set_events(doc: Doc, events: Iterable[Event], key: str = EVENTS_KEY) -> None:
    """Store predictions. Each trigger must carry its event's type as its label."""
    spans, scores = [], []
    for span, label, score in events:
        spans.append(span)
        scores.append([span.start_char, span.end_char, label, score])
    group = doc.spans[key] = SpanGroup(doc, name=key, spans=spans)
    group.attrs.update(scores=scores, n_tokens=len(doc))


def set_gold(
    doc: Doc,
    triggers: Iterable[Trigger],
    key: str = EVENTS_KEY,
    *,
    discontinuous: Iterable[Trigger] = (),
) -> list[Trigger]:
    """Store gold triggers, which makes `doc` a labelled document even if there are none.

    A trigger that starts or ends inside a token is widened to the token's edges for training,
    and `get_triggers` still gives its own offsets. Returns the triggers that were widened.
    """
    spans: dict[Trigger, Span] = {}
    originals, widened = [], []
    for trigger in sorted(set(triggers)):
        span = doc.char_span(*trigger, alignment_mode="expand")
        if not span:
            raise ValueError(f"{trigger} covers no token")
        spans[_offsets(span)] = span
        originals.append([*_offsets(span), trigger.start, trigger.end])
        if _offsets(span) != trigger:
            widened.append(trigger)
    attrs = {"originals": originals} if widened else {}
    if rows := [list(trigger) for trigger in sorted(discontinuous)]:
        attrs["discontinuous"] = rows
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=list(spans.values()))
    return widened


def get_triggers(doc: Doc, key: str = EVENTS_KEY) -> set[Trigger]:
    """The group's triggers, with the offsets that they had before any widening."""
    group = doc.spans.get(key)
    if not group:
        return set()
    originals: dict[Trigger, list[Trigger]] = {}
    for start, end, label, own_start, own_end in group.attrs.get("originals", ()):
        originals.setdefault(Trigger(start, end, label), []).append(
            Trigger(own_start, own_end, label)
        )
    return {own for stored in map(_offsets, group) for own in originals.get(stored, [stored])}


def get_discontinuous(doc: Doc, key: str = EVENTS_KEY) -> set[Trigger]:
    """Gold triggers with a gap, first to last character. No span can express them."""
    return {Trigger(*row) for row in doc.spans[key].attrs.get("discontinuous", ())}


def _offsets(span: Span) -> Trigger:
    return Trigger(span.start_char, span.end_char, span.label_)


Doc.set_extension("events", getter=get_events, force=True)
