"""spaCy's training loop, as our commands run it."""

import io
import sys
from collections.abc import Callable
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..errors import EventDetError
from ..formats import docbin


def fit(
    config: Config,
    docs: list[Doc],
    dev: list[Doc] | None,
    gpu_id: int,
    prepare: Callable[[Language], object] | None = None,
) -> Language:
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
        nlp = start(config, gpu_id, scores=bool(dev))
        if prepare:
            prepare(nlp)
        run(nlp, gpu_id, folder if dev else None)
        return spacy.load(folder / DIR_MODEL_BEST) if dev else nlp


def start(config: Config, gpu_id: int, *, scores: bool) -> Language:
    """The pipeline, ready to train. It will log to standard error: with `scores`, a table."""
    config = config.copy()
    logger = stderr_logger(scores=scores)
    if "ConsoleLogger" in config["training"].get("logger", logger)["@loggers"] or not scores:
        config["training"]["logger"] = logger
    try:
        return init_nlp(config, use_gpu=gpu_id)
    except OSError as error:
        if "[E050]" not in str(error):
            raise
        raise EventDetError(
            f"The config takes components from a pipeline that is not installed. {error} Install "
            "it, as with `python -m spacy download en_core_web_sm`, or name another, as with "
            "--paths.parser."
        ) from error


def run(nlp: Language, gpu_id: int, checkpoints: Path | None = None) -> None:
    # spaCy's own messages are in colour even in a pipe, and name our temporary folder.
    train(nlp, checkpoints, use_gpu=gpu_id, stdout=io.StringIO())


def stderr_logger(*, scores: bool) -> dict[str, Any]:
    return {"@loggers": "spacy_eventdet.ConsoleLogger.v1", "scores": scores, "to_stderr": True}


def trained_components(nlp: Language) -> list[tuple[str, Any]]:
    """Those that the loop updates, with their names."""
    frozen = nlp.config["training"]["frozen_components"]
    return [
        (name, component)
        for name, component in nlp.pipeline
        if getattr(component, "is_trainable", False) and name not in frozen
    ]
