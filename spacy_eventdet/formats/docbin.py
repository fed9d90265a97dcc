"""spaCy's DocBin. A Doc's id and other fields are in its `user_data`."""

import base64
import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import EventDetError
from ..events import get_discontinuous, get_triggers
from .document import Document, Record, get_entities, get_fields, has_entities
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
        fields = get_fields(doc)
        id_ = fields.pop(options.id_field or "id", None)
        document = Document(doc.text, f"{path}#{number}", id_, fields, entities=get_entities(doc))
        document.has_entities = has_entities(doc)
        if key in doc.spans:
            document.triggers = sorted(get_triggers(doc, key))
            document.discontinuous = sorted(get_discontinuous(doc, key))
        if options.labelled and not all(
            len(span) and span.label for span in doc.spans.get(key, ())
        ):
            raise EventDetError(
                f"{document.place}: a span in {key!r} is empty or has no label. Correct it."
            )
        yield document


def write(docs: Iterable[Doc], path: Path) -> None:
    with replacing(path) as draft:
        DocBin(docs=docs, store_user_data=True).to_disk(draft)


def to_rows(record: Record, doc: Doc) -> list[Record]:
    packed = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return [{"docbin": base64.b64encode(packed).decode()}]


def export(rows: Iterable[Record], path: Path) -> None:
    merged = DocBin(store_user_data=True)
    for row in rows:
        merged.merge(DocBin(store_user_data=True).from_bytes(base64.b64decode(row["docbin"])))
    merged.to_disk(path)
