"""Through the server's routes, as the page uses them."""

import json
import multiprocessing.context
import os
import threading

import pytest
import srsly

from spacy_eventdet.errors import EventDetError
from spacy_eventdet.formats import read_gold
from spacy_eventdet.suggesting.models import Trainer
from spacy_eventdet.teaching import store
from spacy_eventdet.teaching.server import make_app
from spacy_eventdet.teaching.worker import Worker

OWN = {"Origin": "http://localhost"}


class Tab:
    def __init__(self, session):
        self.session, self.client = session, make_app(session, "token").test_client()
        self.call("next")

    def call(self, action, **fields):
        reply = self.client.post(f"/token/api/{action}", json=fields, headers=OWN).json
        vars(self).update({name: reply[name] for name in ("card", "progress") if name in reply})
        return reply

    def answer(self, **changes):
        types = [own["name"] for own in self.progress["types"]]
        return self.call("answer", **{**self.card, "types": types, **changes})

    def wait(self):
        with self.session.lock:
            self.session.lock.wait_for(lambda: not (self.session.is_busy or self.session.is_saving))
        return self.call("progress")["progress"]


def saved(labels):
    return list(srsly.read_jsonl(labels))


def test_two_tabs_lose_and_double_nothing(start, labels):
    session = start()
    first, second, third = Tab(session), Tab(session), Tab(session)
    asked = first.card
    assert asked["spans"] and second.card == asked
    first.answer()
    second.answer()
    assert second.card == first.card != asked
    assert "another tab" in third.answer(spans=[])["notice"]
    assert [record["spans"] for record in saved(labels)] == [asked["spans"]]
    third.answer(spans=[])  # now that its user has seen the other answer
    assert [record["spans"] for record in saved(labels)] == [[]]


def test_undo_takes_back_answers_corrections_and_skips(start, labels):
    tab = Tab(start())
    first = tab.card
    tab.answer()
    second, accepted = tab.card, labels.read_bytes()
    tab.call("skip", id=second["id"])
    third = tab.card
    tab.call("visit", place=0)
    assert tab.answer(spans=[])["card"] == third
    assert tab.call("undo")["card"]["spans"] == first["spans"]
    assert labels.read_bytes() == accepted
    assert tab.call("undo")["card"] == second
    assert tab.call("undo")["card"] == first and saved(labels) == []
    assert "nothing to undo" in tab.call("undo")["error"]
    assert [tab.answer()["card"] for _ in range(2)] == [second, third]


