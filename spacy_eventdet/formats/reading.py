"""Choosing a reader for each file."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import EventDetError
from . import docbin, parquet
from .annotations import ace_apf, conll, standoff, webanno
from .files import find_files, name_of, or_unreadable, siblings, suffix
from .gold.draft import Draft
from .gold.refusals import unknown_layout
from .gold.resolving import with_entities
from .items import Item, attempt, stop_at_error
from .options import ReadOptions
from .raw import jsonl, table, text

logger = logging.getLogger(__name__)

Reader = Callable[[Path, ReadOptions], Iterator[Item]]

READERS: dict[str, Reader] = {
    "text": text.read,
    "lines": text.read_lines,
    "csv": table.read,
    "parquet": parquet.read,
    "docbin": docbin.read,
    "conll": conll.read,
    "webanno": webanno.read,
    **dict.fromkeys(["jsonl", *jsonl.LAYOUTS], jsonl.read),
}
SUFFIXES = {
    **dict.fromkeys([".txt", ".text", ".md"], "text"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json", ".jsonlines"], "jsonl"),
    **dict.fromkeys([".conll", ".iob", ".iob2", ".bio"], "conll"),
    ".parquet": "parquet",
    ".spacy": "docbin",
}
# Plain text and tables have no labels, so where labels are wanted these are CoNLL or WebAnno.
LABELLED_SUFFIXES = {
    **{ending: name for ending, name in SUFFIXES.items() if name not in ("text", "csv")},
    **dict.fromkeys([".txt", ".tsv"], "conll"),
}


def read_documents(path: Path, options: ReadOptions) -> Iterator[Item]:
    """Stream the documents of a file, a folder or standard input ("-").

    Where labels are wanted, annotated ones are drafts, which `read_gold` checks.
    """
    for item in _read_files(path, options):
        is_text = isinstance(item, Draft) and not options.labelled
        yield attempt(with_entities, item) if is_text else item


def _read_files(path: Path, options: ReadOptions) -> Iterator[Item]:
    files, unreadable = find_files(path)
    yield from unreadable
    suffixes = LABELLED_SUFFIXES if options.labelled else SUFFIXES
    rest = files = webanno.select(files) if options.labelled else files
    if options.format in (None, "ace-apf") and (annotations := ace_apf.select(files)):
        yield from (attempt(ace_apf.read, file, options) for file in annotations)
        rest = [file for file in rest if file.suffix.lower() not in ace_apf.RELEASE_SUFFIXES]
    if _has_standoff(path, files, options):
        yield from standoff.read(files, options)
        rest = [file for file in rest if file.suffix.lower() not in (*standoff.SUFFIXES, ".conf")]
    unknown = []
    for file in rest:
        if reader := READERS.get(options.format or suffixes.get(suffix(file), "")):
            yield from _with_source(reader(file, options), file)
        elif file == path and not options.format:
            yield from _with_source(text.read_by_content(file, options), file)
        else:
            unknown.append(file)
    if len(unknown) == len(files) and not unreadable:
        if unknown and options.labelled and not options.format:
            found = f"it has only files like {unknown[0].name} (--format can name a known layout)"
            raise unknown_layout(name_of(path), found)
        raise EventDetError(
            f"{path} has no {options.format or ' '.join(suffixes)} files. Check the path, or name "
            "the format that the files are in."
        )
    if unknown:
        logger.warning("Files of other kinds passed over: %d, such as %s", len(unknown), unknown[0])


def read_texts(path: Path, options: ReadOptions | None = None) -> Iterator[str]:
    """Stream unlabelled text in bounded memory. A plain text file gives its paragraphs."""
    options = replace(options or ReadOptions(), split_text_files=True)
    documents = stop_at_error(read_documents(Path(path), options))
    return (document.text for document in documents if document.text.strip())


def _with_source(items: Iterator[Item], file: Path) -> Iterator[Item]:
    for item in or_unreadable(items):
        if isinstance(item, Draft):
            item.source = name_of(file)
        yield item


def _has_standoff(path: Path, files: list[Path], options: ReadOptions) -> bool:
    if options.format:
        return options.format == "brat"
    if options.labelled and path.suffix.lower() == ".txt":
        files = siblings(path, *standoff.ANNOTATION_SUFFIXES)
    return any(file.suffix.lower() in standoff.ANNOTATION_SUFFIXES for file in files)
