"""What the labelled data says about a marked word's WordNet relatives.

A marker says only that a word can be a trigger. With "destroyed" labelled, the teacher can also
be told what "destroying", "destruction" and "demolish" are likely to be.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy
from spacy.tokens import Doc, Span

from ...data.codec import KNOWLEDGE_KEY
from ...encoders.reading import read_words
from ...encoders.types import Array

Tiers = Sequence[Sequence[str]]

# The say of one labelled relative, against the model's 1: same lemma, derivation, synonym, and
# same hypernym. More relatives have more say, up to a limit that leaves room for context.
_TIER_WEIGHTS = (1.4, 0.7, 0.4, 0.2)
_MAX_RELATIVES = 4
# As a share of the errors of a guess that ignores the word.
_MAX_ERRORS = 2 / 3
_CACHED_SENSES = 20_000


class RelatedWords:
    def __init__(self, relatives: Callable[[Span], Tiers], docs: list[Doc], gold: Array) -> None:
        """From marked Docs and their words' gold tags. `relatives` is `trigger_knowledge`'s."""
        self._relatives = relatives
        self._tags: list[Array] = []
        # The text and tags of each lemma's marks.
        self._uses: dict[tuple[str, ...], Counter[tuple[str, tuple]]] = defaultdict(Counter)
        self._index: dict[tuple[int, int, str], list[int]] = defaultdict(list)
        for span, start, end in _marks(docs):
            if gold[start:end].min() < 0:  # the labels leave it open
                continue
            tiers = relatives(span)
            for tier, keys in enumerate(tiers):
                for key in keys:
                    self._index[end - start, tier, key].append(len(self._tags))
            self._tags.append(gold[start:end])
            self._uses[tuple(tiers[0])][span.text.lower(), tuple(gold[start:end])] += 1
        self._votes = lru_cache(_CACHED_SENSES)(self._count_votes)

    def is_reliable(self) -> bool:
        """Whether a lemma's other forms foretell a word's tags far better than chance does.

        They do not where tense or context decides, as when only what really happened is an event.
        """
        overall = Counter[tuple]()
        for uses in self._uses.values():
            for (_, tags), count in uses.items():
                overall[tags] += count
        errors = chance_errors = 0.0
        for uses in self._uses.values():
            for (text, tags), count in uses.items():
                others = [(own == tags, n) for (other, own), n in uses.items() if other != text]
                if total := sum(n for _, n in others):
                    errors += count * sum(n for same, n in others if not same) / total
                    chance_errors += count * (1 - overall[tags] / len(self._tags))
        return errors <= _MAX_ERRORS * chance_errors

    def advise(self, docs: list[Doc], probabilities: Array) -> Array:
        """The words' tag probabilities, each averaged with the tags of its labelled relatives."""
        advised = probabilities.copy()
        for span, start, end in _marks(docs):
            offsets, tags, weights = self._votes(end - start, tuple(self._relatives(span)))
            advised[start + offsets, tags] += weights
        return advised / advised.sum(axis=1, keepdims=True)

    def _count_votes(self, size: int, tiers: Tiers) -> tuple[Array, Array, Array]:
        """(word in the span, tag, weight) for a span of `size` words."""
        votes: dict[tuple[int, int], float] = defaultdict(float)
        counted: set[int] = set()
        for tier, (keys, weight) in enumerate(zip(tiers, _TIER_WEIGHTS, strict=True)):
            found = {i for key in keys for i in self._index.get((size, tier, key), ())} - counted
            counted |= found
            for i in found:
                for cell in enumerate(self._tags[i].tolist()):
                    votes[cell] += weight * min(len(found), _MAX_RELATIVES) ** 0.5 / len(found)
        offsets, tags = numpy.array(list(votes), dtype=int).reshape(-1, 2).T
        return offsets, tags, numpy.array(list(votes.values()), dtype="float32")


def _marks(docs: list[Doc]) -> Iterator[tuple[Span, int, int]]:
    """Each marked span, with the rows of its words among those of all the Docs."""
    tokens, n_before = read_words(docs).tokens, 0
    for doc in docs:
        for span in doc.spans[KNOWLEDGE_KEY]:
            start, end = tokens.searchsorted([n_before + span.start, n_before + span.end]).tolist()
            if start < end:
                yield span, start, end
        n_before += len(doc)
