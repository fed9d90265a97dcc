"""The models that come with the package."""

from pathlib import Path
from typing import Any

import srsly
from thinc.api import Model

from .errors import EventDetError

FOLDER = Path(__file__).parent / "pretrained"


def shipped_models() -> list[str]:
    return sorted(cfg.parent.name for cfg in FOLDER.glob("*/cfg"))


def shipped_labels(name: str) -> tuple[str, ...]:
    """No labels if there is no such model: a saved pipeline may name one that has since gone."""
    if name not in shipped_models():
        return ()
    cfg: Any = srsly.read_json(FOLDER / name / "cfg")
    return tuple(cfg["labels"])


def find_shipped(name: str, model: Model) -> Path:
    """The folder of a shipped model, whose weights must fit `model`."""
    if name not in shipped_models():
        raise EventDetError(
            f"No model named {name!r} is shipped: set pretrained to one of {shipped_models()}, "
            "or to null."
        )
    if not model.can_from_disk(FOLDER / name / "model", strict=False):
        raise EventDetError(
            f"The weights of {name!r} do not fit this `model`: any but the default needs "
            "pretrained = null, or --base none."
        )
    return FOLDER / name
