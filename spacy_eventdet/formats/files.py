"""Finding, opening and replacing files."""

import gzip
import io
import json
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any, TextIO

from ..data.limits import MAX_LENGTH, check_length
from ..errors import EventDetError
from .options import ReadOptions

STDIN = Path("-")


def suffix(path: Path) -> str:
    """The suffix that tells the format: ".csv" for news.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def siblings(path: Path, *endings: str) -> list[Path]:
    """The files beside `path` that have its stem and one of these suffixes, perhaps in capitals."""
    spellings = (map(path.with_suffix, (ending, ending.upper())) for ending in endings)
    return [file for files in spellings if (file := next(filter(Path.exists, files), None))]


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def name_of(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


def walk(path: Path) -> list[Path]:
    """The file itself, or the visible files under a folder, in order."""
    if path.is_dir():
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
        return [file for child in children for file in walk(child)]
    if path != STDIN and not path.exists():
        raise EventDetError(f"{path}: no such file or folder. Check the path.")
    return [path]


@contextmanager
def open_text(path: Path, options: ReadOptions, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file, gzipped or not, or standard input.

    Undecodable bytes are let through, for `check_decoded` to blame on the record that has them.
    """
    with sys.stdin.buffer if path == STDIN else path.open("rb") as raw:
        if options.on_open:
            options.on_open(path, raw)
        try:
            data: Any = gzip.GzipFile(fileobj=raw) if is_gzipped(path) else raw
            encoding = options.encoding or json.detect_encoding(data.peek(4))
            with io.TextIOWrapper(data, encoding, "surrogateescape", newline) as file:
                yield file
        except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise EventDetError(
                f"{name_of(path)} is damaged, cut short or not text ({error}). Save it again."
            ) from error


def check_decoded(text: str, place: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        seen = text[max(error.start - 20, 0) : error.start]
        raise EventDetError(
            f"{place}: the bytes after {seen!r} are not UTF-8 text. Save the file as UTF-8 text, "
            "or name its encoding, such as --encoding cp1252 for Western Windows."
        ) from None
    return text


def read_rest(file: TextIO, place: str, start: str = "") -> str:
    """All that is left in a file, as one document's text."""
    text = start + file.read(MAX_LENGTH + 1)
    check_length(text, place)
    return check_decoded(text, place)


def read_verbatim(path: Path, options: ReadOptions) -> str:
    """A text that offsets point into, so its line ends stay as they are."""
    with open_text(path, options, newline="") as file:
        return read_rest(file, str(path))


def numbered_lines(path: Path, options: ReadOptions) -> Iterator[tuple[str, str]]:
    """The place and the text of each line of an annotation file."""
    with open_text(path, options) as file:
        for number, line in enumerate(file, 1):
            place = f"{name_of(path)}:{number}"
            yield place, check_decoded(line.rstrip("\n"), place)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write a file or folder that becomes `path`, gzipped if so named, once complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Beside it, since on Windows a file keeps the owner-only rights of a temporary folder.
    draft, packed = (path.with_name(f".eventdet-{token_hex(6)}") for _ in range(2))
    try:
        yield draft
        if is_gzipped(path):
            with (
                draft.open("rb") as plain,
                packed.open("wb") as raw,
                gzip.GzipFile(path.name, "wb", fileobj=raw) as file,
            ):
                shutil.copyfileobj(plain, file)
        if path.is_dir():
            path.rmdir()  # fails unless it is empty
        (packed if is_gzipped(path) else draft).replace(path)
    finally:
        remove(draft)
        remove(packed)


def remove(path: Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
