"""The models that come with the package."""

from pathlib import Path
from typing import TypeGuard

from .errors import EventDetError

FOLDER = Path(__file__).parent / "pretrained"

# The pretrained fast encoder, which knows no event types.
ENCODER = "encoder"

_DETAILS = "_details"


def shipped_models() -> list[str]:
    """The detectors."""
    names = sorted(cfg.parent.name for cfg in FOLDER.glob("*/cfg"))
    return [name for name in names if not name.endswith(_DETAILS)]


def starting_points() -> list[str]:
    """What a detector's training can start from."""
    return [*shipped_models(), ENCODER]


def has_labels(pretrained: str | None) -> TypeGuard[str]:
    """Whether it names a whole model, which the encoder alone is not."""
    return pretrained not in (None, ENCODER)


def details_folder(name: str) -> Path:
    names = sorted(c.parent.name.removesuffix(_DETAILS) for c in FOLDER.glob(f"*{_DETAILS}/cfg"))
    if name not in names:
        raise EventDetError(
            f"No details named {name!r} are shipped: set pretrained to one of {names}, or to null."
        )
    return FOLDER / f"{name}{_DETAILS}"
