"""Choose the senses of nouns and verbs in context."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from .classifier import Classifier, Floats, Keys, Templates, softmax_groups
from .lexicon import Lexicon
from .phrases import Unit
from .words import CACHE_SIZE, COLUMNS

# What is known of a candidate sense. Features of the general ones carry over to unseen words.
SENSE_COLUMNS = ("synset", "word_class", "category", "event", "rank", "rank_event", "hypernym")
# Each feature joins something about the sense to something about its context.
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
        "stem[-3|-2|-1|1|2|3]",
    ],
    "event": [
        "tag[0] suffix3[0]",
        "tag[0] readings[0]",
        "lower[-1]",
        "lower[1]",
        "lower[-1] lower[1]",
        "stem[-3|-2|-1]",
    ],
    "rank": ["tag[0]"],
    "rank_event": ["tag[0]"],
    "hypernym": ["tag[0]"],
}
CONTEXT = Templates((*COLUMNS, "tag"), [t for group in CONJUNCTIONS.values() for t in group])
SENSE_COLUMN_OF_FEATURE = [
    SENSE_COLUMNS.index(column)
    for column, group in CONJUNCTIONS.items()
    for template in group
    for _ in template.split("|")
]
SENSE_FACTORS = (numpy.array(SENSE_COLUMN_OF_FEATURE, numpy.uint64) * 2 + 1) * numpy.uint64(
    0x9E3779B97F4A7C15
)


class Candidates(NamedTuple):
    synsets: list[int]  # the first sense comes first
    events: list[bool]
    features: Keys  # (synsets, SENSE_COLUMNS)


class Sense(NamedTuple):
    synset: int  # the likeliest event sense, or the likeliest sense if none is an event
    event_probability: float


class SenseChooser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.classifier = Classifier("senses", 1, 2**20)
        self.candidates = lru_cache(CACHE_SIZE)(self._candidates)

    def __call__(self, units: Sequence[Unit], table: Keys, rows: Sequence[int]) -> list[Sense]:
        """The senses of the units at `rows`, each of which must have an event sense."""
        if not rows:
            return []
        probabilities = self.probabilities(units, table, rows).tolist()
        senses, start = [], 0
        for row in rows:
            synsets, events, _ = self.candidates(*units[row].entries)
            own = [probabilities[start + i] * event for i, event in enumerate(events)]
            senses.append(Sense(synsets[own.index(max(own))], sum(own)))
            start += len(synsets)
        return senses

    def probabilities(self, units: Sequence[Unit], table: Keys, rows: Sequence[int]) -> Floats:
        keys, sizes = self.features(units, table, rows)
        return softmax_groups(self.classifier(keys)[:, 0], sizes)

    def features(
        self, units: Sequence[Unit], table: Keys, rows: Sequence[int]
    ) -> tuple[Keys, NDArray]:
        """One row of keys for each candidate of each unit, and how many candidates each has."""
        tags = numpy.array([unit.tag for unit in units], numpy.uint64)
        heads = numpy.column_stack([table[[unit.head for unit in units]], tags])
        senses = [self.candidates(*units[row].entries).features for row in rows]
        sizes = numpy.array([len(own) for own in senses])
        keys = numpy.concatenate(senses)[:, SENSE_COLUMN_OF_FEATURE] * SENSE_FACTORS
        return keys + CONTEXT(heads, rows).repeat(sizes, axis=0), sizes

    def _candidates(self, *entries: int) -> Candidates:
        lexicon = self.lexicon
        rows: dict[int, tuple[int, ...]] = {}
        for order, entry in enumerate(entries):
            for rank, synset in enumerate(lexicon.senses[entry]):
                event, supersense = (
                    int(lexicon.event_class[synset]),
                    int(lexicon.supersense[synset]),
                )
                place = min(rank, 9), order, len(entries)
                rows.setdefault(
                    synset,
                    (
                        _combine(entry, synset),
                        _combine(entry, supersense if lexicon.pos(entry) == "v" else event > 0),
                        _combine(supersense, event > 0),
                        event,
                        _combine(*place),
                        _combine(min(rank, 2), supersense, event),
                        next(iter(lexicon.hypernyms[synset]), synset),
                    ),
                )
        events = [bool(lexicon.event_class[synset]) for synset in rows]
        return Candidates(list(rows), events, numpy.array(list(rows.values()), numpy.uint64))


def _combine(*numbers: int) -> int:
    """One number for up to three row numbers."""
    return sum(number << 20 * place for place, number in enumerate(numbers))
