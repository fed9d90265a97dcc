"""Keys by which a trigger is related to other words."""

from collections.abc import Iterator
from functools import lru_cache

from .lexicon import Lexicon
from .word_lists import normalize_phrase
from .words import CACHE_SIZE, stems

LONGEST_PHRASE = 128  # bounds the cache's memory

Tiers = tuple[tuple[str, ...], ...]


class Relatives:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._cached_tiers = lru_cache(CACHE_SIZE)(self._tiers)

    def tiers(self, text: str, sense: str) -> Tiers:
        text = normalize_phrase(text)
        synset = self.lexicon.find_synset(sense)
        if synset is None:
            return (text,), (text,), (), ()
        return self._cached_tiers(text[-LONGEST_PHRASE:], synset)

    def _tiers(self, text: str, synset: int) -> Tiers:
        lexicon = self.lexicon
        entry = self._entry(text, synset)
        lemma = lexicon.lemma(entry)
        derived = [lemma, *map(lexicon.lemma, lexicon.derived_entries[entry])]
        # WordNet lists "bombing" as a noun of its own; it is still a form of "bomb".
        if lexicon.pos(entry) == "n" and lemma.endswith("ing"):
            lemma = next(map(lexicon.lemma, lexicon.lemmatize(lemma, "v")), lemma)
        return (
            (lemma.replace("_", " "),),
            tuple(dict.fromkeys(word.replace("_", " ") for word in [lemma, *derived])),
            tuple(map(lexicon.synset_name, [synset, *lexicon.derived_synsets[synset]])),
            tuple(map(lexicon.synset_name, [synset, *lexicon.hypernyms[synset]])),
        )

    def _entry(self, text: str, synset: int) -> int:
        """The entry by which the text has this sense."""
        lexicon = self.lexicon
        naming_entry = int(lexicon.naming_entry[synset])
        for spelling in self._spellings(text):
            for entry in lexicon.lemmatize(spelling, lexicon.pos(naming_entry)):
                if synset in lexicon.senses[entry]:
                    return entry
        return naming_entry

    def _spellings(self, text: str) -> Iterator[str]:
        yield text.replace(" ", "_")
        yield text.replace("-", "")
        first, *rest = words = text.replace("-", " ").split() or [text]
        for verb in [first, *map(self.lexicon.lemma, self.lexicon.lemmatize(first, "v"))]:
            yield "_".join([verb, *rest])
        # The head of a name, or a participle behind a prefix.
        for word in reversed(words):
            yield from stems(word)
