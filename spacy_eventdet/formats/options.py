"""What a user can say about the files to read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from ..data.codec import EVENTS_KEY

InputFormat = Literal[
    "text",
    "lines",
    "csv",
    "jsonl",
    "parquet",
    "docbin",
    "brat",
    "conll",
    "maven",
    "oneie",
    "dygie",
    "ace-json",
    "ace-apf",
    "label-studio",
    "webanno",
    "tags",
]
Empty = Literal["negative", "unlabelled"]
# An emoji is one character, or two units of UTF-16. A line end may have been converted after the
# annotation: "-lf" says that it counted as one then, and "-crlf" as two.
Offsets = Literal[
    "characters", "utf-16", "characters-lf", "utf-16-lf", "characters-crlf", "utf-16-crlf"
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: InputFormat | None = None  # None: chosen from each file
    encoding: str | None = None  # None: UTF-8, or what a byte-order mark says
    text_field: str = "text"
    id_field: str | None = None  # None: "id", if there is one
    spans_key: str = EVENTS_KEY  # the gold group in a DocBin
    types: frozenset[str] | None = None  # the labels that mark triggers
    empty: Empty | None = None  # what a document with no annotation is
    skip_bad: bool = False  # go on without bad annotations and records, and list them
    offsets: Offsets | None = None  # None: as the format does, or as a file's spans show
    tag_names: tuple[str, ...] | None = None  # for tags that are numbers
    labelled: bool = False  # whether gold triggers are wanted
    split_text_files: bool = False  # into paragraphs, so that any size can be read
    on_open: Callable[[Path, BinaryIO], None] | None = None  # lets a progress bar follow reading
