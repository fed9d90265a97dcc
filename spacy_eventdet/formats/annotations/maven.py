"""MAVEN's official layout: one document a record, with token offsets within each sentence."""

from collections.abc import Iterator

from ...data.document import Record
from ..gold.draft import Draft, Mention, other_keys
from ..gold.refusals import annotation_fields
from ..options import ReadOptions
from .tokens import TokenText


def matches(record: Record, options: ReadOptions) -> bool:
    return isinstance(record.get("content"), list) and (
        "events" in record or "candidates" in record
    )


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    tokens, sentence_starts = TokenText(), {}
    for number, sentence in enumerate(record["content"]):
        sentence_starts[number] = len(tokens.offsets)
        tokens.add_sentence(sentence["tokens"], sentence.get("sentence"))
    fields = {"title": record["title"]} if "title" in record else {}
    draft = Draft(tokens.text, place, record.get("id"), fields)
    draft.events = [] if "events" in record else None  # the test file has none
    for event in record.get("events", ()):
        for given in event["mention"]:
            if (base := sentence_starts.get(given["sent_id"])) is None:
                problem = f"there is no sentence {given['sent_id']}. Correct the sent_id."
                mention = Mention([], event["type"].strip(), "trigger", problem=problem)
            else:
                start, end = (base + offset for offset in given["offset"])
                quote = given.get("trigger_word")
                mention = tokens.mention(start, end, event["type"], "trigger", quote)
            mention.attributes = other_keys(given, {"id", "sent_id", "offset", "trigger_word"})
            mention.attributes |= other_keys(event, {"id", "type", "type_id", "mention"})
            draft.mentions.append(mention)
    draft.passed_over = annotation_fields(record, ("events", "candidates", "negative_triggers"))
    yield draft
