"""What the encoders read: the words of a batch, without whitespace, cut into sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy
from spacy.attrs import IS_SPACE, ORTH, SPACY
from spacy.tokens import Doc

from .types import Array

# Words of the views S+ and S-. The tokeniser splits off "<", so no text yields them.
BEGIN_MARKER, END_MARKER, MASK = RESERVED = ("<B-TRI>", "<E-TRI>", "<MASK>")

CACHED_WORDS = 50_000
_MAX_CHARACTERS = 48
_PREFIX_LETTERS = 6
_PLAIN_PUNCTUATION = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|[\f\u2029]")
_ORDINARY, _FULL_STOP, _CLOSING, _SPACE, _PARAGRAPH = range(5)


@dataclass
class Words:
    # The distinct spellings.
    forms: list[str]
    # For each word, its place in `forms`.
    ids: Array
    # For each word, whether whitespace or the start of the Doc comes before it.
    spaced: Array
    # The number of words in each sentence, or window of a sentence.
    lengths: Array

    def select(self, rows: Array, lengths: Array) -> "Words":
        used, ids = numpy.unique(self.ids[rows], return_inverse=True)
        return Words([self.forms[i] for i in used.tolist()], ids, self.spaced[rows], lengths)


def word_tokens(doc: Doc) -> Array:
    """The indices of the tokens that are words."""
    return numpy.flatnonzero(doc.to_array(IS_SPACE) == 0)


def read_words(docs: Sequence[Doc]) -> tuple[Words, Array]:
    """The words of `docs`, and the index of each among their tokens laid end to end.

    A sentence ends at a full stop, "!" or "?" before a space, or at a blank line. The Docs' own
    boundaries are not used, so that events are the same with and without a parser.
    """
    columns = numpy.concatenate([doc.to_array([ORTH, SPACY]).reshape(-1, 2) for doc in docs])
    keys, ids = numpy.unique(columns[:, 0], return_inverse=True)
    strings = docs[0].vocab.strings
    described = [_describe(_shorten(strings[key])) for key in keys.tolist()]
    kinds = numpy.array([kind for _, kind in described], dtype="int8")[ids]

    is_space = kinds >= _SPACE
    after_break = _previous(kinds == _PARAGRAPH)
    doc_starts = numpy.cumsum([0, *map(len, docs)])
    after_break[doc_starts[doc_starts < len(ids)]] = True
    spaced = _previous(is_space | (columns[:, 1] != 0)) | after_break
    tokens = numpy.flatnonzero(~is_space)
    paragraphs = numpy.cumsum(after_break)[tokens]
    kinds, spaced = kinds[tokens], spaced[tokens]

    stops = kinds == _FULL_STOP
    stops |= _previous(stops) & (kinds == _CLOSING) & ~spaced
    starts = numpy.flatnonzero((_previous(stops) & spaced) | (paragraphs != _previous(paragraphs)))
    lengths = numpy.append(starts[1:], len(tokens))[: len(starts)] - starts
    return Words([form for form, _ in described], ids[tokens], spaced, lengths), tokens


def sentence_starts(doc: Doc) -> Array:
    """The index of the first token of each sentence that the encoders see."""
    words, tokens = read_words([doc])
    return tokens[numpy.cumsum(words.lengths) - words.lengths]


def prefix(form: str) -> str:
    """What "attenuates" and "Attenuated" share."""
    return form[:_PREFIX_LETTERS].lower()


def neighbours(words: Words, window: int) -> Array:
    """The ids of the words at -window ... +window; past a sentence's edge, one past the last id."""
    places = numpy.arange(len(words.ids))[:, None] + numpy.arange(-window, window + 1)
    ends = numpy.cumsum(words.lengths).repeat(words.lengths)[:, None]
    is_inside = (places < ends) & (places >= ends - words.lengths.repeat(words.lengths)[:, None])
    return numpy.where(is_inside, words.ids.take(places, mode="clip"), len(words.forms))


def split_by_doc(rows: Array, docs: Sequence[Doc]) -> list[Array]:
    """One row a token, cut into an array for each Doc."""
    return [rows[start:end] for start, end in pairwise(accumulate(map(len, docs), initial=0))]


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = numpy.cumsum(lengths) - lengths
    return numpy.repeat(starts - offsets, lengths) + numpy.arange(lengths.sum())


def _previous(values: Array) -> Array:
    shifted = numpy.zeros_like(values)
    shifted[1:] = values[:-1]
    return shifted


def _shorten(text: str) -> str:
    """Bounds the size of every cache of words."""
    if len(text) > _MAX_CHARACTERS and text.isspace():
        return "\n\n" if _PARAGRAPH_BREAK.search(text) else " "
    return text[:_MAX_CHARACTERS]


@lru_cache(CACHED_WORDS)
def _describe(text: str) -> tuple[str, int]:
    if text.isspace():
        return text, _PARAGRAPH if _PARAGRAPH_BREAK.search(text) else _SPACE
    form = text.translate(_PLAIN_PUNCTUATION)
    if form in (".", "!", "?"):
        return form, _FULL_STOP
    return form, _CLOSING if form in ('"', "'", ")", "]") else _ORDINARY
