"""The shipped model, through real processes and saved pipelines."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy

from spacy_eventdet import records
from spacy_eventdet.cli import workers

COMMAND = [sys.executable, "-m", "spacy_eventdet.cli", "detect"]
TEXTS = [
    "Police arrested two men after a bomb exploded.",
    "",
    " \n",
    "😀😀",
    "Ça brûle.",
    "a" * 50_000,
]


@pytest.mark.parametrize(
    "method", sorted({*multiprocessing.get_all_start_methods()} - {"forkserver"})
)
def test_two_processes_give_what_one_does(eventdet, save, monkeypatch, method):
    pool = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context(method))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(records, "CHARACTERS_PER_BATCH", 200)
    save("a.jsonl", *[{"text": text} for text in TEXTS * 3], "{")
    run = eventdet("detect a.jsonl --skip-bad")
    assert [record["text"] for record in run.records] == TEXTS * 3
    assert run.records[0]["spans"]
    assert eventdet("detect a.jsonl --skip-bad --n-process 2") == run


def test_parquet_goes_through_two_processes(eventdet, monkeypatch):
    monkeypatch.setattr(records, "CHARACTERS_PER_BATCH", 200)
    days = pa.array(range(len(TEXTS)), pa.date32())
    pq.write_table(pa.table({"text": TEXTS, "day": days}), "a.parquet")
    eventdet("detect a.parquet -o o.parquet --n-process 2")
    table = pq.read_table("o.parquet")
    assert (table["text"].to_pylist(), table["day"].chunk(0)) == (TEXTS, days)
    assert "Arrest" in [span["label"] for span in table["spans"][0].as_py()]


def test_an_unknown_type_is_found_with_no_input(eventdet, save):
    save("a.jsonl")
    run = eventdet("detect a.jsonl --types Atack")
    assert run.code == 1
    assert "'Atack'" in run.err


def test_a_saved_pipeline_keeps_the_settings_that_are_not_given(eventdet):
    nlp = spacy.blank("en")
    nlp.to_disk("plain")
    nlp.add_pipe("event_detector", "mine", config={"types": ["Arrest"], "spans_key": "found"})
    nlp.to_disk("saved")
    (record,) = eventdet("detect -m saved --threshold 0", TEXTS[0]).records
    assert {span["label"] for span in record["spans"]} == {"Arrest"}
    assert eventdet("detect -m saved --threshold 1", TEXTS[0]).records[0]["spans"] == []
    assert "has no event_detector" in eventdet("detect -m plain", TEXTS[0]).err


def test_a_run_is_resumed_with_the_same_weights_under_any_name(eventdet, save):
    nlp = spacy.blank("en")
    nlp.add_pipe("event_detector")
    nlp.to_disk("model")
    save("a.jsonl", {"text": TEXTS[0]}, "{")
    assert eventdet("detect a.jsonl -m model -o o.csv").code == 1
    Path("model").rename("moved")
    Path("moved/notes.txt").write_text("The first one.")
    nlp.replace_pipe("event_detector", "event_detector", config={"pretrained": "biomedical"})
    nlp.to_disk("model")
    shutil.copy("moved/config.cfg", "model")
    resume = "detect a.jsonl -o o.csv --resume --skip-bad -m"
    assert "model had other files" in eventdet(f"{resume} model").err
    assert eventdet(f"{resume} moved").code == 0


def test_a_closed_pipe_ends_the_run_quietly(save, tmp_path):
    save("a.jsonl", *[{"text": TEXTS[0]}] * 5000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "a.jsonl"], cwd=tmp_path, **pipes) as process:
        assert b"Arrest" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_killed_run_leaves_no_output_and_is_resumed(eventdet):
    text = "".join(f"{number} {'a' * 1000} died.\n" for number in range(150))
    arguments = "--input-format lines -o out.jsonl"
    # Its input stays open, so it is still running when it has saved its first batch.
    with subprocess.Popen([*COMMAND, *arguments.split()], stdin=subprocess.PIPE) as process:
        process.stdin.write(text.encode())
        process.stdin.flush()
        while process.poll() is None and not Path("out.jsonl.checkpoint").exists():
            time.sleep(0.05)
        second = eventdet(f"detect {arguments}", "Two died.")
        process.kill()
    assert "Another run is writing" in second.err
    assert Path("out.jsonl.partial").stat().st_size
    assert not Path("out.jsonl").exists()
    assert eventdet(f"detect {arguments} --resume", text).code == 0
    assert Path("out.jsonl").read_text() == eventdet("detect --input-format lines", text).out
    assert os.listdir() == ["out.jsonl"]
