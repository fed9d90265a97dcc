"""A document's gold triggers beside a model's: what tuning, reports and spaCy's scores all read."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from ..data.codec import get_records
from ..data.document import Document, Extent, ExtentIndex
from ..data.spans import SCORE_DIGITS
from ..loading import DETAILS_FACTORY, get_detector
from .calibration import Tuning

if TYPE_CHECKING:
    from ..pipeline.event_detector import EventDetector


@dataclass(frozen=True)
class Comparison:
    """It leaves out, on both sides, whatever the gold labels say nothing about."""

    document: Document
    gold: set[Extent]
    # Gold triggers with a gap, which no prediction matches exactly.
    discontinuous: set[Extent]
    # With their scores.
    predicted: dict[Extent, float]
    looked_up: set[Extent] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        document: Document,
        predicted: Mapping[Extent, float],
        looked_up: Iterable[Extent] = (),
        ignored: Collection[str] = (),
    ) -> Self:
        def is_labelled(label: str) -> bool:
            only = document.complete_for
            return label not in ignored and (only is None or label in only)

        def counts(guess: Extent) -> bool:
            may_be_skipped = any(s.label in ("", guess.label) for s in skipped.overlapping(guess))
            return is_labelled(guess.label) and (guess in gold or not may_be_skipped)

        events = [event for event in document.events or () if is_labelled(event.label)]
        gold = {event.trigger for event in events if not event.has_gap}
        skipped = ExtentIndex(document.skipped)
        return cls(
            document,
            gold,
            {event.trigger for event in events if event.has_gap},
            {guess: score for guess, score in predicted.items() if counts(guess)},
            set(filter(counts, looked_up)),
        )

    @property
    def n_gold(self) -> int:
        return len(self.gold) + len(self.discontinuous)

    def above(self, threshold: float) -> Self:
        return replace(self, predicted={t: s for t, s in self.predicted.items() if s >= threshold})

    def tuned(self, tuning: Tuning) -> Self:
        """From uncalibrated scores to what a model with that tuning reports."""
        scores = tuning.calibrate(numpy.array([*self.predicted.values()])).round(SCORE_DIGITS)
        predicted = dict(zip(self.predicted, scores.tolist(), strict=True))
        return replace(self, predicted=predicted).above(tuning.threshold)

    def baseline(self) -> Self:
        return replace(self, predicted=dict.fromkeys(self.looked_up, 1.0))


def unlabelled_types(documents: Iterable[Document], kept_labels: Collection[str]) -> set[str]:
    """Data that has only the types that were added to a model says nothing about its old ones."""
    found = {event.label for document in documents for event in document.events or ()}
    return set(kept_labels) if found and found.isdisjoint(kept_labels) else set()


def ignored_types(
    detector: "EventDetector", documents: Iterable[Document], types: Collection[str] | None
) -> set[str]:
    """Those that the documents say nothing about and, given `types`, all others."""
    others = set(detector.labels) - set(types) if types else set()
    return unlabelled_types(documents, detector.kept_labels) | others


def get_predictions(doc: Doc, key: str) -> dict[Extent, float]:
    return {event.trigger: event.score or 0.0 for event in get_records(doc, key)}


def compare_all(
    nlp: Language,
    docs: Iterable[Doc],
    documents: list[Document],
    *,
    name: str | None = None,
    types: Collection[str] | None = None,
) -> list[Comparison]:
    """Run `nlp` on the documents' `docs`, keeping the named detector's every candidate.

    A candidate's span and score do not depend on the threshold, so one pass serves for all.
    """
    detector = get_detector(nlp, name)
    ignored = ignored_types(detector, documents, types)
    comparisons, lookup = [], detector.lookup
    # Describing every candidate would take long, and change none of them.
    details = [name for name, factory in nlp.pipe_factories.items() if factory == DETAILS_FACTORY]
    docs = nlp.pipe(docs, disable=details, component_cfg={detector.name: {"threshold": 0.0}})
    for doc, document in zip(docs, documents, strict=True):
        predicted = get_predictions(doc, detector.spans_key)
        typed = {t: score for t, score in predicted.items() if t.label in detector.labels}
        comparisons.append(Comparison.of(document, typed, lookup.find(doc), ignored))
    return comparisons
