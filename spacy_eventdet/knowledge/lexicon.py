"""The part of WordNet that we need, read from flat arrays.

An *entry* is a lemma with a part of speech ("attack.v", "heart_attack.n"). Entries and synsets
are known by their row numbers.
"""

from bisect import bisect_left

import numpy

from .archive import Arrays, decode_lines

# A synset's event class is the first root that it lies under, counted from 1; 0 is no event.
EVENT_ROOTS = ("event.n.01", "process.n.06", "state.n.02")
VERB_CLASS = len(EVENT_ROOTS) + 1
# Acts that WordNet files by their content or their participants: "announcement", "meeting".
SOCIAL_ACT_CLASS = VERB_CLASS + 1

# WordNet's own rules of detachment, as (ending, replacement).
ENDINGS = {
    "n": [
        ("s", ""),
        ("ses", "s"),
        ("xes", "x"),
        ("zes", "z"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("men", "man"),
        ("ies", "y"),
    ],
    "v": [("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    "a": [("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    "r": [],
}


class Relation:
    """A list of row numbers for each row."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.targets = arrays[name]
        self.starts = numpy.concatenate([[0], numpy.cumsum(arrays[f"{name}_counts"], dtype=int)])

    def __getitem__(self, row: int) -> list[int]:
        return self.targets[self.starts[row] : self.starts[row + 1]].tolist()


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        # Sorted: bisection finds phrases by their first words, and no index has to be built.
        self.entries = decode_lines(arrays["entries"])
        self.irregular = {
            form: lemmas for form, *lemmas in map(str.split, decode_lines(arrays["irregular"]))
        }
        self.senses = Relation(arrays, "senses")  # commonest first; nouns and verbs only
        self.derived_entries = Relation(arrays, "derived_entries")
        self.derived_synsets = Relation(arrays, "derived_synsets")
        self.hypernyms = Relation(arrays, "hypernyms")
        self.naming_entry = arrays["naming_entry"]
        self.supersense = arrays["supersense"]
        self.event_class = arrays["event_class"]

    def find(self, lemma: str, pos: str) -> int | None:
        key = f"{lemma}.{pos}"
        row = bisect_left(self.entries, key)
        return row if row < len(self.entries) and self.entries[row] == key else None

    def continues(self, words: str) -> bool:
        """Whether a longer phrase starts with these words, which are joined by underscores."""
        prefix = f"{words}_"
        row = bisect_left(self.entries, prefix)
        return row < len(self.entries) and self.entries[row].startswith(prefix)

    def lemmatize(self, form: str, pos: str) -> list[int]:
        """The entries of which a lower-cased word may be a form, the uninflected one first."""
        lemmas = self.irregular.get(f"{form}.{pos}")
        if lemmas is None:
            lemmas = [
                form.removesuffix(ending) + replacement
                for ending, replacement in ENDINGS[pos]
                if form.endswith(ending) and not form.endswith("ss")
            ]
        rows = (self.find(lemma, pos) for lemma in dict.fromkeys([form, *lemmas]))
        return [row for row in rows if row is not None]

    def lemma(self, entry: int) -> str:
        return self.entries[entry][:-2]

    def pos(self, entry: int) -> str:
        return self.entries[entry][-1]

    def names_a_verb(self, synset: int) -> bool:
        """Whether an eventive noun sense is derivationally linked to a verb."""
        return any(self.event_class[other] == VERB_CLASS for other in self.derived_synsets[synset])

    def synset_name(self, synset: int) -> str:
        entry = self.naming_entry[synset]
        return f"{self.entries[entry]}.{self.senses[entry].index(synset) + 1:02}"

    def find_synset(self, name: str) -> int | None:
        """The synset with a name such as "attack.v.01"."""
        key, _, number = name.rpartition(".")
        entry = self.find(key[:-2], key[-1:])
        if entry is None or not number.isdecimal():
            return None
        senses = self.senses[entry]
        return senses[int(number) - 1] if 0 < int(number) <= len(senses) else None
