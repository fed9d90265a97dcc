"""Choosing a reader for each file."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import EventDetError
from . import ace_apf, conll, docbin, jsonl, standoff, table, text
from .document import Item, stop_at_error
from .files import suffix, walk
from .options import ReadOptions

logger = logging.getLogger(__name__)

Reader = Callable[[Path, ReadOptions], Iterator[Item]]

READERS: dict[str, Reader] = {
    "text": text.read,
    "lines": text.read_lines,
    "csv": table.read,
    "docbin": docbin.read,
    "conll": conll.read,
    **dict.fromkeys(["jsonl", *jsonl.LAYOUTS], jsonl.read),
}
SUFFIXES = {
    **dict.fromkeys([".txt", ".text", ".md"], "text"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json", ".jsonlines"], "jsonl"),
    **dict.fromkeys([".conll", ".iob", ".iob2", ".bio"], "conll"),
    ".spacy": "docbin",
}
# Plain text and tables have no labels, so where labels are wanted these can only be CoNLL.
LABELLED_SUFFIXES = {
    **{ending: name for ending, name in SUFFIXES.items() if name not in ("text", "csv")},
    **dict.fromkeys([".txt", ".tsv"], "conll"),
}


def read_documents(path: Path, options: ReadOptions) -> Iterator[Item]:
    """Stream the documents of a file, a folder or standard input ("-")."""
    files = walk(path)
    if options.format in (None, "ace-apf") and (annotations := ace_apf.select(files)):
        for file in annotations:
            yield from ace_apf.read(file, options)
        return
    if options.format == "ace-apf":
        raise EventDetError(f"{path} has no {ace_apf.SUFFIX} files. Check the path and format.")
    if _has_standoff(path, files, options):
        yield from standoff.read(files, options)
        files = [file for file in files if file.suffix not in (*standoff.SUFFIXES, ".conf")]
    elif path.is_dir() and not any(_choose_reader(file, options) for file in files):
        raise EventDetError(
            f"{path} has no files of a known kind. Name their format, or give them one of these "
            f"suffixes: {' '.join(LABELLED_SUFFIXES if options.labelled else SUFFIXES)}."
        )
    unknown = []
    for file in files:
        if reader := _choose_reader(file, options):
            yield from reader(file, options)
        elif file == path and options.format != "brat":
            yield from text.read_text_or_json(file, options)
        else:
            unknown.append(file)
    if unknown:
        logger.warning("Passed over %d files of other kinds, such as %s", len(unknown), unknown[0])


def read_texts(path: Path, options: ReadOptions | None = None) -> Iterator[str]:
    """Stream unlabelled text in bounded memory. A plain text file gives its paragraphs."""
    options = replace(options or ReadOptions(), split_text_files=True)
    documents = stop_at_error(read_documents(Path(path), options))
    return (document.text for document in documents if document.text.strip())


def _has_standoff(path: Path, files: list[Path], options: ReadOptions) -> bool:
    if options.format:
        return options.format == "brat"
    if options.labelled and path.suffix == ".txt":
        files = list(filter(Path.exists, map(path.with_suffix, standoff.ANNOTATION_SUFFIXES)))
    return any(file.suffix in standoff.ANNOTATION_SUFFIXES for file in files)


def _choose_reader(file: Path, options: ReadOptions) -> Reader | None:
    suffixes = LABELLED_SUFFIXES if options.labelled else SUFFIXES
    return READERS.get(options.format or suffixes.get(suffix(file), ""))
