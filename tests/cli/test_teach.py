import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
import spacy

from spacy_eventdet.errors import EventDetError
from spacy_eventdet.formats import read_gold
from spacy_eventdet.teaching.jobs import Output
from spacy_eventdet.teaching.server import Server

TEACH = "teach news/keywords.yml news/unlabelled.jsonl -o model --training.max_steps 3"


@pytest.fixture(autouse=True)
def inputs(root, tmp_path):
    shutil.copytree(root / "assets/company_news", tmp_path / "news")


def call(url, action, **fields):
    headers = {"Content-Type": "application/json", "Origin": url.rsplit("/", 2)[0]}
    with urlopen(Request(f"{url}api/{action}", json.dumps(fields).encode(), headers)) as reply:
        return json.load(reply)


def accept(url, times):
    reply = call(url, "next")
    for _ in range(times):
        types = [own["name"] for own in reply["progress"]["types"]]
        reply = call(url, "answer", types=types, **reply["card"])
    return reply["card"]


def test_a_killed_run_goes_on_where_it_was_and_saves_a_pipeline(eventdet, monkeypatch):
    teach = f"{TEACH} --labels labels.jsonl"
    command = [sys.executable, "-m", "spacy_eventdet.cli", *teach.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            asked = accept(first.stdout.readline().split()[1], 8)
            assert "Another run is using" in eventdet(teach).err
        finally:
            first.kill()
        first.communicate(timeout=300)  # the worker has this pipe too, so it has ended

    def label_and_finish(server, run=Server.run):
        assert call(server.url, "next")["card"] == asked
        accept(server.url, 8)
        session = server._session
        with session.lock:
            session.lock.wait_for(lambda: not session.is_busy)
        call(server.url, "finish")
        with session.lock:
            session.lock.wait_for(lambda: not session.is_saving)
        progress = call(server.url, "progress")["progress"]
        assert (progress["error"], progress["is_finished"]) == ("", True)
        run(server)

    monkeypatch.setattr(Server, "run", label_and_finish)
    assert "To use it: eventdet detect FILE --model model" in eventdet(teach).out
    assert len({document.text for document in read_gold(Path("labels.jsonl"))}) == 16
    assert len(Path("labels.jsonl").read_text().splitlines()) == 16
    assert "Layoff" in spacy.load("model").get_pipe("event_detector").labels
    assert not multiprocessing.active_children()
    assert sorted(os.listdir()) == ["labels.jsonl", "labels.teach", "model", "news"]

    Output(Path("model"), Path("labels.jsonl")).check()
    with pytest.raises(EventDetError, match="holds a pipeline"):
        Output(Path("model"), Path("other.jsonl")).check()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("labels.spacy", "name a .jsonl file"),
        ("news/unlabelled.jsonl", "is also an input"),
        ("doccano.jsonl", "doccano.jsonl:1 is not a labelled line"),
        ("suggested.jsonl", "suggested.jsonl:1 is not a labelled line"),
        ("outside.jsonl", "outside.jsonl:1"),
    ],
)
def test_a_file_that_cannot_take_answers_is_refused(eventdet, save, labels, message):
    save("doccano.jsonl", {"text": "We sued.", "label": [[3, 7, "Lawsuit"]]})
    save("suggested.jsonl", {"text": "We sued.", "spans": [], "unchecked": "0"})
    save("outside.jsonl", {"text": "We sued.", "spans": [{"start": 30, "end": 37, "label": "A"}]})
    run = eventdet(f"{TEACH} --labels {labels}")
    assert run.code == 1 and message in run.err
