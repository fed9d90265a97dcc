"""Train with spaCy's loop, and find out how good the result is on documents that it never saw."""

import sys
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..data.codec import EVENTS_KEY
from ..data.document import Record
from ..formats import docbin
from ..loading import get_detector, resolve_optimizer_variables
from ..pipeline.event_detector import EventDetector
from ..scoring.calibration import Tuning
from ..scoring.comparison import Comparison
from ..scoring.scores import score_triggers, without_counts
from . import loop
from .annotation import make_example
from .splits import Plan, plan_validation
from .tuning import fit_tuning, hold_out

_RESAMPLES = 1000


@dataclass
class Result:
    nlp: Language
    method: str
    scores: Record
    lookup_scores: Record
    # F1's 95% interval, from resampling the documents.
    interval: tuple[float, float]
    note: str = ""


@dataclass
class _Trial:
    """One config's output on documents that it did not train on."""

    config: Config
    reported: list[Comparison]
    tuning: Tuning
    # None after cross-validation, whose models each lack a fold.
    nlp: Language | None

    @property
    def f_score(self) -> float:
        return score_triggers(self.reported)["f"]


def train_best(
    config: Config, docs: list[Doc], dev: list[Doc] | None = None, *, gpu_id: int = -1
) -> Result:
    """Tune and score on `dev`, or else on a held-out part, or by cross-validation.

    With unlabelled text, it trains without it too and keeps the better model.
    """
    plan = plan_validation(docs, dev, config.interpolate()["training"]["seed"])
    best, note = _try(config, plan, gpu_id), ""
    if config["paths"].get("unlabelled"):
        print("Training on the labels alone, to compare", file=sys.stderr)
        config = config.copy()
        config["paths"]["unlabelled"] = None
        ekd, supervised = best, _try(config, plan, gpu_id)
        best = max(ekd, supervised, key=lambda trial: trial.f_score)
        note = (
            f"F1 is {100 * ekd.f_score:.1f} with the unlabelled text and "
            f"{100 * supervised.f_score:.1f} without, so the model trained "
            f"{'with' if best is ekd else 'without'} it is kept."
        )
    if (nlp := best.nlp) is None:
        print("Training on all folds", file=sys.stderr)
        nlp = fit(best.config, docs, None, gpu_id)

    # The saved config is the user's, without what `fit` changed.
    nlp.config = spacy.util.load_model_from_config(best.config, auto_fill=True).config
    resolve_optimizer_variables(nlp)
    get_detector(nlp).tuning = best.tuning
    scores = score_triggers(best.reported)
    nlp.meta["performance"] = {f"{EVENTS_KEY}_{k}": v for k, v in without_counts(scores).items()}
    lookup_scores = score_triggers(own.baseline() for own in best.reported)
    return Result(nlp, plan.method, scores, lookup_scores, f_interval(best.reported), note)


def _try(config: Config, plan: Plan, gpu_id: int) -> _Trial:
    folds = []
    for number, (docs, dev) in enumerate(plan.splits, 1):
        if plan.is_cross_validation:
            print(f"Fold {number} of {len(plan.splits)}", file=sys.stderr)
        nlp = fit(config, docs, None if plan.is_cross_validation else dev, gpu_id)
        detector = get_detector(nlp)
        folds.append(hold_out(nlp, detector, (make_example(nlp, doc) for doc in dev)))
    held_out = [own for fold in folds for own in fold]
    tuning = fit_tuning(detector, held_out)
    if plan.is_cross_validation:
        return _Trial(config, _tuned_on_the_rest(detector, folds), tuning, None)
    return _Trial(config, [own.tuned(tuning) for own in held_out], tuning, nlp)


def _tuned_on_the_rest(detector: EventDetector, folds: list[list[Comparison]]) -> list[Comparison]:
    """A threshold that was fitted on a fold would flatter its score. A lone fold is halved."""
    if len(folds) == 1:
        folds = [folds[0][: len(folds[0]) // 2], folds[0][len(folds[0]) // 2 :]]
    reported = []
    for fold in folds:
        tuning = fit_tuning(
            detector, [own for other in folds if other is not fold for own in other]
        )
        reported += [own.tuned(tuning) for own in fold]
    return reported


def fit(config: Config, docs: list[Doc], dev: list[Doc] | None, gpu_id: int) -> Language:
    """With `dev`, the best checkpoint. Without, the last, as nothing honest could choose one."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        config = config.copy()
        for part, own in ("train", docs), ("dev", dev or docs[:1]):
            config["paths"][part] = str(folder / f"{part}.spacy")
            docbin.write(own, folder / f"{part}.spacy")
        training = config.interpolate()["training"]
        if not dev:
            config["training"].update(patience=0, eval_frequency=sys.maxsize)
        elif n_steps := training.get("max_steps"):
            # Only a step that is evaluated can be the best, and the last is likely to be.
            n_evaluations = ceil(n_steps / training.get("eval_frequency", n_steps))
            every = ceil(n_steps / n_evaluations)
            config["training"].update(eval_frequency=every, max_steps=every * n_evaluations)
        nlp = loop.start(config, gpu_id, scores=bool(dev))
        loop.run(nlp, gpu_id, folder if dev else None)
        return spacy.load(folder / DIR_MODEL_BEST) if dev else nlp


def f_interval(reported: list[Comparison]) -> tuple[float, float]:
    right = numpy.array([len(own.gold & own.predicted.keys()) for own in reported])
    total = numpy.array([own.n_gold + len(own.predicted) for own in reported])
    rng = numpy.random.default_rng(0)
    draws = (rng.integers(len(reported), size=len(reported)) for _ in range(_RESAMPLES))
    f_scores = [2 * right[draw].sum() / max(total[draw].sum(), 1) for draw in draws]
    low, high = numpy.quantile(f_scores, [0.025, 0.975])
    return float(low), float(high)
