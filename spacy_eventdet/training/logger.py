"""spaCy's console logger prints one loss a component. EKD and distillation have two."""

import sys
from collections.abc import Callable
from typing import IO, Any

from spacy.language import Language
from wasabi import row

from ..objectives.ekd import KL_LOSS
from ..pipeline.event_detector import EventDetector

LogStep = Callable[[dict[str, Any] | None], None]


def create_logger() -> Callable[..., tuple[LogStep, Callable[[], None]]]:
    return _set_up


def _set_up(
    nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr
) -> tuple[LogStep, Callable[[], None]]:
    losses = []
    for name, component in nlp.pipeline:
        if getattr(component, "is_trainable", False):
            losses += [name, name + KL_LOSS] if isinstance(component, EventDetector) else [name]
    weights = nlp.config["training"]["score_weights"]
    scores = [name for name, weight in weights.items() if weight is not None]
    header = ["epoch", "step", "seconds", *(f"loss {name}" for name in losses), *scores]

    def write(cells: list[Any]) -> None:
        widths = [max(len(title), 6) for title in header]
        print(row(cells, widths=widths, spacing=2, aligns="r"), file=stdout, flush=True)

    def log_step(info: dict[str, Any] | None) -> None:
        if info is not None:
            loss_cells = [f"{info['losses'].get(name, 0):.2f}" for name in losses]
            score_cells = [f"{100 * info['other_scores'].get(name, 0):.2f}" for name in scores]
            write([info["epoch"], info["step"], info["seconds"], *loss_cells, *score_cells])

    write([title.upper() for title in header])
    return log_step, lambda: None
