"""Which words and phrases are triggers: the rules of Araki and Mitamura (2018)."""

from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Doc

from .analysis import TAG_OF_POS, Analysis, Analyzer
from .lexicon import Lexicon
from .names import name_extent
from .phrases import NOMINAL, Unit
from .tagger import Tag
from .words import Form, split_blocks, split_words, stems

SEMI_MODALS = frozenset(["have", "need"])  # before "to"


class Mark(NamedTuple):
    start: int  # in tokens
    end: int
    sense: str
    score: float


def find_triggers(analyzer: Analyzer, doc: Doc, threshold: float) -> Iterator[Mark]:
    """Marks can overlap: a name's may hold those of its words."""
    lexicon = analyzer.lexicon
    for words in split_blocks(split_words(doc)):
        analysis = analyzer(words, doc)
        units = [_with_entries(lexicon, analysis.forms[unit.head], unit) for unit in analysis.units]
        extents = {
            row: extent
            for row, unit in enumerate(units)
            if unit.entries
            and any(analyzer.senses.candidates(*unit.entries).events)
            and (extent := _extent(lexicon, analysis, unit, doc))
        }
        senses = analyzer.senses(units, analysis.table, list(extents))
        for (start, end), sense in zip(extents.values(), senses, strict=True):
            if sense.event_score >= threshold:
                name, score = lexicon.synset_name(sense.synset), round(float(sense.event_score), 4)
                yield Mark(words[start].start, words[end - 1].end, name, score)


def _extent(lexicon: Lexicon, analysis: Analysis, unit: Unit, doc: Doc) -> tuple[int, int] | None:
    """The words to mark if the unit's sense is an event; none if its role rules that out."""
    if unit.tag == Tag.VERB:
        if not _is_main_verb(lexicon, analysis, unit, doc):
            return None
        return unit.start, unit.end + _is_completed_by_next(analysis, unit, doc)
    if name := name_extent(analysis, unit):
        return name
    return None if _is_modifier(analysis, unit, doc) else (unit.start, unit.end)


def _with_entries(lexicon: Lexicon, form: Form, unit: Unit) -> Unit:
    """Read an adjective as a participle, and an unlisted word by its stem."""
    if unit.entries or unit.tag not in (Tag.NOUN, Tag.VERB, Tag.ADJ):
        return unit
    for stem in stems(form.lower):
        if unit.tag == Tag.NOUN and (nouns := lexicon.lemmatize(stem, "n")):
            return unit._replace(entries=nouns)
        verbs = lexicon.lemmatize(stem, "v")
        if unit.tag != Tag.VERB:
            verbs = [verb for verb in verbs if _is_participle(stem, lexicon.lemma(verb))]
        if verbs:
            return unit._replace(tag=Tag.VERB, entries=verbs)
    return unit


def _is_participle(form: str, lemma: str) -> bool:
    return form != lemma and not form.endswith("s")


def _is_main_verb(lexicon: Lexicon, analysis: Analysis, verb: Unit, doc: Doc) -> bool:
    lemmas = set(map(lexicon.lemma, verb.entries))
    # The parser knows "including" and "following" as prepositions.
    if "be" in lemmas or doc[analysis.words[verb.head].start].dep_ == "prep":
        return False
    words = [form.lower for form in analysis.forms[verb.start : verb.start + 2]]
    if words == ["going", "to"]:
        return analysis.tags[verb.start + 2 : verb.start + 3] not in ([Tag.VERB], [Tag.AUX])
    return words[1:] != ["to"] or SEMI_MODALS.isdisjoint(lemmas)


def _is_completed_by_next(analysis: Analysis, verb: Unit, doc: Doc) -> bool:
    """Whether the parse shows a phrase that WordNet lacks: "zoom past", "went bankrupt"."""
    if verb.end == len(analysis.words):
        return False
    token = doc[analysis.words[verb.end].start]
    return token.dep_ in ("prt", "acomp") and token.head.i == analysis.words[verb.head].end - 1


def _is_modifier(analysis: Analysis, noun: Unit, doc: Doc) -> bool:
    token = doc[analysis.words[noun.head].end - 1]
    # A parse is no evidence where its part of speech was overruled.
    if token.dep and (not token.pos or TAG_OF_POS.get(token.pos) == noun.tag):
        return token.dep_ == "compound"
    return noun.end < len(analysis.tags) and analysis.tags[noun.end] in NOMINAL
