import csv
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import spacy

from spacy_eventdet import get_events
from spacy_eventdet.formats import Account, docbin, read_gold
from spacy_eventdet.models import Request

TEXT = "Rebels attacked Bo. Acme sacked Al."
BOTH = "detect -m general -m models/own"


@pytest.fixture
def own(fixed_model, save_model):
    words = {"sacked": ["Layoff", 0.7], "attacked": ["Attack", 0.6]}
    save_model("models/own", words, {"labels": ["Firm"], "spans_key": "own"}, spans_key="own")


def found(run):
    return [(span["model"], span["label"]) for span in run.records[0]["spans"]]


@pytest.mark.usefixtures("own")
def test_each_model_gives_what_it_does_alone(eventdet):
    spans = eventdet(f"{BOTH} --details", TEXT).records[0]["spans"]
    assert [span["model"] for span in spans] == ["general", "own", "own"]
    for name, model in ("general", "general"), ("own", "models/own"):
        alone = eventdet(f"detect -m {model} --details", TEXT).records[0]["spans"]
        assert [s for s in spans if s["model"] == name] == [s | {"model": name} for s in alone]


@pytest.mark.usefixtures("own")
def test_every_format_names_the_model(eventdet):
    for output in "o.jsonl", "o.csv", "o.parquet", "o.html", "o.spacy", "brat --format brat":
        assert eventdet(f"{BOTH} --details -o {output}", TEXT).code == 0
    with open("o.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["model"], row["agent"], row["Firm"]) for row in csv.DictReader(file)]
    assert rows == [("general", "Rebels", ""), ("own", "", "Rebels"), ("own", "", "Acme")]
    (spans,) = pq.read_table("o.parquet")["spans"].to_pylist()
    assert spans == eventdet(f"{BOTH} --details", TEXT).records[0]["spans"]
    assert "score 0.7, model own, Firm: Acme" in Path("o.html").read_text("utf-8")
    assert "score 0.7, model own\n" in Path("brat/stdin.ann").read_text()
    for name in "o.jsonl", "brat":
        (document,) = read_gold(Path(name), account=(account := Account()))
        assert [event.label for event in document.events] == ["Attack", "Layoff"]
        assert not account.unread.total()

    (doc,) = docbin.load(Path("o.spacy"), spacy.blank("en").vocab)
    groups = {
        key: [(event.score, event.arguments[0].role) for event in get_events(doc, key)]
        for key in ("general", "own", "events")
    }
    assert groups == {
        "general": [(0.9, "agent")],
        "own": [(0.6, "Firm"), (0.7, "Firm")],
        "events": [(0.9, "agent"), (0.7, "Firm")],
    }


@pytest.mark.usefixtures("own")
def test_a_type_needs_only_one_model_that_has_it(eventdet):
    assert found(eventdet(f"{BOTH} --types Layoff", TEXT)) == [("own", "Layoff")]
    assert found(eventdet(f"{BOTH} --threshold 0.8", TEXT)) == [("general", "Attack")]
    assert "None of the models has the event type 'X'" in eventdet(f"{BOTH} --types X", TEXT).err
    assert "given twice" in eventdet(f"{BOTH} -m general", TEXT).err


@pytest.mark.parametrize(
    ("models", "names"),
    [
        ("news /a/own/", "news own"),
        ("a/best b/best", "a/best b/best"),
        ("news news_details events", "news news_details_ events_"),
    ],
)
def test_names_are_short_and_no_span_groups_clash(models, names):
    assert Request(tuple(models.split())).names == names.split()


def test_an_event_is_other_only_if_no_model_types_it(eventdet):
    text = "Police arrested him after the bankruptcy, and the tumour cells proliferated."

    def others(models):
        spans = eventdet(f"detect {models} --other", text).records[0]["spans"]
        return [text[s["start"] : s["end"]] for s in spans if s["label"] == "Other"]

    first, second = others("-m biomedical"), others("-m general")
    assert "arrested" in first or "proliferated" in second
    assert others("-m biomedical -m general") == [word for word in first if word in second] != []


def test_a_model_keeps_its_own_tokeniser(eventdet, fixed_model, save_model):
    save_model("split", {"angiogenic": ["Growth", 0.7]})
    nlp = spacy.load("split")
    nlp.tokenizer.add_special_case("antiangiogenic", [{"ORTH": "anti"}, {"ORTH": "angiogenic"}])
    nlp.to_disk("split")
    eventdet("detect -m general -m split -o o.spacy", "An antiangiogenic drug")
    assert [event[:3] for event in read_gold(Path("o.spacy"))[0].events] == [(7, 17, "Growth")]
