"""A real local Spark, bound to loopback."""

import os
import re
import shutil
import sys
from datetime import date

import pytest
import spacy

from spacy_eventdet import EventDetError
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.spark import detect_events

TEXT = "😀 Police arrested two men after a bomb exploded."
EVENT_COLUMNS = ["type", "trigger", "start", "end", "score"]


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        pytest.skip("needs Java")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.sql.execution.arrow.maxRecordsPerBatch": 2,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with (
            sql.SparkSession.builder.master("local[1]")
            .config(map=settings)
            .getOrCreate() as session
        ):
            yield session


def events(nlp, text):
    return [
        (label, span.text, span.start_char, span.end_char, score)
        for span, label, score, *_ in nlp(text or "")._.events
    ]


def test_it_gives_what_one_process_does_and_carries_every_column(spark):
    texts = [
        TEXT,
        None,
        "",
        " \n",
        "東京",
        "a" * 50_000 + " died",
        None,
        None,
        "They fled. " * 2000,
    ]
    rows = [(n, text, "news", {"seen": [date(2020, 1, 1)]}, None) for n, text in enumerate(texts)]
    schema = "id long, Text string, Type string, `a.b` map<string, array<date>>, id2 int"
    frame = spark.createDataFrame(rows, schema).withColumnRenamed("id2", "id")
    found = detect_events(frame)
    assert found.columns == ["id", "input_Type", "a.b", "input_id", *EVENT_COLUMNS]
    nlp = load_pipeline("general")
    expected = [(n, *rest, *event) for n, text, *rest in rows for event in events(nlp, text)]
    assert found.collect() == expected != []
    assert detect_events(frame.limit(0)).collect() == []


def test_settings_and_a_folder_that_is_saved_again(spark, tmp_path, monkeypatch):
    frame = spark.sql("select :text as body", {"text": TEXT})
    monkeypatch.chdir(tmp_path)
    for config in {"threshold": 1.0}, {}:
        nlp = spacy.blank("en")
        nlp.add_pipe("event_detector", config={"spans_key": "mine", **config})
        nlp.to_disk("saved")
        found = detect_events(frame, "saved", text_column="body", types=["Arrest"])
        assert [row.trigger for row in found.collect()] == ([] if config else ["arrested"])
    low = events(load_pipeline("general", threshold=0.0, other_events=True), TEXT)
    assert detect_events(frame, text_column="body", threshold=0, other_events=True).collect() == low


def test_a_refused_text_fails_the_job_or_gets_a_row(spark):
    # The last text has a byte that is not UTF-8, as a file in a code page gives.
    frame = spark.sql(
        "values (1, repeat('!', 9000)), (2, cast(x'e9' as string) || ' Police arrested him.')"
    ).toDF("id", "text")
    with pytest.raises(Exception, match=r"too much punctuation.*skip_bad=True"):
        detect_events(frame).collect()
    refused, found = detect_events(frame, skip_bad=True).collect()
    assert (refused.id, refused.type, "too much punctuation" in refused.error) == (1, None, True)
    assert (found.id, found.trigger, found.start, found.error) == (2, "arrested", 9, None)


def test_details_and_several_models_have_columns_that_no_role_changes(spark):
    frame = spark.createDataFrame([(TEXT, "mine"), (None, "empty")], ["text", "Model"])
    found = detect_events(frame, ["general", "biomedical"], details=True, skip_bad=True)
    added = ["model", "factuality", "arguments", "error"]
    assert found.columns == ["input_Model", *EVENT_COLUMNS, *added]
    rows = found.collect()
    for model in "general", "biomedical":
        expected = [
            (
                e.type,
                e.factuality,
                [(r, s.text, s.start_char, s.end_char, p) for r, s, p in e.arguments],
            )
            for e in load_pipeline(model, details=True)(TEXT)._.events
        ]
        assert [(r.type, r.factuality, r.arguments) for r in rows if r.model == model] == expected
    assert any(row.arguments for row in rows)
    negated = detect_events(frame, "biomedical", factuality="negated")
    assert negated.schema["arguments"] == found.schema["arguments"]
    assert negated.collect() == []


def test_the_docs_example(spark, root):
    # It is not a `python` block, since it needs the `spark` fixture.
    (block,) = re.findall(r"```py\n(.*?)```", (root / "docs/scale.md").read_text("utf-8"), re.S)
    exec(block, {"spark": spark})


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ("'a' as body", {}, "no 'text' field, only 'body'.*text_column"),
        ("1 as text", {}, "holds integer"),
        ("'a' as text, 'b' as text", {}, "several 'text' columns"),
        ("'a' as text", {"model": "nothing"}, "no model 'nothing'"),
        ("'a' as text", {"types": "Atack"}, "no event type 'Atack'"),
    ],
)
def test_a_mistake_is_named_before_the_job_starts(spark, columns, settings, message):
    with pytest.raises(EventDetError, match=message):
        detect_events(spark.sql(f"select {columns}"), **settings)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql.functions", None)
    with pytest.raises(EventDetError, match=r"pip install.*\[spark\]"):
        detect_events(None)
