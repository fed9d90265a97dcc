"""From texts to plain records, in flat memory. Nothing that is returned refers to a Doc."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from .batching import batch_by_length
from .data.codec import get_records, to_doc
from .data.document import Document, Record, with_fields
from .data.limits import MAX_LENGTH
from .errors import EventDetError
from .formats.items import Item
from .loading import get_detector

CHARACTERS_PER_BATCH = 100_000

_CACHED_WORDS = 50_000
_LONGEST_CACHED_WORD = 30
_cached_words: WeakKeyDictionary[Language, set[str]] = WeakKeyDictionary()

# Turns a document's record into an output format's rows, while its Doc is still valid.
ToRows = Callable[[Record, Doc], list[Record]]


def as_record(record: Record, doc: Doc) -> list[Record]:
    return [record]


def detect_records(
    nlp: Language, texts: Iterable[str | Item], to_rows: ToRows = as_record
) -> Iterator[list[Record] | EventDetError]:
    """For each text, in order: its rows, or the error that says why it was refused.

    By default there is one row: {"id", "text", "spans": [{"start", "end", "label", "score"}]},
    and the document's other fields. A bare string's id is its position.
    """
    prepare(nlp)
    items = (Document(t, f"text {n}", n) if isinstance(t, str) else t for n, t in enumerate(texts))
    for batch in batch_items(items):
        _fill_tokeniser_cache(nlp, batch)
        with nlp.memory_zone():
            results = _detect(nlp, batch, to_rows)
        yield from results


def prepare(nlp: Language) -> None:
    """Load weights and check settings. Whatever was loaded in a memory zone would expire."""
    if nlp not in _cached_words:
        nlp.max_length = max(nlp.max_length, MAX_LENGTH)
        nlp(to_doc(Document("Ready.", "warm-up", has_entities=True), nlp))
        _cached_words[nlp] = set()


def batch_items(items: Iterable[Item]) -> Iterator[list[Item]]:
    for batch in batch_by_length(map(_Sized, items), CHARACTERS_PER_BATCH):
        yield [sized.item for sized in batch]


@dataclass
class _Sized:
    item: Item

    def __len__(self) -> int:
        # Even an empty document takes memory.
        return 50 + (len(self.item.text) if isinstance(self.item, Document) else 0)


def _fill_tokeniser_cache(nlp: Language, batch: list[Item]) -> None:
    """Inside a memory zone the tokeniser caches nothing, and runs at less than half its speed.

    So the first words that we meet are tokenised outside it, one by one: in a longer text,
    caching stops at the first special case.
    """
    cached = _cached_words[nlp]
    if len(cached) >= _CACHED_WORDS or not isinstance(nlp.tokenizer, Tokenizer):
        return
    nlp.tokenizer.max_cache_size = max(nlp.tokenizer.max_cache_size, _CACHED_WORDS)
    texts = (item.text[:CHARACTERS_PER_BATCH] for item in batch if isinstance(item, Document))
    words = set(" ".join(texts).split()) - cached
    short = (word for word in words if len(word) <= _LONGEST_CACHED_WORD)
    for word in islice(short, _CACHED_WORDS - len(cached)):
        nlp.tokenizer(word)
        cached.add(word)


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
