"""DyGIE++: one document a record. Offsets count its tokens, and ends are inclusive."""

from collections.abc import Iterator
from itertools import chain

from ...data.document import Record
from ..gold.draft import Draft, Link
from ..gold.refusals import annotation_fields
from ..options import ReadOptions
from .ace_types import ace_spelling
from .tokens import TokenText


def matches(record: Record, options: ReadOptions) -> bool:
    return "sentences" in record and ("doc_key" in record or "events" in record)


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    tokens = TokenText()
    for sentence in record["sentences"]:
        tokens.add_sentence(sentence)
    links: list[Link] = []
    draft = Draft(tokens.text, place, record.get("doc_key"), links=links)
    draft.has_entities = "ner" in record
    draft.events = [] if "events" in record else None
    for first, last, label in chain.from_iterable(record.get("ner", ())):
        draft.mentions.append(tokens.mention(first, last + 1, label, "entity"))
    # An event starts with its trigger: [token, type], or [first, last, type] in some forks.
    for (*at, label), *arguments in chain.from_iterable(record.get("events", ())):
        trigger = tokens.mention(at[0], at[-1] + 1, ace_spelling(label), "trigger")
        draft.mentions.append(trigger)
        for first, last, role in arguments:
            links.append(Link(trigger, tokens.mention(first, last + 1, "", "filler"), role))
    draft.passed_over = annotation_fields(record, ("ner", "events", "relations"))
    draft.unread["relations"] += sum(map(len, record.get("relations") or ()))
    for name in ("clusters", "event_clusters"):
        draft.unread["coreference chains"] += len(record.get(name) or ())
    yield draft
