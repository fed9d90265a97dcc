import re

import pytest
import spacy
from spacy.tokens import Doc

from spacy_eventdet.pipeline.trigger_knowledge import TriggerKnowledge


@pytest.fixture(scope="module")
def component():
    return TriggerKnowledge(spacy.blank("en").vocab)


@pytest.fixture(scope="module", params=["blank", "en_core_web_sm"])
def nlp(request):
    if request.param == "blank":
        return spacy.blank("en")
    return pytest.importorskip("en_core_web_sm").load(exclude=["ner"])


def bracketed(doc):
    return doc._.marked_text.replace("B-TRI ", "[").replace(" E-TRI", "]")


@pytest.mark.parametrize(
    "expected",
    [
        # Verbs
        "They have been [running], and she did not [stop].",
        "We have to [leave], and he needs to [sleep].",
        "She is going to [sing].",
        "She [has] a dog.",
        "He seems happy and she looks happy.",
        "They [reappointed] him and [co-wrote] a book.",
        # Nouns
        "The [earthquake] [caused] a [famine].",
        "The building [collapsed].",
        "The [building] of the bridge [took] years.",
        "The attack helicopter [landed].",
        "The [announcement] [surprised] us.",
        # Participles
        "The [sparkling] lake is [man-made].",
        "It is an [unfinished] house with a red door.",
        # Phrases
        "[War] [broke out] in the north.",
        "The [wedding] [took place] after his [heart attack].",
        "The [wedding] [took\nplace] after his [heart\n  attack].",
        "Of course they [swam] in the swimming pool.",
        # Names
        "[Typhoon Haiyan] [came] long after the [Siege of Lyon].",
        "The Fire Brigade [arrived] quickly.",
        # Case
        "TROOPS [ATTACKED] THE TOWN AFTER THE [EXPLOSION]",
        "Troops [Attacked] The Town After The [Explosion]",
        "troops [attacked] the town after the [explosion]",
    ],
)
def test_rule(nlp, component, expected):
    assert bracketed(component(nlp(re.sub(r"[][]", "", expected)))) == expected


def test_a_blank_line_ends_a_phrase(component):
    doc = component(spacy.blank("en")("His heart\n\nAttack is near."))
    assert "[heart" not in bracketed(doc)


@pytest.mark.parametrize("pos, expected", [("VERB", "the [ships] "), ("NOUN", "the ships ")])
def test_follows_the_pipelines_pos(component, pos, expected):
    doc = Doc(component.vocab, words=["the", "ships"], pos=["DET", pos])
    assert bracketed(component(doc)) == expected


def test_overrules_a_pos_that_wordnet_lacks(component):
    doc = Doc(component.vocab, words=["It", "sank"], pos=["PRON", "ADJ"])
    assert bracketed(component(doc)) == "It [sank] "


@pytest.mark.parametrize("dep, expected", [("compound", "war hero "), ("dep", "[war] hero ")])
def test_the_parse_decides_what_is_a_modifier(component, dep, expected):
    words, pos = ["war", "hero"], ["NOUN", "NOUN"]
    doc = Doc(component.vocab, words=words, pos=pos, heads=[1, 1], deps=[dep, "ROOT"])
    assert bracketed(component(doc)) == expected


def test_the_parse_completes_a_verb(component):
    doc = Doc(
        component.vocab,
        words=["It", "went", "bankrupt"],
        pos=["PRON", "VERB", "ADJ"],
        heads=[1, 1, 1],
        deps=["nsubj", "ROOT", "acomp"],
    )
    assert bracketed(component(doc)) == "It [went bankrupt] "
