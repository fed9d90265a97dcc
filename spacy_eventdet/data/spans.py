"""Spans that carry a note, such as their score, and span groups that outlive retokenising.

A note is JSON in the span's `id`. That travels with the span through filtering, DocBin, `Doc.copy`
and `Doc.from_docs`, which a group's `attrs` do not. Notes stay in the vocabulary, so they hold only
values of which there are few: rounded scores and distances, but no offsets.
"""

import json
import struct
from functools import lru_cache
from typing import Any, cast

import srsly
from spacy.tokens import Doc, Span, SpanGroup

from .document import Extent, Record

SCORE_DIGITS = 4

_CACHED_NOTES = 20_000
# How `SpanGroup.to_bytes` packs a span: id, kb_id, label, two token and two character offsets.
_PACKED_SPAN = struct.Struct(">QQQllll")


def make_span(
    doc: Doc, extent: Extent, score: float | None = None, *, kb_id: str = "", **note: Any
) -> Span:
    """A span of whole tokens, which remembers its own characters if they are fewer."""
    start, end, label = extent
    span = doc.char_span(start, end, label, kb_id=kb_id, alignment_mode="expand")
    if not span:
        raise ValueError(f"{extent} covers no token")
    if (span.start_char, span.end_char) != (start, end):
        note["trim"] = start - span.start_char, span.end_char - end
    if score is not None:
        note["score"] = round(score, SCORE_DIGITS)
    if note:
        span.id_ = _dump(*note.items())
    return span


def read_note(span: Span) -> Record:
    """Empty if the span has no id, or one that is not ours."""
    return _note(span.doc, span.id)


def read_extent(span: Span) -> Extent:
    """The characters that the span was made from."""
    before, after = read_note(span).get("trim", (0, 0))
    return Extent(span.start_char + before, span.end_char - after, span.label_)


def mend_spans(doc: Doc) -> None:
    """Move every group back to its words: spaCy leaves them behind when it merges or splits."""
    for group in doc.spans.values():
        read_group(group)


def read_group(group: SpanGroup) -> list[Span]:
    """The group's spans, after mending it if need be."""
    try:
        spans = list(group)
        if all(map(_is_in_place, spans)):
            return spans
    except IndexError:  # a span lies past the last token
        pass
    saved = cast(Record, srsly.msgpack_loads(group.to_bytes()))
    for index, packed in enumerate(saved["spans"]):
        group[index] = _move(group.doc, *_PACKED_SPAN.unpack(packed))  # type: ignore[index]
    return list(group)


def _is_in_place(span: Span) -> bool:
    now = Span(span.doc, span.start, span.end)
    return now.start_char == span.start_char and now.end_char == span.end_char


def _move(doc: Doc, id_: int, kb_id: int, label: int, *offsets: int) -> Span:
    first, last, start, end = offsets
    if first == last:
        return Span(doc, min(first, len(doc)), min(first, len(doc)), label)
    span = cast(Span, doc.char_span(start, end, label, kb_id, alignment_mode="expand", span_id=id_))
    if "trim" in (note := _note(doc, id_)):
        before, after = note["trim"]
        trim = start + before - span.start_char, span.end_char - end + after
        span.id_ = json.dumps({**note, "trim": trim})
    return span


def _note(doc: Doc, id_: int) -> Record:
    strings = doc.vocab.strings
    return _load(strings[id_]) if id_ and id_ in strings else {}  # type: ignore[operator]


@lru_cache(_CACHED_NOTES, typed=True)
def _dump(*items: tuple[str, Any]) -> str:
    return json.dumps(dict(items))


@lru_cache(_CACHED_NOTES)
def _load(text: str) -> Record:
    try:
        return json.loads(text) if text.startswith("{") else {}
    except ValueError:
        return {}
