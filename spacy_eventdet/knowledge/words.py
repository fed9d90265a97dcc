"""A Doc's tokens as WordNet's words, and what the lexicon says of each one out of context."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from .classifier import Keys
from .lexicon import Lexicon

CACHE_SIZE = 30_000
LONGEST_WORD = 64  # longer ones are cut, which bounds the caches' memory
BLOCK_SIZE = 2_000  # in words
CASE_WINDOW = 8
PREFIXES = (
    "un",
    "re",
    "de",
    "co",
    "up",
    "non",
    "dis",
    "mis",
    "pre",
    "out",
    "down",
    "over",
    "under",
)
SHORTEST_STEM = 4
HYPHENS = frozenset("-‐‑")
SPELLINGS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "‑": "-"})
COLUMNS = ("lower", "stem", "suffix2", "suffix3", "shape", "readings", "supersense")


class Word(NamedTuple):
    text: str
    start: int  # in tokens
    end: int


class Form(NamedTuple):
    lower: str
    parts_of_speech: str  # those of "nvar" that WordNet lists it under
    nouns: list[int]  # the entries that it may be a form of
    verbs: list[int]
    phrase_starts: list[str]  # its spellings and lemmas with which a phrase begins
    features: tuple[int, ...]  # COLUMNS, hashed


def split_words(doc: Doc) -> list[Word]:
    """Join hyphenated words and drop whitespace, but for blank lines, which end a context."""
    words: list[Word] = []
    attached = False
    for token in doc:
        text = token.text
        if text.isspace():
            if text.count("\n") > 1:
                words.append(Word(".", token.i, token.i + 1))
            attached = False
            continue
        word = Word(text[:LONGEST_WORD], token.i, token.i + 1)
        if attached and words[-1].text in HYPHENS and len(words) > 1 and text[0].isalnum():
            first, hyphen = words[-2:]
            touching = first.end == hyphen.start and not doc[first.end - 1].whitespace_
            if touching and first.text[-1].isalnum():
                word = Word(f"{first.text}-{text}"[:LONGEST_WORD], first.start, word.end)
                del words[-2:]
        words.append(word)
        attached = not token.whitespace_
    return words


def split_blocks(words: list[Word]) -> Iterator[list[Word]]:
    """Cut a long document, at full stops if possible, so that its features take little memory."""
    start = 0
    while start < len(words):
        limit = min(start + 2 * BLOCK_SIZE, len(words))
        stops = (i + 1 for i in range(start + BLOCK_SIZE, limit) if words[i].text == ".")
        end = next(stops, limit)
        yield words[start:end]
        start = end


def has_telling_case(words: Sequence[Word], i: int) -> bool:
    """Whether capitals near word `i` mean a name, as they do not in a headline."""
    nearby = words[max(0, i - CASE_WINDOW) : i + CASE_WINDOW + 1]
    return any(len(word.text) > 3 and word.text.islower() for word in nearby)


def stems(word: str) -> list[str]:
    """The part after the last hyphen, and then that part without a prefix."""
    last = word.rpartition("-")[2]
    bare = (last.removeprefix(prefix) for prefix in PREFIXES if last.startswith(prefix))
    return [last, *(stem for stem in bare if len(stem) >= SHORTEST_STEM)]


def normalize(text: str) -> str:
    return text.lower().translate(SPELLINGS)


def feature_table(forms: Sequence[Form]) -> Keys:
    return numpy.array([form.features for form in forms], dtype=numpy.uint64)


class Morphology:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.analyze = lru_cache(CACHE_SIZE)(self._analyze)

    def _analyze(self, text: str) -> Form:
        lexicon = self.lexicon
        lower = normalize(text)
        entries = {pos: self._lemmatize(lower, pos) for pos in "nvar"}
        nouns, verbs = entries["n"], entries["v"]
        # WordNet lists some names with their article, which is no part of a trigger.
        starts = dict.fromkeys([lower, *map(lexicon.lemma, verbs)] if lower != "the" else [])
        bases = verbs[-1:] or nouns[-1:]
        features = (
            re.sub(r"\d", "0", lower),
            lexicon.lemma(bases[0]) if bases else lower[:3],
            lower[-2:],
            lower[-3:],
            _shape(text),
            " ".join(self._reading(lower, rows) for rows in entries.values()),
            str(lexicon.supersense[lexicon.senses[nouns[0]][0]]) if nouns else "",
        )
        return Form(
            lower,
            "".join(pos for pos in entries if entries[pos]),
            nouns,
            verbs,
            [start for start in starts if lexicon.continues(start)],
            tuple(map(hash_string, features)),
        )

    def _lemmatize(self, lower: str, pos: str) -> list[int]:
        spellings = dict.fromkeys([lower, lower.replace("-", "_"), lower.replace("-", "")])
        return next(filter(None, (self.lexicon.lemmatize(form, pos) for form in spellings)), [])

    def _reading(self, lower: str, entries: list[int]) -> str:
        """How the word is inflected in one part of speech, and roughly how many senses it has."""
        if not entries:
            return "-"
        inflected = self.lexicon.lemma(entries[-1]) != lower
        ending = (lower[-1] if lower[-1] in "sg" else "d") if inflected else ""
        return f"{ending}{'+' if len(self.lexicon.senses[entries[-1]]) > 2 else '1'}"


def _shape(text: str) -> str:
    if not text[0].isalpha():
        return "0" if text[0].isdigit() else "."
    case = "XX" if text.isupper() else "Xx" if text[0].isupper() else "x"
    return f"{case}-" if "-" in text else case
