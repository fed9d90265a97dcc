"""Output that takes its name only when it is complete, and that a later run can take up.

Rows go to NAME.partial as JSON lines, whatever the output's format. NAME.checkpoint says how
much of that file is sound and how much of the input it covers. One run at a time holds the lock.
"""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...data.document import Document, Record
from ...errors import EventDetError
from ..files import is_gzipped, name_of, replacing
from ..items import Item
from .stamp import is_stamped, stamp

Export = Callable[[Iterable[Record], Path], None]


@dataclass
class Checkpoint:
    settings: Record
    items: int = 0  # read from the input, good or bad
    skipped: int = 0
    checksum: int = 0  # of those items
    size: int = 0  # of the partial file


class Journal:
    def __init__(self, output: Path, settings: Record, *, overwrite: bool = False) -> None:
        self.output, self.overwrite = output, overwrite
        self.partial, self.checkpoint = working_files(output)
        self.state = Checkpoint(settings)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other runs away, and refuse an output that may not or cannot be written."""
        # The system releases this lock when its process dies, however that happens.
        lock_file = self.output.with_name(f".{self.output.name}.lock")
        lock = FileLock(lock_file)
        try:
            self.output.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise EventDetError(
                f"Another run is writing {name_of(self.output)}. Wait for it to end, or choose "
                "another --output."
            ) from None
        except OSError as error:
            reason = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
            raise EventDetError(
                f"{name_of(self.output)} cannot be written: {reason}. Choose another --output."
            ) from error
        try:
            self._check_replaceable("give --overwrite")
            yield
        finally:
            # While we hold it, so that no other run does. On Windows, releasing removes it.
            with suppress(OSError):
                lock_file.unlink()
            lock.release()

    def resume(self) -> None:
        """Take up the checkpoint, if there is one."""
        if not (self.checkpoint.exists() and self.partial.exists()):
            return
        settings = self.state.settings
        try:
            saved = json.loads(self.checkpoint.read_text("utf-8"))
            is_whole = all(type(saved[key]) is type(new) for key, new in vars(self.state).items())
            self.state = Checkpoint(**saved)
        except (ValueError, TypeError, KeyError):
            is_whole = False
        if not is_whole:
            raise self._cannot_resume("its checkpoint is damaged")
        for name, value in settings.items():
            if (before := self.state.settings.get(name)) != value:
                change = "had other files" if name == "model" else f"was {before!r}, not {value!r}"
                raise self._cannot_resume(f"its {name} {change}")
        if self.partial.stat().st_size < self.state.size:
            raise self._cannot_resume(f"{name_of(self.partial)} has been cut short")

    def skip_done(self, items: Iterator[Item]) -> None:
        """Read past the items that an earlier run finished, and check that they are the same."""
        if _checksum(islice(items, self.state.items), 0) != self.state.checksum:
            raise self._cannot_resume(f"the first {self.state.items:,} records have changed")

    def append(self, items: list[Item], lines: bytes, skipped: int) -> None:
        """Record the rows of `items`, of which `skipped` were bad and have none."""
        state = self.state
        with self.partial.open("ab") as file:
            file.truncate(state.size)
            state.size += file.write(gzip.compress(lines, 4) if is_gzipped(self.output) else lines)
            file.flush()
            os.fsync(file.fileno())
        state.items += len(items)
        state.skipped += skipped
        state.checksum = _checksum(items, state.checksum)
        draft = self.checkpoint.with_name(f".{self.checkpoint.name}")
        draft.write_text(json.dumps(asdict(state)), "utf-8")
        draft.replace(self.checkpoint)

    def __iter__(self) -> Iterator[Record]:
        opener: Any = gzip.open if is_gzipped(self.output) else open
        with opener(self.partial, "rb") as file:
            yield from map(json.loads, file)

    def finish(self, export: Export | None) -> None:
        """Give the output its name. With no `export`, the rows themselves are the output."""
        self.append([], b"", 0)
        # It may have been corrected while we ran.
        advice = "run the command again with --resume --overwrite"
        if export is None:
            self._check_replaceable(advice)
            self.partial.replace(self.output)
        else:
            with replacing(self.output) as draft:
                export(self, draft)
                self._check_replaceable(advice)
            self.partial.unlink()
        self.checkpoint.unlink()
        if self.output.is_file():
            stamp(self.output)

    def _check_replaceable(self, advice: str) -> None:
        output = self.output
        if (
            output.is_file()
            and output.stat().st_size
            and not (self.overwrite or is_stamped(output))
        ):
            raise EventDetError(
                f"{name_of(output)} has been changed since `detect` wrote it, or is another file. "
                f"Move it or, to replace it, {advice}."
            )

    def _cannot_resume(self, reason: str) -> EventDetError:
        return EventDetError(
            f"The run that was writing {name_of(self.output)} cannot be resumed: {reason}. Run it "
            "as it was, or leave out --resume to start again."
        )


def working_files(output: Path) -> tuple[Path, Path]:
    return output.with_name(f"{output.name}.partial"), output.with_name(f"{output.name}.checkpoint")


def _checksum(items: Iterable[Item], checksum: int) -> int:
    for item in items:
        content = None
        if isinstance(item, Document):
            content = item.id, item.text, item.fields, item.entities
        checksum = zlib.crc32(ascii(content).encode(), checksum)
    return checksum
