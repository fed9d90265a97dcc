"""Finding and opening input files."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..errors import EventDetError

STDIN = Path("-")


def suffix(path: Path) -> str:
    """The suffix that tells the format: ".csv" for news.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file, gzipped or not, or standard input. All line ends are read as "\\n".

    Undecodable bytes are let through, for `check_decoded` to blame on the record that has them.
    """
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    raw: Any = sys.stdin.buffer if path == STDIN else opener(path, "rb")
    try:
        raw = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
        encoding = encoding or json.detect_encoding(raw.peek(4))
        with io.TextIOWrapper(raw, encoding, errors="surrogateescape") as file:
            yield file
    except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise EventDetError(
            f"{name_of(path)} is cut short or damaged ({error}). Copy or save it again."
        ) from error
    finally:
        raw.close()


def check_decoded(text: str, place: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        seen = text[max(error.start - 20, 0) : error.start]
        raise EventDetError(
            f"{place}: the bytes after {seen!r} are not UTF-8 text. Save the file as UTF-8, or "
            "name its encoding, such as --encoding cp1252 for Western Windows."
        ) from None
    return text


def read_file(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return check_decoded(file.read(), name_of(path))
