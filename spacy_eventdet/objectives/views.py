"""The views of a Doc that EKD compares: S+ with trigger markers, and S- with triggers masked."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy
from spacy.tokens import Doc, Span

from ..events import KNOWLEDGE_KEY
from ..models.types import Array
from ..models.words import BEGIN_MARKER, END_MARKER, MASK


class MarkedView(NamedTuple):
    docs: list[Doc]
    # For each word of the original Docs, its row among the view's words. Markers stay in place
    # in the input; it is the output that is matched by word.
    rows: Array


def marked_view(docs: Iterable[Doc]) -> MarkedView:
    """S+: a marker before and after each span of `trigger_knowledge`."""
    views, is_original = [], []
    for doc in docs:
        words = [(token.text, bool(token.whitespace_)) for token in doc]
        for span in reversed(_marks(doc)):
            words.insert(span.end, (END_MARKER, words[span.end - 1][1]))
            words.insert(span.start, (BEGIN_MARKER, True))
        views.append(_make_doc(doc, words))
        is_original += [
            word not in (BEGIN_MARKER, END_MARKER) for word, _ in words if not word.isspace()
        ]
    return MarkedView(views, numpy.flatnonzero(is_original))


def masked_view(docs: Iterable[Doc], rate: float) -> list[Doc]:
    """S-: each span of `trigger_knowledge` is hidden with probability `rate`, word for word."""
    views = []
    for doc in docs:
        hidden = [span for span in _marks(doc) if numpy.random.random() < rate]
        views.append(mask_tokens(doc, {token.i for span in hidden for token in span}))
    return views


def mask_tokens(doc: Doc, indices: set[int]) -> Doc:
    if not indices:
        return doc
    words = [
        (MASK if token.i in indices and not token.is_space else token.text, bool(token.whitespace_))
        for token in doc
    ]
    return _make_doc(doc, words)


def _marks(doc: Doc) -> list[Span]:
    return list(doc.spans[KNOWLEDGE_KEY])


def _make_doc(original: Doc, words: list[tuple[str, bool]]) -> Doc:
    return Doc(original.vocab, [word for word, _ in words], [space for _, space in words])
