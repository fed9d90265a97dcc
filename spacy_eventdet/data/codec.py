"""The one way between a Document and a Doc.

`doc.spans[key]` has a span for each trigger. If there is more to say, `doc.spans[key + "_details"]`
has each trigger again, with its factuality and followed by its arguments. It also has what no
trigger span can express: discontinuous triggers, and where a label was skipped.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from .document import (
    ArgumentRecord,
    Document,
    EventRecord,
    Extent,
    Record,
    merge_events,
    with_fields,
)
from .limits import check_tokenisable
from .spans import make_span, read_extent, read_group, read_note

EVENTS_KEY = "events"
ENTITIES_KEY = "entities"
KNOWLEDGE_KEY = "trigger_knowledge"
COMPLETE_FOR = "complete_for"


class StoredEvent(NamedTuple):
    """An event's spans. `described` is its trigger's copy among the details."""

    trigger: Span
    described: Span | None = None
    arguments: tuple[Span, ...] = ()


def to_doc(document: Document, nlp: Language, key: str | None = None) -> Doc:
    """A Doc with the id, fields and entities; with a `key`, the events too."""
    check_tokenisable(nlp, document.text, document.place)
    doc = nlp.make_doc(document.text)
    doc.user_data.update(with_fields({"id": document.id}, document.fields))
    if document.entities or document.has_entities:
        # doc.ents cannot hold nested entities or parts of tokens, so a group has them all.
        set_entities(doc, document.entities)
        doc.set_ents(
            filter_spans(Span(doc, s.start, s.end, s.label) for s in doc.spans[ENTITIES_KEY])
        )
    if key and document.events is not None:
        set_events(doc, document.events, key, document.complete_for, document.skipped)
    return doc


def from_doc(doc: Doc, key: str = EVENTS_KEY) -> Document:
    fields = get_fields(doc)
    document = Document(doc.text, id=fields.pop("id", None), fields=fields)
    document.entities, document.has_entities = get_entities(doc), has_entities(doc)
    if key in doc.spans:
        document.events = get_records(doc, key)
        document.complete_for, document.skipped = get_complete_for(doc, key), get_skipped(doc, key)
    return document


def set_events(
    doc: Doc,
    events: Iterable[EventRecord],
    key: str = EVENTS_KEY,
    complete_for: Iterable[str] | None = None,
    skipped: Iterable[Extent] = (),
) -> None:
    """Replace the Doc's events. Even with none, it then counts as labelled."""
    events = merge_events(events)
    set_triggers(doc, [make_span(doc, e.trigger, e.score) for e in events if not e.has_gap], key)
    if complete_for is not None:
        doc.spans[key].attrs[COMPLETE_FOR] = sorted(complete_for)
    set_details(doc, events, key, skipped)


def set_details(
    doc: Doc, events: Iterable[EventRecord], key: str, skipped: Iterable[Extent] | None = None
) -> None:
    """Replace the events' details, and leave their triggers as they are."""
    events, skipped = list(events), get_skipped(doc, key) if skipped is None else skipped
    details = [make_span(doc, extent, skipped=True) for extent in skipped]
    if any(e.has_gap or e.factuality or e.arguments is not None for e in events):
        details += [span for e in events if e.start < e.end for span in _describe(doc, e)]
    if details:
        doc.spans[details_key(key)] = details
    else:
        doc.spans.pop(details_key(key), None)


def set_triggers(doc: Doc, spans: list[Span], key: str) -> None:
    doc.spans[key] = spans
    doc.spans.pop(details_key(key), None)


def get_records(doc: Doc, key: str = EVENTS_KEY) -> list[EventRecord]:
    """Every event with its own characters, whatever the tokens are."""
    stored = read_events(doc, key)
    stored += [event for event in _read_details(doc, key) if "gap" in read_note(event.trigger)]
    return merge_events(map(_to_record, stored))


def get_triggers(doc: Doc, key: str = EVENTS_KEY) -> set[Extent]:
    """The triggers that have no gap."""
    return {read_extent(span) for span in _read_triggers(doc, key)}


def get_complete_for(doc: Doc, key: str) -> frozenset[str] | None:
    types = doc.spans[key].attrs.get(COMPLETE_FOR)
    return None if types is None else frozenset(types)


def get_skipped(doc: Doc, key: str) -> list[Extent]:
    spans = _read_spans(doc, details_key(key))
    return [read_extent(span) for span in spans if "skipped" in read_note(span)]


