"""The views of a Doc that EKD compares: S+ with trigger markers, and S- with triggers masked."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy
from spacy.tokens import Doc, Span

from ..data.codec import KNOWLEDGE_KEY
from ..encoders.rewriting import insert_markers, mask_tokens
from ..encoders.types import Array
from ..encoders.words import word_tokens


class MarkedView(NamedTuple):
    docs: list[Doc]
    # For each word of the original Docs, its row among the view's words. Markers stay in place
    # in the input; it is the output that is matched by word.
    rows: Array


def marked_view(docs: Iterable[Doc]) -> MarkedView:
    """S+: a marker before and after each span of `trigger_knowledge`."""
    views, is_original = [], []
    for doc in docs:
        view, own = insert_markers(doc, _marks(doc))
        views.append(view)
        is_original += own[word_tokens(view)].tolist()
    return MarkedView(views, numpy.flatnonzero(is_original))


def masked_view(docs: Iterable[Doc], rate: float) -> list[Doc]:
    """S-: each span of `trigger_knowledge` is hidden with probability `rate`, word for word."""
    views = []
    for doc in docs:
        hidden = [span for span in _marks(doc) if numpy.random.random() < rate]
        views.append(mask_tokens(doc, {token.i for span in hidden for token in span}))
    return views


def _marks(doc: Doc) -> list[Span]:
    return list(doc.spans[KNOWLEDGE_KEY])
