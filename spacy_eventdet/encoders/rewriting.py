"""Docs with markers or masks, which still lead back to the original's annotations."""

from collections.abc import Callable, Sequence

import numpy
from spacy.tokens import Doc, Span

from .types import Array
from .words import BEGIN_MARKER, END_MARKER, MASK

_ORIGIN = "spacy_eventdet.origin"


def insert_markers(doc: Doc, spans: Sequence[Span]) -> tuple[Doc, Array]:
    """The new Doc, and which of its tokens are `doc`'s. `spans` are in order and disjoint."""
    tokens = [(token.text, bool(token.whitespace_), token.i, True) for token in doc]
    for span in reversed(spans):
        tokens.insert(span.end, (END_MARKER, tokens[span.end - 1][1], span.end - 1, False))
        tokens.insert(span.start, (BEGIN_MARKER, True, span.start, False))
    words, spaces, origins, is_original = ([token[i] for token in tokens] for i in range(4))
    return _rewrite(doc, words, spaces, origins), numpy.array(is_original, dtype=bool)


def mask_tokens(doc: Doc, indices: set[int]) -> Doc:
    if not indices:
        return doc
    words = [MASK if token.i in indices and not token.is_space else token.text for token in doc]
    return _rewrite(doc, words, [bool(token.whitespace_) for token in doc], range(len(doc)))


def read_original(doc: Doc, read: Callable[[Doc], Array]) -> Array:
    """`read` gives a row a token. A marker has the row of the token that it touches."""
    if _ORIGIN not in doc.user_data:
        return read(doc)
    original, origins = doc.user_data[_ORIGIN]
    return read_original(original, read)[origins]


def _rewrite(original: Doc, words: list, spaces: list, origins: Sequence) -> Doc:
    doc = Doc(original.vocab, words, spaces)
    doc.user_data[_ORIGIN] = original, numpy.array(origins, dtype=int)
    return doc
