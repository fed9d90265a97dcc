"""The output of ace2005-preprocessing: one sentence a record, with token offsets."""

from ..data.document import Document, EventRecord, Record
from .ace_types import ace_spelling
from .tokens import TokenText


def matches(record: Record) -> bool:
    return "golden-event-mentions" in record


def parse(record: Record, place: str) -> Document:
    tokens = TokenText(place)
    tokens.add_sentence(record["words"], record.get("sentence"))
    triggers, entities = [], []
    for event in record["golden-event-mentions"]:
        trigger, label = event["trigger"], ace_spelling(event["event_type"])
        triggers.append(tokens.span(trigger["start"], trigger["end"], label, trigger.get("text")))
    for entity in record.get("golden-entity-mentions", ()):
        head = entity.get("head", entity)
        entities.append(tokens.span(head["start"], head["end"], entity["entity-type"]))
    given = "golden-entity-mentions" in record
    events = [EventRecord(*trigger) for trigger in triggers]
    return Document(tokens.text, place, events=events, entities=entities, has_entities=given)
