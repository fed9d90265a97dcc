"""What every reader yields, and how it becomes a Doc."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from ..errors import EventDetError
from ..events import ENTITIES_KEY, Trigger, get_triggers, set_gold
from .limits import check_tokenisable

Record = dict[str, Any]


@dataclass
class Document:
    """A text and its annotations in character offsets, free of any tokeniser or vocabulary."""

    text: str
    place: str  # the file and line, for messages
    id: Any = None
    fields: Record = field(default_factory=dict)  # the record's other fields
    triggers: list[Trigger] | None = None  # None: unlabelled
    discontinuous: list[Trigger] = field(default_factory=list)  # first to last character
    entities: list[Trigger] = field(default_factory=list)
    # Whether entities were annotated, so that an empty list means that the text has none.
    # None where the format cannot tell, and it is as for the rest of the corpus.
    has_entities: bool | None = False
    # The tool saves the same for a document that nobody opened as for one with no events.
    maybe_unlabelled: bool = False
    rejected: bool = False
    notes: list[tuple[str, Trigger]] = field(default_factory=list)  # what reading had to decide

    def __post_init__(self) -> None:
        if self.id is None:
            self.id = self.place

    def to_doc(self, nlp: Language, spans_key: str | None = None) -> Doc:
        """A Doc with the id, fields and entities; with a `spans_key`, the gold triggers too."""
        check_tokenisable(nlp, self.text, self.place)
        doc = nlp.make_doc(self.text)
        doc.user_data.update(with_fields({"id": self.id}, self.fields))
        if self.entities or self.has_entities:
            # doc.ents cannot hold nested entities or parts of tokens, so a group has them all.
            set_gold(doc, self.entities, ENTITIES_KEY)
            doc.set_ents(filter_spans(doc.spans[ENTITIES_KEY]))
        if spans_key and self.triggers is not None:
            set_gold(doc, self.triggers, spans_key, discontinuous=self.discontinuous)
        return doc

    def keep_as_triggers(self, types: Collection[str] | None) -> None:
        """For formats that mark entities and triggers alike: the other labels are entities."""
        if types and not self.has_entities:
            self.has_entities = None
        if types and self.triggers:
            self.entities += [span for span in self.triggers if span.label not in types]
            self.triggers = [span for span in self.triggers if span.label in types]


# Readers yield a bad record's error instead of raising it, so that a caller can read on.
Item = Document | EventDetError


def attempt(read: Callable[..., Document], *args: Any) -> Item:
    try:
        return read(*args)
    except EventDetError as error:
        return error


def stop_at_error(items: Iterable[Item]) -> Iterator[Document]:
    for item in items:
        if isinstance(item, EventDetError):
            raise item
        yield item


def with_fields(record: Record, fields: Record) -> Record:
    """Add the input's fields to a record of ours. One whose name is taken becomes input_NAME."""
    merged = dict(record)
    for name, value in fields.items():
        while name in merged:
            name = f"input_{name}"
        merged[name] = value
    return merged


def get_fields(doc: Doc) -> Record:
    """The id and other fields, without extension attributes, whose keys are tuples."""
    return {name: value for name, value in doc.user_data.items() if isinstance(name, str)}


def has_entities(doc: Doc) -> bool:
    return ENTITIES_KEY in doc.spans or doc.has_annotation("ENT_IOB")


def get_entities(doc: Doc) -> list[Trigger]:
    ents = {Trigger(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents}
    return sorted(get_triggers(doc, ENTITIES_KEY) or ents)
