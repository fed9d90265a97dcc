"""Where `detect` writes, and in which format."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ..errors import EventDetError
from ..formats import brat, docbin, table
from ..formats.files import STDIN, suffix
from ..formats.items import Item
from ..formats.journal import Export, Journal
from ..records import ToRows, as_record
from ..report import highlights

OutputFormat = Literal["jsonl", "csv", "html", "docbin", "brat"]

FORMATS: dict[str, tuple[ToRows, Export | None]] = {
    "jsonl": (as_record, None),
    "csv": (table.to_rows, table.export),
    "html": (highlights.to_rows, highlights.export),
    "docbin": (docbin.to_rows, docbin.export),
    "brat": (brat.to_rows, brat.export),
}
SUFFIXES = {".jsonl": "jsonl", ".csv": "csv", ".html": "html", ".htm": "html", ".spacy": "docbin"}

# Takes some items, their rows as JSON lines, and how many of them were skipped.
Write = Callable[[list[Item], bytes, int], None]


def choose_format(output: Path, given: str | None) -> str:
    name = given or ("jsonl" if is_stream(output) else SUFFIXES.get(suffix(output)))
    if name is None:
        raise EventDetError(
            f"{output}: the suffix names no format. Use {', '.join(SUFFIXES)}, or give --format."
        )
    if name == "brat":
        # A folder that is in use may hold annotations that people have corrected.
        if is_stream(output) or output.is_file() or any(output.glob("*")):
            raise EventDetError(
                "--format brat writes a folder. Give a new or empty one as --output."
            )
    elif output.is_dir():
        raise EventDetError(f"{output} is a folder. Give a file as --output.")
    return name


def is_stream(output: Path) -> bool:
    """Whether this is a pipe or a device, which cannot be replaced by a finished file."""
    return output in (STDIN, Path("/dev/stdout")) or output.is_char_device() or output.is_fifo()


@contextmanager
def write_to_stream(output: Path, export: Export | None) -> Iterator[Write]:
    with nullcontext(sys.stdout.buffer) if output == STDIN else output.open("wb") as stream:

        def write(items: list[Item], lines: bytes, skipped: int) -> None:
            stream.write(lines)
            stream.flush()

        if export is None:
            yield write
            return
        with TemporaryDirectory() as folder:
            journal = Journal(Path(folder, "output"), {})
            yield journal.append
            journal.finish(export)
            with journal.output.open("rb") as finished:
                shutil.copyfileobj(finished, stream)
            stream.flush()
