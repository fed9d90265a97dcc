import html
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import pytest
import spacy
from spacy.language import Language

from spacy_eventdet import loading
from spacy_eventdet.cli import main
from spacy_eventdet.data.codec import get_records, set_events
from spacy_eventdet.data.document import FACTUALITIES, ArgumentRecord, EventRecord
from spacy_eventdet.scoring.lookup import PhraseLookup

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
WORDS = {
    "attacked": ("Attack", 0.9),
    "died": ("Life:Die", 0.8),
    "fired": ("Attack", 0.7),
    "left": ("<i>Leave</i>", 0.6),
    "hit": ("Attack", 0.2),
}


class FixedDetector:
    """Has the detector's interface, and predictions that no retraining can change."""

    kept_labels, definitions, expand_groups = (), MappingProxyType({}), set
    name = "fixed_detector"

    def __init__(self, threshold, types, words, spans_key):
        self.threshold, self.types, self.words, self.spans_key = threshold, types, words, spans_key
        self.labels = tuple(dict.fromkeys(label for label, _ in words.values()))
        self.trigger_counts = {"attacked": {"Attack": 40}, "fired": {"Attack": 2}}
        self.lookup = PhraseLookup({"attacked": "Attack"})

    def __call__(self, doc, threshold=None):
        threshold = self.threshold if threshold is None else threshold
        events = []
        for token in doc:
            label, score = self.words.get(token.text, (None, -1))
            if score >= threshold and label in (self.labels if self.types is None else self.types):
                events.append(EventRecord(token.idx, token.idx + len(token), label, score))
        set_events(doc, events, self.spans_key)
        return doc


@Language.factory("fixed_detector")
def make_fixed_detector(
    nlp,
    name,
    pretrained,
    threshold=0.5,
    types=None,
    other_events=False,
    words=None,
    spans_key="events",
):
    return FixedDetector(threshold, types, words or WORDS, spans_key)


class FixedDetails:
    """The words on each side of a trigger are its participants, and cues give its factuality."""

    CUES = MappingProxyType({"never": "negated", "perhaps": "possible", "soon": "planned"})

    def __init__(self, spans_key, labels, factualities):
        self.spans_key, self.labels, self.factualities = spans_key, labels, factualities

    def __call__(self, doc):
        events = [self._describe(doc, event) for event in get_records(doc, self.spans_key)]
        set_events(doc, events, self.spans_key)
        return doc

    def pipe(self, docs, batch_size=1):
        return map(self, docs)

    def _describe(self, doc, event):
        trigger = doc.char_span(event.start, event.end, alignment_mode="expand")
        before, factuality = list(doc[: trigger.start]), "actual"
        if before and before[-1].text in self.CUES:
            factuality = self.CUES[before.pop().text]
        sides = zip(self.labels, [before[-1:], doc[trigger.end : trigger.end + 1]], strict=False)
        arguments = tuple(
            ArgumentRecord(word.idx, word.idx + len(word), role, 0.5)
            for role, words in sides
            for word in words
            if not word.is_punct
        )
        return event._replace(
            factuality=factuality if self.factualities else None,
            arguments=arguments if self.labels else None,
        )


@Language.factory("fixed_details")
def make_fixed_details(
    nlp, name, pretrained="general", spans_key="events", labels=None, factualities=FACTUALITIES
):
    shipped = {"general": ("agent", "patient", "time"), "biomedical": ("Cause", "Theme")}
    labels = shipped[pretrained] if labels is None else tuple(labels)
    return FixedDetails(spans_key, labels, tuple(factualities))


@pytest.fixture
def fixed_details(monkeypatch):
    monkeypatch.setattr(loading, "DETAILS_FACTORY", "fixed_details")


@pytest.fixture
def fixed_model(monkeypatch, fixed_details):
    monkeypatch.setattr(loading, "FACTORY", "fixed_detector")


@pytest.fixture
def save_model(tmp_path):
    """Save a pipeline that finds these `words`. With `details`, a config, it has its own."""

    def save_model(name, words=None, details=None, **config):
        nlp = spacy.blank("en")
        nlp.add_pipe("fixed_detector", config={"pretrained": "", "words": words, **config})
        if details is not None:
            nlp.add_pipe("fixed_details", "own_details", config=details)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        nlp.to_disk(tmp_path / name)

    return save_model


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


@pytest.fixture
def in_browser():
    def in_browser(page, script):
        """What a function body returns in the loaded page."""
        if not BROWSER:
            pytest.skip("needs Chromium or Chrome")
        probe = f"<script>document.title = JSON.stringify((() => {{ {script} }})())</script>"
        path = Path("probe.html").resolve()
        path.write_text(Path(page).read_text("utf-8") + probe, "utf-8")
        flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            f"--user-data-dir={path.parent}/profile",
        ]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command = [BROWSER, *flags, *offline, "--dump-dom", path.as_uri()]
        dom = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    return in_browser
