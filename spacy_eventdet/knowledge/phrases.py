"""Group words into WordNet's multiword entries, where they are meant as one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy

from .classifier import Classifier, Keys, Templates
from .lexicon import Lexicon
from .tagger import Tag
from .words import COLUMNS, Form

NOMINAL = (Tag.NOUN, Tag.PROPN)
FEATURES = Templates(
    (*COLUMNS, "tag", "entry", "kind"),
    [
        "entry[0]",
        "kind[0]",
        "kind[0] lower[0]",
        *(f"{own}[0] {other}[1]" for own in ("entry", "kind") for other in ("lower", "tag")),
        "kind[0] lower[0] lower[1]",
        "kind[0] lower[0] tag[1]",
    ],
)


class Unit(NamedTuple):
    """A word or a phrase."""

    start: int  # in words
    end: int
    head: int
    tag: int
    entries: list[int]  # those that it may be a form of, in its part of speech


class PhraseFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.classifier = Classifier("phrases", 2, 2**16)

    def __call__(self, forms: Sequence[Form], tags: Sequence[int], table: Keys) -> list[Unit]:
        """The phrases, longest first from the left, and all other words."""
        candidates = list(self.candidates(forms, tags))
        phrases: dict[int, Unit] = {}
        if candidates:
            logits = self.classifier(self.features(candidates, tags, table))
            for phrase, (apart, together) in zip(candidates, logits.tolist(), strict=True):
                if together > apart:
                    phrases[phrase.start] = phrase
        units: list[Unit] = []
        start = 0
        while start < len(forms):
            form, tag = forms[start], tags[start]
            entries = form.verbs if tag == Tag.VERB else form.nouns if tag in NOMINAL else []
            units.append(phrases.get(start) or Unit(start, start + 1, start, tag, entries))
            start = units[-1].end
        return units

    def candidates(self, forms: Sequence[Form], tags: Sequence[int]) -> Iterator[Unit]:
        """Every run of words that spells an entry, by start and then by length."""
        for start, form in enumerate(forms):
            prefixes = form.phrase_starts
            for last in range(start + 1, len(forms)):
                if not prefixes:
                    break
                spellings = [f"{prefix}_{forms[last].lower}" for prefix in prefixes]
                if phrase := self._match(spellings, start, last, tags):
                    yield phrase
                prefixes = [words for words in spellings if self.lexicon.continues(words)]

    def features(self, phrases: Sequence[Unit], tags: Sequence[int], table: Keys) -> Keys:
        # Two rows a phrase: its last word, and the word after it.
        rows = numpy.array([(p.end - 1, min(p.end, len(tags) - 1)) for p in phrases]).ravel()
        own = numpy.array(
            [(p.entries[0], p.tag + len(Tag) * (p.end - p.start)) for p in phrases], numpy.uint64
        )
        row_tags = numpy.array([tags[row] for row in rows], numpy.uint64)
        pairs = numpy.column_stack([table[rows], row_tags, own.repeat(2, axis=0)])
        return FEATURES(pairs, numpy.arange(0, len(pairs), 2))

    def _match(
        self, spellings: list[str], start: int, last: int, tags: Sequence[int]
    ) -> Unit | None:
        find = self.lexicon.find
        if tags[start] == Tag.VERB:
            for spelling in spellings:
                if (verb := find(spelling, "v")) is not None:
                    return Unit(start, last + 1, start, Tag.VERB, [verb])
        if tags[last] != Tag.VERB and (nouns := self.lexicon.lemmatize(spellings[0], "n")):
            tag = Tag.PROPN if tags[last] == Tag.PROPN else Tag.NOUN
            return Unit(start, last + 1, last, tag, nouns)
        # "In fact" and "of course" hold nouns that are not meant as such.
        for pos in "ra":
            if (modifier := find(spellings[0], pos)) is not None:
                return Unit(start, last + 1, last, Tag.OTHER, [modifier])
        return None
