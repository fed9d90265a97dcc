"""How closely WordNet relates two words, in their common senses that are events."""

from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from ..knowledge.words import normalize
from .matcher import keyword_lemmas, shipped_lexicon

# Each word of a phrase may have several lemmas, and WordNet has no event of more words.
_LONGEST_PHRASE = 5
# Of each lemma. By a rarer one, "say" is a synonym of "read".
_SENSES = 2


class Kinship(Enum):
    """Broader and narrower words are no kin: as triggers, they do more harm than good."""

    DERIVED = auto()  # pay, payment
    SYNONYM = auto()  # suppress, inhibition


class Family(NamedTuple):
    """A word's place in WordNet. The senses are synsets' rows."""

    lemmas: set[str]
    senses: set[int]
    # With those that are derivationally related to them.
    kindred_senses: set[int]

    @classmethod
    def of(cls, *phrases: str) -> "Family":
        """The family of several phrases is related to whatever one of them is related to."""
        lexicon = shipped_lexicon()
        entries = [entry for phrase in phrases for entry in _entries(phrase)]
        derived = [other for entry in entries for other in lexicon.derived_entries[entry]]
        common = (sense for entry in entries for sense in lexicon.senses[entry][:_SENSES])
        senses = {sense for sense in common if lexicon.event_class[sense]}
        kindred = senses | {other for sense in senses for other in lexicon.derived_synsets[sense]}
        return cls({*map(lexicon.lemma, entries + derived)}, senses, kindred)

    def kinship(self, other: "Family") -> Kinship | None:
        if self.lemmas & other.lemmas:
            return Kinship.DERIVED
        return Kinship.SYNONYM if self.senses & other.kindred_senses else None


def _entries(phrase: str) -> list[int]:
    words = normalize(phrase).replace("-", " ").split()
    if len(words) > _LONGEST_PHRASE:
        return []
    spellings = map("_".join, product(*map(keyword_lemmas, words)))
    rows = (shipped_lexicon().find(spelling, pos) for spelling in spellings for pos in "nv")
    return [row for row in rows if row is not None]
