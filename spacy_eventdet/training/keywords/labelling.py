"""Sentences of raw text, labelled by a schema's keywords and their relatives."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from ...data.codec import EVENTS_KEY, to_doc
from ...data.document import Document, EventRecord, Extent, ExtentIndex
from ...data.spans import read_extent
from ...encoders.types import Array
from ...errors import EventDetError
from ...keywords import KeywordMatcher, Match, Schema
from ...keywords.schema import STRUCK_OUT
from ...loading import get_detector
from ...pipeline.trigger_knowledge import TriggerKnowledge
from ..unlabelled import to_sentences
from .growth import Growth, grow
from .usage import Usage

# This much text is read whole. Of the rest, only what has a keyword that is still rare.
_WORDS_READ = 100_000
# A word is learnt from this many sentences at most, and a keyword from this many at least.
_MAX_USES, _MIN_USES = 30, 6
# Sentences drawn at random, for the words that never stand near a keyword.
_RANDOM_SENTENCES = 300
# A use that WordNet takes for no event must be in this share of the text's tokens that are most
# like the type's keywords.
_MEANT_SHARE = 0.05


@dataclass
class KeywordLabels:
    docs: list[Doc]
    # The words that each type has gained.
    added: Schema
    # Keywords that the raw text lacks.
    unseen: list[str]


def label_by_keywords(
    schema: Schema, passages: list[str], nlp: Language, seed: int = 0
) -> KeywordLabels:
    """`passages` are in random order. The encoder of `nlp`'s detector says which uses are alike.

    A word is left open, and not learnt as "no event", wherever it may be a trigger.
    """
    matcher = KeywordMatcher(schema)
    sentences = list(_read_sentences(nlp, passages, matcher))
    matches = [matcher.find(doc.text) for doc in sentences]
    if not any(matches):
        raise EventDetError(
            "No keyword occurs in the raw text: give text in which these events are reported."
        )
    usage = Usage(get_detector(nlp).model.get_ref("tok2vec"), sentences)
    labeller = _Labeller(schema, sentences, matches, usage)
    documents = [labeller.label(number) for number in range(len(sentences))]
    chosen = _choose(documents)
    keywords = [(t, word) for t in schema for word in schema[t] if not word.startswith(STRUCK_OUT)]
    chosen += _invent(keywords, chosen, random.Random(seed))
    docs = [to_doc(replace(d, complete_for=frozenset(schema)), nlp, EVENTS_KEY) for d in chosen]
    added = labeller.growth.added
    seen = {match.keyword for own in matches for match in own}
    return KeywordLabels(
        docs,
        {label: [word for word in added if added[word] == label] for label in schema},
        list(dict.fromkeys(word for _, word in keywords if word not in seen)),
    )


class _Labeller:
    def __init__(
        self, schema: Schema, sentences: list[Doc], matches: list[list[Match]], usage: Usage
    ) -> None:
        self._sentences, self._matches, self._usage = sentences, matches, usage
        self._matcher, self._knowledge = (
            KeywordMatcher(schema),
            TriggerKnowledge(sentences[0].vocab),
        )
        self._marks: dict[int, ExtentIndex] = {}
        self._centres = {label: usage.centre(rows) for label, rows in self._keyword_rows().items()}
        self._bars = {
            label: numpy.quantile(usage.vectors @ centre, 1 - _MEANT_SHARE)
            for label, centre in self._centres.items()
        }
        words = {
            word: usage.centre([rows])
            for word, rows in usage.rows_by_word().items()
            if not self._matcher.find(word)
        }
        self.growth: Growth = grow(schema, self._centres, words)

    def label(self, number: int) -> Document:
        doc, events, skipped = self._sentences[number], [], []
        found = [match.trigger for match in self._matches[number]]
        taken = ExtentIndex(m.trigger for m in self._matcher.find(doc.text, struck_out=True))
        for token in doc:
            word, here = token.lower_, Extent(token.idx, token.idx + len(token), "")
            overlapping = taken.overlapping(here)
            if word in self.growth.added and not overlapping:
                found.append(here._replace(label=self.growth.added[word]))
            elif not overlapping:
                skipped += [here._replace(label=t) for t in self.growth.doubtful.get(word, ())]
        for _, same in groupby(sorted(found), key=lambda trigger: trigger[:2]):
            trigger = max(same, key=lambda own: self._likeness(number, own))
            if self._is_meant(number, trigger):
                events.append(EventRecord(*trigger))
        return Document(doc.text, events=events, skipped=skipped)

    def _keyword_rows(self) -> dict[str, list[list[int]]]:
        """For each keyword of each type, its tokens in the uses that are most surely the type's."""
        uses: dict[str, dict[str, list[tuple[bool, range]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        shared = set()
        for number, matches in enumerate(self._matches):
            for match in matches:
                rows = self._usage.rows(number, match.trigger)
                uses[match.label][match.keyword].append(
                    (self._is_event(number, match.trigger), rows)
                )
                if sum(other.start == match.start for other in matches) > 1:
                    shared.add(match.keyword)

        def surest(own: list[tuple[bool, range]]) -> list[int]:
            has_events = any(is_event for is_event, _ in own)
            return [row for is_event, rows in own if is_event == has_events for row in rows]

        return {
            label: [surest(own[word]) for word in sorted(own.keys() - shared or own)]
            for label, own in uses.items()
        }

    def _is_meant(self, number: int, trigger: Extent) -> bool:
        """WordNet alone misses too much: it has no "phishing", and no event in "drug-induced"."""
        is_alike = self._likeness(number, trigger) >= self._bars[trigger.label]
        return is_alike or self._is_event(number, trigger)

    def _is_event(self, number: int, trigger: Extent) -> bool:
        if number not in self._marks:
            marks = self._knowledge.predict(self._sentences[number])
            self._marks[number] = ExtentIndex(read_extent(mark.trigger) for mark in marks)
        return bool(self._marks[number].overlapping(trigger))

    def _likeness(self, number: int, trigger: Extent) -> Array:
        return (
            self._usage.centre([self._usage.rows(number, trigger)]) @ self._centres[trigger.label]
        )


def _read_sentences(nlp: Language, passages: list[str], matcher: KeywordMatcher) -> Iterator[Doc]:
    n_words, uses = 0, Counter[str]()
    for passage in passages:
        is_read_whole = n_words < _WORDS_READ
        n_words += len(passage.split())
        if is_read_whole or any(uses[m.keyword] < _MAX_USES for m in matcher.find(passage)):
            for doc in to_sentences(nlp, [passage]):
                keywords = [match.keyword for match in matcher.find(doc.text)]
                if is_read_whole or any(uses[keyword] < _MAX_USES for keyword in keywords):
                    uses.update(keywords)
                    yield doc


def _choose(documents: list[Document]) -> list[Document]:
    chosen, uses = [], Counter[str]()
    for number, document in enumerate(documents):
        words = [document.text[event.start : event.end].lower() for event in document.events or ()]
        if number < _RANDOM_SENTENCES or any(uses[word] < _MAX_USES for word in words):
            uses.update(words)
            chosen.append(document)
    return chosen


def _invent(
    keywords: list[tuple[str, str]], documents: list[Document], rng: random.Random
) -> list[Document]:
    """A keyword that is rare in the text takes the place of others, if possible of its type."""
    hosts = [(document, event) for document in documents for event in document.events or ()]
    uses = Counter((e.label, document.text[e.start : e.end].lower()) for document, e in hosts)
    invented = []
    for label, keyword in keywords if hosts else ():
        own = [host for host in hosts if host[1].label == label] or hosts
        for document, event in rng.choices(own, k=max(_MIN_USES - uses[label, keyword.lower()], 0)):
            invented.append(_substitute(document, event, keyword, label))
    return invented


def _substitute(document: Document, old: EventRecord, keyword: str, label: str) -> Document:
    new = EventRecord(old.start, old.start + len(keyword), label)

    def moved(extent: Extent) -> Extent:
        by = new.end - old.end if extent.start >= old.end else 0
        return Extent(extent.start + by, extent.end + by, extent.label)

    return Document(
        document.text[: old.start] + keyword + document.text[old.end :],
        events=[new if e == old else EventRecord(*moved(e.trigger)) for e in document.events or ()],
        skipped=list(map(moved, document.skipped)),
    )
