"""spaCy's DocBin. A Doc's id and other fields are in its `user_data`."""

import base64
import gzip
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..data.codec import from_doc, get_fields
from ..data.document import Document, Record
from ..data.spans import mend_spans
from ..errors import EventDetError
from .files import is_gzipped, replacing
from .options import ReadOptions


def read(path: Path, options: ReadOptions) -> Iterator[Document]:
    data = path.read_bytes()
    try:
        docs = DocBin().from_bytes(gzip.decompress(data) if is_gzipped(path) else data)
    except (ValueError, KeyError, TypeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise EventDetError(
            f"{path} is not a DocBin, or is cut short. Write it again with `eventdet convert`."
        ) from error
    key = options.spans_key
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        place = f"{path}#{number}"
        mend_spans(doc)
        if options.labelled and not all(
            len(span) and span.label for span in doc.spans.get(key, ())
        ):
            raise EventDetError(f"{place}: a span in {key!r} is empty or has no label. Correct it.")
        document = from_doc(doc, key)
        fields = get_fields(doc)
        id_ = fields.pop(options.id_field or "id", None)
        yield replace(document, place=place, id=id_, fields=fields)


def write(docs: Iterable[Doc], path: Path) -> None:
    with replacing(path) as draft:
        _pack(docs).to_disk(draft)


def to_rows(record: Record, doc: Doc) -> list[Record]:
    packed = _pack([doc]).to_bytes()
    return [{"docbin": base64.b64encode(packed).decode()}]


def export(rows: Iterable[Record], path: Path) -> None:
    merged = DocBin(store_user_data=True)
    for row in rows:
        merged.merge(DocBin(store_user_data=True).from_bytes(base64.b64decode(row["docbin"])))
    merged.to_disk(path)


def _pack(docs: Iterable[Doc]) -> DocBin:
    packed = DocBin(store_user_data=True)
    for doc in docs:
        mend_spans(doc)
        packed.add(doc)
    return packed
