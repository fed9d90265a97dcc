"""OneIE and TextEE: one sentence or window a record, with token offsets."""

from collections.abc import Iterator

from ...data.document import Record
from ..gold.draft import Draft, Link, missing
from ..gold.refusals import annotation_fields
from ..options import ReadOptions
from .tokens import TokenText

_KNOWN = ("event_mentions", "entity_mentions", "relation_mentions", "sentences")


def matches(record: Record, options: ReadOptions) -> bool:
    return "event_mentions" in record


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    tokens = TokenText()
    tokens.add_sentence(record["tokens"], record.get("sentence", record.get("text")))
    mentions, links, entities = [], [], {}
    # An entity's text is not checked: some scripts quote its extent and give its head's offsets.
    for entity in record.get("entity_mentions", ()):
        label = entity.get("entity_type") or "Entity"
        mentions.append(tokens.mention(entity["start"], entity["end"], label, "entity"))
        entities[entity.get("id")] = mentions[-1]
    for event in record["event_mentions"]:
        mentions.append(trigger := tokens.event(event))
        for argument in event.get("arguments") or ():
            if "start" in argument:
                filler = tokens.mention(argument["start"], argument["end"], "", "filler")
            else:
                filler = entities.get(argument["entity_id"]) or missing(argument["entity_id"])
            links.append(Link(trigger, filler, argument["role"]))
    fields = {"doc_id": record["doc_id"]} if "doc_id" in record else {}
    id_ = record.get("sent_id", record.get("wnd_id"))
    draft = Draft(tokens.text, place, id_, fields, events=[], mentions=mentions, links=links)
    draft.has_entities = "entity_mentions" in record
    draft.passed_over = annotation_fields(record, _KNOWN)
    draft.unread["relations"] += len(record.get("relation_mentions") or ())
    yield draft
