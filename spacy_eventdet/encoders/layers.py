"""What our thinc layers share."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy
from thinc.api import Linear, Model, NumpyOps, zero_init
from thinc.types import Ragged, Shape

from .types import Array

ModelT = TypeVar("ModelT", bound=Model)

_DRAWS = 2**16


class BlasOps(NumpyOps):
    """thinc's default, blis, multiplies matrices at a third of the speed of numpy's own BLAS."""

    def __init__(self) -> None:
        super().__init__(use_blis=False)

    def relu(self, X: Any, inplace: bool = False) -> Any:
        # Many times as fast as thinc's loop, which branches on each value.
        return X.clip(0, numpy.inf, out=X if inplace else None)

    def get_dropout_mask(self, shape: Shape, drop: float | None) -> Any:
        # thinc draws eight bytes for each value, and works in double precision.
        if not drop or drop >= 1:
            return super().get_dropout_mask(shape, drop)
        draws = numpy.random.randint(_DRAWS, size=shape, dtype="uint16")
        return numpy.multiply(draws >= int(drop * _DRAWS), 1 / (1 - drop), dtype="float32")


def use_numpy_blas(model: ModelT) -> ModelT:
    if model.ops.name == "numpy":
        ops = BlasOps()
        for node in model.walk():
            node.ops = ops
    return model


def find_layers(model: Model, kind: type[ModelT]) -> Iterator[ModelT]:
    return (node for node in model.walk() if isinstance(node, kind))


def remove_head(model: Model, name: str) -> Model:
    """Put in a head of no size yet, as a layer cannot change its own. Returns the old one."""
    old, new = model.get_ref(name), Linear(init_W=zero_init)
    new.ops = old.ops  # thinc would choose by the calling thread
    model.replace_node(old, new)
    return old


def has_listener(model: Model) -> bool:
    """Whether it reads another component's encoder, which runs only on the pipeline's own batch."""
    return any(hasattr(node, "upstream_name") for node in model.walk())


# thinc's array types and numpy's do not accept each other. These cross that line, in one place.


def param(model: Model, name: str) -> Array:
    return cast(Array, model.get_param(name))


def on_device(model: Model, values: object, dtype: str | None = None) -> Array:
    return cast(Array, model.ops.asarray(cast(Any, values), dtype=cast(Any, dtype)))


def on_host(model: Model, values: object) -> Array:
    return model.ops.to_numpy(values)


def zeros(model: Model, n_rows: int, width: int) -> Array:
    return cast(Array, model.ops.alloc2f(n_rows, width))


def softmax(model: Model, logits: object, temperature: float = 1.0) -> Array:
    return cast(Array, model.ops.softmax(cast(Any, logits), temperature=temperature))


def ragged(rows: object, lengths: object) -> Ragged:
    return Ragged(cast(Any, rows), cast(Any, lengths))


def sum_rows(model: Model, values: object, rows: object, n_rows: int) -> Any:
    """The gradient of a table of `n_rows`, from that of `table[rows]`."""
    contiguous = model.ops.as_contig(cast(Any, values))
    sums = model.ops.alloc2f(n_rows, contiguous.shape[1])
    model.ops.scatter_add(sums, cast(Any, rows), contiguous)
    return sums
