"""A process that holds the archive and the model, so that the page never waits for them."""

import multiprocessing
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self, TypeVar

from threadpoolctl import threadpool_limits

from ..errors import EventDetError
from ..processes import follow_parent
from ..suggesting.adviser import Adviser
from ..suggesting.archive import Archive
from ..suggesting.models import Trainer

T = TypeVar("T")


class Worker:
    """An executor would not do: none can be stopped in the middle of a job."""

    def __init__(self, archive: Archive, trainer: Trainer, seed: int) -> None:
        self._adviser = Adviser(archive, trainer, seed)
        self._process: BaseProcess | None = None
        self._one_job, self._starting = threading.Lock(), threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._is_closed = True
            self._stop()

    def run(self, job: Callable[[Adviser], T]) -> T:
        """Wait for `job(adviser)`. If the process has died, the next job starts another."""
        with self._one_job:
            try:
                if self._start():
                    self._pipe.send(self._adviser)
                self._pipe.send(job)
                result = self._pipe.recv()
            except (EOFError, OSError) as error:
                with self._starting:
                    self._stop()
                raise EventDetError(
                    "Training stopped, perhaps for lack of memory. Your answers are safe."
                ) from error
        if isinstance(result, EventDetError):
            raise result
        return result

    def _start(self) -> bool:
        """Returns whether the process is a new one."""
        with self._starting:
            if self._is_closed:
                raise EOFError
            if self._process:
                return False
            context = multiprocessing.get_context("spawn")  # forking is unsafe with threads
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_work, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
            return True

    def _stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.join()
            self._process = None


def _work(pipe: Connection) -> None:
    follow_parent()
    # As an exception, so that temporary folders go and a half-saved pipeline is put back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threadpool_limits(1)  # the other core is the page's
    adviser = pipe.recv()
    while True:
        job = pipe.recv()
        try:
            result = job(adviser)
        except (EventDetError, OSError) as error:
            result = EventDetError(str(error))
        except Exception as error:
            traceback.print_exc()
            result = EventDetError(f"Training failed with {error!r}. Your answers are safe.")
        pipe.send(result)
