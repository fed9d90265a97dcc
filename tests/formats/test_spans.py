import pytest
from spacy.tokens import DocBin

from spacy_eventdet import EventDetError

TEXT = "Rebels attacked the depot."
ATTACK = [("attacked", "Attack")]


def span(start, end, label="Attack", **more):
    return {"start": start, "end": end, "label": label, **more}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [span(7, 15)]},
        {"Text": TEXT, "Spans": [span(7.0, "15")]},
        {"text": TEXT, "spans": [span(6, 16)]},
        {"text": TEXT, "spans": [span(7, 15, token_start=1)], "tokens": [], "answer": "accept"},
        {"text": TEXT, "label": [[7, 15, "Attack"]]},
        {"data": TEXT, "label": [[7, 15, "Attack"]]},
        {
            "text": TEXT,
            "entities": [{"start_offset": 7, "end_offset": 15, "label": "Attack"}],
            "relations": [],
        },
    ],
)
def test_each_tools_spans(write, gold, record):
    assert gold(write("a.jsonl", [record])) == [ATTACK]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("😀😀 Rebels attacked it", 10),
        ("😀😀 Rebels attacked it", 12),
        ("A\r\nB\r\nattacked it", 4),
    ],
)
def test_emoji_and_line_ends_do_not_shift_offsets(write, gold, text, start):
    path = write("a.jsonl", [{"text": text, "label": [[start, start + 8, "Attack"]]}])
    assert gold(path) == [ATTACK]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (span(7, 99), "covers no word"),
        (span(6, 7), "covers no word"),
        (span(0, 6, text="attacked"), "is 'Rebels', but the annotation says 'attacked'"),
        (span(-3, 15), "is not a span"),
        ({"start": 7, "end": 15}, "is not a span"),
    ],
)
def test_bad_spans_are_named(write, gold, bad, message):
    path = write("a.jsonl", [{"text": TEXT, "spans": []}, {"text": TEXT, "spans": [bad]}])
    with pytest.raises(EventDetError, match=f"a.jsonl:2: .*{message}"):
        gold(path)


def test_only_prodigys_accepted_examples_are_gold(write, gold, account):
    answers = ("reject", "accept", "ignore")
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15)], "answer": a} for a in answers])
    assert gold(path) == [ATTACK]
    assert account.summary()[1] == "2 documents left out (rejected or ignored in Prodigy)"


def test_prodigys_binary_answers_are_refused(write, gold):
    path = write("a.jsonl", [{"text": TEXT, "spans": [], "answer": "accept", "_view_id": "ner"}])
    with pytest.raises(EventDetError, match="yes or no on one span"):
        gold(path)


@pytest.mark.parametrize("bare", [{}, {"spans": None}, {"label": []}, {"label": "sport"}])
def test_no_annotation_never_passes_as_no_events(write, gold, bare):
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15)]}, {"text": TEXT, **bare}])
    with pytest.raises(EventDetError, match=r"a\.jsonl:2.*--empty negative"):
        gold(path)
    assert gold(path, empty="negative") == [ATTACK, []]
    assert gold(path, empty="unlabelled") == [ATTACK]


def test_a_docbin_without_the_group_is_unlabelled(blank, write, load):
    labelled = blank(TEXT)
    labelled.spans["events"] = []
    (doc,) = load(write("a.spacy", DocBin(docs=[labelled]).to_bytes()))
    assert list(doc.spans["events"]) == []
    with pytest.raises(EventDetError, match=r"a\.spacy#2 is unlabelled"):
        load(write("a.spacy", DocBin(docs=[labelled, blank(TEXT)]).to_bytes()))


def test_labels_outside_types_are_entities(write, load):
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15), span(0, 6, "Group")]}])
    (doc,) = load(path, types=frozenset({"Attack"}))
    assert [event.type for event in doc._.events] == ["Attack"]
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Rebels", "Group")]
    with pytest.raises(EventDetError, match=r"Nothing is labelled attack.*Attack, Group"):
        load(path, types=frozenset({"attack", "Group"}))


def test_every_trigger_that_training_changes_or_drops_is_accounted_for(write, gold, account):
    spans = [span(7, 15), span(7, 15, "Raid"), span(20, 23), span(30, 37), span(30, 34, "Blow")]
    path = write("a.jsonl", [{"text": f"{TEXT} It blew up.", "spans": spans}])
    assert len(gold(path)[0]) == 5
    assert account.remarks == {
        "triggers not learnt (a second type on one span)": [f"{path}:1 7-15 Raid 'attacked'"],
        "triggers widened to token edges": [f"{path}:1 20-23 Attack 'dep'"],
        "triggers not learnt (overlapping another)": [f"{path}:1 30-34 Blow 'blew'"],
    }
