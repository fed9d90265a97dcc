"""A sentence as the page gets it, and the answer that comes back as a line of our JSONL."""

from itertools import pairwise
from typing import Any

from ..data.document import EventRecord, Record
from ..errors import EventDetError
from ..formats.gold.acceptance import fingerprint
from ..keywords import KeywordMatcher, Schema
from ..suggesting.archive import Sentence, english
from ..suggesting.choosing import Suggestion, keyword_spans, on_tokens
from .store import CHOSEN_BY


def to_draft(suggestion: Suggestion) -> Record:
    """The record that accepting a suggestion would give, but for `complete_for`."""
    sentence = suggestion.sentence
    return {
        "id": sentence.id,
        "text": sentence.text,
        "spans": [span.trigger._asdict() for span in suggestion.spans],
        "doc_id": sentence.doc_id,
        CHOSEN_BY: suggestion.reason,
        "context": [sentence.before, sentence.after],
    }


def by_keywords(sentence: Sentence, schema: Schema) -> Record:
    """A random sentence. The model's guesses would sway the answer in its own favour."""
    return with_keywords(to_draft(Suggestion(sentence, [], "random")), schema)


def with_keywords(record: Record, schema: Schema) -> Record:
    """With these keywords marked too, where nothing else is."""
    text, spans = record["text"], record["spans"]
    matches = [
        match
        for match in on_tokens(text, keyword_spans(KeywordMatcher(schema).find(text)))
        if all(match.end <= span["start"] or span["end"] <= match.start for span in spans)
    ]
    return record | {"spans": _in_order([*spans, *map(EventRecord.to_dict, matches)])}


def to_card(record: Record, saved: Record | None) -> Record:
    """`words` are what can be marked. `revision` stands for the saved answer, if there is one."""
    text, (before, after) = record["text"], record.get("context", ("", ""))
    edges = {span[edge] for span in record["spans"] for edge in ("start", "end")}
    words: list[tuple[int, int]] = []
    for token in english().make_doc(text):
        if not token.text.isspace():
            start, end = token.idx, token.idx + len(token)
            cuts = [start, *sorted(edge for edge in edges if start < edge < end), end]
            words += pairwise(cuts)
    card = {name: record[name] for name in ("id", "text", "spans", CHOSEN_BY)}
    return card | {"before": before, "after": after, "words": words, "revision": revision(saved)}


def revision(saved: Record | None) -> str | None:
    return None if saved is None else fingerprint(saved["spans"])


def to_answer(record: Record, spans: Any, types: Any, schema: Schema) -> Record:
    """`types` are those that the page showed. A span that stays keeps whatever else it had."""
    if not (isinstance(types, list) and isinstance(spans, list) and all(map(_is_text, types))):
        raise EventDetError("An answer needs a list of spans and one of types. Reload the page.")
    types, text = sorted(schema.keys() & set(types)), record["text"]
    old = {(span["start"], span["end"], span["label"]): span for span in record["spans"]}
    new = {}
    for span in spans:
        match span:
            case {"start": int(start), "end": int(end), "label": str(label)} if (
                0 <= start < end <= len(text) and text[start:end].strip() and label in types
            ):
                plain = EventRecord(int(start), int(end), label).to_dict()
                new[start, end, label] = old.get((start, end, label), plain)
            case _:
                raise EventDetError(f"{span!r:.80} is no span of this sentence. Reload the page.")
    return record | {"spans": _in_order(list(new.values())), "complete_for": types}


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _in_order(spans: list[Record]) -> list[Record]:
    return sorted(spans, key=lambda span: (span["start"], span["end"]))
