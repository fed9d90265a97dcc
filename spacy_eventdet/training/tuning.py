"""Fit a detector's score calibration and threshold on held-out examples."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..batching import TOKENS_PER_BATCH, batch_by_length
from ..data.codec import get_discontinuous, get_triggers
from ..data.document import Extent
from ..loading import resolve_optimizer_variables, run_before
from ..pipeline.event_detector import EventDetector
from ..scoring.calibration import best_threshold, calibrate, fit_calibration


@dataclass
class HeldOut:
    """A labelled document, and what a model that did not train on it makes of it."""

    reference: Doc
    gold: set[Extent]
    discontinuous: set[Extent]
    # With their probabilities before calibration.
    candidates: dict[Extent, float]
    looked_up: set[Extent]

    def predicted(self, tuning: dict[str, Any]) -> set[Extent]:
        scores = calibrate(numpy.array([*self.candidates.values()]), tuning["calibration"])
        return {t for t, s in zip(self.candidates, scores, strict=True) if s >= tuning["threshold"]}


def hold_out(nlp: Language, detector: Any, examples: Iterable[Example]) -> Iterator[HeldOut]:
    examples = [eg for eg in examples if detector.spans_key in eg.y.spans]
    references = (eg.y for eg in examples)
    labels, lookup, key = detector.labels, detector.lookup, detector.spans_key
    docs = run_before(nlp, detector, (eg.x.copy() for eg in examples))
    for batch in batch_by_length(docs, TOKENS_PER_BATCH):
        candidates: list[dict[Extent, float]] = [{} for _ in batch]
        columns = (column.tolist() for column in detector.predict(batch))
        for i, start, end, type_id, probability in zip(*columns, strict=True):
            span = batch[i][start:end]
            candidates[i][Extent(span.start_char, span.end_char, labels[type_id])] = probability
        for doc, own, gold in zip(batch, candidates, references, strict=False):
            triggers = get_triggers(gold, key), get_discontinuous(gold, key)
            yield HeldOut(gold, *triggers, own, lookup.find(doc))


def fit_tuning(held_out: list[HeldOut]) -> dict[str, Any]:
    """Entries for the detector's `cfg`; none while no candidate is right, as at the first step."""
    probabilities = numpy.array([p for doc in held_out for p in doc.candidates.values()])
    is_right = numpy.array([t in doc.gold for doc in held_out for t in doc.candidates])
    if not is_right.any():
        return {}
    calibration = fit_calibration(probabilities, is_right)
    n_gold = sum(len(doc.gold) + len(doc.discontinuous) for doc in held_out)
    threshold = best_threshold(calibrate(probabilities, calibration), n_gold)
    return {"calibration": list(calibration), "threshold": threshold}


def tune(nlp: Language, detector: EventDetector, examples: Iterable[Example]) -> None:
    detector.cfg.update(fit_tuning(list(hold_out(nlp, detector, examples))))


def create_tuning_callback() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: tune on the dev corpus whenever the pipeline is saved."""
    return _tune_on_dev


def _tune_on_dev(nlp: Language) -> Language:
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    for name, component in nlp.pipeline:
        frozen = name in config["training"]["frozen_components"]
        if isinstance(component, EventDetector) and not frozen:
            tune(nlp, component, corpus(nlp))
    resolve_optimizer_variables(nlp)
    return nlp
