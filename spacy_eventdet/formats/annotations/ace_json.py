"""The output of ace2005-preprocessing: one sentence a record, with token offsets."""

from collections.abc import Iterator

from ...data.document import Record
from ..gold.draft import Draft, Link
from ..gold.refusals import annotation_fields
from ..options import ReadOptions
from .tokens import TokenText

_EVENTS, _ENTITIES = "golden-event-mentions", "golden-entity-mentions"


def matches(record: Record, options: ReadOptions) -> bool:
    return _EVENTS in record


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    tokens = TokenText()
    tokens.add_sentence(record["words"], record.get("sentence"))
    mentions, links = [], []
    for event in record[_EVENTS]:
        mentions.append(trigger := tokens.event(event))
        for argument in event.get("arguments") or ():
            filler = tokens.mention(argument["start"], argument["end"], "", "filler")
            links.append(Link(trigger, filler, argument["role"]))
    for entity in record.get(_ENTITIES, ()):
        head = entity.get("head", entity)
        mentions.append(tokens.mention(head["start"], head["end"], entity["entity-type"], "entity"))
    draft = Draft(tokens.text, place, events=[], mentions=mentions, links=links)
    draft.has_entities = _ENTITIES in record
    draft.passed_over = annotation_fields(record, (_EVENTS, _ENTITIES))
    yield draft
