"""How `event_detector` gets WordNet's marks, for the settings that use them at run time."""

from collections.abc import Iterable

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..data.codec import KNOWLEDGE_KEY
from ..data.document import Extent, ExtentIndex
from ..data.spans import read_extent, read_group
from .trigger_knowledge import TriggerKnowledge

OTHER_TYPE = "Other"


def find_knowledge(nlp: Language) -> TriggerKnowledge | None:
    """The pipeline's `trigger_knowledge`, even if it is disabled."""
    return next((c for _, c in nlp.components if isinstance(c, TriggerKnowledge)), None)


class Marks:
    """Marks from the pipeline's `trigger_knowledge`, or else from a default one of its own."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._own = TriggerKnowledge(nlp.vocab)

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        return [doc if KNOWLEDGE_KEY in doc.spans else self._knowledge(doc) for doc in docs]

    def other_events(self, doc: Doc, typed: Iterable[Extent]) -> list[Span]:
        """The marks that overlap none of the `typed` triggers."""
        taken = ExtentIndex(typed)
        marks = read_group(self([doc])[0].spans[KNOWLEDGE_KEY])
        return [
            Span(doc, mark.start, mark.end, OTHER_TYPE, kb_id=mark.kb_id, span_id=mark.id)
            for mark in marks
            if not taken.overlapping(read_extent(mark))
        ]

    # It is saved with the detector, which may be sourced into a pipeline that has none.
    def to_bytes(self) -> bytes:
        return self._knowledge.to_bytes()

    def from_bytes(self, data: bytes) -> None:
        self._own.from_bytes(data)

    @property
    def _knowledge(self) -> TriggerKnowledge:
        return find_knowledge(self._nlp) or self._own
