import json

import pytest
from spacy.tokens import DocBin, Span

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
        (span(7, 7), "covers no word"),
        (span(0, 6, text="attacked"), "is 'Rebels', but the annotation says 'attacked'"),
        (span(-3, 15), "offsets -3 and 15"),
        ({"start": 7, "end": 15}, "has no label"),
        ("attacked", "is not a span"),
        (span(7, 15, factuality="negatd"), "'negatd' is unknown"),
        (span(7, 15, arguments=[{"start": 0, "end": 6}]), "is not an argument"),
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
        "triggers that are a second type on one span (either is right)": [
            f"{path}:1 7-15 Raid 'attacked'"
        ],
        "triggers widened to token edges": [f"{path}:1 20-23 Attack 'dep'"],
        "triggers not learnt (overlapping another)": [f"{path}:1 30-34 Blow 'blew'"],
    }


def test_every_bad_annotation_is_listed(write, gold, caplog):
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, end)]} for end in (98, 15, 99)])
    with pytest.raises(EventDetError, match=r"a\.jsonl:1: .*first of 2 bad.*--skip-bad"):
        gold(path)
    assert "a.jsonl:3: Attack at 7-99" in caplog.text


@pytest.mark.parametrize(
    ("bad", "skipped"),
    [
        (span(7, 99, "Raid"), [(0, 26, "Raid")]),
        (span(0, 6, "Raid", text="depot"), [(0, 26, "Raid")]),
        ({"start": 20, "end": 25}, [(20, 25, "")]),
        ("depot", [(0, 26, "")]),
        (span(7, 99, "Group"), []),
    ],
)
def test_a_skipped_label_leaves_its_region_unknown(write, read, account, bad, skipped):
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15), bad]}])
    (document,) = read(path, skip_bad=True, types="Attack,Raid")
    assert [event.trigger for event in document.events] == [(7, 15, "Attack")]
    assert document.skipped == skipped
    assert len(account.remarks["bad annotations skipped"]) == 1


def test_a_bad_argument_leaves_the_arguments_unknown(write, events):
    arguments = [{"start": 0, "end": end, "role": "agent"} for end in (6, 99)]
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15, arguments=arguments)]}])
    assert events(path, skip_bad=True) == [("attacked", "Attack", None, None)]


def test_a_bad_span_in_a_docbin_can_be_skipped(blank, write, read):
    doc = blank(TEXT)
    doc.spans["events"] = [Span(doc, 1, 2, "Attack"), Span(doc, 3, 4), Span(doc, 2, 2, "Raid")]
    path = write("a.spacy", DocBin(docs=[doc]).to_bytes())
    with pytest.raises(EventDetError, match="first of 2 bad"):
        read(path)
    assert read(path, skip_bad=True)[0].skipped == [(0, 26, "Raid"), (20, 25, "")]


@pytest.mark.parametrize(
    ("quote", "fix"), [("depot", "offsets or the quote"), ("stormed", "quote, or restore")]
)
def test_a_mismatch_says_which_side_to_correct(write, gold, quote, fix):
    with pytest.raises(EventDetError, match=f"Correct the {fix}"):
        gold(write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15, text=quote)]}]))


@pytest.mark.parametrize("types", ["Attack", [""], [1], {"Attack": True}])
def test_complete_for_is_a_list_of_types(write, gold, types):
    with pytest.raises(EventDetError, match="Write a list of types"):
        gold(write("a.jsonl", [{"text": TEXT, "spans": [], "complete_for": types}]))


def test_a_type_that_is_left_out_is_no_longer_complete(write, read):
    record = {"text": TEXT, "spans": [span(7, 15)], "complete_for": ["Attack", "Die"]}
    assert read(write("a.jsonl", [record]), types="Attack")[0].complete_for == {"Attack"}


def test_labels_that_differ_in_case_or_unicode_form_are_one(write, read, account):
    labels = ["Décès", "De\u0301ce\u0300s", "DÉCÈS", "Décès"]
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15, label)]} for label in labels])
    assert [document.events[0].label for document in read(path)] == ["Décès"] * 4
    assert account.summary()[1].startswith("2 labels respelt")
    assert [document.events[0].label for document in read(path, types="DÉCÈS")] == ["DÉCÈS"] * 4


def test_other_keys_give_the_factuality_or_are_counted(write, events, account):
    spans = [span(7, 15, negated=True, sense="raid.01"), span(20, 25, sense="depot.01")]
    path = write("a.jsonl", [{"text": TEXT, "spans": spans, "mentions": [{"start": 0}]}])
    assert [event[2] for event in events(path)] == ["negated", "actual"]
    assert account.summary()[1:] == [
        "2 attributes 'sense' not read",
        "1 fields or span groups 'mentions' not read",
    ]


@pytest.mark.parametrize(
    "field", [{"events": [{"trigger": "attacked"}]}, {"gold": [[7, 15, "A"]]}, {"trigger": "depot"}]
)
def test_annotations_in_an_unknown_field_are_not_taken_for_none(write, gold, field):
    path = write("a.jsonl", [{"text": TEXT, "spans": [span(7, 15)]}, {"text": TEXT, **field}])
    with pytest.raises(EventDetError, match=rf"a\.jsonl:2: no reader.*'{next(iter(field))}'"):
        gold(path, empty="negative")


