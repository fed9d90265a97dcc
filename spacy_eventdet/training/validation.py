"""Train with spaCy's loop, and find out how good the result is on documents that it never saw."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..data.codec import EVENTS_KEY
from ..data.document import Record
from ..loading import get_detector, resolve_optimizer_variables
from ..pipeline.event_detector import EventDetector
from ..scoring.calibration import Tuning
from ..scoring.comparison import Comparison
from ..scoring.scores import score_triggers, without_counts
from . import loop
from .annotation import make_example
from .keywords.deferring import defer_to_labels
from .splits import Plan, plan_validation
from .tuning import fit_tuning, hold_out

_RESAMPLES = 1000


@dataclass
class Report:
    """A model's scores on documents that it did not train on."""

    method: str
    scores: Record
    lookup_scores: Record
    # F1's 95% interval, from resampling the documents.
    interval: tuple[float, float]


@dataclass
class Result:
    nlp: Language
    # None if there are no labels to score on.
    report: Report | None
    notes: list[str] = field(default_factory=list)

    @property
    def f_score(self) -> float:
        return self.report.scores["f"] if self.report else 0.0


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
    config: Config,
    docs: list[Doc],
    dev: list[Doc] | None = None,
    *,
    negatives: Sequence[Doc] = (),
    matched: Sequence[Doc] = (),
    gpu_id: int = -1,
) -> Result:
    """Tune and score on `dev`, or else on a held-out part, or by cross-validation.

    With unlabelled text, the model from the labels alone is scored too, and the better is kept.
    `matched` are labelled by keywords, so they are trained on and never scored on.
    """
    plan = plan_validation(docs, dev, config.interpolate()["training"]["seed"], negatives)
    trials = _try(config, plan, matched, gpu_id)
    best, notes = max(reversed(trials), key=lambda trial: trial.f_score), []
    if len(trials) > 1:
        notes.append(describe_choice("the unlabelled text", trials[1].f_score, trials[0].f_score))
    if (nlp := best.nlp) is None:
        print("Training on all folds", file=sys.stderr)
        nlp = fit(best.config, with_matched([*docs, *negatives], matched), None, gpu_id)
    restore_config(nlp, best.config)
    get_detector(nlp).tuning = best.tuning
    return Result(nlp, make_report(nlp, best.reported, plan.method), notes)


def describe_choice(what: str, f_with: float, f_without: float) -> str:
    return (
        f"F1 is {100 * f_with:.1f} with {what} and {100 * f_without:.1f} without, so the model "
        f"trained {'with' if f_with >= f_without else 'without'} it is kept."
    )


def restore_config(nlp: Language, config: Config) -> None:
    """The saved config is the user's, without what `fit` changed."""
    nlp.config = spacy.util.load_model_from_config(config, auto_fill=True).config
    resolve_optimizer_variables(nlp)
    nlp.meta["performance"] = {}


def make_report(nlp: Language, reported: list[Comparison], method: str) -> Report:
    """The scores also go into the pipeline's meta."""
    scores = score_triggers(reported)
    nlp.meta["performance"] = {f"{EVENTS_KEY}_{k}": v for k, v in without_counts(scores).items()}
    lookup_scores = score_triggers(own.baseline() for own in reported)
    return Report(method, scores, lookup_scores, f_interval(reported))


def predict_held_out(nlp: Language, dev: list[Doc]) -> list[Comparison]:
    return hold_out(nlp, get_detector(nlp), (make_example(nlp, doc) for doc in dev))


def with_matched(docs: list[Doc], matched: Sequence[Doc]) -> list[Doc]:
    """Only the labels that are trained on have a say in `matched`, or the scores would flatter."""
    return [*docs, *defer_to_labels(matched, docs)]


def without_ekd(config: Config) -> Config:
    config = config.copy()
    if "unlabelled" in config["paths"]:
        config["paths"]["unlabelled"] = None
    return config


def _try(config: Config, plan: Plan, matched: Sequence[Doc], gpu_id: int) -> list[_Trial]:
    """A trial of the labels alone and then, with unlabelled text, one of EKD."""
    configs = [without_ekd(config), config] if config["paths"].get("unlabelled") else [config]
    folds: list[list[list[Comparison]]] = [[] for _ in configs]
    for number, (docs, dev) in enumerate(plan.splits, 1):
        if plan.is_cross_validation:
            print(f"Fold {number} of {len(plan.splits)}", file=sys.stderr)
        docs = with_matched(docs, matched)
        models: list[Language] = []
        for own_config, own_folds in zip(configs, folds, strict=True):
            choosing = None if plan.is_cross_validation else dev
            models.append(fit(own_config, docs, choosing, gpu_id, *models))
            own_folds.append(predict_held_out(models[-1], dev))
    return [_make_trial(*own, plan) for own in zip(configs, models, folds, strict=True)]


def _make_trial(config: Config, nlp: Language, folds: list[list[Comparison]], plan: Plan) -> _Trial:
    detector, held_out = get_detector(nlp), [own for fold in folds for own in fold]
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


def fit(
    config: Config,
    docs: list[Doc],
    dev: list[Doc] | None,
    gpu_id: int,
    supervised: Language | None = None,
) -> Language:
    """`supervised` is what the labels alone gave, which EKD then need not train again."""
    before_update = config["training"].get("before_update") or {}
    if supervised is None or not before_update.get("labels_first", True):
        return loop.fit(config, docs, dev, gpu_id)

    def start_from_supervised(nlp: Language) -> None:
        for name, component in loop.trained_components(nlp):
            learnt: Any = supervised.get_pipe(name)
            component.from_bytes(learnt.to_bytes(exclude=["vocab"]), exclude=["vocab"])

    print("Going on with EKD", file=sys.stderr)
    config = config.copy()
    config["training"]["before_update"]["labels_first"] = False
    return loop.fit(config, docs, dev, gpu_id, start_from_supervised)


def f_interval(reported: list[Comparison]) -> tuple[float, float]:
    right = numpy.array([len(own.gold & own.predicted.keys()) for own in reported])
    total = numpy.array([own.n_gold + len(own.predicted) for own in reported])
    rng = numpy.random.default_rng(0)
    draws = (rng.integers(len(reported), size=len(reported)) for _ in range(_RESAMPLES))
    f_scores = [2 * right[draw].sum() / max(total[draw].sum(), 1) for draw in draws]
    low, high = numpy.quantile(f_scores, [0.025, 0.975])
    return float(low), float(high)
