"""`detect --details` and `evaluate --details`, with components that follow fixed rules."""

import csv
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import spacy

from spacy_eventdet import records
from spacy_eventdet.cli import workers
from spacy_eventdet.data.codec import get_records
from spacy_eventdet.data.document import ArgumentRecord, EventRecord
from spacy_eventdet.formats import docbin, read_gold
from spacy_eventdet.scoring.rules import DetailRules

pytestmark = pytest.mark.usefixtures("fixed_model")

TEXT = "Rebels attacked Bo. Two never died."
ATTACK = {"start": 7, "end": 15, "label": "Attack", "score": 0.9, "factuality": "actual"} | {
    "arguments": [
        {"start": 0, "end": 6, "role": "agent", "score": 0.5},
        {"start": 16, "end": 18, "role": "patient", "score": 0.5},
    ]
}
DEATH = {"start": 30, "end": 34, "label": "Life:Die", "score": 0.8, "factuality": "negated"} | {
    "arguments": [{"start": 20, "end": 23, "role": "agent", "score": 0.5}]
}
COLUMNS = ["id", "type", "trigger", "start", "end", "score", "sentence"]


def read_table(name, delimiter=","):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def roles(run):
    return {a["role"] for span in run.records[0]["spans"] for a in span.get("arguments", ())}


def test_details_are_in_every_file_of_documents(eventdet):
    assert eventdet("detect --details", TEXT).records[0]["spans"] == [ATTACK, DEATH]
    for output in "o.parquet", "o.spacy", "brat --format brat":
        assert eventdet(f"detect --details -o {output}", TEXT).code == 0
    assert pq.read_table("o.parquet")["spans"].to_pylist() == [[ATTACK, DEATH]]
    (doc,) = docbin.load(Path("o.spacy"), spacy.blank("en").vocab)
    assert [event.to_dict() for event in get_records(doc)] == [ATTACK, DEATH]
    assert read_gold(Path("brat"))[0].events == read_gold(Path("o.spacy"))[0].events


def test_a_saved_pipeline_uses_its_own_details_and_only_when_asked(eventdet, save_model):
    save_model("own", details={"labels": ["Buyer"], "spans_key": "mine"}, spans_key="mine")
    save_model("plain", spans_key="mine")
    assert eventdet("detect -m own", TEXT) == eventdet("detect", TEXT)
    assert roles(eventdet("detect -m own --details", TEXT)) == {"Buyer"}
    assert roles(eventdet("detect -m plain --details", TEXT)) == {"agent", "patient"}
    assert roles(eventdet("detect -m biomedical --details", TEXT)) == {"Cause", "Theme"}


def test_factuality_chooses_events_in_records_and_docs_alike(eventdet, save):
    save("a.jsonl", {"text": TEXT}, {"text": "Two perhaps died."})
    run = eventdet("detect a.jsonl --factuality actual,planned")
    assert [record["spans"] for record in run.records] == [[ATTACK], []]
    eventdet("detect a.jsonl --factuality negated --only-events -o o.spacy")
    (doc,) = docbin.load(Path("o.spacy"), spacy.blank("en").vocab)
    assert [event.to_dict() for event in get_records(doc)] == [DEATH]


