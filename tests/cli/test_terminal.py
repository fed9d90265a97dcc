import re
import sys

import pytest
from wcwidth import wcswidth

from spacy_eventdet import records
from spacy_eventdet.cli import layouts, terminal
from spacy_eventdet.formats.writers.rows import ROLES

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


def test_details_answer_the_questions(eventdet, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert eventdet("detect --details", "Rebels attacked Bo. Two never died.").out.splitlines() == [
        "What happened     Who     To whom  Where  When  Whether",
        "Attack: attacked  Rebels  Bo                    actual",
        "Life:Die: died    Two                           negated",
    ]


def test_other_roles_get_the_columns(eventdet, monkeypatch, save_model):
    monkeypatch.setenv("COLUMNS", "120")
    save_model("own", details={"labels": ["Score", "Theme"]})
    assert eventdet("detect -m own --details", "Rebels attacked Bo.").out.splitlines() == [
        "What happened     Score   Theme  Whether  Score",
        "Attack: attacked  Rebels  Bo     actual    0.90",
    ]


def details_table(roles, columns, label="Natural_disaster"):
    event = {"cells": {"Type": label, "Trigger": "floods", "Factuality": "possible"}}
    event["roles"] = list(roles.items())
    layout = layouts.DetailsLayout()
    layout.fit([event], columns - 1)
    return [layout.header(), *layout.lines(event, columns - 1)]


def test_cells_wrap_and_further_roles_go_below():
    roles = {"agent": "heavy monsoon rains", "patient": "two hundred homes", "amount": "$4 billion"}
    roles |= {"place": "the port district", "time": "Monday night", "reason": "a burst dam"}
    assert details_table(roles, 80) == [
        "What happened        Who          To whom      Where        When       Whether",
        "Natural_disaster:    heavy        two hundred  the port     Monday     possible",
        " floods               monsoon      homes        district     night",
        "                      rains",
        "                     + amount: $4 billion · reason: a burst dam",
    ]


@pytest.mark.parametrize("columns", [2, 10, 30, 45, 60, 80, 120])
@pytest.mark.parametrize("word", ["zz ", "z" * 90, "東京 ", "😀"])
def test_details_fit_and_lose_no_word(columns, word):
    roles = dict.fromkeys(ROLES, word * 7)
    _, *lines = details_table(roles, columns)
    assert max(map(wcswidth, lines)) < columns
    if columns >= 30:
        assert "".join(lines).count(word[0]) == "".join(roles.values()).count(word[0])


def test_several_models_get_a_column(eventdet, save_model):
    save_model("own", {"Rebels": ["Group", 0.5]})
    assert eventdet("detect -m general -m own", "Rebels attacked.").out.splitlines() == [
        "Trigger   Type    Score  Model    Context",
        "Rebels    Group    0.50  own      Rebels attacked.",
        "attacked  Attack   0.90  general  Rebels attacked.",
    ]


def test_a_participant_cannot_control_the_terminal(eventdet, save_model):
    save_model("own", details={"labels": ["\x1b[1m"]})
    out = eventdet("detect -m own --details", "a\x9bb died").out
    assert "a�b" in out and out.replace("\n", "").isprintable()


def test_a_format_that_is_asked_for_is_given(eventdet):
    assert eventdet("detect --format jsonl", TEXT).records[0]["text"] == TEXT
    assert "is not text" in eventdet("detect --format parquet", TEXT).err
