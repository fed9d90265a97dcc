"""MAVEN's official layout: one document a record, with token offsets within each sentence."""

from ..data.document import Document, EventRecord, Record
from ..errors import EventDetError
from .tokens import TokenText


def matches(record: Record) -> bool:
    return isinstance(record.get("content"), list) and (
        "events" in record or "candidates" in record
    )


def parse(record: Record, place: str) -> Document:
    tokens, sentence_starts = TokenText(place), {}
    for number, sentence in enumerate(record["content"]):
        sentence_starts[number] = len(tokens.offsets)
        tokens.add_sentence(sentence["tokens"], sentence.get("sentence"))
    fields = {"title": record["title"]} if "title" in record else {}
    document = Document(tokens.text, place, record.get("id"), fields)
    if "events" in record:  # the test file has none
        document.events = []
        for event in record["events"]:
            for mention in event["mention"]:
                if (base := sentence_starts.get(mention["sent_id"])) is None:
                    raise EventDetError(
                        f"{place}: there is no sentence {mention['sent_id']}. Correct the sent_id."
                    )
                start, end = (base + offset for offset in mention["offset"])
                quote = mention.get("trigger_word")
                document.events.append(EventRecord(*tokens.span(start, end, event["type"], quote)))
    return document
