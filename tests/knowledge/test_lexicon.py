import numpy
import pytest
import spacy

from spacy_eventdet.knowledge.lexicon import EVENT_ROOTS
from spacy_eventdet.knowledge.store import SHIPPED, Knowledge
from spacy_eventdet.knowledge.wordnet import COPULAS
from spacy_eventdet.knowledge.words import BLOCK_SIZE, Word, split_blocks, split_words


@pytest.fixture(scope="module")
def lexicon():
    return Knowledge().analyzer.lexicon


def test_fits_in_8_mb():
    assert sum(path.stat().st_size for path in SHIPPED.parent.iterdir()) < 8_000_000


def test_has_the_eventive_nouns_of_araki_and_mitamura(lexicon):
    assert numpy.isin(lexicon.event_class, range(1, len(EVENT_ROOTS) + 1)).sum() == 13_415


def test_copulas_are_no_events(lexicon):
    assert not lexicon.event_class[[lexicon.find_synset(name) for name in COPULAS]].any()


def test_synset_names_round_trip(lexicon):
    for synset in range(0, len(lexicon.event_class), 97):
        assert lexicon.find_synset(lexicon.synset_name(synset)) == synset


@pytest.mark.parametrize(
    "form, pos, lemmas",
    [
        ("found", "v", ["found", "find"]),
        ("stopped", "v", ["stop"]),
        ("crises", "n", ["crisis"]),
        ("heart_attacks", "n", ["heart_attack"]),
        ("pass", "n", ["pass"]),
        ("zzz", "n", []),
    ],
)
def test_lemmatize(lexicon, form, pos, lemmas):
    assert [lexicon.lemma(entry) for entry in lexicon.lemmatize(form, pos)] == lemmas


def test_words_join_hyphens_and_skip_whitespace():
    doc = spacy.blank("en")("a hit-and-run\n - b\n\nc")
    assert [word.text for word in split_words(doc)] == ["a", "hit-and-run", "-", "b", ".", "c"]


def test_blocks_end_at_a_full_stop_or_the_limit():
    texts = ["a"] * (BLOCK_SIZE + 5) + ["."] + ["a"] * (2 * BLOCK_SIZE + 1)
    blocks = split_blocks([Word(text, i, i + 1) for i, text in enumerate(texts)])
    assert [len(block) for block in blocks] == [BLOCK_SIZE + 6, 2 * BLOCK_SIZE, 1]
