"""The exports here are laid out as each tool's documentation or source lays them out."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import srsly

from spacy_eventdet.formats import read_gold

SUED, QUIET, HIRED = "😀 The union sued Acme.", "Nothing happened today.", "Bolt hired two cooks."
SUGGEST = "suggest schema.yml raw.jsonl"
TYPES = ["Lawsuit", "Hiring", "R&D"]


@pytest.fixture(autouse=True)
def inputs(save):
    save("schema.yml", "Lawsuit: [sue]", "Hiring: [hire]", "R&D: [invent]")
    save("raw.jsonl", *({"text": text} for text in (SUED, QUIET, HIRED)))


def check_comes_back(eventdet, export):
    """SUED and QUIET were accepted, and nobody has looked at HIRED."""
    gold = {document.text: document for document in read_gold(Path(export))}
    assert {text: [e.trigger for e in own.events] for text, own in gold.items()} == {
        SUED: [(12, 16, "Lawsuit")],
        QUIET: [],
    }
    assert all(document.complete_for == set(TYPES) for document in gold.values())
    run = eventdet(f"{SUGGEST} --labels {export} -o next.jsonl")
    assert "1 documents left out" in run.err and "has no others that are new" in run.out
    assert [record["text"] for record in srsly.read_jsonl("next.jsonl")] == [HIRED]


def check_is_no_gold(eventdet, path):
    run = eventdet(f"{SUGGEST} --labels {path} -o next.jsonl")
    assert run.code == 1 and "no labelled documents" in run.err


def test_our_jsonl(eventdet):
    run = eventdet(f"{SUGGEST} -o out.jsonl")
    assert "does not have these keywords: invent." in run.err
    check_is_no_gold(eventdet, "out.jsonl")
    records = {record["text"]: record for record in srsly.read_jsonl("out.jsonl")}
    span = {"start": 12, "end": 16, "label": "Lawsuit"}
    assert records[SUED]["spans"] == [span | {"source": "keyword"}]
    records[SUED]["spans"] = [span]
    del records[QUIET]["unchecked"]
    srsly.write_jsonl("out.jsonl", records.values())
    check_comes_back(eventdet, "out.jsonl")


def test_prodigy(eventdet):
    run = eventdet(f"{SUGGEST} -o out.jsonl --format prodigy")
    assert "spans.manual events blank:en out.jsonl --label 'Lawsuit,Hiring,R&D'" in run.out
    check_is_no_gold(eventdet, "out.jsonl")
    tasks = list(srsly.read_jsonl("out.jsonl"))
    for task in tasks:
        answer = "ignore" if task["text"] == HIRED else "accept"
        task.update(_input_hash=1, _task_hash=2, _view_id="spans_manual", answer=answer, tokens=[])
    srsly.write_jsonl("export.jsonl", tasks)
    check_comes_back(eventdet, "export.jsonl")


def test_label_studio(eventdet):
    out = eventdet(f"{SUGGEST} -o out.json --format label-studio").out
    view = ElementTree.fromstring(out[out.index("<View>") :])
    assert [label.get("value") for label in view.iter("Label")] == TYPES
    check_is_no_gold(eventdet, "out.json")
    tasks = srsly.read_json("out.json")
    for number, task in enumerate(tasks):
        result = task["predictions"][0]["result"]
        for region in result:
            assert region["from_name"] == view.find("Labels").get("name")
            assert region["to_name"] == view.find("Text").get("name")
        annotation = {"id": number, "completed_by": 1, "result": result, "was_cancelled": False}
        task.update(id=number, annotations=[annotation] * (task["data"]["text"] != HIRED))
    srsly.write_json("export.json", tasks)
    check_comes_back(eventdet, "export.json")


def test_doccano(eventdet):
    eventdet(f"{SUGGEST} -o out.jsonl --format doccano")
    check_is_no_gold(eventdet, "out.jsonl")
    export = []
    for number, record in enumerate(srsly.read_jsonl("out.jsonl")):
        label = record.pop("label")
        if record["text"] == SUED:  # as JavaScript counts
            assert label == [[13, 17, "Lawsuit"], [22, 23, "DELETE_WHEN_CHECKED"]]
        label = label if record["text"] == HIRED else label[:-1]
        export.append({"id": number, **record, "label": label, "Comments": []})
    srsly.write_jsonl("admin.jsonl", export)
    check_comes_back(eventdet, "admin.jsonl")


def test_brat(eventdet):
    eventdet(f"{SUGGEST} -o out --format brat")
    assert "[events]\nHiring\nLawsuit\nR_D\n" in Path("out/annotation.conf").read_text()
    check_is_no_gold(eventdet, "out")
    for file in Path("out").glob("*.ann"):
        if "hired" not in (text := file.read_text("utf-8")):
            lines = (line for line in text.splitlines(True) if "DELETE_WHEN_CHECKED" not in line)
            file.write_text("".join(lines), "utf-8")
    check_comes_back(eventdet, "out")
    assert "out is in use" in eventdet(f"{SUGGEST} -o out --format brat").err


def test_a_model_of_the_labels_suggests_what_no_keyword_finds(eventdet, root, save):
    shutil.copytree(root / "assets/company_news", "news")
    save("schema.yml", "Lawsuit: [litigate]")
    options = "--labels news/train.jsonl --count 30 -o out.jsonl --training.max_steps 50"
    run = eventdet(f"suggest schema.yml news/unlabelled.jsonl {options}")
    assert "Wrote 30 sentences to out.jsonl, chosen by a model" in run.out
    records = list(srsly.read_jsonl("out.jsonl"))
    assert {span["source"] for record in records for span in record["spans"]} == {"model"}
    assert all(len(record["complete_for"]) == 6 for record in records)
    assert 3 <= sum(not record["spans"] for record in records) < 30


def test_only_its_own_untouched_file_is_replaced(eventdet):
    assert not eventdet(f"{SUGGEST} -o out.jsonl").code
    assert not eventdet(f"{SUGGEST} -o out.jsonl").code
    Path("out.jsonl").write_text(mine := json.dumps({"text": QUIET, "spans": []}))
    assert "may hold labels" in eventdet(f"{SUGGEST} -o out.jsonl").err
    run = eventdet(f"{SUGGEST} -o out.jsonl --labels out.jsonl --overwrite")
    assert "also an input" in run.err and Path("out.jsonl").read_text() == mine


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o out.jsonl --format label-studio", "ends in .json."),
        ("-o out.jsonl --base nowhere", "There is no model 'nowhere'"),
        ("-o out.jsonl --labels raw.jsonl", "is unlabelled"),
        ("-o out.jsonl --labels all.jsonl", "is labelled already"),
    ],
)
def test_refusals(eventdet, save, options, message):
    save("all.jsonl", {"text": f"{SUED} {QUIET} {HIRED}", "spans": []})
    run = eventdet(f"{SUGGEST} {options}")
    assert run.code == 1 and message in run.err and not Path("out.jsonl").exists()
