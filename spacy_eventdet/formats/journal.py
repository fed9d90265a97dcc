"""Output that takes its name only when it is complete, and that a later run can take up.

Rows go to NAME.partial as JSON lines, whatever the output's format. NAME.checkpoint says how
much of that file is sound and how much of the input it covers.
"""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..data.document import Document, Record
from ..errors import EventDetError
from .files import is_gzipped, replacing
from .items import Item

Export = Callable[[Iterable[Record], Path], None]


@dataclass
class Checkpoint:
    settings: Record
    items: int = 0  # read from the input, good or bad
    skipped: int = 0
    checksum: int = 0  # of those items
    size: int = 0  # of the partial file


class Journal:
    def __init__(self, output: Path, settings: Record, *, resume: bool = False) -> None:
        self.output = output
        self.partial = output.with_name(f"{output.name}.partial")
        self.checkpoint = output.with_name(f"{output.name}.checkpoint")
        self.state = Checkpoint(settings)
        if resume and self.checkpoint.exists() and self.partial.exists():
            self.state = Checkpoint(**json.loads(self.checkpoint.read_text("utf-8")))
            for name, value in settings.items():
                if (before := self.state.settings.get(name)) != value:
                    raise self._cannot_resume(f"its {name} was {before!r}, not {value!r}")
            if self.partial.stat().st_size < self.state.size:
                raise self._cannot_resume(f"{self.partial.name} has been cut short")

    def skip_done(self, items: Iterator[Item]) -> None:
        """Read past the items that an earlier run finished, and check that they are the same."""
        if _checksum(islice(items, self.state.items), 0) != self.state.checksum:
            raise self._cannot_resume(f"the first {self.state.items:,} records have changed")

    def append(self, items: list[Item], lines: bytes, skipped: int) -> None:
        """Record the rows of `items`, of which `skipped` were bad and have none."""
        state = self.state
        self.output.parent.mkdir(parents=True, exist_ok=True)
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
        if export is None:
            self.partial.replace(self.output)
        else:
            with replacing(self.output) as draft:
                export(self, draft)
            self.partial.unlink()
        self.checkpoint.unlink()

    def _cannot_resume(self, reason: str) -> EventDetError:
        return EventDetError(
            f"The run that was writing {self.output} cannot be resumed: {reason}. Run it as it "
            "was, or leave out --resume to start again."
        )


def _checksum(items: Iterable[Item], checksum: int) -> int:
    for item in items:
        content = (item.id, item.text, item.fields) if isinstance(item, Document) else None
        checksum = zlib.crc32(ascii(content).encode(), checksum)
    return checksum
