"""spaCy's DocBin. A Doc's id and other fields are in its `user_data`."""

import base64
import gzip
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..data.codec import ENTITIES_KEY, KNOWLEDGE_KEY, details_key, from_doc, get_fields
from ..data.document import EventRecord, Record
from ..data.spans import mend_spans
from ..errors import EventDetError
from .files import is_gzipped, replacing
from .gold.draft import Draft, Mention
from .options import ReadOptions

_MSGPACK_INTEGERS = range(-(2**63), 2**64)


def read(path: Path, options: ReadOptions) -> Iterator[Draft]:
    for number, doc in enumerate(load(path, Vocab()), 1):
        yield _draft(doc, f"{path}#{number}", options)


def load(path: Path, vocab: Vocab) -> Iterator[Doc]:
    data = path.read_bytes()
    try:
        docs = DocBin().from_bytes(gzip.decompress(data) if is_gzipped(path) else data)
    except (ValueError, KeyError, TypeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise EventDetError(
            f"{path} is not a DocBin, or is cut short. Write it again with `eventdet convert`."
        ) from error
    return docs.get_docs(vocab)


def _draft(doc: Doc, place: str, options: ReadOptions) -> Draft:
    mend_spans(doc)
    key, fields = options.spans_key, get_fields(doc)
    stored = from_doc(doc, key)
    draft = Draft(stored.text, place, fields.pop(options.id_field or "id", None), fields)
    draft.is_ours = draft.is_docbin = True
    draft.events = None if stored.events is None else []
    draft.complete_for, draft.has_entities = stored.complete_for, stored.has_entities
    draft.mentions = [
        *map(_mention, stored.events or ()),
        *(Mention([span[:2]], span.label or "Entity", "entity") for span in stored.entities),
        *(Mention([span[:2]], span.label, "skipped") for span in stored.skipped),
    ]
    known = key, details_key(key), ENTITIES_KEY, KNOWLEDGE_KEY
    draft.passed_over = [name for name, group in doc.spans.items() if group and name not in known]
    return draft


def _mention(event: EventRecord) -> Mention:
    mention = Mention([event[:2]], event.label, "trigger", has_gap=event.has_gap)
    mention.factuality = event.factuality
    if event.arguments is not None:
        mention.arguments = [(a.role, Mention([a[:2]], a.role, "filler")) for a in event.arguments]
    return mention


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
        own = doc.user_data
        doc.user_data = own | _storable(get_fields(doc))
        packed.add(doc)
        doc.user_data = own
    return packed


def _storable(value: Any) -> Any:
    """What msgpack has no form for, such as an integer of over 64 bits, becomes a string."""
    match value:
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_storable, value))
        case str():
            return value.encode(errors="backslashreplace").decode()
        case int() if value not in _MSGPACK_INTEGERS:
            return str(value)
        case date() | time() | timedelta() | Decimal():
            return str(value)
    return value
