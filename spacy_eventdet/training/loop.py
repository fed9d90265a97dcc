"""spaCy's training loop, as our commands run it."""

import io
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Config

from ..errors import EventDetError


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
