"""Fit a component's score calibration and threshold on held-out examples."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy
from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch, resolve_dot_names

from ..data.codec import from_doc
from ..heads.details.targets import described_events
from ..loading import resolve_optimizer_variables
from ..pipeline.event_details import EventDetails
from ..pipeline.event_detector import EventDetector
from ..scoring.calibration import Tuning
from ..scoring.comparison import Comparison, compare_all
from ..scoring.details import argument_extents

_DOCS_PER_BATCH = 64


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


def tune_details(details: EventDetails, examples: Iterable[Example]) -> None:
    """On the gold triggers. An argument is right if its role and its characters are."""
    probabilities, is_right, n_gold = [], [], 0
    for batch in minibatch(examples, _DOCS_PER_BATCH):
        golds = [
            [e for e in described_events(eg, details.spans_key) if e.arguments is not None]
            for eg in batch
        ]
        described = details.describe([eg.y for eg in batch], golds)
        for gold, event in zip(chain(*golds), chain(*described), strict=True):
            right = argument_extents(gold)
            n_gold += len(right)
            for argument in (event.arguments or ()) if event is not gold and details.labels else ():
                probabilities.append(argument.score)
                is_right.append(argument[:3] in right)
    details.tuning = Tuning.fit(numpy.array(probabilities), numpy.array(is_right), n_gold)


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
        elif isinstance(component, EventDetails) and not frozen:
            tune_details(component, corpus(nlp))
    resolve_optimizer_variables(nlp)
    return nlp
