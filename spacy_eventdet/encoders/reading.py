"""From Docs to the words that the encoders read, cut into sentences.

A sentence ends at a full stop, "!" or "?" before a space, at a blank line or at a bullet. Only the
tokens' text is used, so that events are the same with any vocabulary, and with or without a parser.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy
from spacy.attrs import IDX, LENGTH, ORTH, SPACY
from spacy.tokens import Doc

from . import furniture
from .types import Array
from .words import CACHED_WORDS, Words

_MAX_CHARACTERS = 48
_PLAIN_PUNCTUATION = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|[\f\u2029]")
# The tokeniser keeps the stop of only a few of these, and only in title case.
_TITLES = frozenset(
    "mr mrs ms dr prof rev fr msgr hon sen rep gov pres amb atty asst supt insp det gen brig col "  # noqa: SIM905
    "maj capt lt lieut sgt cpl pvt pfc spc adm cmdr cdr st mt approx cf vs viz".split()
)
_BEFORE_NUMBERS = frozenset("no nos vol vols fig figs pp art sec ch ca ref refs eq al".split())  # noqa: SIM905
_WORD_AND_PUNCTUATION = re.compile(r"((?:\w\.){2,}(?!\w)|.*\w|)(.*)", re.DOTALL)

# Kinds of token. From _FURNITURE on, they are no words.
_ORDINARY, _NUMBER, _TITLE, _NUMBERED, _FULL_STOP, _CLOSING = range(6)
_FURNITURE, _SPACE, _PARAGRAPH = range(6, 9)
_NO_HINT, _HINT_AT_LINE_START, _HINT = range(3)


class Reading(NamedTuple):
    """The words of some Docs, and where each is."""

    words: Words
    # Its token, among those of the Docs laid end to end.
    tokens: Array
    # Its Doc, and its characters there. They are fewer than its token's in `killed.[3`.
    docs: Array
    starts: Array
    ends: Array

    def bounds(self, n_docs: int) -> list[int]:
        """The first word of each Doc, and one past the last word."""
        return self.docs.searchsorted(numpy.arange(n_docs + 1)).tolist()


def read_words(docs: Sequence[Doc]) -> Reading:
    tokens = _Tokens(docs)
    (rows,) = (tokens.kinds < _FURNITURE).nonzero()
    kinds = tokens.kinds[rows]
    after_break, spaced = (_any_since_last(flags, rows) for flags in (tokens.breaks, tokens.spaced))

    before = _previous(kinds)
    stops = (kinds == _FULL_STOP) & (before != _TITLE)
    stops[:-1] &= (before[:-1] != _NUMBERED) | (kinds[1:] != _NUMBER)
    stops |= _previous(stops) & (kinds == _CLOSING) & ~spaced
    (firsts,) = ((_previous(stops) & spaced) | after_break).nonzero()
    lengths = numpy.concatenate([firsts, [len(rows)]])[1:] - firsts
    words = Words(tokens.forms, tokens.ids[rows], spaced | after_break, lengths)
    return Reading(words, rows, tokens.docs[rows], tokens.starts[rows], tokens.ends[rows])


def sentence_starts(doc: Doc) -> Array:
    """The index of the first word of each sentence that the encoders see."""
    words, tokens, *_ = read_words([doc])
    return tokens[numpy.cumsum(words.lengths) - words.lengths]


class _Tokens:
    """The Docs' tokens end to end, as columns."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        columns = numpy.concatenate(
            [doc.to_array([ORTH, SPACY, IDX, LENGTH]).reshape(-1, 4) for doc in docs]
        )
        self.docs = numpy.arange(len(docs)).repeat([len(doc) for doc in docs])
        self.starts = columns[:, 2].astype(int)
        self.ends = self.starts + columns[:, 3].astype(int)

        keys, self.ids = numpy.unique(columns[:, 0], return_inverse=True)
        owners = numpy.empty(len(keys), dtype=int)
        owners[self.ids] = self.docs
        strings = [doc.vocab.strings for doc in docs]
        described = [
            _describe(_shorten(strings[owner][key]))
            for key, owner in zip(keys.tolist(), owners.tolist(), strict=True)
        ]
        self.forms = [form for form, _, _ in described]
        self.kinds = numpy.array([kind for _, kind, _ in described], dtype="int8")[self.ids]
        hints = numpy.array([hint for _, _, hint in described], dtype="int8")[self.ids]

        # Whether a sentence must start here, and whether there is space before.
        self.breaks = _previous(self.kinds == _PARAGRAPH) | (self.starts == 0)
        self.spaced = _previous((self.kinds >= _SPACE) | (columns[:, 1] != 0))
        at_line_start = _previous(self.kinds >= _SPACE) | self.breaks
        if (is_hint := hints + at_line_start >= _HINT).any():
            for index in numpy.unique(self.docs[is_hint]).tolist():
                own = slice(*self.docs.searchsorted([index, index + 1]))
                self._remove_furniture(index, _text(docs[index], columns[own]))

    def _remove_furniture(self, doc: int, text: str) -> None:
        low, high = self.docs.searchsorted([doc, doc + 1])
        starts, ends = self.starts[low:high], self.ends[low:high]
        for start, end, is_bullet in furniture.find_furniture(text):
            first, last = (
                low + ends.searchsorted(start, "right"),
                low + starts.searchsorted(end) - 1,
            )
            if first > last:
                continue
            self.kinds[first : last + 1] = _FURNITURE
            self.breaks[first] |= is_bullet
            if self.starts[first] < start:
                self._keep_start(first, last, text, start)
            elif self.ends[last] > end:
                self._keep(last, text, end, self.ends[last])

    def _keep_start(self, first: int, last: int, text: str, end: int) -> None:
        """The tokeniser gives `killed.[3` and `]`. They are read as `killed` and `.`."""
        start = self.starts[first]
        word_end = _WORD_AND_PUNCTUATION.match(text, start, end).end(1)  # type: ignore[union-attr]
        stop = max(text.rfind(mark, word_end, end) for mark in ".!?")
        punctuation = stop if stop >= 0 else end - 1
        if word_end > start:
            self._keep(first, text, start, word_end)
        if word_end < end and (last > first or word_end == start):
            self._keep(last, text, punctuation, punctuation + 1)
            self.spaced[first + 1 : last + 1] = False
        elif stop >= 0:
            self.kinds[first] = _FULL_STOP

    def _keep(self, token: int, text: str, start: int, end: int) -> None:
        form, self.kinds[token], _ = _describe(_shorten(text[start:end]))
        self.ids[token], self.starts[token], self.ends[token] = len(self.forms), start, end
        self.forms.append(form)


