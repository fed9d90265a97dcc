import io
import json
import sys
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import pytest
from spacy.language import Language

from spacy_eventdet import loading
from spacy_eventdet.cli import main
from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import EventRecord
from spacy_eventdet.scoring.lookup import PhraseLookup

WORDS = {
    "attacked": ("Attack", 0.9),
    "died": ("Life:Die", 0.8),
    "fired": ("Attack", 0.7),
    "left": ("<i>Leave</i>", 0.6),
    "hit": ("Attack", 0.2),
}


class FixedDetector:
    """Has the detector's interface, and predictions that no retraining can change."""

    labels = ("Attack", "Life:Die", "<i>Leave</i>")
    kept_labels, definitions, expand_groups = (), MappingProxyType({}), set
    name, spans_key = "fixed_detector", "events"

    def __init__(self, threshold, types):
        self.threshold, self.types = threshold, types
        self.trigger_counts = {"attacked": {"Attack": 40}, "fired": {"Attack": 2}}
        self.lookup = PhraseLookup({"attacked": "Attack"})

    def __call__(self, doc, threshold=None):
        threshold = self.threshold if threshold is None else threshold
        events = []
        for token in doc:
            label, score = WORDS.get(token.text, (None, -1))
            if score >= threshold and label in (self.types or self.labels):
                events.append(EventRecord(token.idx, token.idx + len(token), label, score))
        set_events(doc, events)
        return doc


@Language.factory("fixed_detector")
def make_fixed_detector(nlp, name, pretrained, threshold=0.5, types=None, other_events=False):
    return FixedDetector(threshold, types)


@pytest.fixture
def fixed_model(monkeypatch):
    monkeypatch.setattr(loading, "FACTORY", "fixed_detector")


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def eventdet(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def eventdet(arguments, stdin=""):
        buffer = io.BufferedReader(io.BytesIO(stdin.encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(buffer))
        with pytest.raises(SystemExit) as stop:
            main(arguments.split())
        return Run(stop.value.code, *capsys.readouterr())

    return eventdet


@pytest.fixture
def save(tmp_path):
    """Write a string, or records as JSON lines."""

    def save(name, *lines):
        path = Path(tmp_path, name)
        path.parent.mkdir(exist_ok=True)
        lines = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        path.write_text("\n".join(lines), "utf-8")

    return save