def test_a_folder_of_unknown_files_is_shown_our_layout(write, gold):
    with pytest.raises(EventDetError, match=r'files like a\.tml.*"spans"'):
        gold(write("timebank/a.tml", "<TimeML/>").parent)


PAIR = [TEXT, {"entities": [[0, 6, "Group"], [7, 15, "Attack"]]}]
CALM = ["Calm.", {"entities": []}]


@pytest.mark.parametrize(
    "content", [[PAIR, CALM], json.dumps([PAIR, CALM]), json.dumps([PAIR, CALM], indent=1)]
)
def test_spacys_pairs(write, read, content):
    first, second = read(write("a.json", content), types="Attack")
    assert (first.events[0].trigger, first.entities) == ((7, 15, "Attack"), [(0, 6, "Group")])
    assert second.events == []


def test_entities_beside_labelled_records_do_not_make_a_record_labelled(write, gold):
    records = [
        {"text": TEXT, "spans": [span(7, 15)]},
        {"text": TEXT, "entities": [span(0, 6, "G")]},
    ]
    with pytest.raises(EventDetError, match=r"a\.jsonl:2 is unlabelled"):
        gold(write("a.jsonl", records), types=frozenset({"Attack"}))


DOCCANO = {
    "id": 1,
    "text": TEXT,
    "entities": [
        {"id": id_, "start_offset": start, "end_offset": end, "label": label}
        for id_, (start, end, label) in enumerate([(0, 6, "G"), (7, 15, "Attack"), (20, 25, "G")])
    ],
    "relations": [
        {"from_id": 0, "to_id": 1, "type": "agent"},
        {"from_id": 1, "to_id": 2, "type": "patient"},
        {"from_id": 0, "to_id": 2, "type": "owns"},
    ],
}
PRODIGY = {
    "text": TEXT,
    "spans": [span(0, 6, "G"), span(7, 15), span(16, 19, answer="reject")],
    "relations": [
        {"head_span": span(7, 15), "child_span": span(0, 6, "G"), "label": "agent"},
        {"head_span": span(7, 15), "child_span": span(20, 25, None), "label": "patient"},
        {"head_span": span(0, 6, "G"), "child_span": span(20, 25, None), "label": "owns"},
    ],
    "_view_id": "relations",
    "answer": "accept",
}


@pytest.mark.parametrize("record", [DOCCANO, PRODIGY])
def test_relations_of_a_trigger_are_its_arguments(write, events, account, record):
    path = write("a.jsonl", [record, {"text": "Go", "spans": [span(0, 2)], "relations": []}])
    assert events(path, types="Attack") == [
        ("attacked", "Attack", None, [("agent", "Rebels"), ("patient", "depot")]),
        ("Go", "Attack", None, []),
    ]
    assert account.unread["relations that join no trigger"] == 1


@pytest.mark.parametrize("record", [DOCCANO, PRODIGY])
def test_arguments_are_not_taken_for_triggers(write, gold, record):
    with pytest.raises(EventDetError, match="--types Attack,G"):
        gold(write("a.jsonl", [record]))


def test_prodigy_leaves_out_an_empty_list_of_spans(write, gold):
    record = {"text": TEXT, "answer": "accept", "_view_id": "ner_manual"}
    assert gold(write("a.jsonl", [record])) == [[]]


@pytest.mark.parametrize("indent", [None, 1])
def test_pairs_as_ner_annotator_wraps_them(write, gold, indent):
    export = {"annotations": [None, PAIR, CALM], "classes": ["Attack", "Group"]}
    assert gold(write("a.json", json.dumps(export, indent=indent)), types={"Attack"}) == [
        ATTACK,
        [],
    ]


def test_doccanos_entities_beside_categories_count_as_doccano_does(write, gold):
    record = {"id": 1, "text": "🔥🔥🔥🔥 A van hit the gate.", "cats": ["crash"]}
    assert gold(write("a.jsonl", [record | {"entities": [[15, 18, "E"]]}])) == [[("hit", "E")]]


def test_spans_that_doccano_only_carried_are_not_taken_for_its_own(write, gold):
    record = {"id": 1, "text": TEXT, "label": [[7, 15, "Attack"]], "Comments": []}
    with pytest.raises(EventDetError, match="both 'spans' and 'label' hold spans"):
        gold(write("a.jsonl", [record | {"spans": [span(0, 6)]}]))
    assert gold(write("a.jsonl", [record])) == [ATTACK]


def test_prodigys_own_keys(write, gold, account):
    record = {"text": TEXT, "spans": [span(7, 15, type="span")], "answer": "accept"}
    assert gold(write("a.jsonl", [record])) == [ATTACK]
    assert not account.summary()[1:]
    with pytest.raises(EventDetError, match="yes or no on one span"):
        gold(write("a.jsonl", [record | {"_is_binary": True}]))


def test_one_bad_entity_does_not_hide_the_layout(write, read):
    path = write("a.jsonl", [{"text": TEXT, "entities": [span(7, 15), {"start": 0, "end": 6}]}])
    with pytest.raises(EventDetError, match="'Rebels' has no label"):
        read(path, types="Attack")
