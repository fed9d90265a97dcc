"""Learning from other models: EKD's KL term with another teacher."""

from typing import Any

from spacy.tokens import Doc

from ..encoders.types import Array, Tagger
from .losses import kl_divergence


def distil(student: Tagger, docs: list[Doc], tags: Array, weights: Array) -> float:
    """Accumulate gradients towards each word's weighted `tags`, both of shape (words, votes).

    The votes are the teachers' top tags and any gold tag. Their sum is the word's weight in the
    loss, so a gold vote of w adds exactly w times the cross-entropy's gradient.
    """
    ops: Any = student.ops
    logits, backprop = student.begin_update(docs)
    teacher = ops.xp.zeros_like(logits)
    rows = ops.xp.arange(len(teacher))
    for column, column_weights in zip(ops.asarray(tags).T, ops.asarray(weights).T, strict=True):
        teacher[rows, column] += column_weights
    totals = teacher.sum(axis=1)
    teacher /= totals[:, None]
    loss, d_logits = kl_divergence(ops, teacher, logits, totals)
    backprop(d_logits)
    return loss
