"""`evaluate`, and both HTML pages in a browser."""

import json
from pathlib import Path

import pytest

from spacy_eventdet.data.codec import from_doc
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.report.evaluation import Evaluation

pytestmark = pytest.mark.usefixtures("fixed_model")


@pytest.fixture
def corpus(save, tmp_path):
    """One right, one mistyped, one under the threshold, one with a gap, and one spurious."""
    save("in/a.txt", "Rebels attacked. She was fired. It hit. It blew it up. <b>We</b> then left.")
    save(
        "in/a.ann",
        *["T1\tAttack 7 15\tattacked", "T2\tDismiss 25 30\tfired", "T3\tAttack 35 38\thit"],
        "T4\tAttack 43 47;51 53\tblew up",
        *["E1\tAttack:T1", "E2\tDismiss:T2", "E3\tAttack:T3", "E4\tAttack:T4"],
    )
    return tmp_path / "in"


def test_scores_count_the_original_annotations(eventdet, corpus):
    out = " ".join(eventdet("evaluate general in -o scores.json").out.split())
    assert "Classification 4 33.3 25.0 28.6 40.0 Identification 4 66.7 50.0 57.1 40.0" in out
    assert "does not have, and so misses: Dismiss" in out
    scores = json.loads(Path("scores.json").read_text())
    assert scores["per_type"]["Attack"] == pytest.approx(
        {"p": 0.5, "r": 1 / 3, "f": 0.4, "gold": 3}
    )
    assert [band["gold"] for band in scores["per_frequency"].values()] == [2, 1, 1]


def test_a_wrong_boundary_is_one_error_of_its_own_kind(eventdet, save):
    spans = [
        {"start": 0, "end": 15, "label": "Attack"},
        {"start": 25, "end": 32, "label": "Attack"},
    ]
    save("a.jsonl", {"text": "Rebels attacked and then it died.", "spans": spans})
    out = " ".join(eventdet("evaluate general a.jsonl -o scores.json --report r.html").out.split())
    assert "Classification 2 0.0 0.0 0.0 0.0" in out and "Overlap 2 50.0 50.0 50.0 66.7" in out
    errors = json.loads(Path("scores.json").read_text())["errors"]
    assert errors == {"missed": 1, "spurious": 1, "mistyped": 0, "boundary": 1}
    assert "gold: “Rebels attacked” as Attack" in Path("r.html").read_text("utf-8")


def test_a_converted_corpus_scores_the_same(eventdet, corpus):
    eventdet("convert in a.spacy")
    assert eventdet("evaluate general a.spacy") == eventdet("evaluate general in")


def test_types_limit_gold_and_predictions_alike(eventdet, corpus):
    out = eventdet("evaluate general in --types Attack --threshold 0.2").out
    assert "Classification 3 66.7 66.7" in " ".join(out.split())


def test_each_point_of_the_curve_is_a_run_at_that_threshold(corpus):
    def evaluation(threshold):
        nlp = load_pipeline("general", threshold=threshold)
        return Evaluation(nlp, map(from_doc, read_labelled(corpus, nlp)))

    curve = evaluation(None).curve()
    assert [point.threshold for point in curve] == [0.9, 0.7, 0.6, 0.2]
    for threshold, precision, recall in curve:
        scores = evaluation(threshold).scores()
        assert (precision, recall) == pytest.approx((scores["p"], scores["r"]))


def test_the_report_filters_errors(eventdet, in_browser, corpus):
    eventdet("evaluate general in --report report.html")
    script = """
        const all = (selector) => [...document.querySelectorAll(selector)];
        const shown = () => all("#errors tbody tr").filter((row) => row.offsetHeight)
            .map((row) => row.cells[0].innerText + " " + row.querySelector("mark").innerText);
        const choose = (id, value) => {
            const select = document.getElementById(id);
            select.value = value;
            select.dispatchEvent(new Event("change"));
            return shown();
        };
        const seen = [shown(), choose("type", "<i>Leave</i>"), choose("type", "Attack")];
        seen.push(choose("kind", "missed"));
        document.querySelector("#confusions button").click();
        return [...seen, shown(), all("b, i, [src]").length, all(".curve")[0].points.length];
    """
    assert in_browser("report.html", script) == [
        ["mistyped fired", "spurious left", "missed hit", "missed blew it up"],
        ["spurious left"],
        ["mistyped fired", "missed hit", "missed blew it up"],
        ["missed hit", "missed blew it up"],
        ["mistyped fired"],
        0,
        5,
    ]


def test_highlighted_text_stays_text(eventdet, in_browser, save):
    save("a.jsonl", {"id": "<b>1</b>", "text": "<b>We</b> left &amp; {x}"})
    eventdet("detect a.jsonl -o out.html")
    script = """
        const text = (selector) => document.querySelector(selector).textContent;
        return [text("article h2"), text(".entities"), document.querySelectorAll("b, i").length];
    """
    assert in_browser("out.html", script) == ["<b>1</b>", "<b>We</b> left<i>Leave</i> &amp; {x}", 0]
