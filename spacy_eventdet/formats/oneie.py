"""OneIE and TextEE: one sentence or window a record, with token offsets."""

from ..data.document import Document, EventRecord, Record
from .ace_types import ace_spelling
from .tokens import TokenText


def matches(record: Record) -> bool:
    return "event_mentions" in record


def parse(record: Record, place: str) -> Document:
    tokens = TokenText(place)
    tokens.add_sentence(record["tokens"], record.get("sentence", record.get("text")))
    triggers = []
    for event in record["event_mentions"]:
        trigger, label = event["trigger"], ace_spelling(event["event_type"])
        triggers.append(tokens.span(trigger["start"], trigger["end"], label, trigger.get("text")))
    # An entity's text is not checked: some scripts quote its extent and give its head's offsets.
    entities = [
        tokens.span(entity["start"], entity["end"], entity.get("entity_type", "Entity"))
        for entity in record.get("entity_mentions", ())
    ]
    fields = {"doc_id": record["doc_id"]} if "doc_id" in record else {}
    id_ = record.get("sent_id", record.get("wnd_id"))
    events = [EventRecord(*trigger) for trigger in triggers]
    document = Document(tokens.text, place, id_, fields, events, entities=entities)
    document.has_entities = "entity_mentions" in record
    return document