def read_events(doc: Doc, key: str) -> list[StoredEvent]:
    """The group's triggers in its order, each with its details."""
    triggers = _read_triggers(doc, key)
    if details_key(key) not in doc.spans:
        return list(map(StoredEvent, triggers))
    by_tokens = defaultdict(list)
    for event in _read_details(doc, key):
        if "gap" not in read_note(event.trigger):
            by_tokens[event.trigger.start, event.trigger.end].append(event)
    return [_with_details(span, by_tokens.get((span.start, span.end), [])) for span in triggers]


def details_key(key: str) -> str:
    return f"{key}_details"


def set_entities(doc: Doc, entities: Iterable[Extent]) -> None:
    doc.spans[ENTITIES_KEY] = [make_span(doc, entity) for entity in sorted(set(entities))]


def has_entities(doc: Doc) -> bool:
    return ENTITIES_KEY in doc.spans or doc.has_annotation("ENT_IOB")


def get_entities(doc: Doc) -> list[Extent]:
    return sorted(get_triggers(doc, ENTITIES_KEY) or map(read_extent, doc.ents))


def get_fields(doc: Doc) -> Record:
    """The id and other fields, without extension attributes, whose keys are tuples."""
    return {name: value for name, value in doc.user_data.items() if isinstance(name, str)}


def _describe(doc: Doc, event: EventRecord) -> Iterator[Span]:
    note: Record = {"factuality": event.factuality, "has_arguments": event.arguments is not None}
    if event.has_gap:
        note["gap"] = True
    yield make_span(doc, event.trigger, **note)
    for start, end, role, score in sorted(event.arguments or (), key=lambda a: a[:3]):
        yield make_span(doc, Extent(start, end, role), score)


def _read_details(doc: Doc, key: str) -> list[StoredEvent]:
    events: list[tuple[Span, list[Span]]] = []
    for span in _read_spans(doc, details_key(key)):
        if "factuality" in (note := read_note(span)):
            events.append((span, []))
        elif events and "skipped" not in note:
            events[-1][1].append(span)
    return [StoredEvent(span, span, tuple(arguments)) for span, arguments in events]


def _with_details(trigger: Span, on_its_tokens: list[StoredEvent]) -> StoredEvent:
    """A trigger that the user has given another type keeps its details, if it was alone there."""
    if len(on_its_tokens) > 1:
        on_its_tokens = [e for e in on_its_tokens if read_extent(e.trigger) == read_extent(trigger)]
    return on_its_tokens[0]._replace(trigger=trigger) if on_its_tokens else StoredEvent(trigger)


def _to_record(event: StoredEvent) -> EventRecord:
    score = read_note(event.trigger).get("score")
    if event.described is None:
        return EventRecord(*read_extent(event.trigger), score)
    note = read_note(event.described)
    arguments = [
        ArgumentRecord(*read_extent(s), read_note(s).get("score")) for s in event.arguments
    ]
    return EventRecord(
        *read_extent(event.trigger),
        score=score,
        factuality=note.get("factuality"),
        arguments=tuple(arguments) if note.get("has_arguments") else None,
        has_gap="gap" in note,
    )


def _read_triggers(doc: Doc, key: str) -> list[Span]:
    if key in doc.spans and doc.spans[key].attrs.keys() & {"scores", "originals", "discontinuous"}:
        _migrate(doc, doc.spans[key], key)
    return _read_spans(doc, key)


def _read_spans(doc: Doc, key: str) -> list[Span]:
    return read_group(doc.spans[key]) if key in doc.spans else []


def _migrate(doc: Doc, group: SpanGroup, key: str) -> None:
    """Version 0.2 kept scores, offsets inside tokens and discontinuous triggers in `attrs`."""
    attrs = group.attrs
    scores = {}
    for start, end, label, score in attrs.pop("scores", ()):
        span = make_span(doc, Extent(start, end, label))
        scores[span.start_char, span.end_char, label] = score
    originals = defaultdict(list)
    for start, end, label, own_start, own_end in attrs.pop("originals", ()):
        originals[start, end, label].append(Extent(own_start, own_end, label))
    gaps = [EventRecord(*row)._replace(has_gap=True) for row in attrs.pop("discontinuous", ())]
    attrs.pop("n_tokens", None)
    spans = [
        make_span(doc, own, scores.get(read_extent(span)), kb_id=span.kb_id_)
        for span in read_group(group)
        for own in originals.get(read_extent(span), [read_extent(span)])
    ]
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)
    if gaps:
        doc.spans[details_key(key)] = [span for event in gaps for span in _describe(doc, event)]
