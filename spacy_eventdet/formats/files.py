"""Finding, opening and replacing files."""

import gzip
import io
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO, TextIO, TypeVar

from ..data.limits import MAX_LENGTH, check_length
from ..errors import EventDetError
from .options import ReadOptions

STDIN = Path("-")

T = TypeVar("T")

_CONTROL = re.compile("[\0-\x08]")


class UnreadableFile(EventDetError):
    """A file from which no record has been or can be read."""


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
    return "stdin" if path == STDIN else escape_undecoded(str(path))


def escape_undecoded(name: str) -> str:
    """A file's name may have bytes that are not UTF-8, which no output can hold."""
    return name.encode(errors="backslashreplace").decode()


def walk(path: Path) -> list[Path]:
    """The file itself, or the visible files under a folder, in order."""
    files, errors = find_files(path)
    if errors:
        raise errors[0]
    return files


def find_files(path: Path) -> tuple[list[Path], list[EventDetError]]:
    """What `walk` gives, and an error for each link or folder that cannot be followed."""
    if path != STDIN and not os.path.lexists(path):
        raise EventDetError(f"{name_of(path)}: no such file or folder. Check the path.")
    files, errors = [], []

    def visit(path: Path, above: list[Path]) -> None:
        if path != STDIN and not os.path.exists(path):
            errors.append(EventDetError(f"{name_of(path)} is a broken link. Mend or remove it."))
        elif not path.is_dir():
            files.append(path)
        elif any(map(path.samefile, above)):
            errors.append(EventDetError(f"{name_of(path)} links to its own folder. Remove it."))
        else:
            try:
                for child in sorted(c for c in path.iterdir() if not c.name.startswith(".")):
                    visit(child, [*above, path])
            except OSError as error:
                errors.append(_cannot_open(path, error))

    visit(path, [])
    return files, errors


def or_unreadable(items: Iterable[T]) -> Iterator[T | EventDetError]:
    """A file's items or, if it has none to lose, its error: a caller may go on to the next file."""
    try:
        yield from items
    except UnreadableFile as error:
        yield error


def checksum(paths: Iterable[Path]) -> int:
    """Of the files' contents, end to end."""
    value = 0
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(2**20):
                value = zlib.crc32(block, value)
    return value


def open_bytes(path: Path, options: ReadOptions) -> BinaryIO:
    try:
        file = sys.stdin.buffer if path == STDIN else path.open("rb")
    except OSError as error:
        raise _cannot_open(path, error) from error
    if options.on_open:
        options.on_open(path, file)
    return file


def _cannot_open(path: Path, error: OSError) -> UnreadableFile:
    return UnreadableFile(f"{name_of(path)} cannot be opened: {error.strerror}.")


@contextmanager
def open_text(path: Path, options: ReadOptions, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file, gzipped or not, or standard input.

    Undecodable bytes are let through, for `check_decoded` to blame on the record that has them.
    """
    with open_bytes(path, options) as raw:
        try:
            data: Any = gzip.GzipFile(fileobj=raw) if is_gzipped(path) else raw
            start = data.peek(4)
            encoding = options.encoding or json.detect_encoding(start)
            if _is_binary(start, encoding):
                raise not_text(name_of(path))
            with io.TextIOWrapper(data, encoding, "surrogateescape", newline) as file:
                yield file
        except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise EventDetError(
                f"{name_of(path)} is damaged, cut short or not text ({error}). Save it again."
            ) from error


def _is_binary(start: bytes, encoding: str) -> bool:
    """Text in a code page has no control bytes, and text with stray ones is otherwise UTF-8."""
    if b"\0" in "a".encode(encoding):  # UTF-16 or UTF-32
        return False
    text = start.decode(errors="replace")[:-1]  # the last character may be cut
    return text.startswith("%PDF-") or ("\ufffd" in text and bool(_CONTROL.search(text)))


def not_text(name: str) -> UnreadableFile:
    return UnreadableFile(
        f"{name} is not plain text. Save an Excel workbook or a document as CSV or text, and "
        "unpack a compressed file that is not named .gz. Name a Parquet file .parquet."
    )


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
        return read_rest(file, name_of(path))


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
