"""From texts to plain records, in flat memory. Nothing that is returned refers to a Doc."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from weakref import WeakSet

from spacy.language import Language
from spacy.tokens import Doc

from .batching import batch_by_length
from .data.codec import to_doc
from .data.document import Document, Record, with_fields
from .data.limits import MAX_LENGTH
from .errors import EventDetError
from .formats.items import Item
from .models import Models, Request
from .pipeline.vocabulary import fill_tokeniser_cache, with_own_vocabulary

CHARACTERS_PER_BATCH = 100_000

_prepared: WeakSet[Language] = WeakSet()

# Turns a document's record into an output format's rows, while its Doc is still valid.
ToRows = Callable[[Record, Doc], list[Record]]


def as_record(record: Record, doc: Doc) -> list[Record]:
    return [record]


def detect_records(
    nlp: Language | Models,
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
    models = nlp if isinstance(nlp, Models) else Models({"": nlp})
    loaded = models.pipelines.values()
    for pipeline in loaded:
        prepare(pipeline)
    for batch in batch_items(items):
        with ExitStack() as zones:
            pipelines = [_for_batch(pipeline, batch, zones, is_shared) for pipeline in loaded]
            results = _detect(models, pipelines, batch, to_rows)
        yield from results


def load_models(request: Request) -> Models:
    """They are ready to run, so a wrong setting has been found."""
    models = Models.load(request)
    for nlp in models.pipelines.values():
        prepare(nlp)
    return models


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


def _for_batch(nlp: Language, batch: list[Item], zones: ExitStack, is_shared: bool) -> Language:
    """A pipeline whose vocabulary does not keep the batch's words once `zones` is closed."""
    own = with_own_vocabulary(nlp)
    documents = (item for item in batch if isinstance(item, Document))
    fill_tokeniser_cache(own or nlp, (d.text[:CHARACTERS_PER_BATCH] for d in documents))
    # A memory zone would also free the words of other threads' Docs.
    if own is None and (not is_shared or threading.active_count() == 1):
        zones.enter_context(nlp.memory_zone())
    return own or nlp


def _detect(
    models: Models, pipelines: list[Language], batch: list[Item], to_rows: ToRows
) -> list[list[Record] | EventDetError]:
    results: dict[int, list[Record] | EventDetError] = {}
    accepted = []
    for index, item in enumerate(batch):
        try:
            if isinstance(item, Document):
                accepted.append((index, item, [to_doc(item, nlp) for nlp in pipelines]))
            else:
                results[index] = item
        except EventDetError as error:
            results[index] = error.with_traceback(None)
    try:
        finished = [
            list(nlp.pipe(docs[place] for *_, docs in accepted))
            for place, nlp in enumerate(pipelines)
        ]
    except ValueError as error:
        # A component has refused a document, and only a batch of one shows which.
        if len(batch) > 1:
            return [own for item in batch for own in _detect(models, pipelines, [item], to_rows)]
        return [EventDetError(f"{accepted[0][1].place}: {error}")]
    for (index, document, _), *docs in zip(accepted, *finished, strict=True):
        results[index] = to_rows(_record(document, models.gather(docs)), docs[0])
    return [results[index] for index in range(len(batch))]


def _record(document: Document, spans: list[Record]) -> Record:
    record = {"id": document.id, "text": document.text, "spans": spans}
    if (document.entities or document.has_entities) and "entities" not in document.fields:
        record["entities"] = [entity._asdict() for entity in document.entities]
    return with_fields(record, document.fields)
