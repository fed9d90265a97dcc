"""The models that come with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent / "pretrained"


def shipped_models() -> list[str]:
    return sorted(cfg.parent.name for cfg in FOLDER.glob("*/cfg"))
