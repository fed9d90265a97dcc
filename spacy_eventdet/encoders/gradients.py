"""The backward pass that every table look-up shares."""

from thinc.api import Model
from thinc.types import Floats2d

from .types import Array


def sum_rows(model: Model, values: Array, rows: Array, n_rows: int) -> Floats2d:
    """The gradient of a table of `n_rows`, from that of `table[rows]`."""
    sums = model.ops.alloc2f(n_rows, values.shape[1])
    model.ops.scatter_add(sums, rows, model.ops.as_contig(values))
    return sums
