"""Plain text: one document a file, a paragraph or a line."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from ...data.document import Document
from ..annotations import conll
from ..files import STDIN, check_decoded, name_of, not_text, open_text, read_rest
from ..items import Item, attempt
from ..options import ReadOptions
from . import jsonl

MAX_PARAGRAPH = 20_000

_JSON_RECORD = re.compile(r'\s*(\[\s*)?\{\s*"')


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    with open_text(path, options) as file:
        yield from _read(file, "", name_of(path), options)


def read_by_content(path: Path, options: ReadOptions) -> Iterator[Item]:
    """For standard input and unknown suffixes, where the first line has to tell."""
    with open_text(path, options) as file:
        start = ""
        while start.strip() in ("", "[", "{", "[{") and (line := file.readline()):
            start += line
        if _JSON_RECORD.match("".join(start[:1000].split())):
            lines = chain((line + "\n" for line in start.removesuffix("\n").split("\n")), file)
            yield from jsonl.parse(lines, name_of(path), options)
        elif options.labelled and path != STDIN:
            yield from conll.read(path, options)
        else:
            yield from _read(file, start, name_of(path), options)


def read_lines(path: Path, options: ReadOptions) -> Iterator[Item]:
    with open_text(path, options) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield attempt(_document, line.rstrip("\n"), f"{name_of(path)}:{number}")


def _read(file: TextIO, start: str, name: str, options: ReadOptions) -> Iterator[Item]:
    if options.split_text_files:
        yield from (attempt(_document, text, name) for text in _paragraphs(file, start))
    else:
        yield attempt(lambda: _document(read_rest(file, name, start), name))


def _document(text: str, place: str) -> Document:
    if "\0" in text:
        raise not_text(place)
    return Document(check_decoded(text, place), place)


def _paragraphs(file: TextIO, pending: str) -> Iterator[str]:
    """Split at blank lines. An overlong paragraph is cut at a line end, a full stop or a space."""
    while block := file.read(MAX_PARAGRAPH):
        *paragraphs, pending = re.split(r"\n\s*\n", pending + block)
        if len(pending) > MAX_PARAGRAPH:
            cuts = (pending.rfind(mark, MAX_PARAGRAPH // 2) + 1 for mark in ("\n", ". ", " "))
            cut = next(filter(None, cuts), len(pending))
            paragraphs.append(pending[:cut])
            pending = pending[cut:]
        yield from filter(None, map(str.strip, paragraphs))
    if pending.strip():
        yield pending.strip()
