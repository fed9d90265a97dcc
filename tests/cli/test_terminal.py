import re
import sys

import pytest
from wcwidth import wcswidth

from spacy_eventdet import records
from spacy_eventdet.cli import terminal, workers
from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import ArgumentRecord, EventRecord

TEXT = "Rebels attacked. Two died."


@pytest.fixture(autouse=True)
def on_a_terminal(fixed_model, capsys, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: True)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "60")


def test_one_document(eventdet):
    assert eventdet("detect", TEXT).out.splitlines() == [
        "Trigger   Type      Score  Context",
        "attacked  Attack     0.90  Rebels attacked.",
        "died      Life:Die   0.80  Two died.",
    ]


def test_several_documents_are_named_even_in_separate_batches(eventdet, save, monkeypatch):
    monkeypatch.setattr(records, "CHARACTERS_PER_BATCH", 1)
    save("a.jsonl", {"text": "Two died."}, {"text": "Calm."}, {"id": 7, "text": "One died."})
    assert eventdet("detect a.jsonl").out.splitlines() == [
        "Trigger  Type      Score  Context",
        "a.jsonl:1",
        "died     Life:Die   0.80  Two died.",
        "7",
        "died     Life:Die   0.80  One died.",
        "",
        "2 events in 3 documents.",
    ]


def test_rows_are_printed_as_they_come(capsys):
    line = b'{"id": "a", "events": [{"cells": {}, "context": ["", "died", ""], "roles": []}]}\n'
    with terminal.write_table() as write:
        write([None, None], line, 0)
        assert "died" in capsys.readouterr().out


def test_no_events_is_said(eventdet):
    assert eventdet("detect", "Calm.").out == "No events in 1 document.\n"


@pytest.mark.parametrize("columns", [10, 40, 60, 200])
@pytest.mark.parametrize("word", ["word ", "東京 ", "😀 "])
def test_lines_fit_and_keep_the_trigger(eventdet, monkeypatch, columns, word):
    monkeypatch.setenv("COLUMNS", str(columns))
    _, row = eventdet("detect", f"{word * 80}died {word * 80}").out.splitlines()
    assert columns - 6 <= wcswidth(row) < columns
    assert columns == 10 or re.search("….* died .*…$", row)


def test_a_document_cannot_control_the_terminal(eventdet, save):
    save("a.jsonl", *[{"id": "\x1b]0;x\x07", "text": "\x1b[2J\x9b\u202e two\r\ndied \x08"}] * 2)
    out = eventdet("detect a.jsonl").out
    assert "�[2J�� two died �" in out
    assert out.replace("\n", "").isprintable()


def test_details_are_shown(eventdet, monkeypatch):
    def detect(doc):
        patient = ArgumentRecord(17, 20, "patient")
        set_events(doc, [EventRecord(21, 25, "Death", 0.8, "possible", (patient,))])
        return doc

    load = workers.load_pipeline

    def load_with_details(*args, **settings):
        nlp = load(*args, **settings)
        nlp.get_pipe(nlp.pipe_names[0]).pipe = lambda docs, **_: map(detect, docs)
        return nlp

    monkeypatch.setattr(workers, "load_pipeline", load_with_details)
    assert eventdet("detect", TEXT).out.splitlines() == [
        "Trigger  Type   Score  Factuality  Context",
        "died     Death   0.80  possible    Two died.",
        "  patient: Two",
    ]


def test_a_format_that_is_asked_for_is_given(eventdet):
    assert eventdet("detect --format jsonl", TEXT).records[0]["text"] == TEXT
    assert "is not text" in eventdet("detect --format parquet", TEXT).err
