"""Learning from gold tags alone."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy
from spacy.tokens import Doc

from ..encoders.types import Array, Tagger
from .losses import cross_entropy
from .views import marked_view

# Accumulates gradients for a batch of Docs and their words' gold tags. Returns the losses, each
# under the suffix that its name takes after the component's.
Objective: TypeAlias = Callable[[Tagger, list[Doc], Array], dict[str, float]]

# Sets `doc.spans["trigger_knowledge"]`.
Mark: TypeAlias = Callable[[list[Doc]], list[Doc]]


def supervised(
    tagger: Tagger, docs: list[Doc], gold: Array, *, mark: Mark | None = None, ceiling: float = 1.0
) -> dict[str, float]:
    """Cross-entropy on S and, with `mark`, on S+: a model that never saw markers ignores them."""
    rows = numpy.arange(len(gold))
    if mark:
        marked = marked_view(mark(docs))
        rows = numpy.concatenate([rows, len(gold) + marked.rows])
        docs, gold = docs + marked.docs, numpy.tile(gold, 2)
    ops: Any = tagger.ops
    logits, backprop = tagger.begin_update(docs)
    rows = ops.asarray(rows)
    d_logits = ops.xp.zeros_like(logits)
    loss, d_logits[rows] = cross_entropy(ops, logits[rows], gold, ceiling=ceiling)
    backprop(d_logits)
    return {"": loss}
