"""Compile nltk's WordNet into the arrays of a `Lexicon`."""

from collections.abc import Iterable
from typing import Any

import numpy

from .archive import Arrays, encode_lines
from .lexicon import EVENT_ROOTS, SOCIAL_ACT_CLASS, VERB_CLASS

COPULAS = ("mean.v.03", "equal.v.01", "look.v.02", "appear.v.04", "seem.v.03", "seem.v.04")
# A noun under one of these roots is a social act if it derives from one of these kinds of verb.
SOCIAL_ACT_ROOTS = ("communication.n.02", "gathering.n.01", "process.n.02")
SOCIAL_VERBS = ("verb.communication", "verb.cognition", "verb.social")
IRREGULAR_FILES = {"n": "noun.exc", "v": "verb.exc", "a": "adj.exc", "r": "adv.exc"}


def compile_lexicon(wordnet: Any) -> Arrays:
    entries = sorted(
        f"{lemma}.{pos}" for pos in IRREGULAR_FILES for lemma in wordnet.all_lemma_names(pos)
    )
    entry_rows = {entry: row for row, entry in enumerate(entries)}
    lemmas: list[list[Any]] = [
        wordnet.lemmas(entry[:-2], entry[-1]) if entry[-1] in "nv" else [] for entry in entries
    ]
    # Numbered in the order of the entries, which makes the tables compress well.
    synsets = list(dict.fromkeys(lemma.synset() for own in lemmas for lemma in own))
    synset_rows = {synset: row for row, synset in enumerate(synsets)}
    classes = _event_classes(wordnet)
    supersenses = sorted({synset.lexname() for synset in synsets})

    def derivations(own: list[Any]) -> list[Any]:
        """Only events are ever asked for their relatives, and only events can be such."""
        return [
            other
            for lemma in own
            if lemma.synset() in classes
            for other in lemma.derivationally_related_forms()
            if other.synset() in classes
        ]

    def entry_row(lemma: Any) -> int:
        return entry_rows[f"{lemma.name().lower()}.{lemma.synset().pos()}"]

    return {
        "entries": encode_lines(entries),
        "irregular": encode_lines(_irregular_forms(wordnet)),
        **_relation("senses", ([synset_rows[lemma.synset()] for lemma in own] for own in lemmas)),
        **_relation(
            "derived_entries", (sorted(map(entry_row, derivations(own))) for own in lemmas)
        ),
        **_relation(
            "derived_synsets",
            (sorted(synset_rows[o.synset()] for o in derivations(s.lemmas())) for s in synsets),
        ),
        **_relation(
            "hypernyms",
            (sorted(synset_rows[h] for h in _hypernyms(s) if s in classes) for s in synsets),
        ),
        "naming_entry": numpy.array([entry_row(s.lemmas()[0]) for s in synsets], "int32"),
        "supersense": numpy.array([supersenses.index(s.lexname()) for s in synsets], "uint8"),
        "event_class": numpy.array([classes.get(s, 0) for s in synsets], "uint8"),
    }


def _event_classes(wordnet: Any) -> dict[Any, int]:
    copulas = {*map(wordnet.synset, COPULAS)}
    classes = {verb: VERB_CLASS for verb in wordnet.all_synsets("v") if verb not in copulas}
    for event_class, name in enumerate(EVENT_ROOTS, start=1):
        for noun in _descendants(wordnet.synset(name)):
            classes.setdefault(noun, event_class)
    for name in SOCIAL_ACT_ROOTS:
        for noun in _descendants(wordnet.synset(name)):
            links = (o for lemma in noun.lemmas() for o in lemma.derivationally_related_forms())
            if any(other.synset().lexname() in SOCIAL_VERBS for other in links):
                classes.setdefault(noun, SOCIAL_ACT_CLASS)
    return classes


def _descendants(root: Any) -> set[Any]:
    found, level = set(), {root}
    while level:
        found |= level
        level = {h for s in level for h in s.hyponyms() + s.instance_hyponyms()} - found
    return found


def _hypernyms(synset: Any) -> list[Any]:
    return synset.hypernyms() + synset.instance_hypernyms()


def _irregular_forms(wordnet: Any) -> Iterable[str]:
    for pos, name in IRREGULAR_FILES.items():
        with wordnet.open(name) as lines:
            for form, *lemmas in map(str.split, lines):
                yield " ".join([f"{form}.{pos}", *lemmas])


def _relation(name: str, lists: Iterable[list[int]]) -> Arrays:
    rows = [list(dict.fromkeys(targets)) for targets in lists]
    return {
        name: numpy.array([target for targets in rows for target in targets], "int32"),
        f"{name}_counts": numpy.array([len(targets) for targets in rows], "uint8"),
    }
