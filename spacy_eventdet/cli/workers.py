"""Running batches through a model, in this process or several, with results in input order."""

import multiprocessing
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.util import load_config
from threadpoolctl import threadpool_limits

from ..data.document import Record
from ..errors import EventDetError
from ..formats.files import checksum, walk
from ..formats.items import Item
from ..formats.writers import jsonl
from ..loading import config_path, shipped_details
from ..models import Models, Request
from ..processes import follow_parent
from ..records import ToRows, detect_records, load_models
from ..shipped import FOLDER, shipped_models

Result = bytes | EventDetError  # a document's rows as JSON lines, or why it has none


@dataclass
class Job:
    """Small enough to send to a worker, which loads the model itself: torch hangs after a fork."""

    request: Request
    to_rows: ToRows
    only_events: bool

    @cached_property
    def models(self) -> Models:
        models = load_models(self.request)
        if multiprocessing.parent_process():
            threadpool_limits(1)  # only now are the model's libraries loaded
        return models

    def model_checksum(self) -> int:
        """Of the files that loading reads. It changes with retraining, and not with a move."""
        parts = [part for model in self.request.models for part in _parts(model)]
        if self.request.has_details:
            names = sorted(set(map(shipped_details, self.request.models)))
            parts += [part for name in names for part in _parts(name) if part not in parts]
        return checksum(file for part in parts if part.exists() for file in walk(part))

    def run(self, batch: list[Item]) -> list[Result]:
        results = detect_records(self.models, batch, self._rows, is_shared=False)
        return [rows if isinstance(rows, EventDetError) else jsonl.dump(rows) for rows in results]

    def _rows(self, record: Record, doc: Any) -> list[Record]:
        return self.to_rows(record, doc) if record["spans"] or not self.only_events else []


def _parts(model: str) -> list[Path]:
    if model in shipped_models():
        shared = [path for path in FOLDER.glob("*") if path.name not in shipped_models()]
        return [FOLDER / model, *sorted(shared)]
    config = config_path(model)
    names = ["tokenizer", "vocab", *load_config(config)["nlp"]["pipeline"]]
    return [config, *(config.parent / name for name in names)]


def run_batches(
    job: Job, batches: Iterable[list[Item]], n_process: int
) -> Generator[tuple[list[Item], list[Result]], None, None]:
    if n_process == 1:
        yield from ((batch, job.run(batch)) for batch in batches)
        return
    pool = ProcessPoolExecutor(n_process, initializer=_start_worker, initargs=(job,))
    # Executor.map would read the whole input before giving a result.
    pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
    try:
        for batch in batches:
            pending.append((batch, pool.submit(_run_in_worker, batch)))
            while pending and (len(pending) > 3 * n_process or pending[0][1].done()):
                done, future = pending.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in pending)
    except BrokenProcessPool as error:
        raise EventDetError(
            "A worker process died, perhaps for lack of memory. Try a lower --n-process."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


_job: Job


def _start_worker(job: Job) -> None:
    global _job
    _job = job
    follow_parent()


def _run_in_worker(batch: list[Item]) -> list[Result]:
    return _job.run(batch)
