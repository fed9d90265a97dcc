"""What goes into `detect` comes out, and what it writes reads back as training data."""

import csv
import json
from pathlib import Path

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.formats.writers import jsonl

pytestmark = pytest.mark.usefixtures("fixed_model")

PIECES = st.sampled_from([" died ", " left\n", *'",;\t\r\n\\ 😀\u2028\ufeff']) | st.text(max_size=3)
TEXTS = st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=20)

seeded = settings(
    derandomize=True,
    deadline=None,
    max_examples=12,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.mark.parametrize("name", ["out.jsonl", "out.spacy"])
@seeded
@given(texts=TEXTS)
def test_output_reads_back(eventdet, save, name, texts):
    save("in.jsonl", *({"id": n, "text": text, "note": text} for n, text in enumerate(texts)))
    records = eventdet("detect in.jsonl").records
    assert eventdet(f"detect in.jsonl -o {name}").code == 0
    docs = list(read_labelled(Path(name), spacy.blank("en")))
    assert [(doc.text, doc.user_data) for doc in docs] == [
        (text, {"id": n, "note": text}) for n, text in enumerate(texts)
    ]
    assert [get_triggers(doc) for doc in docs] == [
        {(span["start"], span["end"], span["label"]) for span in record["spans"]}
        for record in records
    ]


@seeded
@given(
    texts=TEXTS, delimiter=st.sampled_from(",;\t"), encoding=st.sampled_from(["utf-8", "utf-16"])
)
def test_a_table_gives_what_json_does(eventdet, save, texts, delimiter, encoding):
    rows = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    save("in.jsonl", *rows)
    with open("in.csv", "w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, ["id", "text"], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    run = eventdet("detect in.csv")
    assert [record["text"] for record in run.records] == texts
    assert run == eventdet("detect in.jsonl")


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


def argument(start, end, role):
    return {"start": start, "end": end, "role": role}


AGENTS = [argument(2, 8, "ARG0"), argument(13, 17, "ARG0")]
WHOLE = [
    {
        "id": "a",
        "text": "😀 Rebels and\nspies did not counterattack, or blew it up, after a raid.",
        "spans": [
            span(34, 40, "Conflict:Attack", factuality="negated", arguments=AGENTS),
            span(34, 40, "Reply", factuality="planned", arguments=[argument(34, 40, "own word")]),
            span(45, 55, "Blast", arguments=[argument(65, 69, "cause")], discontinuous=True),
            span(65, 69, "Raid", factuality="actual", arguments=[]),
        ],
        "entities": [span(2, 8, "Group"), span(2, 18, "Group")],
        "complete_for": ["Blast", "Raid"],
        "skipped": [span(0, 70, "Raid"), span(19, 22, "")],
    },
    {"id": "b", "text": "Calm.", "spans": [], "entities": [], "complete_for": []},
    {"id": "c", "text": "Calm.", "spans": [], "entities": []},
]


@pytest.mark.parametrize("middle", ["b.jsonl", "b.jsonl.gz", "b.spacy", "b --to brat"])
def test_whole_events_survive_convert(eventdet, save, middle):
    save("a.jsonl", *WHOLE)
    assert eventdet(f"convert a.jsonl {middle}").code == 0
    assert "not read" not in eventdet(f"convert {middle.split()[0]} c.jsonl").out
    assert list(map(json.loads, Path("c.jsonl").read_text("utf-8").splitlines())) == WHOLE


def test_json_has_no_nan():
    lines = jsonl.dump([{"a": [float("nan"), {"b": float("-inf")}], "c": "NaN é"}])
    assert lines.decode() == '{"a": [null, {"b": null}], "c": "NaN é"}\n'


@pytest.mark.parametrize("command", ["detect a.jsonl -o a.spacy", "convert a.jsonl a.spacy"])
def test_a_docbin_keeps_the_digits_of_a_huge_integer(eventdet, save, command):
    save("a.jsonl", {"id": 10**30, "text": "Calm.", "spans": [], "more": {"n": [-(10**20), 5]}})
    assert eventdet(command).code == 0
    (doc,) = read_labelled(Path("a.spacy"), spacy.blank("en"))
    assert (doc.user_data["id"], doc.user_data["more"]) == (str(10**30), {"n": (str(-(10**20)), 5)})


def test_brat_files_have_names_that_windows_allows(eventdet, save):
    save("a.jsonl", *({"id": id_, "text": "Calm."} for id_ in ("aux", "CON.txt", "com1", "conga")))
    eventdet("detect a.jsonl --format brat -o out")
    assert {path.stem for path in Path("out").glob("*.ann")} == {
        "aux_1",
        "CON_2",
        "com1_3",
        "conga",
    }
