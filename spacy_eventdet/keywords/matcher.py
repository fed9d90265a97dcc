"""Finds a schema's words and phrases in any inflection."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..data.document import Extent
from ..data.spans import make_span
from ..knowledge.lexicon import ENDINGS, Lexicon
from ..knowledge.store import Knowledge
from ..knowledge.words import CACHE_SIZE, LONGEST_WORD, normalize
from .schema import STRUCK_OUT

# A hyphen counts as a space, and a blank line ends a phrase.
_WORD = re.compile(r"\w+|[^\w\s‐‑-]|\n\r?\n")
_SHORTEST_STEM = 3


class Match(NamedTuple):
    start: int  # in characters
    end: int
    label: str
    keyword: str  # as the schema spells it

    @property
    def trigger(self) -> Extent:
        return Extent(self.start, self.end, self.label)


class _Pattern(NamedTuple):
    label: str
    keyword: str
    words: list[str]
    lemmas: list[frozenset[str]]


class KeywordMatcher:
    """The keyword "lay off" finds "Laid off" and "lay-offs". Case is ignored.

    Of phrases that overlap, the first and then the longest is taken, and then the one that is
    spelt as in the text. If several types have that phrase, each gets a match. A struck-out phrase
    competes with its own type's keywords in the same way, and gives no match.
    """

    def __init__(self, schema: Mapping[str, Sequence[str]]) -> None:
        self._by_first_lemma: dict[str, list[_Pattern]] = defaultdict(list)
        for label, keywords in schema.items():
            for keyword in keywords:
                words = [normalize(word) for word in _WORD.findall(keyword)]
                pattern = _Pattern(label, keyword, words, [keyword_lemmas(w) for w in words])
                for lemma in pattern.lemmas[0]:
                    self._by_first_lemma[lemma].append(pattern)
        self._starting_with = lru_cache(CACHE_SIZE)(self._find_starting_with)

    def __call__(self, doc: Doc) -> list[Span]:
        """The matches as spans, each labelled with its type."""
        return [make_span(doc, match.trigger) for match in self.find(doc.text)]

    def find(self, text: str, *, struck_out: bool = False) -> list[Match]:
        """The matches in order. With `struck_out`, those of the struck-out phrases too."""
        places = list(_WORD.finditer(text))
        words = [place[0][:LONGEST_WORD] for place in places]
        matches: list[Match] = []
        done: dict[str | None, int] = defaultdict(int)  # for one type, or with None for all
        for i, word in enumerate(words):
            if not (patterns := self._starting_with(word)) or i < done[None]:
                continue
            ranked = [(p, rank) for p in patterns if (rank := _rank(p, words, i))]
            ranked.sort(key=lambda item: item[1], reverse=True)
            best = None
            for pattern, rank in ranked:
                is_struck_out = pattern.keyword.startswith(STRUCK_OUT)
                if i < done[pattern.label] or (best and rank < best):
                    continue
                end = done[pattern.label] = i + len(pattern.words)
                if not is_struck_out:
                    best, done[None] = rank, end
                if struck_out or not is_struck_out:
                    start, stop = places[i].start(), places[end - 1].end()
                    matches.append(Match(start, stop, pattern.label, pattern.keyword))
        return matches

    def _find_starting_with(self, word: str) -> list[_Pattern]:
        lemmas = sorted(_possible_lemmas(word))
        return [pattern for lemma in lemmas for pattern in self._by_first_lemma.get(lemma, ())]


@cache
def shipped_lexicon() -> Lexicon:
    return Knowledge().analyzer.lexicon


def keyword_lemmas(word: str) -> frozenset[str]:
    """A keyword that is a lemma is taken for one: "found" does not stand for "find"."""
    lexicon = shipped_lexicon()
    entries = [entry for pos in "nv" for entry in lexicon.lemmatize(word, pos)[:1]]
    return frozenset([word, *(map(lexicon.lemma, entries) if entries else _guess_lemmas(word))])


def _rank(pattern: _Pattern, words: list[str], i: int) -> tuple[int, bool, bool] | None:
    """None if the pattern is not at word `i`. Of two that are, the higher rank wins."""
    own = words[i : i + len(pattern.words)]
    if len(own) < len(pattern.words):
        return None
    if not all(lemmas & _possible_lemmas(w) for lemmas, w in zip(pattern.lemmas, own, strict=True)):
        return None
    is_exact = list(map(normalize, own)) == pattern.words
    # "-bombing" beats the keyword "bomb" on that very word, and not on "bombed".
    return len(own), is_exact, is_exact == pattern.keyword.startswith(STRUCK_OUT)


@lru_cache(CACHE_SIZE)
def _possible_lemmas(text: str) -> frozenset[str]:
    lexicon, word = shipped_lexicon(), normalize(text)
    entries = [entry for pos in "nv" for entry in lexicon.lemmatize(word, pos)]
    if word.endswith("ings"):
        entries += lexicon.lemmatize(word[:-1], "v")
    return frozenset([word, *(map(lexicon.lemma, entries) if entries else _guess_lemmas(word))])


def _guess_lemmas(word: str) -> list[str]:
    """Of a word that WordNet lacks, such as "overexpressed" or "doxxing"."""
    stems = [
        word.removesuffix(ending) + replacement
        for ending, replacement in ENDINGS["v"]
        if word.endswith(ending) and not word.endswith("ss")
    ]
    if word.endswith(("ed", "ing")):
        stems += [stem[:-1] for stem in stems if stem[-2:-1] == stem[-1:]]
    return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]
