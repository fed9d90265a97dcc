import json

import pytest

from spacy_eventdet import EventDetError
from spacy_eventdet.formats import read_texts

TEXT = "Rebels attacked the depot."
ATTACK = [("attacked", "Attack")]


def region(id_, start, end, control="label", **value):
    value = {"start": start, "end": end, "text": TEXT[start:end], **value}
    return {"id": id_, "from_name": control, "to_name": "body", "value": value}


def task(*annotations, id_=1, **more):
    data = {"title": "News", "body": TEXT}
    return {"id": id_, "data": data, "annotations": list(annotations), **more}


TRIGGER, DEPOT = region("a", 7, 15, labels=["Attack"]), region("b", 20, 25, labels=["Place"])


@pytest.fixture
def export(write):
    return lambda *tasks: write("project.json", json.dumps(tasks))


def test_cancelled_annotations_and_predictions_are_not_gold(export, gold, account):
    cancelled, predictions = {"result": [DEPOT], "was_cancelled": True}, [{"result": [DEPOT]}]
    path = export(
        task(cancelled, {"result": [TRIGGER]}, predictions=predictions),
        task(cancelled, id_=2) | {"data": {"text": "Skipped."}},
        task(id_=3, predictions=predictions) | {"data": {"$undefined$": "Not opened."}},
        task({"result": []}, id_=4) | {"data": {"text": "Calm."}},
    )
    assert gold(path) == [ATTACK, []]
    assert account.summary()[1:] == [
        "2 documents left out (cancelled or not yet annotated in Label Studio)",
        "2 cancelled annotations not read",
        "2 predictions not read",
    ]


def test_a_task_with_no_labels_has_its_text_where_the_others_do(export, read):
    path = export(task({"result": []}), task({"result": [TRIGGER]}, id_=2), task(id_=3))
    with pytest.raises(EventDetError, match=r"'body'.*--text-field"):
        read(path)
    assert [len(document.events) for document in read(path, text_field="data.body")] == [0, 1]


def test_ground_truth_wins(export, gold):
    others = [{"result": [DEPOT]}] * 2
    assert gold(export(task(*others, {"result": [TRIGGER], "ground_truth": True}))) == [ATTACK]


def test_relations_and_choices(export, events, account):
    results = [
        *(TRIGGER, DEPOT, region("c", 0, 6, labels=["Group"])),
        region("a", 7, 15, "Factuality", choices=["Negated"]),
        {"type": "relation", "from_id": "a", "to_id": "c", "labels": ["agent"]},
        {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left"},
        {"from_name": "topic", "type": "choices", "value": {"choices": ["war"]}},
    ]
    assert events(export(task({"result": results})), types="Attack") == [
        ("attacked", "Attack", "negated", [("agent", "Rebels"), ("Place", "depot")])
    ]
    assert account.summary()[1:] == ["1 answers about a whole text (topic) not read"]


def test_json_min(export, read, account):
    row = {"text": TEXT, "id": 1, "annotation_id": 1, "annotator": 1, "lead_time": 2.5}
    path = export(
        row | {"spans": [TRIGGER["value"]]},
        row | {"spans": [TRIGGER["value"]], "annotator": 2},
        row | {"id": 2, "text": "Calm."},
        row | {"id": 3, "text": "Not opened.", "annotation_id": None},
    )
    assert [(d.id, [event.trigger for event in d.events]) for d in read(path)] == [
        (1, [(7, 15, "Attack")]),
        (2, []),
    ]
    assert len(account.remarks["copies of a text left out (with the same triggers)"]) == 1


@pytest.mark.parametrize("start", [2, 3])
def test_old_and_new_versions_count_an_emoji_differently(export, gold, start):
    value = {"start": start, "end": start + 7, "text": "blew\\nup", "labels": ["Blast"]}
    assert gold(export({"text": "😀 blew\nup", "label": [value]})) == [[("blew\nup", "Blast")]]


def test_regions_in_html_are_refused(export, gold):
    result = region("a", 7, 15, startOffset=0, hypertextlabels=["Attack"])
    with pytest.raises(EventDetError, match="in HTML"):
        gold(export(task({"result": [result]})))


def test_a_task_gives_its_text_once(export):
    assert list(read_texts(export(task({"result": [TRIGGER]}, {"result": []})))) == [TEXT]


def test_the_quotes_show_which_field_has_the_text(export, gold):
    assert gold(export({"title": "News", "story": TEXT, "label": [TRIGGER["value"]]})) == [ATTACK]


def test_labels_in_two_texts_are_read_one_at_a_time(export, gold, account):
    value = {"start": 0, "end": 4, "text": "News", "labels": ["Report"]}
    path = export(task({"result": [TRIGGER, {"to_name": "title", "value": value}]}))
    with pytest.raises(EventDetError, match=r"2 texts .*--text-field data\.body"):
        gold(path)
    assert gold(path, text_field="data.body") == [ATTACK]
    assert account.summary()[1:] == ["1 regions in another text (title) not read"]


def test_the_address_of_an_uploaded_file_is_not_its_text(export, gold):
    result = {"value": {"start": 6, "end": 12, "labels": ["Attack"]}}
    with pytest.raises(EventDetError, match="only the address of a text"):
        gold(export(task({"result": [result]}) | {"data": {"text": "/data/upload/1/a.txt"}}))


def test_a_taxonomy_labels_a_region_that_has_no_other_label(export, gold):
    result = region("a", 7, 15, taxonomy=[["Conflict", "Attack"]])
    assert gold(export(task({"result": [result]}))) == [ATTACK]
