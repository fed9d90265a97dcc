"""The terms of the loss. Each gives its mean over words and its gradient for the logits."""

from typing import Any

from thinc.api import Ops

from ..encoders.types import Array

_TINY = 1e-30


def cross_entropy(ops: Ops, logits: Any, gold: Any, *, ceiling: float = 1.0) -> tuple[float, Array]:
    """Words whose gold tag already has a probability above `ceiling` are left out (TSA)."""
    gradient = ops.softmax(logits)  # (words, tags)
    cells = ops.xp.arange(len(gold)), ops.asarray(gold)
    of_gold = gradient[cells]
    kept = of_gold <= ceiling
    weights = kept.astype("float32") / max(int(kept.sum()), 1)
    gradient[cells] -= 1
    gradient *= weights[:, None]
    return float(-ops.xp.log(of_gold + _TINY) @ weights), gradient


def kl_divergence(ops: Ops, teacher: Any, logits: Any, weights: Any) -> tuple[float, Array]:
    """KL(teacher ‖ student) with a weight for each word. The teacher is a constant."""
    student = ops.softmax(logits)  # (words, tags)
    weights = weights / max(len(logits), 1)
    per_word = (teacher * ops.xp.log((teacher + _TINY) / (student + _TINY))).sum(axis=1)
    student -= teacher
    student *= weights[:, None]
    return float(per_word @ weights), student


def annealing_ceiling(step: int, n_steps: int, n_tags: int) -> float:
    """Training Signal Annealing's threshold: from chance at the start to 1 at the end."""
    return 1 / n_tags + min(step / n_steps, 1.0) * (1 - 1 / n_tags)
