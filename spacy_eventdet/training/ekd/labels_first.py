"""The run without unlabelled text, as the first phase of the run with it."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST

from .. import loop


def train_on_labels(nlp: Language) -> None:
    """Leave `nlp` as the `model-best` that its config gives without EKD."""
    config, training = nlp.config.copy(), nlp.config.interpolate()["training"]
    # Otherwise only step 0 is evaluated, and the last weights are the result.
    is_evaluated = training["eval_frequency"] <= training["max_steps"]
    logger = loop.stderr_logger(scores=is_evaluated and training["logger"].get("scores", True))
    print("Training on the labels alone", file=sys.stderr)
    nlp.config["training"].update(before_update=None, logger=logger)
    try:
        with TemporaryDirectory() as folder:
            loop.run(nlp, -1, Path(folder) if is_evaluated else None)  # any GPU is set up already
            if is_evaluated:
                for name, component in loop.trained_components(nlp):
                    component.from_disk(Path(folder, DIR_MODEL_BEST, name), exclude=["vocab"])
    finally:
        nlp.config = config
    print("Going on with EKD from that model, which is step 0", file=sys.stderr)
