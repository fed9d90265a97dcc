"""Docs with words inserted or replaced, which still lead back to the original's annotations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from .types import Array

_ORIGIN = "spacy_eventdet.origin"


class Brackets(NamedTuple):
    start: int
    end: int
    opening: str
    closing: str


def insert_brackets(doc: Doc, brackets: Sequence[Brackets]) -> tuple[Doc, Array]:
    """The new Doc, and which of its tokens are `doc`'s. `brackets` are in order and disjoint."""
    tokens = [(token.text, bool(token.whitespace_), token.i, True) for token in doc]
    for start, end, opening, closing in reversed(brackets):
        tokens.insert(end, (closing, tokens[end - 1][1], end - 1, False))
        tokens.insert(start, (opening, True, start, False))
    words, spaces, origins, is_original = ([token[i] for token in tokens] for i in range(4))
    return _rewrite(doc, words, spaces, origins), numpy.array(is_original, dtype=bool)


def replace_words(doc: Doc, indices: set[int], word: str) -> Doc:
    if not indices:
        return doc
    words = [word if token.i in indices and not token.is_space else token.text for token in doc]
    return _rewrite(doc, words, [bool(token.whitespace_) for token in doc], range(len(doc)))


def read_original(doc: Doc, read: Callable[[Doc], Array]) -> Array:
    """`read` gives a row a token. A bracket has the row of the token that it touches."""
    if _ORIGIN not in doc.user_data:
        return read(doc)
    original, origins = doc.user_data[_ORIGIN]
    return read_original(original, read)[origins]


def _rewrite(original: Doc, words: list, spaces: list, origins: Sequence) -> Doc:
    doc = Doc(original.vocab, words, spaces)
    doc.user_data[_ORIGIN] = original, numpy.array(origins, dtype=int)
    return doc
