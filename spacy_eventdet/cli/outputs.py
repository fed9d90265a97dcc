"""Where `detect` writes, and in which format."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

from ..data.document import Record
from ..errors import EventDetError
from ..formats import docbin, parquet, reading
from ..formats.files import STDIN, is_gzipped, name_of, suffix
from ..formats.items import Item
from ..formats.options import ReadOptions
from ..formats.writers import brat, rows
from ..formats.writers.journal import Export, Journal, working_files
from ..models import Request
from ..records import ToRows, as_record
from ..report import highlights
from .workers import Job

OutputFormat = Literal["jsonl", "csv", "tsv", "parquet", "html", "docbin", "brat"]

FORMATS: dict[str, ToRows] = {
    "jsonl": as_record,
    "csv": rows.to_rows,
    "tsv": rows.to_rows,
    "parquet": parquet.to_rows,
    "html": highlights.to_rows,
    "docbin": docbin.to_rows,
    "brat": brat.to_rows,
}
EXPORTS: dict[str, Export] = {
    "html": highlights.export,
    "docbin": docbin.export,
    "brat": brat.export,
}
SUFFIXES = {
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".html": "html",
    ".htm": "html",
    ".spacy": "docbin",
}
DELIMITERS = {"csv": ",", "tsv": "\t"}
STDOUT = (STDIN, Path("/dev/stdout"))

# Takes some items, their rows as JSON lines, and how many of them were skipped.
Write = Callable[[list[Item], bytes, int], None]


def choose_format(output: Path, given: str | None) -> str:
    name = given or ("jsonl" if is_stream(output) else SUFFIXES.get(suffix(output)))
    if output.is_dir() and name != "brat":
        raise EventDetError(f"{name_of(output)} is a folder. Give a file as --output.")
    if name is None:
        raise EventDetError(
            f"{name_of(output)}: the suffix names no format. Use {', '.join(SUFFIXES)}, or give "
            "--format."
        )
    return name


def check_usable(output: Path, name: str) -> None:
    """Refuse an output that could not take this format when the work is done."""
    shown = name_of(output)
    if name in ("brat", "parquet") and is_gzipped(output):
        raise EventDetError(f"{shown}: {name} is not gzipped. Leave out the .gz.")
    if name in ("docbin", "parquet") and is_terminal(output):
        raise EventDetError(f"--format {name} is not text. Give --output, or redirect the output.")
    if name == "brat":
        # A folder that is in use may hold annotations that people have corrected.
        if is_stream(output) or output.is_file() or any(output.glob("*")):
            raise EventDetError(
                "--format brat writes a folder. Give a new or empty one as --output."
            )
        if os.path.ismount(output):
            raise EventDetError(f"{shown} is a mount point. Give a new folder in it as --output.")
    target = resolve(output)
    if os.path.lexists(target) and not (is_stream(output) or target.is_file() or target.is_dir()):
        raise EventDetError(f"{shown} is not a file, or a link to one. Choose another --output.")


def choose_export(
    name: str, job: Job, inputs: list[Path], files: list[Path], options: ReadOptions
) -> Export | None:
    """What turns the rows into the output. JSONL's rows are the output already."""
    if name == "parquet":
        return _parquet_export(inputs, files, options, job.request)
    return _table_export(name, job) if name in DELIMITERS else EXPORTS.get(name)


def _parquet_export(
    inputs: list[Path], files: list[Path], options: ReadOptions, request: Request
) -> Export:
    """If every input is Parquet, its columns keep their types."""
    formats = {file: options.format or reading.SUFFIXES.get(suffix(file)) for file in files}
    read = [file for file in files if formats[file] or file in inputs]
    is_typed = all(formats[file] == "parquet" and file.is_file() for file in read)
    types = parquet.read_types(read if is_typed else (), options)
    return partial(parquet.export, types=types, event_fields=request.event_fields)


def _table_export(name: str, job: Job) -> Export:
    """The columns follow from the models, so files from one command all have the same."""

    def export(found: Iterable[Record], path: Path) -> None:
        # Workers may have the only copies until now, and torch hangs in those forked after loading.
        roles = job.models.roles if job.request.has_details else None
        rows.export(found, path, DELIMITERS[name], job.request.event_fields, roles)

    return export


def check_apart(output: Path, chosen: list[Path], files: list[Path]) -> None:
    """Refuse to write to one of the input's `files`, by whatever name, link or redirection.

    In a folder, our working files are passed over; only those `chosen` would be read.
    """
    if _identify(sys.stdout if output in STDOUT else output) in _identify_inputs(files):
        shown = "The output" if output in STDOUT else name_of(output)
        raise EventDetError(f"{shown} is also an input. Choose another name for the output.")
    if not is_stream(output):
        for file in working_files(resolve(output)):
            if _identify(file) in _identify_inputs(chosen):
                raise EventDetError(f"{name_of(file)} is also an input. Move it, or the output.")


def _identify_inputs(files: list[Path]) -> set[tuple[int, int] | None]:
    return {_identify(sys.stdin if file == STDIN else file) for file in files} - {None}


def _identify(file: Path | IO[Any]) -> tuple[int, int] | None:
    """None for anything but a regular file: a terminal may well be both input and output."""
    try:
        status = os.stat(file if isinstance(file, Path) else file.fileno())
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def resolve(output: Path) -> Path:
    """A link's target is written, so the link stays. `Path.resolve` crashes on a loop of links."""
    return Path(os.path.realpath(output))


def is_stream(output: Path) -> bool:
    """Whether this is a pipe or a device, which cannot be replaced by a finished file."""
    return output in STDOUT or output.is_char_device() or output.is_fifo()


def is_terminal(output: Path) -> bool:
    return output in STDOUT and sys.stdout.isatty()


@contextmanager
def write_to_stream(output: Path, export: Export | None) -> Iterator[Write]:
    with nullcontext(sys.stdout.buffer) if output in STDOUT else output.open("wb") as stream:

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
