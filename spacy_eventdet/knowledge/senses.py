"""Choose the senses of nouns and verbs in context."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from .classifier import Classifier, Floats, Keys, Templates, softmax_groups
from .lexicon import SOCIAL_ACT_CLASS, VERB_CLASS, Lexicon
from .phrases import Unit
from .words import CACHE_SIZE, COLUMNS

# Annotators take a noun for an event far more readily when it names a verb's action
# ("collapse") than when it only lies under an event root ("time", "thing"). These multiply the
# odds of the two kinds of sense.
DEVERBAL_ODDS, OTHER_NOUN_ODDS = 2.0, 0.5
# The classifier learns a correction to P(sense) ~ rank ** -RANK_DECAY, so that it leaves
# WordNet's order only on evidence.
RANK_DECAY = 1.8

# Each feature joins something about a candidate sense (see `_describe`) to its context.
CONJUNCTIONS = {
    "synset": [
        "tag[0]",
        "lower[0]",
        "lower[-1]",
        "lower[1]",
        "tag[1]",
        "supersense[1|2|3]",
        "stem[-3|-2|-1|1|2|3]",
    ],
    "word_class": ["tag[0]", "lower[0]", "lower[-1]", "lower[1]", "tag[-1]", "tag[1]"],
    "category": [
        "tag[0] suffix3[0]",
        "lower[-1]",
        "lower[1]",
        "tag[-1] tag[1]",
        "lower[-2] lower[-1]",
        "lower[1] lower[2]",
        "supersense[-4|-3|-2|-1|1|2|3|4]",
    ],
    "event": [
        "tag[0] suffix3[0]",
        "tag[0] readings[0]",
        "lower[-1]",
        "lower[1]",
        "lower[-1] lower[1]",
    ],
    "rank": ["tag[0]", "shape[0]", "readings[0]"],
    "rank_event": ["tag[0]", "shape[0]"],
    "hypernym": ["tag[0]", "lower[-1]", "lower[1]"],
}
CONTEXT = Templates((*COLUMNS, "tag"), [t for group in CONJUNCTIONS.values() for t in group])
SENSE_COLUMN_OF_FEATURE = [
    column
    for column, group in enumerate(CONJUNCTIONS.values())
    for template in group
    for _ in template.split("|")
]
# An odd factor for each column keeps their small numbers apart when added to a context's hash.
SENSE_FACTORS = (numpy.array(SENSE_COLUMN_OF_FEATURE, numpy.uint64) * 2 + 1) * 0x9E3779B97F4A7C15


class SenseOptions(NamedTuple):
    synsets: list[int]
    events: list[bool]
    odds: list[float]
    priors: list[float]  # logits
    features: Keys  # (synsets, keys of CONJUNCTIONS)


class Sense(NamedTuple):
    synset: int  # the likeliest of the senses that are events
    event_score: float  # their share of the weighted probability


class SenseChooser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.classifier = Classifier("senses", 1, 2**20)
        self.candidates = lru_cache(CACHE_SIZE)(self._candidates)

    def __call__(self, units: Sequence[Unit], table: Keys, rows: Sequence[int]) -> list[Sense]:
        """The senses of the units at `rows`, each of which must have an event sense."""
        if not rows:
            return []
        probabilities = iter(self.probabilities(units, table, rows).tolist())
        senses = []
        for row in rows:
            synsets, events, odds, *_ = self.candidates(*units[row].entries)
            weights = [next(probabilities) * factor for factor in odds]
            eventive = {synsets[i]: weights[i] for i, event in enumerate(events) if event}
            best = max(eventive, key=eventive.__getitem__)
            senses.append(Sense(best, sum(eventive.values()) / sum(weights)))
        return senses

    def probabilities(self, units: Sequence[Unit], table: Keys, rows: Sequence[int]) -> Floats:
        """Of each unit's candidates in turn."""
        keys, priors, sizes = self.features(units, table, rows)
        return softmax_groups(self.classifier(keys)[:, 0] + priors, sizes)

    def features(
        self, units: Sequence[Unit], table: Keys, rows: Sequence[int]
    ) -> tuple[Keys, Floats, NDArray]:
        """The keys and prior of each candidate of each unit, and how many each unit has."""
        tags = numpy.array([unit.tag for unit in units], numpy.uint64)
        heads = numpy.column_stack([table[[unit.head for unit in units]], tags])
        candidates = [self.candidates(*units[row].entries) for row in rows]
        sizes = numpy.array([len(own.synsets) for own in candidates])
        priors = numpy.array([prior for own in candidates for prior in own.priors], "float32")
        senses = numpy.concatenate([own.features for own in candidates])
        keys = senses[:, SENSE_COLUMN_OF_FEATURE] * SENSE_FACTORS
        return keys + CONTEXT(heads, rows).repeat(sizes, axis=0), priors, sizes

    def _candidates(self, *entries: int) -> SenseOptions:
        lexicon = self.lexicon
        # The lemma with most senses is the likelier one: "found" is mostly "find".
        main = max(entries, key=lambda entry: len(lexicon.senses[entry]), default=None)
        rows: dict[int, list[int]] = {}
        ranks: dict[int, int] = {}
        for order, entry in enumerate(entries):
            for rank, synset in enumerate(lexicon.senses[entry]):
                description = self._describe(entry, synset, rank, order, len(entries))
                rows.setdefault(synset, [description[column] for column in CONJUNCTIONS])
                if entry == main or synset not in ranks:
                    ranks[synset] = 1 + rank + (entry != main)
        return SenseOptions(
            list(rows),
            [bool(lexicon.event_class[synset]) for synset in rows],
            [self._odds(synset) for synset in rows],
            [-RANK_DECAY * math.log(ranks[synset]) for synset in rows],
            numpy.array(list(rows.values()), numpy.uint64),
        )

    def _describe(
        self, entry: int, synset: int, rank: int, order: int, entries: int
    ) -> dict[str, int]:
        """A sense of the `order`th of a word's `entries`. All but two carry over to new words."""
        lexicon = self.lexicon
        event, supersense = int(lexicon.event_class[synset]), int(lexicon.supersense[synset])
        return {
            "synset": _combine(entry, synset),
            "word_class": _combine(entry, supersense if lexicon.pos(entry) == "v" else event > 0),
            "category": _combine(supersense, event > 0),
            "event": event,
            "rank": _combine(min(rank, 9), order, entries),
            "rank_event": _combine(min(rank, 2), supersense, event),
            "hypernym": next(iter(lexicon.hypernyms[synset]), synset),
        }

    def _odds(self, synset: int) -> float:
        if self.lexicon.event_class[synset] in (0, VERB_CLASS, SOCIAL_ACT_CLASS):
            return 1.0
        return DEVERBAL_ODDS if self.lexicon.names_a_verb(synset) else OTHER_NOUN_ODDS


def _combine(*numbers: int) -> int:
    """One number for up to three row numbers."""
    return sum(number << 20 * place for place, number in enumerate(numbers))
