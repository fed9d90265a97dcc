"""EKD's views of a Doc, S+ with markers and S- with masks, which lead back to the original."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from ..data.codec import KNOWLEDGE_KEY
from .reading import read_words
from .types import Array
from .words import BEGIN_MARKER, END_MARKER, MASK

_ORIGIN = "spacy_eventdet.origin"


class _Origin(NamedTuple):
    doc: Doc
    # For each token of the view, its token in `doc`. A marker has the one that it touches.
    sources: Array
    # For each token of `doc`, its token in the view.
    places: Array


def marked_view(doc: Doc) -> Doc:
    """S+: a marker before and after each span of `trigger_knowledge`."""
    marks = list(doc.spans[KNOWLEDGE_KEY])
    starts, ends = {span.start for span in marks}, {span.end for span in marks}
    tokens, places = [], []
    for token in doc:
        if token.i in starts:
            tokens.append((BEGIN_MARKER, True, token.i))
        places.append(len(tokens))
        tokens.append((token.text, bool(token.whitespace_), token.i))
        if token.i + 1 in ends:
            tokens.append((END_MARKER, bool(token.whitespace_), token.i))
    return _rewrite(doc, tokens, places)


def masked_view(doc: Doc, rate: float) -> Doc:
    """S-: each span of `trigger_knowledge` is hidden with probability `rate`, word for word."""
    hidden = [span for span in doc.spans[KNOWLEDGE_KEY] if numpy.random.random() < rate]
    return mask_tokens(doc, {token.i for span in hidden for token in span})


def mask_tokens(doc: Doc, indices: Collection[int]) -> Doc:
    if not indices:
        return doc
    tokens = [
        (MASK if t.i in indices and not t.text.isspace() else t.text, bool(t.whitespace_), t.i)
        for t in doc
    ]
    return _rewrite(doc, tokens, range(len(doc)))


def original_of(doc: Doc) -> Doc:
    return doc.user_data[_ORIGIN].doc if _ORIGIN in doc.user_data else doc


def read_original(doc: Doc, read: Callable[[Doc], Array]) -> Array:
    """A row for each token of a view, where `read` gives one for each token of its original."""
    if _ORIGIN not in doc.user_data:
        return read(doc)
    origin = doc.user_data[_ORIGIN]
    return read_original(origin.doc, read)[origin.sources]


def word_rows(docs: Sequence[Doc]) -> Array:
    """Where the originals' words are among the Docs' tokens, laid end to end.

    Markers stay in place in the input. It is the output that is matched by word.
    """
    places, n_before = [], 0
    for doc in docs:
        origin = doc.user_data.get(_ORIGIN)
        places.append(n_before + (origin.places if origin else numpy.arange(len(doc))))
        n_before += len(doc)
    return numpy.concatenate(places)[read_words([*map(original_of, docs)]).tokens]


def _rewrite(doc: Doc, tokens: list[tuple[str, bool, int]], places: Iterable[int]) -> Doc:
    view = Doc(doc.vocab, [token[0] for token in tokens], [token[1] for token in tokens])
    sources = numpy.array([token[2] for token in tokens], dtype=int)
    view.user_data[_ORIGIN] = _Origin(doc, sources, numpy.fromiter(places, dtype=int))
    return view
