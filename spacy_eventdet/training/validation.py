"""Train with spaCy's loop, and find out how good the result is on documents that it never saw."""

import sys
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..data.codec import EVENTS_KEY
from ..data.document import Extent
from ..formats import docbin
from ..loading import get_detector, resolve_optimizer_variables
from ..scoring.calibration import DEFAULT_TUNING
from ..scoring.scores import score_triggers
from .annotation import make_example
from .splits import Plan, plan_validation
from .tuning import HeldOut, fit_tuning, hold_out

_RESAMPLES = 1000


@dataclass
class Result:
    nlp: Language
    method: str
    scores: dict[str, Any]
    lookup_scores: dict[str, Any]
    # F1's 95% interval, from resampling the documents.
    interval: tuple[float, float]
    note: str = ""


@dataclass
class _Trial:
    """One config's output on documents that it did not train on."""

    config: Config
    held_out: list[HeldOut]
    # None after cross-validation, whose models each lack a fold.
    nlp: Language | None

    @cached_property
    def tuning(self) -> dict[str, Any]:
        return {**DEFAULT_TUNING, **fit_tuning(self.held_out)}

    @cached_property
    def predicted(self) -> list[set[Extent]]:
        return [doc.predicted(self.tuning) for doc in self.held_out]

    @cached_property
    def scores(self) -> dict[str, Any]:
        return _score(self.held_out, self.predicted)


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
        best = max(ekd, supervised, key=lambda trial: trial.scores["f"])
        note = (
            f"F1 is {100 * ekd.scores['f']:.1f} with the unlabelled text and "
            f"{100 * supervised.scores['f']:.1f} without, so the model trained "
            f"{'with' if best is ekd else 'without'} it is kept."
        )
    if (nlp := best.nlp) is None:
        print("Training on all folds", file=sys.stderr)
        nlp = _fit(best.config, docs, None, gpu_id)

    # The saved config is the user's, without what `_fit` changed.
    nlp.config = spacy.util.load_model_from_config(best.config, auto_fill=True).config
    resolve_optimizer_variables(nlp)
    get_detector(nlp).cfg.update(best.tuning)
    nlp.meta["performance"] = {f"{EVENTS_KEY}_{name}": value for name, value in best.scores.items()}
    lookup_scores = _score(best.held_out, [doc.looked_up for doc in best.held_out])
    interval = _interval(best.held_out, best.predicted)
    return Result(nlp, plan.method, best.scores, lookup_scores, interval, note)


def _try(config: Config, plan: Plan, gpu_id: int) -> _Trial:
    if not plan.is_cross_validation:
        ((docs, dev),) = plan.splits
        nlp = _fit(config, docs, dev, gpu_id)
        return _Trial(config, _hold_out(nlp, dev), nlp)
    held_out = []
    for fold, (docs, dev) in enumerate(plan.splits, 1):
        print(f"Fold {fold} of {len(plan.splits)}", file=sys.stderr)
        held_out += _hold_out(_fit(config, docs, None, gpu_id), dev)
    return _Trial(config, held_out, None)


def _fit(config: Config, docs: list[Doc], dev: list[Doc] | None, gpu_id: int) -> Language:
    """With `dev`, the best checkpoint. Without, the last, as nothing honest could choose one."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        config = config.copy()
        for part, own in ("train", docs), ("dev", dev or docs[:1]):
            config["paths"][part] = str(folder / f"{part}.spacy")
            docbin.write(own, folder / f"{part}.spacy")
        training = config.interpolate()["training"]
        if not dev:
            quiet = {"@loggers": "spacy_eventdet.ConsoleLogger.v1", "scores": False}
            config["training"].update(patience=0, eval_frequency=sys.maxsize, logger=quiet)
        elif n_steps := training.get("max_steps"):
            # Only a step that is evaluated can be the best, and the last is likely to be.
            n_evaluations = ceil(n_steps / training.get("eval_frequency", n_steps))
            every = ceil(n_steps / n_evaluations)
            config["training"].update(eval_frequency=every, max_steps=every * n_evaluations)
        nlp = init_nlp(config, use_gpu=gpu_id)
        train(nlp, folder if dev else None, use_gpu=gpu_id, stdout=sys.stderr)
        return spacy.load(folder / DIR_MODEL_BEST) if dev else nlp


def _hold_out(nlp: Language, docs: list[Doc]) -> list[HeldOut]:
    examples = (make_example(nlp, doc) for doc in docs)
    return list(hold_out(nlp, get_detector(nlp), examples))


def _score(held_out: list[HeldOut], predicted: list[set]) -> dict[str, Any]:
    return score_triggers(
        (doc.reference.text, own, doc.gold, doc.discontinuous)
        for doc, own in zip(held_out, predicted, strict=True)
    )


def _interval(held_out: list[HeldOut], predicted: list[set]) -> tuple[float, float]:
    right = numpy.array([len(own & doc.gold) for doc, own in zip(held_out, predicted, strict=True)])
    n_gold = numpy.array([len(doc.gold) + len(doc.discontinuous) for doc in held_out])
    total = n_gold + [len(own) for own in predicted]
    rng = numpy.random.default_rng(0)
    draws = (rng.integers(len(held_out), size=len(held_out)) for _ in range(_RESAMPLES))
    f_scores = [2 * right[draw].sum() / max(total[draw].sum(), 1) for draw in draws]
    low, high = numpy.quantile(f_scores, [0.025, 0.975])
    return float(low), float(high)
