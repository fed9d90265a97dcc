"""Parquet, in and out: one row a document, with the fields of our JSONL."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from spacy.tokens import Doc

from ..data.document import Document, Record, with_fields
from ..errors import EventDetError, require
from .fields import distinct_names, pop_field
from .files import UnreadableFile, name_of, open_bytes
from .items import Item, attempt_all
from .options import ReadOptions
from .raw import jsonl

_ROWS_PER_BATCH = 128
_BUFFER_BYTES = 2**20


def import_arrow() -> ModuleType:
    """Our module that needs pyarrow, or the error that says how to install it."""
    require("pyarrow.parquet", extra="parquet")
    return require(f"{__package__}.arrow", extra="parquet")


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    arrow, name, number = import_arrow(), name_of(path), 0
    with _open(path, options) as file:
        tag_names = _tag_names(file) if options.labelled and not options.tag_names else {}
        for batch in file.iter_batches(_ROWS_PER_BATCH, use_threads=False):
            for record in arrow.to_records(batch.rename_columns(_names(file))):
                number += 1
                for column, names in tag_names.items():
                    if record and record.get(column):
                        record[column] = [names.get(tag, tag) for tag in record[column]]
                yield from attempt_all(_documents, record, f"{name}#{number}", options)


def read_types(paths: Iterable[Path], options: ReadOptions) -> list[Record]:
    """For each file that can be read, the Arrow types of the output's columns that it fills."""
    arrow, found = import_arrow(), []
    for path in paths:
        try:
            with _open(path, options) as file:
                types = dict(zip(_names(file), file.schema_arrow.types, strict=True))
        except (EventDetError, OSError):
            continue  # reading its rows reports that
        fields = arrow.unpack_structs(types)
        pop_field(fields, options.text_field)
        id_ = pop_field(fields, options.id_field or "id")
        found.append(with_fields({"id": id_, "text": None, "spans": None}, fields))
    return found


def to_rows(record: Record, doc: Doc) -> list[Record]:
    # Rows are strict JSON, which has no NaN or infinity, and Parquet has both.
    return [{"json": json.dumps(record, ensure_ascii=False, default=str)}]


def export(rows: Iterable[Record], path: Path, types: Iterable[Record] = ()) -> None:
    """`rows` is read more than once. A column with none of the `types` gets one from its values."""
    import_arrow().write(lambda: (row["json"] for row in rows), path, types)


@contextmanager
def _open(path: Path, options: ReadOptions) -> Iterator[Any]:
    pyarrow = import_arrow().pa
    with open_bytes(path, options) as raw:
        if not raw.seekable():
            raise EventDetError(f"{name_of(path)}: Parquet cannot come from a pipe. Name its file.")
        file = None
        try:
            # With these two settings, a row group is read a page at a time and not whole.
            file = pyarrow.parquet.ParquetFile(raw, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            yield file
        except (pyarrow.ArrowException, OSError) as error:
            raise (UnreadableFile if file is None else EventDetError)(
                f"{name_of(path)} is damaged, cut short or not Parquet ({str(error).strip()}). "
                "Save it again, or unpack it if it is gzipped."
            ) from error


def _names(file: Any) -> list[str]:
    return distinct_names(file.schema_arrow.names)


def _tag_names(file: Any) -> dict[str, dict[int, str]]:
    """Hugging Face keeps the names of a column's numbered tags with the schema."""
    try:
        features = dict(json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"])
    except (LookupError, TypeError, ValueError):
        return {}
    found = {}
    for column, feature in features.items():
        match feature:
            case {"feature": {"names": list(names)}} | [{"names": list(names)}]:
                found[column] = dict(enumerate(names))
    return found


def _documents(record: Record | None, place: str, options: ReadOptions) -> list[Document]:
    if record is None:
        raise EventDetError(f"{place}: a string in this row is not UTF-8. Correct the row.")
    documents = jsonl.parse_record(record, place, options)
    # Only now, so that bytes are never taken for the text.
    for document in documents:
        document.id, document.fields = import_arrow().to_plain([document.id, document.fields])
    return documents
