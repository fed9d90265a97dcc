"""Which sentences to label next: first every type and keyword, then what a model doubts or misses.

A word in doubt is worth more the more doubt it causes in all the candidates, and less each time
that it is labelled or chosen. That gives variety, and lets a greedy choice be a lazy one.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from math import log2
from typing import Literal, NamedTuple

from ..data.document import Document, EventRecord
from ..keywords import KeywordMatcher, Match
from .archive import Sentence, english
from .seen import Seen
from .topic import on_topic

Reason = Literal["keyword", "doubt", "missed", "typical", "no_event", "random"]

# In turn, the kind of random sentence that follows a best one. One on topic with no suggestion may
# have a trigger that the model misses. A typical one shows how known words are mostly used.
_BETWEEN: tuple[Reason, ...] = ("missed", "typical", "missed", "no_event")
_TOPIC_EXAMPLES = 40
# What doubt is worth in a sentence that is unlike those with events.
_OFF_TOPIC = 0.4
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
    with_events: list[str] = field(default_factory=list)  # labelled texts

    @classmethod
    def by(cls, documents: Iterable[Document], matcher: KeywordMatcher) -> "Covered":
        covered = cls()
        for document in documents:
            only = document.complete_for
            matches = [m for m in matcher.find(document.text) if only is None or m.label in only]
            covered.add(document.text, matches)
            covered.triggers.update(event.label for event in document.events or ())
            covered.with_events += [document.text] * bool(document.events)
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
        self._topical = self._find_topical()
        # As many words as a sentence has triggers. More would favour those where most are none.
        self._n_counted = max(round(covered.triggers.total() / (len(covered.with_events) or 1)), 1)

    def __iter__(self) -> Iterator[Suggestion]:
        # The candidates are in random order.
        topical, indices = self._topical, range(len(self._candidates))
        others: dict[Reason, Iterator[int]] = {
            "typical": (i for i in indices if topical[i]),
            "missed": (i for i in indices if topical[i] and not self._spans(i)),
            "no_event": (i for i in indices if not self._spans(i)),
        }
        turns = cycle(_BETWEEN)
        for index in filter(self._is_new, self._best_first()):
            n_types, n_keywords, _ = self._worth(index)
            is_doubt = self._threshold is not None and not (n_types or n_keywords)
            yield self._take(index, "doubt" if is_doubt else "keyword")
            if n_types:
                continue
            # Until every keyword has had its turn, only the sentences with no event come between.
            if (reason := next(turns)) == "no_event" or not n_keywords:
                for other in islice(filter(self._is_new, others[reason]), 1):
                    yield self._take(other, reason)

    def _find_topical(self) -> list[bool]:
        """With few labels, the sentences with the most keywords stand in for those with events."""
        texts, covered = [own.sentence.text for own in self._candidates], self._covered
        matched = [own for own in self._candidates if own.matches]
        matched.sort(key=lambda own: -len({match.keyword for match in own.matches}))
        stand_ins = matched[: max(_TOPIC_EXAMPLES - len(covered.with_events), 0)]
        examples = [*covered.with_events, *(own.sentence.text for own in stand_ins)]
        keywords = {own.sentence.text[m.start : m.end] for own in matched for m in own.matches}
        return on_topic(texts, examples, keywords)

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
        doubts = (
            own * self._spread[word] ** _SPREAD_POWER / (1 + covered.words[word])
            for word, own in self._doubts[index].items()
        )
        doubt = sum(heapq.nlargest(self._n_counted, doubts))
        doubt *= 1 if self._topical[index] else _OFF_TOPIC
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
        is_idle = reason in ("keyword", "doubt") and not (spans or self._doubts[index])
        return Suggestion(sentence, spans, "no_event" if is_idle else reason)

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
