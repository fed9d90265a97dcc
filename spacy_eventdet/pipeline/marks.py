"""How `event_detector` gets WordNet's marks, for the settings that use them at run time."""

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..data.codec import KNOWLEDGE_KEY
from ..data.events import Event, get_events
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

    def add_other_events(self, doc: Doc, events: list[Event]) -> list[Event]:
        """`events`, and the marks that overlap none of them, in the order of the text."""
        typed = {token.i for event in events for token in event.trigger}
        others = [
            Event(Span(doc, mark.start, mark.end, OTHER_TYPE, kb_id=mark.kb_id), OTHER_TYPE, score)
            for mark, _, score, *_ in get_events(self([doc])[0], KNOWLEDGE_KEY)
            if typed.isdisjoint(range(mark.start, mark.end))
        ]
        return sorted(events + others, key=lambda event: event.trigger.start)

    # It is saved with the detector, which may be sourced into a pipeline that has none.
    def to_bytes(self) -> bytes:
        return self._knowledge.to_bytes()

    def from_bytes(self, data: bytes) -> None:
        self._own.from_bytes(data)

    @property
    def _knowledge(self) -> TriggerKnowledge:
        return find_knowledge(self._nlp) or self._own
