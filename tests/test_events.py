import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_eventdet import get_events
from spacy_eventdet.data import events as events_module
from spacy_eventdet.data.codec import from_doc, get_records, set_events, to_doc
from spacy_eventdet.data.document import ArgumentRecord, Document, EventRecord, Extent

NLP = spacy.blank("en")
TEXT = "The rebel army attacked and troops fled."
ATTACK = EventRecord(15, 23, "Attack", 0.9, "negated", (ArgumentRecord(0, 14, "agent", 0.8),))
ESCAPE = EventRecord(35, 39, "Escape", 0.6)
EXPECTED = [
    ("attacked", "Attack", 0.9, "negated", [("agent", "The rebel army", 0.8)]),
    ("fled", "Escape", 0.6, None, []),
]


@pytest.fixture
def doc():
    return to_doc(Document(TEXT, events=[ESCAPE, ATTACK]), NLP, "events")


def plain(doclike):
    return [
        (e.trigger.text, *e[1:4], [(a.role, a.span.text, a.score) for a in e.arguments])
        for e in doclike._.events
    ]


def through_docbin(doc):
    return next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(Vocab()))


def test_events_survive_every_way_of_copying(doc):
    as_bytes = Doc(Vocab()).from_bytes(doc.to_bytes())
    for copy in through_docbin(doc), pickle.loads(pickle.dumps(doc)), doc.copy(), as_bytes:
        assert plain(copy) == EXPECTED
    assert plain(Doc.from_docs([NLP("Quiet."), doc, doc], exclude=["user_data"])) == EXPECTED * 2


def test_filtering_the_group_keeps_scores_and_details(doc):
    doc.spans["events"] = [span for span in doc.spans["events"] if span.label_ == "Attack"]
    assert plain(doc) == EXPECTED[:1]


def test_editing_the_group_moves_no_score(doc):
    group = doc.spans["events"]
    group[0] = group[1]
    group[1] = Span(doc, 4, 5, "Other", span_id="{mine")
    assert plain(doc) == [EXPECTED[1], ("and", "Other", None, None, [])]


def test_events_can_be_made_entities(doc):
    doc.ents = doc.spans["events"]
    assert [ent.text for ent in through_docbin(doc).ents] == ["attacked", "fled"]


def test_another_key_has_no_events(doc):
    assert get_events(doc, "other") == []


@pytest.mark.parametrize("split_too", [False, True])
def test_reading_mends_the_groups_after_retokenising_and_keeps_an_edit(doc, split_too):
    doc.spans["other"] = [doc[-2:]]
    edited = doc.spans["events"][0]
    edited.label_ = "Raid"
    doc.spans["events"][0] = edited
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
    if split_too:  # back to the same number of tokens
        with doc.retokenize() as retokenizer:
            retokenizer.split(doc[3], ["tr", "oo", "ps"], [(doc[3], 0)] * 3)
    expected = [("attacked", "Raid", *EXPECTED[0][2:]), EXPECTED[1]]
    assert plain(doc) == plain(doc.copy()) == plain(through_docbin(doc)) == expected
    assert [span.text for span in (*doc.spans["events"], *doc.spans["other"])] == [
        *("attacked", "fled", "fled.")
    ]


def test_a_document_goes_through_a_docbin_whole():
    document = Document(
        "It is antiangiogenic and turns the cell off.",
        id="a",
        events=[
            EventRecord(10, 20, "Growth", arguments=(ArgumentRecord(6, 10, "Manner"),)),
            EventRecord(10, 20, "Other", factuality="possible", arguments=()),
            EventRecord(25, 43, "Stop", arguments=(ArgumentRecord(35, 39, "Theme"),), has_gap=True),
        ],
        complete_for=frozenset({"Growth", "Stop"}),
        skipped=[Extent(0, 2, "Stop"), Extent(0, 44, "")],
    )
    doc = to_doc(document, NLP, "events")
    assert [(e.trigger.text, e.type) for e in doc._.events] == [
        ("antiangiogenic", "Growth"),
        ("antiangiogenic", "Other"),
    ]
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    assert from_doc(next(DocBin().from_bytes(data).get_docs(Vocab()))) == document


def test_events_that_share_a_trigger_and_a_type_are_one(doc):
    troops = ArgumentRecord(28, 34, "patient")
    set_events(doc, [ATTACK._replace(factuality="actual", arguments=(troops,)), ATTACK])
    assert get_records(doc) == [ATTACK._replace(arguments=(*ATTACK.arguments, troops))]


def test_a_docbin_of_version_0_2_keeps_its_gold_offsets():
    doc = NLP("It is antiangiogenic and turns it off.")
    doc.spans["events"] = [Span(doc, 2, 3, "A")]
    doc.spans["events"].attrs.update(
        originals=[[6, 20, "A", 10, 20]], discontinuous=[[25, 37, "B"]]
    )
    assert get_records(through_docbin(doc)) == [
        EventRecord(10, 20, "A"),
        EventRecord(25, 37, "B", has_gap=True),
    ]


def test_to_dict(doc):
    assert [event.to_dict() for event in doc._.events] == [
        {
            **{"start": 15, "end": 23, "label": "Attack", "score": 0.9, "text": "attacked"},
            "factuality": "negated",
            "arguments": [
                {"start": 0, "end": 14, "role": "agent", "score": 0.8, "text": "The rebel army"}
            ],
        },
        {"start": 35, "end": 39, "label": "Escape", "score": 0.6, "text": "fled"},
    ]


@pytest.mark.parametrize("indexed_above", [0, 100])
def test_a_span_has_the_events_inside_it(doc, monkeypatch, indexed_above):
    monkeypatch.setattr(events_module, "_INDEXED_ABOVE", indexed_above)
    assert [plain(doc[:4]), plain(doc[4:6]), plain(doc[6:])] == [EXPECTED[:1], [], EXPECTED[1:]]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
    assert plain(doc[:2]) == EXPECTED[:1]
    doc.spans["events"] = list(doc.spans["events"])[1:]
    assert plain(doc[:]) == EXPECTED[1:]
