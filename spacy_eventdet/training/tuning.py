"""Fit a detector's score calibration and threshold on held-out examples."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy
from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..batching import TOKENS_PER_BATCH, batch_by_length
from ..events import Trigger, get_triggers
from ..models.calibration import best_threshold, calibrate, fit_calibration
from ..pipeline.event_detector import EventDetector


def tune(nlp: Language, name: str, examples: Iterable[Example]) -> None:
    detector: Any = nlp.get_pipe(name)
    examples = list(examples)
    before = nlp.pipe_names[: nlp.pipe_names.index(name)]
    others = [other for other in nlp.pipe_names if other not in before]
    docs = nlp.pipe((eg.x.copy() for eg in examples), disable=others)
    gold = [get_triggers(eg.y, detector.spans_key) for eg in examples]
    labels, probabilities, is_right, n_done = detector.labels, [], [], 0
    for batch in batch_by_length(docs, TOKENS_PER_BATCH):
        candidates = (column.tolist() for column in detector.predict(batch))
        for i, start, end, type_id, probability in zip(*candidates, strict=True):
            span = batch[i][start:end]
            trigger = Trigger(span.start_char, span.end_char, labels[type_id])
            probabilities.append(probability)
            is_right.append(trigger in gold[n_done + i])
        n_done += len(batch)
    if not any(is_right):
        return  # Nothing to fit yet, as at the first step of training.
    calibration = fit_calibration(numpy.array(probabilities), numpy.array(is_right))
    scores = calibrate(numpy.array(probabilities), calibration)
    detector.cfg["calibration"] = list(calibration)
    detector.cfg["threshold"] = best_threshold(scores, sum(map(len, gold)))


def create_tuning_callback() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: tune on the dev corpus whenever the pipeline is saved."""
    return _tune_on_dev


def _tune_on_dev(nlp: Language) -> Language:
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    for name, component in nlp.pipeline:
        frozen = name in config["training"]["frozen_components"]
        if isinstance(component, EventDetector) and not frozen:
            tune(nlp, name, corpus(nlp))
    return nlp
