"""Train with spaCy's loop, and find out how good the result is on documents that it never saw."""

import random
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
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

from ..errors import EventDetError
from ..events import EVENTS_KEY
from ..formats import docbin
from ..loading import get_detector, resolve_optimizer_variables
from ..scoring import score_triggers
from .annotation import make_example
from .corpus import split_sentences
from .tuning import HeldOut, fit_tuning, hold_out

_FOLDS = 4
_DEV_SHARE = 0.15
# With fewer triggers than this in the dev part, its score would mostly be luck.
_MIN_DEV_TRIGGERS = 250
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


def train_best(
    config: Config, docs: list[Doc], dev: list[Doc] | None = None, *, gpu_id: int = -1
) -> Result:
    """With unlabelled text, train without it too and keep the better model: EKD can do harm."""
    result = train_and_validate(config, docs, dev, gpu_id=gpu_id)
    if not config["paths"].get("unlabelled"):
        return result
    print("Training on the labels alone, to compare", file=sys.stderr)
    config = config.copy()
    config["paths"]["unlabelled"] = None
    supervised = train_and_validate(config, docs, dev, gpu_id=gpu_id)
    best = max(result, supervised, key=lambda own: own.scores["f"])
    best.note = (
        f"F1 is {100 * result.scores['f']:.1f} with the unlabelled text and "
        f"{100 * supervised.scores['f']:.1f} without, so the model trained "
        f"{'with' if best is result else 'without'} it is kept."
    )
    return best


def train_and_validate(
    config: Config, docs: list[Doc], dev: list[Doc] | None = None, *, gpu_id: int = -1
) -> Result:
    """Tune and score on `dev`, or else on a held-out part, or by cross-validation."""
    n_triggers = sum(len(doc.spans[EVENTS_KEY]) for doc in docs)
    if not n_triggers:
        raise EventDetError("The data has no triggers to learn from: check its labels and --types.")
    groups = _group_by_document(docs)
    random.Random(config.interpolate()["training"]["seed"]).shuffle(groups)
    if dev is None and _DEV_SHARE * n_triggers >= _MIN_DEV_TRIGGERS:
        docs, dev = _split_off_dev(groups)

    if dev:
        method = f"on {len(dev):,} dev documents, which also chose the checkpoint and threshold"
        nlp = _fit(config, docs, dev, gpu_id)
        held_out = _hold_out(nlp, dev)
    else:
        if len(groups) < _FOLDS:
            raise EventDetError(
                f"The data has under {_FOLDS} sentences: label more, or give --dev."
            )
        method = f"by {_FOLDS}-fold cross-validation; the saved model has learnt from all folds"
        held_out = []
        for fold in range(_FOLDS):
            print(f"Fold {fold + 1} of {_FOLDS}", file=sys.stderr)
            rest = _flatten(group for i, group in enumerate(groups) if i % _FOLDS != fold)
            nlp = _fit(config, rest, None, gpu_id)
            held_out += _hold_out(nlp, _flatten(groups[fold::_FOLDS]))
        print("Training on all folds", file=sys.stderr)
        nlp = _fit(config, docs, None, gpu_id)

    # The saved config is the user's, without what `_fit` changed.
    nlp.config = spacy.util.load_model_from_config(config, auto_fill=True).config
    resolve_optimizer_variables(nlp)
    tuning = get_detector(nlp).cfg
    tuning.update(fit_tuning(held_out))
    predicted = [doc.predicted(tuning) for doc in held_out]
    scores = _score(held_out, predicted)
    nlp.meta["performance"] = {f"{EVENTS_KEY}_{name}": value for name, value in scores.items()}
    lookup_scores = _score(held_out, [doc.looked_up for doc in held_out])
    return Result(nlp, method, scores, lookup_scores, _interval(held_out, predicted))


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


def _split_off_dev(groups: list[list[Doc]]) -> tuple[list[Doc], list[Doc]]:
    """No document is held out if the model would lose a type by it."""
    n_dev = max(round(_DEV_SHARE * len(groups)), 1)
    docs = _flatten(groups[n_dev:])
    dev: list[Doc] = []
    known = _types(docs)
    for group in groups[:n_dev]:
        (dev if _types(group) <= known else docs).extend(group)
        known |= _types(group)
    return docs, dev


def _types(docs: list[Doc]) -> set[str]:
    return {span.label_ for doc in docs for span in doc.spans[EVENTS_KEY]}


def _group_by_document(docs: list[Doc]) -> list[list[Doc]]:
    """Sentences of one document stay together, unless there are too few documents to split."""
    groups = defaultdict(list)
    for doc in docs:
        groups[_document_id(doc)].append(doc)
    if len(groups) >= _FOLDS:
        return list(groups.values())
    return [[sentence] for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)]


def _document_id(doc: Doc) -> str:
    return str(doc.user_data.get("doc_id", doc.user_data.get("id", id(doc))))


def _flatten(groups: Iterable[list[Doc]]) -> list[Doc]:
    return [doc for group in groups for doc in group]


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