@pytest.mark.parametrize(
    ("learnt", "wanted", "message"),
    [
        (["actual"], "actul", "'actul' is unknown. Give one or more of actual, planned"),
        (["actual"], ",", "--factuality is empty"),
        ([], "actual", "own have learnt no factuality"),
        (["negated", "actual"], "planned", "never say planned. Ask for one or more of negated"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(eventdet, save_model, learnt, wanted, message):
    save_model("own", details={"factualities": learnt})
    run = eventdet(f"detect -m own --factuality {wanted}", TEXT)
    assert (run.code, run.out) == (1, "") and message in run.err


@pytest.mark.parametrize(("name", "delimiter"), [("o.csv", ","), ("o.tsv", "\t")])
def test_a_table_has_the_components_roles_whatever_was_found(eventdet, save, name, delimiter):
    save("a.jsonl", {"text": "@Ann died", "time": "noon"})
    eventdet(f"detect a.jsonl --details -o {name}")
    header, row = read_table(name, delimiter)
    assert header == [*COLUMNS, "factuality", "agent", "patient", "time", "input_time"]
    assert row[len(COLUMNS) :] == ["actual", "'@Ann", "", "", "noon"]
    eventdet(f"detect -m biomedical --details -o {name}", "Calm.")
    assert read_table(name, delimiter) == [[*COLUMNS, "factuality", "Cause", "Theme"]]


def test_parquet_has_one_schema_whatever_was_found(eventdet, save_model):
    save_model("own", details={"labels": []})
    schemas = []
    for model, text in ("general", TEXT), ("general", "Calm."), ("own", TEXT):
        eventdet(f"detect -m {model} --details -o o.parquet", text)
        schemas.append(pq.read_schema("o.parquet"))
    assert schemas[0] == schemas[1] == schemas[2]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_run_is_resumed_with_the_same_details_in_two_processes(eventdet, save, monkeypatch):
    # Only a forked worker has the fixed components.
    pool = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("fork"))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(records, "CHARACTERS_PER_BATCH", 200)
    save("a.jsonl", *[{"text": TEXT}] * 3, "{", *[{"text": TEXT}] * 3)
    command = "detect a.jsonl -m general -m biomedical -o o.csv --factuality actual"
    assert eventdet(command).code == 1
    command += " --skip-bad"
    for old, new, message in [
        ("--factuality actual", "", "details was True"),
        (" actual", " negated", "factuality was ['actual']"),
        ("-m general", "", "list of models was ['general', 'biomedical']"),
    ]:
        assert message in eventdet(f"{command.replace(old, new)} --resume").err
    assert eventdet(f"{command} --resume --n-process 2").code == 0
    resumed = read_table("o.csv")
    eventdet(command)
    assert resumed == read_table("o.csv") and len(resumed) == 13


def test_the_focus_shows_an_events_own_participants(eventdet, in_browser):
    eventdet("detect --details -o o.html", "Rebels attacked Bo never died. Al perhaps left Rome.")
    script = """
        const lit = (element) => getComputedStyle(element).textDecorationLine == "underline";
        const shown = () => [
            ...[...document.querySelectorAll(".role")]
                .filter((role) => getComputedStyle(role).visibility == "visible")
                .map((role) => role.dataset.role),
            ...[...document.querySelectorAll(".participant")].filter(lit).map((p) => p.textContent),
        ].join(" ");
        const marks = [...document.querySelectorAll("article mark")];
        const looks = marks.map((mark) => getComputedStyle(mark))
            .map((style) => style.borderStyle + " " + style.textDecorationLine);
        return [shown(), ...marks.map((mark) => (mark.focus(), shown())), looks];
    """
    assert in_browser("o.html", script) == [
        *["", "agent patient Rebels Bo", "agent Bo", "agent patient Al Rome"],
        ["none none", "dotted line-through", "dashed none"],
    ]


@pytest.fixture
def gold(save):
    """The detector finds the first event, misses the second, and adds a third."""
    flight = {"start": 30, "end": 34, "label": "Escape", "factuality": "possible"}
    flight["arguments"] = [{"start": 20, "end": 23, "role": "<b>Who</b>"}]
    save(
        "a.jsonl",
        {"text": "Rebels attacked Bo. Two never fled. Al died.", "spans": [ATTACK, flight]},
    )


@pytest.mark.usefixtures("gold")
def test_details_are_scored_on_gold_triggers_and_end_to_end(eventdet):
    out = " ".join(eventdet("evaluate general a.jsonl --details -o s.json").out.split())
    on_gold, end_to_end = out[out.index("On gold triggers") :].split("End to end")
    assert "Arguments 3 66.7 66.7 66.7 66.7" in on_gold
    assert "agent 1 50.0 100.0 66.7 66.7 patient 1 100.0" in on_gold
    assert "right for 50.0% of the events (rules: 50.0%)" in on_gold
    assert "actual 1 50.0 100.0 66.7" in end_to_end
    assert "Roles that the model does not have, and so misses: <b>Who</b>" in end_to_end
    scores = json.loads(Path("s.json").read_text())["details"]
    assert scores["end_to_end"]["factuality"]["accuracy"] == 1
    assert list(scores["gold_triggers"]["factuality"]["per_value"]) == [
        "negated",
        "possible",
        "actual",
    ]


@pytest.mark.usefixtures("gold")
def test_details_are_scored_where_both_the_model_and_the_data_have_them(eventdet, save, save_model):
    out = eventdet("evaluate general a.jsonl").out
    assert "Rules F1" not in out and "arguments and factuality, which --details scores" in out
    save_model("own", details={"labels": []})
    out = eventdet("evaluate own a.jsonl --report r.html").out
    assert "Factuality" in out and "Arguments" not in out and "learnt no arguments" in out
    save("b.jsonl", {"text": TEXT, "spans": [{"start": 7, "end": 15, "label": "Attack"}]})
    assert eventdet("evaluate own b.jsonl") == eventdet("evaluate general b.jsonl")
    assert "Leave out --details" in eventdet("evaluate own b.jsonl --details").err


@pytest.mark.usefixtures("gold")
def test_the_report_has_examples_of_errors_as_text(eventdet, in_browser):
    eventdet("evaluate general a.jsonl --details --report r.html")
    script = """
        const rows = [...document.querySelectorAll(".examples tr:has(td)")];
        const cells = rows.map((row) => [...row.cells].slice(-3).map((cell) => cell.textContent));
        return [cells, document.querySelectorAll("b").length];
    """
    assert in_browser("r.html", script) == [
        [["<b>Who</b>", "Two", "–"], ["agent", "–", "Two"], ["factuality", "possible", "negated"]],
        0,
    ]


def test_the_rules_stay_in_the_sentence():
    doc = spacy.blank("en")("It did not rain. Arrests! The local police will arrest two men there.")
    rules = DetailRules.for_events(
        [
            EventRecord(
                5, 6, "A", arguments=(ArgumentRecord(0, 1, "in"), ArgumentRecord(7, 8, "out"))
            )
        ]
    )
    found = rules.describe(doc, [EventRecord(17, 24, "A"), EventRecord(48, 54, "A")])
    assert [
        (e.factuality, [(a.role, doc.text[a.start : a.end]) for a in e.arguments]) for e in found
    ] == [
        ("actual", []),
        ("planned", [("in", "The local police"), ("out", "two men")]),
    ]
