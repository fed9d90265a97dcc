"""From texts to plain records, in flat memory. Nothing that is returned refers to a Doc."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from weakref import WeakSet

from spacy.language import Language
from spacy.tokens import Doc

from .batching import batch_by_length
from .data.codec import get_records, to_doc
from .data.document import Document, Record, with_fields
from .data.limits import MAX_LENGTH
from .errors import EventDetError
from .formats.items import Item
from .loading import get_detector
from .pipeline.vocabulary import fill_tokeniser_cache, with_own_vocabulary

CHARACTERS_PER_BATCH = 100_000

_prepared: WeakSet[Language] = WeakSet()

# Turns a document's record into an output format's rows, while its Doc is still valid.
ToRows = Callable[[Record, Doc], list[Record]]


def as_record(record: Record, doc: Doc) -> list[Record]:
    return [record]


def detect_records(
    nlp: Language,
    texts: Iterable[str | Item],
    to_rows: ToRows = as_record,
    *,
    is_shared: bool = True,
) -> Iterator[list[Record] | EventDetError]:
    """For each text, in order: its rows, or the error that says why it was refused.

    By default there is one row: {"id", "text", "spans": [{"start", "end", "label", "score"}]},
    and the document's other fields. A bare string's id is its position.

    is_shared: Whether other threads may use `nlp` meanwhile.
    """
    items = (Document(t, f"text {n}", n) if isinstance(t, str) else t for n, t in enumerate(texts))
    prepare(nlp)
    for batch in batch_items(items):
        own = with_own_vocabulary(nlp)
        documents = (item for item in batch if isinstance(item, Document))
        fill_tokeniser_cache(own or nlp, (d.text[:CHARACTERS_PER_BATCH] for d in documents))
        # A memory zone would also free the words of other threads' Docs.
        is_alone = not is_shared or threading.active_count() == 1
        with nlp.memory_zone() if own is None and is_alone else nullcontext():
            results = _detect(own or nlp, batch, to_rows)
        yield from results


def prepare(nlp: Language) -> None:
    """Check the settings, and load what waits for first use: in a memory zone it would expire."""
    if nlp not in _prepared:
        nlp.max_length = max(nlp.max_length, MAX_LENGTH)
        nlp(to_doc(Document("Ready.", "warm-up", has_entities=True), nlp))
        _prepared.add(nlp)


def batch_items(items: Iterable[Item]) -> Iterator[list[Item]]:
    for batch in batch_by_length(map(_Sized, items), CHARACTERS_PER_BATCH):
        yield [sized.item for sized in batch]


@dataclass
class _Sized:
    item: Item

    def __len__(self) -> int:
        # Even an empty document takes memory.
        return 50 + (len(self.item.text) if isinstance(self.item, Document) else 0)


def _detect(
    nlp: Language, batch: list[Item], to_rows: ToRows
) -> list[list[Record] | EventDetError]:
    results: dict[int, list[Record] | EventDetError] = {}
    accepted = []
    for index, item in enumerate(batch):
        try:
            if isinstance(item, Document):
                accepted.append((to_doc(item, nlp), (index, item)))
            else:
                results[index] = item
        except EventDetError as error:
            results[index] = error.with_traceback(None)
    spans_key = get_detector(nlp).spans_key
    try:
        finished = list(nlp.pipe(accepted, as_tuples=True))
    except ValueError as error:
        # A component has refused a document, and only a batch of one shows which.
        if len(batch) > 1:
            return [result for item in batch for result in _detect(nlp, [item], to_rows)]
        return [EventDetError(f"{accepted[0][1][1].place}: {error}")]
    for doc, (index, document) in finished:
        results[index] = to_rows(_record(document, doc, spans_key), doc)
    return [results[index] for index in range(len(batch))]


def _record(document: Document, doc: Doc, spans_key: str) -> Record:
    spans = [event.to_dict() for event in get_records(doc, spans_key)]
    record = {"id": document.id, "text": document.text, "spans": spans}
    if (document.entities or document.has_entities) and "entities" not in document.fields:
        record["entities"] = [entity._asdict() for entity in document.entities]
    return with_fields(record, document.fields)
