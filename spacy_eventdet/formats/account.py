"""What became of each annotation on its way into a Doc."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from spacy.tokens import Doc
from spacy.util import filter_spans

from ..data.document import Document, Extent, merge_events


@dataclass
class Account:
    documents: int = 0
    without_events: int = 0
    triggers: Counter[str] = field(default_factory=Counter)  # by type, learnable or not
    entities: Counter[str] = field(default_factory=Counter)
    # Under each thing that happened, the triggers or documents that it happened to.
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def remark(self, what: str, document: Document, span: Extent | None = None) -> None:
        if span is None:
            self.remarks[f"documents {what}"].append(document.place)
        else:
            text = document.text[span.start : span.end]
            where = f"{document.place} {span.start}-{span.end} {span.label} {text!r}"
            self.remarks[f"triggers {what}"].append(where)

    def add(self, document: Document, doc: Doc, spans_key: str) -> None:
        events = merge_events(document.events or ())
        triggers = [event.trigger for event in events if not event.has_gap]
        self.documents += 1
        self.without_events += not events
        self.triggers.update(event.label for event in events)
        self.entities.update(span.label for span in set(document.entities))
        for what, span in document.notes:
            self.remark(what, document, span)
        for span in (event.trigger for event in events if event.has_gap):
            self.remark("not learnt (discontinuous)", document, span)
        # A tagger learns one span a token; of overlapping spans, training takes these.
        learnt = {(s.start, s.end): s.label_ for s in filter_spans(doc.spans[spans_key])}
        seen = set()
        for trigger in triggers:
            tokens = doc.char_span(trigger.start, trigger.end, alignment_mode="expand")
            assert tokens is not None  # the codec has stored it
            at = tokens.start, tokens.end
            if at in learnt and learnt[at] != trigger.label:
                self.remark("not learnt (a second type on one span)", document, trigger)
            elif at not in learnt or at in seen:
                self.remark("not learnt (overlapping another)", document, trigger)
            else:
                seen.add(at)
                if (tokens.start_char, tokens.end_char) != trigger[:2]:
                    self.remark("widened to token edges", document, trigger)

    def summary(self) -> list[str]:
        """One line for the totals and one for each kind of remark."""
        totals = (
            f"{self.documents:,} documents ({self.without_events:,} with no events), "
            f"{self.triggers.total():,} triggers of {len(self.triggers)} types, "
            f"{self.entities.total():,} entities"
        )
        return [totals, *(f"{len(places):,} {what}" for what, places in self.remarks.items())]
