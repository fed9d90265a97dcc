"""How closely WordNet relates two words, in any of their senses that are events."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

from ..knowledge.words import normalize
from .matcher import keyword_lemmas, shipped_lexicon

# Each word of a phrase may have several lemmas, and WordNet has no event of more words.
_LONGEST_PHRASE = 5


class Kinship(IntEnum):
    DERIVED = 0  # pay, payment
    SYNONYM = 1  # suppress, inhibition
    BROADER_OR_NARROWER = 2  # reduce, halve
    NONE = 3


class Family(NamedTuple):
    """A word's place in WordNet. The senses are synsets' rows."""

    lemmas: set[str]
    senses: set[int]
    # With those that are derivationally related to them.
    kindred_senses: set[int]
    hypernyms: set[int]

    @classmethod
    def of(cls, *phrases: str) -> "Family":
        """The family of several phrases is related to whatever one of them is related to."""
        lexicon = shipped_lexicon()
        entries = [entry for phrase in phrases for entry in _entries(phrase)]
        derived = [other for entry in entries for other in lexicon.derived_entries[entry]]
        senses = {s for entry in entries for s in lexicon.senses[entry] if lexicon.event_class[s]}
        kindred = senses | {other for sense in senses for other in lexicon.derived_synsets[sense]}
        hypernyms = {other for sense in kindred for other in lexicon.hypernyms[sense]}
        return cls({*map(lexicon.lemma, entries + derived)}, senses, kindred, hypernyms)

    def kinship(self, other: "Family") -> Kinship:
        if self.lemmas & other.lemmas:
            return Kinship.DERIVED
        if self.senses & other.kindred_senses:
            return Kinship.SYNONYM
        if self.kindred_senses & other.hypernyms or self.hypernyms & other.kindred_senses:
            return Kinship.BROADER_OR_NARROWER
        return Kinship.NONE


def _entries(phrase: str) -> list[int]:
    words = normalize(phrase).replace("-", " ").split()
    if len(words) > _LONGEST_PHRASE:
        return []
    spellings = map("_".join, product(*map(keyword_lemmas, words)))
    rows = (shipped_lexicon().find(spelling, pos) for spelling in spellings for pos in "nv")
    return [row for row in rows if row is not None]
