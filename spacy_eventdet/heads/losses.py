"""The one loss. With one right tag it is the cross-entropy, and with a teacher it is EKD's KL."""

from thinc.api import Model

from ..encoders.layers import softmax
from ..encoders.types import Array

_TINY = 1e-30


def kl_divergence(
    model: Model, targets: Array, logits: Array, *, ceiling: float = 1.0
) -> tuple[float, Array]:
    """The mean of KL(target ‖ softmax(logits)) over words, and its gradient for the logits.

    The targets are constants, and a row's sum is that word's weight. A word whose right tags
    already have a probability above `ceiling` is left out (Training Signal Annealing).
    """
    student = softmax(model, logits)  # (words, tags)
    n_words = len(student)
    if ceiling < 1:
        is_kept = (student * (targets > 0)).sum(axis=1) <= ceiling
        targets, n_words = targets * is_kept[:, None], int(is_kept.sum())
    student *= targets.sum(axis=1, keepdims=True)
    cells = targets > 0
    loss = targets[cells] @ model.ops.xp.log(targets[cells] / (student[cells] + _TINY) + _TINY)
    student -= targets
    student /= max(n_words, 1)
    return float(loss) / max(n_words, 1), student


def annealing_ceiling(step: int, n_steps: int, n_tags: int) -> float:
    """Training Signal Annealing's threshold: from chance at the start to 1 at the end."""
    return 1 / n_tags + min(step / n_steps, 1.0) * (1 - 1 / n_tags)
