"""spaCy's console logger prints one loss a component. EKD has two."""

import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from spacy.language import Language
from tqdm import tqdm
from wasabi import row

from ..pipeline.event_detector import KL_LOSS, EventDetector

LogStep = Callable[[dict[str, Any] | None], None]


def create_logger(
    scores: bool = True, to_stderr: bool = False
) -> Callable[..., tuple[LogStep, Callable[[], None]]]:
    """A progress bar on a terminal and, with `scores`, a row for each evaluation."""
    return partial(_set_up, scores, to_stderr)


def _set_up(
    with_scores: bool,
    to_stderr: bool,
    nlp: Language,
    stdout: IO = sys.stdout,
    stderr: IO = sys.stderr,
) -> tuple[LogStep, Callable[[], None]]:
    if to_stderr:
        stdout = stderr = sys.stderr
    losses = []
    for name, component in nlp.pipeline:
        if getattr(component, "is_trainable", False):
            losses += [name, name + KL_LOSS] if isinstance(component, EventDetector) else [name]
    weights = nlp.config["training"]["score_weights"]
    scores = [name for name, weight in weights.items() if weight is not None]
    header = ["epoch", "step", "seconds", *(f"loss {name}" for name in losses), *scores]
    n_steps = nlp.config.interpolate()["training"]["max_steps"]
    progress = tqdm(total=n_steps or None, file=stderr, disable=None, leave=False, unit="step")

    def write(cells: list[Any]) -> None:
        widths = [max(len(title), 6) for title in header]
        progress.write(row(cells, widths=widths, spacing=2, aligns="r"), file=stdout)
        stdout.flush()

    def log_step(info: dict[str, Any] | None) -> None:
        progress.update()
        if info is not None and with_scores:
            loss_cells = [f"{info['losses'].get(name, 0):.2f}" for name in losses]
            score_cells = [f"{100 * info['other_scores'].get(name, 0):.2f}" for name in scores]
            write([info["epoch"], info["step"], info["seconds"], *loss_cells, *score_cells])

    if with_scores:
        write([title.upper() for title in header])
    return log_step, progress.close