def _text(doc: Doc, columns: Array) -> str:
    """`doc.text`, which takes several times as long because it makes every Token."""
    keys, ids = numpy.unique(columns[:, 0], return_inverse=True)
    texts = [doc.vocab.strings[key] for key in keys.tolist()]
    variants = numpy.array([*texts, *(text + " " for text in texts)], dtype=object)
    return "".join(variants[ids + len(keys) * (columns[:, 1] != 0)])


def _previous(values: Array) -> Array:
    shifted = numpy.zeros(len(values), values.dtype)
    shifted[1:] = values[:-1]
    return shifted


def _any_since_last(flags: Array, rows: Array) -> Array:
    """For each of `rows`, whether a flag is set there or since the row before."""
    counts = flags.cumsum()[rows]
    return counts > _previous(counts)


def _shorten(text: str) -> str:
    """Bounds the size of every cache of words."""
    if len(text) > _MAX_CHARACTERS and text.isspace():
        return "\n\n" if _PARAGRAPH_BREAK.search(text) else " "
    return text[:_MAX_CHARACTERS]


@lru_cache(CACHED_WORDS)
def _describe(text: str) -> tuple[str, int, int]:
    """The form that is read, its kind, and how strongly it hints at furniture."""
    if text.isspace():
        return text, _PARAGRAPH if _PARAGRAPH_BREAK.search(text) else _SPACE, _NO_HINT
    if text.isalpha():
        return text, _kind(text), _NO_HINT
    hint = _HINT_AT_LINE_START if furniture.AT_LINE_START.fullmatch(text) else _NO_HINT
    form = text.translate(_PLAIN_PUNCTUATION)
    return form, _kind(form), _HINT if furniture.ANYWHERE.search(text) else hint


def _kind(form: str) -> int:
    if form in (".", "!", "?"):
        return _FULL_STOP
    if form in ('"', "'", ")", "]"):
        return _CLOSING
    if form[0].isdigit() or form == "(":
        return _NUMBER
    if (lower := form.lower()) in _TITLES:
        return _TITLE
    return _NUMBERED if lower in _BEFORE_NUMBERS else _ORDINARY
