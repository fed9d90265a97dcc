"""What the encoders read: the words of a batch, without whitespace, cut into sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy
from spacy.tokens import Doc

from .types import Array

# Words of the views S+ and S-. The tokeniser splits off "<", so no text yields them.
BEGIN_MARKER, END_MARKER, MASK = RESERVED = ("<B-TRI>", "<E-TRI>", "<MASK>")

CACHED_WORDS = 50_000
_PREFIX_LETTERS = 6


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


def prefix(form: str) -> str:
    """What "attenuates" and "Attenuated" share."""
    return form[:_PREFIX_LETTERS].lower()


def neighbours(words: Words, window: int) -> Array:
    """The ids of the words at -window ... +window; past a sentence's edge, one past the last id."""
    places = numpy.arange(len(words.ids))[:, None] + numpy.arange(-window, window + 1)
    ends = numpy.cumsum(words.lengths).repeat(words.lengths)[:, None]
    is_inside = (places < ends) & (places >= ends - words.lengths.repeat(words.lengths)[:, None])
    return numpy.where(is_inside, words.ids.take(places, mode="clip"), len(words.forms))


def split_by_doc(rows: Array, docs: Sequence[Doc]) -> list[Any]:
    """One row a token, cut into an array for each Doc."""
    return [rows[start:end] for start, end in pairwise(accumulate(map(len, docs), initial=0))]


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, end to end."""
    shifts = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + numpy.arange(len(shifts))
