"""Trained vectors for the first letters of a model's own trigger words.

By their first and last pieces, "untreated" and "unmethylated" are the same word.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import cast

import numpy
from thinc.api import Model, Optimizer
from thinc.types import Floats2d

from ..layers import find_layers, on_device, param, sum_rows, zeros
from ..types import Array
from ..words import prefix

_MAX_PREFIXES = 2000
# They start from nothing beside a pretrained network, so they take larger steps.
_SCALE = 4.0
# Training hides them at this share of the dropout rate, since a new word has none.
_HIDING = 0.5


class WithPrefixes(Model):
    """A layer with a `prefixes` table, whose rows are named in `attrs["prefix_rows"]`."""

    def learn_prefixes(self, prefixes: Iterable[str]) -> None:
        """Add rows for these. Until trained, they add nothing."""
        old = self.attrs["prefix_rows"]
        rows = {key: row for row, key in enumerate(dict.fromkeys([*old, *prefixes]))}
        table = zeros(self, len(rows), self.get_dim("nO"))
        if old:
            table[: len(old)] = param(self, "prefixes")
        if rows:
            self.attrs["prefix_rows"] = rows
            self.set_param("prefixes", cast(Floats2d, table))
            self.set_grad("prefixes", self.ops.xp.zeros_like(table))

    def add_prefix_vectors(self, forms: list[str], vectors: Array, is_train: bool) -> Callable:
        """Add to `vectors`, one row a form, in place. Returns the backward pass."""
        known = self.attrs["prefix_rows"]
        if not known:
            return lambda d_vectors: None
        rows = numpy.array([known.get(prefix(form), -1) for form in forms])
        if is_train:
            rows[numpy.random.random(len(rows)) < _HIDING * self.attrs["dropout_rate"]] = -1
        targets = on_device(self, numpy.flatnonzero(rows >= 0))
        rows = on_device(self, rows[rows >= 0], "int32")
        vectors[targets] += _SCALE * param(self, "prefixes")[rows]

        def backprop(d_vectors: Array) -> None:
            self.inc_grad("prefixes", sum_rows(self, _SCALE * d_vectors[targets], rows, len(known)))

        return backprop


def learn_prefixes(model: Model, trigger_words: Iterable[str]) -> None:
    """Give each fast encoder in `model` rows for the commonest of these words."""
    counts = Counter(map(prefix, trigger_words))
    for layer in find_layers(model, WithPrefixes):
        layer.learn_prefixes(key for key, _ in counts.most_common(_MAX_PREFIXES))


def forget_resized_prefixes(model: Model, optimizer: Optimizer) -> None:
    """An optimizer from before `learn_prefixes` has moments for a smaller table."""
    for layer in find_layers(model, WithPrefixes):
        key = layer.id, "prefixes"
        if key in optimizer.mom1 and optimizer.mom1[key].size != param(layer, "prefixes").size:
            for state in optimizer.mom1, optimizer.mom2, optimizer.averages, optimizer.nr_update:
                (state or {}).pop(key, None)
