"""Fit a detector's score calibration and threshold on held-out examples."""

from collections.abc import Callable, Iterable

import numpy
from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..data.codec import from_doc
from ..loading import resolve_optimizer_variables
from ..pipeline.event_detector import EventDetector
from ..scoring.calibration import Tuning
from ..scoring.comparison import Comparison, compare_all


def hold_out(
    nlp: Language, detector: EventDetector, examples: Iterable[Example]
) -> list[Comparison]:
    """The detector's candidates, with their probabilities before calibration."""
    examples = [eg for eg in examples if detector.spans_key in eg.y.spans]
    documents = [from_doc(eg.y, detector.spans_key) for eg in examples]
    tuning, detector.tuning = detector.tuning, Tuning()
    try:
        docs = (eg.x.copy() for eg in examples)
        return compare_all(nlp, docs, documents, name=detector.name, types=detector.types)
    finally:
        detector.tuning = tuning


def fit_tuning(detector: EventDetector, held_out: list[Comparison]) -> Tuning:
    """A detector with kept types keeps its tuning too, as the data cannot judge their scores."""
    if detector.kept_labels:
        return detector.tuning
    probabilities = numpy.array([p for own in held_out for p in own.predicted.values()])
    is_right = numpy.array([t in own.gold for own in held_out for t in own.predicted])
    return Tuning.fit(probabilities, is_right, sum(own.n_gold for own in held_out))


def tune(nlp: Language, detector: EventDetector, examples: Iterable[Example]) -> None:
    detector.tuning = fit_tuning(detector, hold_out(nlp, detector, examples))


def create_tuning_callback() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: tune on the dev corpus whenever the pipeline is saved."""
    return tune_on_dev


def tune_on_dev(nlp: Language) -> Language:
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    for name, component in nlp.pipeline:
        frozen = name in config["training"]["frozen_components"]
        if isinstance(component, EventDetector) and not frozen:
            tune(nlp, component, corpus(nlp))
    resolve_optimizer_variables(nlp)
    return nlp
