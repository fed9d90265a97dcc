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
]
Empty = Literal["negative", "unlabelled"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: InputFormat | None = None  # None: chosen from each file
    encoding: str | None = None  # None: UTF-8, or what a byte-order mark says
    text_field: str = "text"
    id_field: str | None = None  # None: "id", if there is one
    spans_key: str = EVENTS_KEY  # the gold group in a DocBin
    types: frozenset[str] | None = None  # the labels that mark triggers
    empty: Empty | None = None  # what a document with no annotation is
    labelled: bool = False  # whether gold triggers are wanted
    split_text_files: bool = False  # into paragraphs, so that any size can be read
    on_open: Callable[[Path, BinaryIO], None] | None = None  # lets a progress bar follow reading