def test_a_second_run_remembers_skips_and_keywords_and_ends_with_the_text(start, labels, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("We sued them. They hired us. Staff went on strike.")
    tab = Tab(start(raw))
    skipped = tab.card["text"]
    tab.call("skip", id=tab.card["id"])
    tab.call("keywords", type="Strike", keywords="on  strike, walkout", id=None)
    assert tab.wait()["missing_keywords"][-1] == "walkout"
    again = Tab(start(raw))
    assert again.card == tab.card
    assert again.progress["types"][-1]["keywords"] == ["on strike", "walkout"]
    again.answer()
    assert again.answer()["card"] is None
    records = saved(labels)
    assert skipped not in [record["text"] for record in records]
    assert records[1]["spans"] == [{"start": 11, "end": 20, "label": "Strike"}]


def test_labels_from_before_a_type_say_nothing_of_it(start, labels):
    labels.write_text('{"text": "Staff walked out.", "spans": [], "note": 1}')
    session = start()
    tab, stale = Tab(session), Tab(session)
    word = next(word for word in tab.card["text"].split()[::-1] if word.isalpha())
    tab.call("keywords", type="Strike", keywords=word, id=None)
    stale.answer()
    tab.call("next")
    tab.answer()
    assert ["Strike" in own.complete_for for own in read_gold(labels)] == [False, False, True]
    assert saved(labels)[0]["note"] == 1
    assert "Strike" in [span["label"] for span in tab.call("visit", place=0)["card"]["spans"]]
    tab.answer()
    assert "Strike" in read_gold(labels)[1].complete_for


def test_lines_that_others_wrote_stay_as_they_are(start, labels):
    labels.write_bytes(before := b'{ "text":"Caf\\u00e9 opens.","spans":[] }\n')
    labels.chmod(0o600)
    tab = Tab(start())
    tab.answer()
    meanwhile = b'{"text": "It rained.", "spans": [{"start": 3, "end": 9, "label": "Rain"}]}\n'
    labels.write_bytes(labels.read_bytes() + meanwhile)
    assert tab.answer()["progress"]["types"][-1] == {"name": "Rain", "keywords": [], "count": 1}
    assert labels.read_bytes().splitlines(True)[::2] == [before, meanwhile]
    assert os.name == "nt" or labels.stat().st_mode & 0o777 == 0o600


def test_an_answer_that_cannot_be_written_is_asked_again(start, labels, monkeypatch):
    tab = Tab(start())
    tab.answer()
    asked, before = tab.card, labels.read_bytes()

    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(store.os, "fsync", fail)
        assert "No space left" in tab.answer()["error"]
    assert labels.read_bytes() == before and tab.call("next")["card"] == asked
    assert tab.answer()["progress"]["n_labelled"] == 2


def test_answers_do_not_wait_for_training_and_its_failure_is_shown(start, labels):
    may_end = threading.Event()

    def run(job):
        may_end.wait()
        raise EventDetError("No memory.")

    tab = Tab(start(run=run))
    try:
        assert all(tab.answer()["progress"]["is_busy"] for _ in range(130))
    finally:
        may_end.set()
    assert tab.wait()["error"] == "No memory."
    assert len({record["text"] for record in saved(labels)}) == 130


def test_the_estimate_is_from_random_sentences_that_the_model_never_saw(start, root, labels):
    learnt = []

    class Watched(Trainer):
        def train_quickly(self, documents):
            learnt[:] = [document.text for document in documents]
            return super().train_quickly(documents)

    records = list(srsly.read_jsonl(root / "assets/company_news/dev.jsonl"))
    for number, record in enumerate(records):
        record["chosen_by"] = "doubt" if number % 5 else "random"
    srsly.write_jsonl(labels, records)
    tab = Tab(start(trainer=Watched(overrides={"training.max_steps": 3})))
    progress, checks = tab.wait(), records[::5]
    assert learnt == [record["text"] for record in records if record not in checks]
    estimate = progress["estimate"]
    assert (progress["n_learnt"], estimate["n_sentences"]) == (64, 16)
    assert estimate["n_triggers"] == sum(len(record["spans"]) for record in checks)
    assert estimate["interval"][0] <= estimate["f"] < estimate["keywords_f"]
    reasons = [tab.answer()["card"]["chosen_by"] for _ in range(9)]
    assert [reason == "random" for reason in reasons] == [n in (3, 8) for n in range(9)]


def test_finishing_too_early_says_why_and_work_goes_on(start):
    tab = Tab(start(trainer=Trainer()))
    assert "no trigger" in tab.call("finish")["error"]
    tab.answer()
    assert tab.call("finish")["progress"]["is_saving"]
    assert "label more" in tab.wait()["error"]
    assert tab.answer()["progress"]["n_labelled"] == 2


@pytest.mark.parametrize(
    ("action", "changes"),
    [
        ("answer", {"spans": [{"start": 0, "end": 9999, "label": "Layoff"}]}),
        ("answer", {"spans": [{"start": 0, "end": 3, "label": "Unknown"}]}),
        ("answer", {"spans": None}),
        ("answer", {"id": "unknown"}),
        ("keywords", {"type": " ", "keywords": "strike"}),
        ("keywords", {"type": "Strike", "keywords": "?"}),
        ("visit", {"place": -1}),
    ],
)
def test_bad_requests_change_nothing(start, labels, tmp_path, action, changes):
    (raw := tmp_path / "raw.txt").write_text("We sued them.")
    tab = Tab(start(raw))
    assert tab.call(action, **{**tab.card, "types": ["Layoff"], **changes})["error"]
    assert not labels.exists() and len(tab.call("progress")["progress"]["types"]) == 6


def test_it_answers_only_its_own_page(start, labels):
    tab = Tab(start())
    answer = {**tab.card, "spans": [], "types": []}
    for path, headers in [
        ("/wrong/api/answer", OWN),
        ("/api/answer", OWN),
        ("/token/api/answer", {}),
        ("/token/api/answer", {"Origin": "http://localhost:81"}),
        ("/token/api/answer", {"Origin": "http://site.test", "Host": "site.test"}),
    ]:
        reply = tab.client.post(path, json=answer, headers=headers)
        assert reply.status_code in (400, 403) and list(json.loads(reply.data)) == ["error"]
    assert not labels.exists()
    assert [tab.client.get(path).status_code for path in ("/", "/tökén/")] == [403, 403]
    with tab.client.get("/token/") as page:
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_worker_that_dies_is_replaced(monkeypatch):
    """A thread stands in for the process, which would take seconds to start."""
    started = []

    class Process(threading.Thread):
        def __init__(self, target, args, daemon):
            super().__init__(daemon=daemon)
            self.pipe = type(args[0])(os.dup(args[0].fileno()))
            started.append(self)

        def run(self):
            with self.pipe:
                adviser, job = self.pipe.recv(), self.pipe.recv()
                if len(started) > 1:
                    self.pipe.send(job(adviser))

        def terminate(self):
            pass

    monkeypatch.setattr(multiprocessing.context.SpawnContext, "Process", Process)
    with Worker(None, None, seed=7) as worker:
        with pytest.raises(EventDetError, match="Training stopped"):
            worker.run(vars)
        assert worker.run(vars)["seed"] == 7
    with pytest.raises(EventDetError):
        worker.run(vars)
    assert len(started) == 2
