"""Trained vectors for the first letters of a model's own trigger words.

By their first and last pieces, "untreated" and "unmethylated" are the same word.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy
from thinc.api import Model, Optimizer

from ..gradients import sum_rows
from ..types import Array
from ..words import prefix

_MAX_PREFIXES = 2000
# They start from nothing beside a pretrained network, so they take larger steps.
_SCALE = 4.0
# Training hides them at this share of the dropout rate, since a new word has none.
_HIDING = 0.5


def learn_prefixes(model: Model, trigger_words: Iterable[str]) -> None:
    """Give each fast encoder in `model` rows for these words. Until trained, they add nothing."""
    counts = Counter(map(prefix, trigger_words))
    for node in model.walk():
        if "prefixes" in node.param_names:
            rows = dict(node.attrs["prefix_rows"])
            for key, _ in counts.most_common(_MAX_PREFIXES):
                rows.setdefault(key, len(rows))
            table: Array = node.ops.alloc2f(len(rows), node.get_dim("nO"))
            if node.attrs["prefix_rows"]:
                table[: len(node.attrs["prefix_rows"])] = node.get_param("prefixes")
            if rows:
                node.attrs["prefix_rows"] = rows
                node.set_param("prefixes", table)
                node.set_grad("prefixes", node.ops.xp.zeros_like(table))


def forget_resized_prefixes(model: Model, optimizer: Optimizer) -> None:
    """An optimizer from before `learn_prefixes` has moments for a smaller table."""
    for node in model.walk():
        key = node.id, "prefixes"
        if key in optimizer.mom1 and optimizer.mom1[key].size != node.get_param("prefixes").size:
            for state in optimizer.mom1, optimizer.mom2, optimizer.averages, optimizer.nr_update:
                (state or {}).pop(key, None)


def add_prefix_vectors(model: Model, forms: list[str], vectors: Array, is_train: bool) -> Callable:
    """Add to `vectors`, one row a form, in place. Returns the backward pass."""
    ops: Any = model.ops
    known = model.attrs["prefix_rows"]
    if not known:
        return lambda d_vectors: None
    rows = numpy.array([known.get(prefix(form), -1) for form in forms])
    if is_train:
        rows[numpy.random.random(len(rows)) < _HIDING * model.attrs["dropout_rate"]] = -1
    targets, rows = ops.asarray1i(numpy.flatnonzero(rows >= 0)), ops.asarray1i(rows[rows >= 0])
    vectors[targets] += _SCALE * model.get_param("prefixes")[rows]

    def backprop(d_vectors: Array) -> None:
        model.inc_grad("prefixes", sum_rows(model, _SCALE * d_vectors[targets], rows, len(known)))

    return backprop
