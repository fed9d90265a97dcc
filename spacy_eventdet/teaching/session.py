"""One run of `eventdet teach`: what is asked next, and what each action of the user does.

All tabs share it. Its methods are quick, and whatever is slow goes to the worker.
"""

import random
import re
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..data.document import Record
from ..errors import EventDetError
from ..formats.gold.labels import normalise
from ..keywords import Schema
from ..suggesting.adviser import Adviser
from ..suggesting.archive import Archive
from ..suggesting.models import MIN_CHECKED_TRIGGERS
from ..suggesting.seen import Seen
from . import cards, jobs
from .store import CHOSEN_BY, Store

# One answer in this many is on a random sentence, which measures the model.
CHECK_EVERY = 5
CHANGES_PER_MODEL = 10
MAX_NAME = 100
# The first sentences come from so many passages, before the worker has started.
_FIRST_PASSAGES = 1000


class Conflict(EventDetError):
    """Another tab has given another answer."""


class _Undo(NamedTuple):
    shown: Record
    # The answer that was replaced, if any.
    before: Record | None


class Session:
    """Callers hold `lock`. `run` gives a job to the worker, and waits for its result."""

    def __init__(
        self,
        store: Store,
        archive: Archive,
        run: Callable[[Callable[[Adviser], Any]], Any],
        output: jobs.Output,
        seed: int = 0,
    ) -> None:
        self.lock = threading.Condition()
        self.is_busy = self.is_saving = self.is_finished = False
        self._store, self._run, self._output = store, run, output
        self._seen = Seen([*(own["text"] for own in store.records), *store.notes["skipped"]])
        self._random = archive.draw(random.Random(seed))
        # The last is being asked. There are several after an undo.
        asking = store.notes["asking"]
        is_open = asking and asking["text"] not in self._seen
        self._open: list[Record] = [asking] if is_open else []
        if is_open:
            asking["spans"] = [span for span in asking["spans"] if span["label"] in store.schema]
            self._seen.add(asking["text"])
        self._asked = {draft["id"]: draft for draft in self._open}
        self._undos: list[_Undo] = []
        self._n_changes, self._error = CHANGES_PER_MODEL, ""
        self._advice = jobs.Advice([], None, 0, [])
        self._advised = store.schema
        start = Adviser(Archive(archive.sample[:_FIRST_PASSAGES], archive.spare), None, seed)
        self._queue = deque(start.suggest(self._advised, [], jobs.QUEUE_LENGTH))
        with self.lock:
            self._keep_learning()

    def progress(self) -> Record:
        store, advice = self._store, self._advice
        counts, records = store.count_triggers(), store.records
        checks = [record for record in records if record.get(CHOSEN_BY) == "random"]
        return {
            "types": [
                {"name": name, "keywords": keywords, "count": counts[name]}
                for name, keywords in store.schema.items()
            ],
            "missing_keywords": advice.missing_keywords,
            "n_labelled": len(records),
            "n_without_events": sum(not record["spans"] for record in records),
            "n_answers": len(store.answers),
            "n_checked_triggers": sum(len(record["spans"]) for record in checks),
            "min_checked_triggers": MIN_CHECKED_TRIGGERS,
            "n_learnt": advice.n_learnt,
            "estimate": advice.estimate and advice.estimate._asdict(),
            "can_undo": bool(self._undos),
            "is_busy": self.is_busy,
            "is_saving": self.is_saving,
            "is_finished": self.is_finished,
            "error": self._error,
            "labels": str(self._output.labels),
            "output": str(self._output.folder),
            "command": self._output.command,
        }

    def next_card(self) -> Record | None:
        """The same until it is answered or skipped. None if no sentence is left."""
        if not self._open and (draft := self._draw()):
            self._seen.add(draft["text"])
            self._asked[draft["id"]] = draft
            self._open.append(draft)
        self._store.note(asking=self._open[-1] if self._open else None)
        return self.card(self._open[-1]["id"]) if self._open else None

    def card(self, id_: str) -> Record:
        """An old answer is shown with the keywords of the types that were added after it."""
        answers = self._store.answers
        if (saved := answers.get(id_)) is None:
            return cards.to_card(self._find(id_), None) | {"place": None}
        schema, known = self._store.schema, saved.get("complete_for")
        later = {name: schema[name] for name in schema if known is not None and name not in known}
        card = cards.to_card(cards.with_keywords(saved, later), saved)
        return card | {"place": list(answers).index(id_)}

    def card_at(self, place: int) -> Record | None:
        ids = list(self._store.answers)
        return self.card(ids[place]) if place < len(ids) else self.next_card()

    def answer(self, id_: str, spans: Any, types: Any, revision: str | None) -> None:
        """The same answer twice is one. It replaces only the `revision` that the user has seen."""
        self._check_open()
        saved = self._store.answers.get(id_)
        record = cards.to_answer(self._find(id_), spans, types, self._store.schema)
        if record == saved:
            return
        if saved and revision != cards.revision(saved):
            raise Conflict("This sentence was answered in another tab, as you now see it.")
        self._store.put(id_, record)
        self._close(record, saved)
        self._changed()

    def skip(self, id_: str) -> None:
        self._check_open()
        draft, skipped = self._find(id_), self._store.notes["skipped"]
        if id_ not in self._store.answers and draft["text"] not in skipped:
            self._store.note(skipped=[*skipped, draft["text"]])
            self._close(draft, None)

    def undo(self) -> Record | None:
        """Take back the last answer, correction or skip, and give its sentence."""
        self._check_open()
        if not self._undos:
            raise EventDetError("There is nothing to undo. Go back to correct an older answer.")
        shown, before = self._undos[-1]
        self._store.put(shown["id"], before)
        self._undos.pop()
        self._changed()
        if before:
            return self.card(shown["id"])
        self._store.note(skipped=[t for t in self._store.notes["skipped"] if t != shown["text"]])
        self._asked[shown["id"]] = shown
        self._open = [*(own for own in self._open if own["id"] != shown["id"]), shown]
        return self.next_card()

    def add_keywords(self, label: str, keywords: str, id_: str | None) -> list[Record]:
        """Add keywords, with commas between, to any type. Returns their spans in a sentence."""
        self._check_open()
        label, phrases = _tidy(label), [_tidy(part) for part in keywords.split(",") if part.strip()]
        label = next(
            (old for old in self._store.schema if old.casefold() == label.casefold()), label
        )
        self._store.add_keywords(label, phrases)
        added = {label: phrases}
        self._open = [cards.with_keywords(draft, added) for draft in self._open]
        self._asked |= {draft["id"]: draft for draft in self._open}
        self._keep_learning()
        return cards.with_keywords(self._find(id_) | {"spans": []}, added)["spans"] if id_ else []

    def finish(self) -> None:
        if self.is_saving or self.is_finished:
            return
        if not self._store.count_triggers():
            raise EventDetError("There is no trigger to learn from yet. Mark a few first.")
        self.is_saving, self._error = True, ""
        job = partial(jobs.finish, **self._labels(), output=self._output)
        threading.Thread(target=self._save, args=(job,), daemon=True).start()

    def _find(self, id_: str) -> Record:
        if record := self._store.answers.get(id_) or self._asked.get(id_):
            return record
        raise EventDetError("This sentence was not asked in this run. Reload the page.")

    def _check_open(self) -> None:
        if self.is_saving or self.is_finished:
            raise EventDetError("The model is being saved. To go on, run the same command again.")

    def _close(self, record: Record, before: Record | None) -> None:
        self._undos.append(_Undo(record, before))
        self._open = [draft for draft in self._open if draft["id"] != record["id"]]

    def _draw(self) -> Record | None:
        reasons = [record[CHOSEN_BY] for record in self._store.answers.values()]
        is_check = (len(reasons) + 1) // CHECK_EVERY > reasons.count("random")
        first, second = self._draw_random, self._draw_chosen
        return (first() or second()) if is_check else (second() or first())

    def _draw_random(self) -> Record | None:
        sentence = next((own for own in self._random if own.text not in self._seen), None)
        return cards.by_keywords(sentence, self._store.schema) if sentence else None

    def _draw_chosen(self) -> Record | None:
        while self._queue:
            if (suggestion := self._queue.popleft()).sentence.text not in self._seen:
                return cards.with_keywords(cards.to_draft(suggestion), self._new_keywords())
        self._n_changes = CHANGES_PER_MODEL if self._advice.suggestions else self._n_changes
        self._keep_learning()
        return None

    def _new_keywords(self) -> Schema:
        """Those that the queue was chosen without."""
        new = {
            name: [keyword for keyword in keywords if keyword not in self._advised.get(name, ())]
            for name, keywords in self._store.schema.items()
        }
        return {name: keywords for name, keywords in new.items() if keywords}

    def _changed(self) -> None:
        self._n_changes += 1
        self._keep_learning()

    def _labels(self) -> Record:
        return {"labels": self._store.snapshot(), "schema": self._store.schema}

    def _keep_learning(self) -> None:
        retrain = self._n_changes >= CHANGES_PER_MODEL
        if self.is_busy or self.is_saving or self.is_finished:
            return
        if retrain or self._new_keywords():
            self.is_busy, self._n_changes = True, 0 if retrain else self._n_changes
            passed = [*self._store.notes["skipped"], *(draft["text"] for draft in self._open)]
            job = partial(jobs.advise, **self._labels(), passed=passed, retrain=retrain)
            threading.Thread(target=self._learn, args=(job,), daemon=True).start()

    def _learn(self, job: partial[jobs.Advice]) -> None:
        advice, error = self._attempt(job)
        with self.lock:
            self.is_busy, self._error = False, error
            self.lock.notify_all()
            if advice:
                self._advice, self._advised = advice, job.keywords["schema"]
                self._queue = deque(advice.suggestions)
                self._keep_learning()

    def _save(self, job: partial[Any]) -> None:
        with self.lock:
            self.lock.wait_for(lambda: not self.is_busy)
        estimate, error = self._attempt(job)
        with self.lock:
            self.is_saving, self.is_finished, self._error = False, not error, error
            self._advice = self._advice._replace(estimate=estimate or self._advice.estimate)
            self.lock.notify_all()

    def _attempt(self, job: partial[Any]) -> tuple[Any, str]:
        try:
            return self._run(job), ""
        except EventDetError as error:
            return None, str(error)


def _tidy(name: str) -> str:
    name = normalise(" ".join(name.split()))
    if not (re.search(r"\w", name) and name.isprintable() and len(name) <= MAX_NAME):
        raise EventDetError(f"{name!r:.40} is no word or phrase of up to {MAX_NAME} characters.")
    return name
