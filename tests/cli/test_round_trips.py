"""What goes into `detect` comes out, and what it writes reads back as training data."""

import csv
from pathlib import Path

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.formats import read_labelled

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
