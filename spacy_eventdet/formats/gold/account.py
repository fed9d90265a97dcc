"""What became of each annotation on its way into a Doc."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from spacy.tokens import Doc
from spacy.util import filter_spans

from ...data.document import Document, Extent


@dataclass
class Account:
    documents: int = 0
    without_events: int = 0
    # Those of them that say so outright, with "spans": [] or an empty span group.
    stated_negatives: int = 0
    triggers: Counter[str] = field(default_factory=Counter)  # by type, learnable or not
    entities: Counter[str] = field(default_factory=Counter)
    arguments: Counter[str] = field(default_factory=Counter)  # by role
    factualities: Counter[str] = field(default_factory=Counter)
    # Under each thing that happened, the triggers or documents that it happened to.
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The annotations that a Document has no place for, by kind.
    unread: Counter[str] = field(default_factory=Counter)

    def remark(self, what: str, document: Document, span: Extent | None = None) -> None:
        if span is None:
            self.remarks[f"documents {what}"].append(document.place)
        else:
            self.remarks[f"triggers {what}"].append(describe(document, span))

    def count(self, document: Document) -> None:
        events = document.events or ()
        self.documents += 1
        self.without_events += not events
        self.entities.update(span.label for span in set(document.entities))
        for event in events:
            self.triggers[event.label] += 1
            self.arguments.update(argument.role for argument in event.arguments or ())
            if event.factuality:
                self.factualities[event.factuality] += 1
            if event.has_gap:
                self.remark("not learnt (discontinuous)", document, event.trigger)

    def check_tokens(self, document: Document, doc: Doc, spans_key: str) -> None:
        """Remark on the triggers that a tagger, with one span a token, cannot learn as they are."""
        learnt = {(span.start, span.end) for span in filter_spans(doc.spans[spans_key])}
        seen: dict[tuple[int, int], set[str]] = defaultdict(set)
        for trigger in (event.trigger for event in document.events or () if not event.has_gap):
            tokens = doc.char_span(trigger.start, trigger.end, alignment_mode="expand")
            assert tokens is not None  # the codec has stored it
            at = tokens.start, tokens.end
            if at not in learnt or trigger.label in seen[at]:
                self.remark("not learnt (overlapping another)", document, trigger)
            elif seen[at]:
                self.remark(
                    "that are a second type on one span (either is right)", document, trigger
                )
            elif (tokens.start_char, tokens.end_char) != trigger[:2]:
                self.remark("widened to token edges", document, trigger)
            seen[at].add(trigger.label)

    def summary(self) -> list[str]:
        """One line for the totals and one for each kind of remark."""
        totals = [
            f"{self.documents:,} documents ({self.without_events:,} with no events)",
            f"{self.triggers.total():,} triggers of {len(self.triggers)} types",
            f"{self.entities.total():,} entities",
        ]
        if self.arguments:
            totals.append(f"{self.arguments.total():,} arguments")
        totals += [f"{count:,} {value}" for value, count in self.factualities.most_common()]
        return [
            ", ".join(totals),
            *(f"{len(places):,} {what}" for what, places in self.remarks.items()),
            *(f"{count:,} {what} not read" for what, count in self.unread.items() if count),
        ]


def describe(document: Document, span: Extent) -> str:
    text = document.text[span.start : span.end]
    return f"{document.place} {span.start}-{span.end} {span.label} {text!r}"
