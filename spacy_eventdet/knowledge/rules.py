"""Which words and phrases are triggers: the rules of Araki and Mitamura (2018)."""

from typing import NamedTuple

from spacy.tokens import Doc

from .analysis import Analysis, Analyzer
from .phrases import NOMINAL, Unit
from .tagger import Tag
from .words import split_words

SEMI_MODALS = frozenset(["have", "need"])
PREFIXES = ("un", "re", "non", "dis", "mis", "over", "under", "pre", "out", "inter")


class Mark(NamedTuple):
    start: int  # in tokens
    end: int
    sense: str


def find_triggers(analyzer: Analyzer, doc: Doc, threshold: float) -> list[Mark]:
    words = split_words(doc)
    if not words:
        return []
    analysis = analyzer(words, doc)
    units = list(analysis.units)
    rows = []
    for row, unit in enumerate(units):
        if unit.tag == Tag.ADJ:
            units[row] = unit = unit._replace(
                tag=Tag.VERB, entries=_participle(analyzer, analysis.forms[unit.head].lower)
            )
        elif unit.tag == Tag.VERB:
            if _is_auxiliary(analyzer, analysis, unit):
                continue
        elif unit.tag not in NOMINAL or _is_modifier(analysis, unit, doc):
            continue
        if any(analyzer.senses.candidates(*unit.entries).events):
            rows.append(row)
    return [
        Mark(
            words[units[row].start].start,
            words[units[row].end - 1].end,
            analyzer.lexicon.synset_name(sense.synset),
        )
        for row, sense in zip(rows, analyzer.senses(units, analysis.table, rows), strict=True)
        if sense.event_probability >= threshold
    ]


def _is_auxiliary(analyzer: Analyzer, analysis: Analysis, verb: Unit) -> bool:
    lemmas = set(map(analyzer.lexicon.lemma, verb.entries))
    before_to = verb.end < len(analysis.forms) and analysis.forms[verb.end].lower == "to"
    return "be" in lemmas or (before_to and bool(lemmas & SEMI_MODALS))


def _is_modifier(analysis: Analysis, noun: Unit, doc: Doc) -> bool:
    token = doc[analysis.words[noun.end - 1].end - 1]
    if token.dep:
        return token.dep_ == "compound"
    return noun.end < len(analysis.tags) and analysis.tags[noun.end] in NOMINAL


def _participle(analyzer: Analyzer, adjective: str) -> list[int]:
    word = adjective.rpartition("-")[2]
    for stem in (word, *(word.removeprefix(p) for p in PREFIXES if word.startswith(p))):
        if len(stem) > 3 and stem.endswith(("ing", "ed", "en", "t", "n", "de", "ld")):
            verbs = [
                v
                for v in analyzer.lexicon.lemmatize(stem, "v")
                if analyzer.lexicon.lemma(v) != stem
            ]
            if verbs:
                return verbs
    return []
