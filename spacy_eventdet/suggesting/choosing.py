"""Which sentences to label next: first every type and keyword, then what a model doubts.

A word in doubt is worth more the more doubt it causes in all the candidates, and less each time
that it is labelled or chosen. That gives variety, and lets a greedy choice be a lazy one.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import log2
from typing import Literal, NamedTuple

from ..data.document import Document, EventRecord
from ..keywords import KeywordMatcher, Match
from .archive import Sentence, english
from .seen import Seen

Reason = Literal["keyword", "doubt", "no_event", "random"]

# One sentence in this many is one in which nothing is suggested.
_NO_EVENT_EVERY = 8
# A type is sought until it has this many triggers, or its keywords have had so many tries.
_TRIGGERS_PER_TYPE, _TRIES_PER_TYPE = 2, 5
# After this many labelled uses of a keyword, the model knows better than the keyword does.
_TRIES_PER_KEYWORD = 3
# The doubt of a trigger that nobody has labelled yet, however sure the model is.
_NEW_WORD_DOUBT = 0.5
_SPREAD_POWER = 0.75
# A sentence that is longer than this has to make up for the time that it takes to read.
_USUAL_LENGTH = 300
_STEM_LETTERS = 6
_WORD = re.compile(r"\w+")


class Candidate(NamedTuple):
    sentence: Sentence
    matches: list[Match]
    # What a model finds, down to its lowest scores.
    guesses: list[EventRecord]


class Suggestion(NamedTuple):
    sentence: Sentence
    # A keyword's span has no score.
    spans: list[EventRecord]
    reason: Reason


@dataclass
class Covered:
    """What the labelled sentences, and those chosen so far, already show."""

    triggers: Counter[str] = field(default_factory=Counter)  # by type
    tries: Counter[str] = field(default_factory=Counter)  # of each type's keywords
    keywords: Counter[tuple[str, str]] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)  # by stem

    @classmethod
    def by(cls, documents: Iterable[Document], matcher: KeywordMatcher) -> "Covered":
        covered = cls()
        for document in documents:
            only = document.complete_for
            matches = [m for m in matcher.find(document.text) if only is None or m.label in only]
            covered.add(document.text, matches)
            covered.triggers.update(event.label for event in document.events or ())
        return covered

    def add(self, text: str, matches: list[Match]) -> None:
        self.tries.update(match.label for match in matches)
        self.keywords.update((match.label, match.keyword) for match in matches)
        self.words.update(set(map(_stem, _WORD.findall(text))))

    def lacks(self, label: str) -> bool:
        return self.triggers[label] < _TRIGGERS_PER_TYPE and self.tries[label] < _TRIES_PER_TYPE


class Chooser:
    """Yields the best sentences first.

    threshold: The lowest score of a guess that is suggested. With None, the model is not the
        user's own, and its guesses only say which words can be events.
    """

    def __init__(
        self, candidates: list[Candidate], covered: Covered, seen: Seen, threshold: float | None
    ) -> None:
        self._candidates, self._covered, self._seen = candidates, covered, seen
        self._threshold = threshold
        self._trusted = [self._trusted_matches(candidate) for candidate in candidates]
        self._doubts = list(map(self._find_doubts, candidates, self._trusted))
        self._spread: dict[str, float] = defaultdict(float)
        for doubts in self._doubts:
            for word, doubt in doubts.items():
                self._spread[word] += doubt
        self._wanted = {m.label for c in candidates for m in c.matches if covered.lacks(m.label)}

    def __iter__(self) -> Iterator[Suggestion]:
        plain = (i for i in range(len(self._candidates)) if not self._spans(i))
        since_plain = 0
        for index in self._best_first():
            if self._is_new(index):
                n_types, n_keywords, _ = self._worth(index)
                is_doubt = self._threshold is not None and not (n_types or n_keywords)
                yield self._take(index, "doubt" if is_doubt else "keyword")
                since_plain += 1
                if since_plain >= _NO_EVENT_EVERY - 1 and not n_types:
                    since_plain = 0
                    if (other := next(filter(self._is_new, plain), None)) is not None:
                        yield self._take(other, "no_event")

    def _best_first(self) -> Iterator[int]:
        def entry(index: int) -> tuple[list[float], int]:
            return [-part for part in self._worth(index)], index

        heap = sorted(map(entry, range(len(self._candidates))))
        while heap:
            # Worth only falls, so an entry that is still first when brought up to date is the best.
            current = entry(heap[0][1])
            if (first := heapq.heapreplace(heap, current)) == current:
                heapq.heappop(heap)
                yield first[1]

    def _worth(self, index: int) -> tuple[int, int, float]:
        """The types and the keywords that a sentence would cover, and the doubt it would settle."""
        (sentence, matches, _), covered = self._candidates[index], self._covered
        keywords = {(match.label, match.keyword) for match in matches}
        doubt = sum(
            own * self._spread[word] ** _SPREAD_POWER / (1 + covered.words[word])
            for word, own in self._doubts[index].items()
        )
        # Two at most, or lists of keywords would beat sentences that use them.
        return (
            min(len(self._wanted & {label for label, _ in keywords}), 2),
            min(sum(not covered.keywords[keyword] for keyword in keywords), 2),
            doubt / max(len(sentence.text) / _USUAL_LENGTH, 1),
        )

    def _is_new(self, index: int) -> bool:
        return self._candidates[index].sentence.text not in self._seen

    def _take(self, index: int, reason: Reason) -> Suggestion:
        sentence, matches, _ = self._candidates[index]
        self._seen.add(sentence.text)
        self._covered.add(sentence.text, matches)
        self._wanted -= {match.label for match in matches}
        spans = on_tokens(sentence.text, self._spans(index))
        return Suggestion(sentence, spans, reason if self._doubts[index] else "no_event")

    def _spans(self, index: int) -> list[EventRecord]:
        lowest, guesses = self._threshold, self._candidates[index].guesses
        sure = [guess for guess in guesses if lowest is not None and (guess.score or 0) >= lowest]
        return sure + keyword_spans(self._trusted[index])

    def _trusted_matches(self, candidate: Candidate) -> list[Match]:
        uses, has_model = self._covered.keywords, self._threshold is not None
        return [
            match
            for match in candidate.matches
            if not has_model or uses[match.label, match.keyword] < _TRIES_PER_KEYWORD
        ]

    def _find_doubts(self, candidate: Candidate, trusted: list[Match]) -> dict[str, float]:
        text, doubts = candidate.sentence.text, dict[str, float]()
        for guess in candidate.guesses:
            word, score = _stem_of(text[guess.start : guess.end]), guess.score or 0
            if self._threshold is None:
                # Events beside a keyword are the likeliest to be of the user's types too.
                doubt = _NEW_WORD_DOUBT * score * bool(candidate.matches)
            else:
                is_new = score >= self._threshold and not self._covered.words[word]
                doubt = max(_entropy(score), _NEW_WORD_DOUBT * is_new)
            if doubt > doubts.get(word, 0):
                doubts[word] = doubt
        return doubts | {_stem_of(text[match.start : match.end]): 1.0 for match in trusted}


def keyword_spans(matches: Iterable[Match]) -> list[EventRecord]:
    return [EventRecord(*match.trigger) for match in matches]


def on_tokens(text: str, spans: Iterable[EventRecord]) -> list[EventRecord]:
    """Widened to whole tokens, as Prodigy needs. Of spans that overlap, the first given stays."""
    doc, kept = english().make_doc(text), list[EventRecord]()
    for span in spans:
        tokens = doc.char_span(span.start, span.end, alignment_mode="expand")
        if tokens and all(tokens.end_char <= k.start or k.end <= tokens.start_char for k in kept):
            kept.append(span._replace(start=tokens.start_char, end=tokens.end_char))
    return sorted(kept)


def _entropy(p: float) -> float:
    return -sum(share * log2(share) for share in (p, 1 - p) if share > 0)


def _stem(word: str) -> str:
    return word[:_STEM_LETTERS].lower()


def _stem_of(phrase: str) -> str:
    return _stem(max(_WORD.findall(phrase), key=len, default=phrase))
