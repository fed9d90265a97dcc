"""Hashed feature templates and the linear model that all three classifiers use."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray
from spacy.strings import hash_string  # type: ignore[attr-defined]
from thinc.api import NumpyOps, SparseLinear_v2

from .archive import Arrays

Keys = NDArray[numpy.uint64]
Floats = NDArray[numpy.float32]


class Templates:
    """Features written as conjunctions of a table's columns: "lower[-1] tag[0]".

    The number is an offset in rows. Offsets separated by "|" make one feature each and share
    their weights, like a bag of words.
    """

    def __init__(self, columns: Sequence[str], templates: Sequence[str]) -> None:
        features = []
        for template in templates:
            slots = [part.rstrip("]").split("[") for part in template.split()]
            *fixed, (last, choices) = slots
            for choice in choices.split("|"):
                features.append((template, [*fixed, [last, choice]]))
        shape = len(features), max(len(slots) for _, slots in features)
        self.columns = numpy.zeros(shape, dtype=int)
        self.offsets = numpy.zeros(shape, dtype=int)
        self.factors = numpy.zeros(shape, dtype=numpy.uint64)
        self.salts = numpy.array([hash_string(name) for name, _ in features], dtype=numpy.uint64)
        for row, (template, slots) in enumerate(features):
            for slot, (column, offset) in enumerate(slots):
                self.columns[row, slot] = columns.index(column)
                self.offsets[row, slot] = int(offset)
                self.factors[row, slot] = hash_string(f"{template} {slot}") | 1
        self.reach = int(abs(self.offsets).max())

    def __call__(self, table: Keys, rows: Sequence[int] | NDArray) -> Keys:
        """(table rows, columns) -> (chosen rows, features). Cells past the edges are zero."""
        length, width = table.shape
        padded = numpy.zeros((length + 2 * self.reach, width), dtype=numpy.uint64)
        padded[self.reach : self.reach + length] = table
        starts = (numpy.asarray(rows, dtype=int) + self.reach) * width
        cells = padded.ravel()[starts[:, None, None] + (self.offsets * width + self.columns)]
        return numpy.einsum("rfs,fs->rf", cells, self.factors) + self.salts


class Classifier:
    """thinc's SparseLinear for a fixed number of features a row, stored at 8 bits a weight."""

    def __init__(self, name: str, classes: int, length: int) -> None:
        self.name = name
        self.model = SparseLinear_v2(classes, length)
        self.model.ops = NumpyOps()  # even if the rest of the pipeline is on a GPU
        self.model.initialize()

    def __call__(self, keys: Keys) -> Floats:
        """(rows, features) -> (rows, classes) logits."""
        return self.model.predict(sparse_input(keys))

    def to_arrays(self) -> Arrays:
        weights = self.model.get_param("W")
        step = abs(weights).max() / 127 or 1.0
        return {
            f"{self.name}_weights": numpy.round(weights / step).astype("int8"),
            f"{self.name}_step": numpy.array(step, dtype="float32"),
        }

    def load(self, arrays: Arrays) -> None:
        # Into the arrays that exist: SparseLinear would read past the end of shorter ones.
        self.model.get_param("W")[:] = arrays[f"{self.name}_weights"] * arrays[f"{self.name}_step"]


def sparse_input(keys: Keys) -> tuple[Keys, Floats, NDArray[numpy.int32]]:
    rows, features = keys.shape
    return keys.ravel(), numpy.ones(keys.size, "float32"), numpy.full(rows, features, "int32")


def softmax_groups(logits: Floats, sizes: NDArray) -> Floats:
    """A softmax over each run of `sizes` consecutive logits."""
    starts = numpy.cumsum(sizes) - sizes
    powers: NDArray = numpy.exp(logits - numpy.maximum.reduceat(logits, starts).repeat(sizes))
    return powers / numpy.add.reduceat(powers, starts).repeat(sizes)
