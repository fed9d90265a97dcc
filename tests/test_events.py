import pickle

import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_eventdet import Event, get_events
from spacy_eventdet.events import Trigger, get_triggers, set_events, set_gold


@pytest.fixture
def doc():
    doc = spacy.blank("en")("Rebels attacked and troops fled.")
    attack, escape = Span(doc, 1, 2, "Attack"), Span(doc, 4, 5, "Escape")
    set_events(doc, [Event(attack, "Attack", 0.9), Event(escape, "Escape", 0.6)])
    return doc


def plain(doc):
    return [(event.trigger.text, event.type, event.score) for event in doc._.events]


def test_events_survive_docbin_and_pickle(doc):
    data = DocBin(docs=[doc]).to_bytes()
    (stored,) = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    for copy in stored, pickle.loads(pickle.dumps(doc)), doc.copy():
        assert plain(copy) == [("attacked", "Attack", 0.9), ("fled", "Escape", 0.6)]


def test_editing_the_group_moves_no_score(doc):
    group = doc.spans["events"]
    group[0] = group[1]
    group[1] = Span(doc, 1, 2, "Other")
    assert plain(doc) == [("fled", "Escape", 0.6), ("attacked", "Other", None)]


def test_another_key_has_no_events(doc):
    assert get_events(doc, "other") == []


def test_gold_keeps_offsets_inside_a_token():
    doc = spacy.blank("en")("It is antiangiogenic and grows.")
    inside, whole = Trigger(10, 20, "Growth"), Trigger(25, 30, "Growth")
    assert set_gold(doc, [whole, inside]) == [inside]
    assert plain(doc) == [("antiangiogenic", "Growth", None), ("grows", "Growth", None)]
    assert get_triggers(doc) == {inside, whole}


def test_events_follow_their_words_when_tokens_are_merged(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    assert plain(doc) == [("attacked", "Attack", 0.9), ("fled", "Escape", 0.6)]
