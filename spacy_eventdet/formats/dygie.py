"""DyGIE++: one document a record. Offsets count its tokens, and ends are inclusive."""

from itertools import chain

from ..data.document import Document, EventRecord, Record
from .ace_types import ace_spelling
from .tokens import TokenText


def matches(record: Record) -> bool:
    return "sentences" in record and ("doc_key" in record or "events" in record)


def parse(record: Record, place: str) -> Document:
    tokens = TokenText(place)
    for sentence in record["sentences"]:
        tokens.add_sentence(sentence)
    document = Document(tokens.text, place, record.get("doc_key"), has_entities="ner" in record)
    for first, last, label in chain.from_iterable(record.get("ner", ())):
        document.entities.append(tokens.span(first, last + 1, label))
    if "events" in record:
        # An event starts with its trigger: [token, type], or [first, last, type] in some forks.
        triggers = (event[0] for event in chain.from_iterable(record["events"]))
        document.events = [
            EventRecord(*tokens.span(at[0], at[-1] + 1, ace_spelling(label)))
            for *at, label in triggers
        ]
    return document
