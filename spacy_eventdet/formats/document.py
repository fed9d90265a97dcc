"""What every reader yields, and how it becomes a Doc."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from ..errors import EventDetError
from ..events import EVENTS_KEY, Trigger, get_triggers, set_gold

ENTITIES_KEY = "entities"


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # None: chosen from each file
    encoding: str | None = None  # None: UTF-8, or what a byte-order mark says
    text_field: str = "text"
    id_field: str | None = None  # None: "id", if there is one
    spans_key: str = EVENTS_KEY
    types: frozenset[str] | None = None  # the labels that mark triggers
    empty: Literal["negative", "unlabelled"] | None = None  # what no annotation means
    labelled: bool = False  # whether gold triggers are wanted


@dataclass
class Document:
    """A text and its annotations in character offsets, free of any tokeniser or vocabulary."""

    text: str
    place: str  # the file and line, for messages
    id: Any = None
    fields: dict[str, Any] = field(default_factory=dict)  # the record's other fields
    triggers: list[Trigger] | None = None  # None: unlabelled
    discontinuous: list[Trigger] = field(default_factory=list)  # first to last character
    entities: list[Trigger] = field(default_factory=list)
    # The tool writes the same for a document that nobody opened as for one with no events.
    maybe_unlabelled: bool = False
    rejected: bool = False
    notes: list[str] = field(default_factory=list)  # what reading had to adjust

    def __post_init__(self) -> None:
        if self.id is None:
            self.id = self.place

    def to_doc(self, nlp: Language, spans_key: str = EVENTS_KEY) -> Doc:
        doc = nlp.make_doc(self.text)
        doc.user_data.update(self.fields, id=self.id)
        if self.entities:
            # doc.ents cannot hold nested entities or parts of tokens, so a group has them all.
            set_gold(doc, self.entities, ENTITIES_KEY)
            doc.set_ents(filter_spans(doc.spans[ENTITIES_KEY]))
        if self.triggers is not None:
            set_gold(doc, self.triggers, spans_key)
            if self.discontinuous:
                doc.spans[spans_key].attrs["discontinuous"] = [*map(list, self.discontinuous)]
        return doc


# Readers yield a bad record's error instead of raising it, so that a caller can read on.
Item = Document | EventDetError


def stop_at_error(items: Iterable[Item]) -> Iterator[Document]:
    for item in items:
        if isinstance(item, EventDetError):
            raise item
        yield item


def get_discontinuous(doc: Doc, spans_key: str) -> list[Trigger]:
    """Gold triggers with a gap, which no span can express."""
    return [Trigger(*row) for row in doc.spans[spans_key].attrs.get("discontinuous", ())]


def get_entities(doc: Doc) -> list[Trigger]:
    ents = {Trigger(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents}
    return sorted(get_triggers(doc, ENTITIES_KEY) or ents)
