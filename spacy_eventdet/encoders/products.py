"""Matrix products in which a row's result does not depend on the other rows, to the last bit.

thinc's default, blis, has that property at a third of the speed of numpy's OpenBLAS. OpenBLAS
adds up in another order at the edges of its tiles and blocks, so we keep real values off them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy
from thinc.api import NumpyOps
from threadpoolctl import ThreadpoolController

from .types import Array

# The AVX2 kernel takes rows in twelves, and has other code for those left over.
_TILE_ROWS = 12
# It takes up to 320 columns at once, and sums the outer 8 in an order that depends on the row.
_BLOCK_COLUMNS, _MARGIN = 320, 8
# The AVX-512 kernel has other code for results of up to this many values.
_SMALL_RESULT = 1200


class RowwiseOps(NumpyOps):
    def __init__(self) -> None:
        super().__init__(use_blis=False)

    def gemm(
        self, x: Array, y: Array, out: Array = None, trans1: bool = False, trans2: bool = False
    ) -> Array:
        if trans1 or not trans2 or out is not None:  # not a layer's forward pass
            return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)
        out = numpy.empty((len(x), len(y)), dtype=x.dtype)
        step = _BLOCK_COLUMNS - 2 * _MARGIN
        with _one_thread():
            for start in range(0, len(y), step):
                _multiply(x, y[start : start + step], out[:, start : start + step])
        return out

    def relu(self, X: Array, inplace: bool = False) -> Array:
        # Many times as fast as thinc's loop, which branches on each value.
        return X.clip(0, numpy.inf, out=X if inplace else None)


def _multiply(X: Array, W: Array, out: Array) -> None:
    """Write X @ W.T to `out`, for a W that fits one block."""
    columns = slice(_MARGIN, _MARGIN + len(W))
    W = _among_zeros(W, _MARGIN, _round_up(len(W), _MARGIN) + 2 * _MARGIN)
    fewest_rows = _round_up(_SMALL_RESULT // len(W) + 1, _TILE_ROWS)
    # Only a short input is worth copying whole; a long one has its last rows done apart.
    n_whole = len(X) // _TILE_ROWS * _TILE_ROWS if len(X) > len(W) + fewest_rows else 0
    if n_whole:
        out[:n_whole] = (X[:n_whole] @ W.T)[:, columns]
    if n_left := len(X) - n_whole:
        left = _among_zeros(X[n_whole:], 0, max(_round_up(n_left, _TILE_ROWS), fewest_rows))
        out[n_whole:] = (left @ W.T)[:n_left, columns]


def _among_zeros(rows: Array, start: int, total: int) -> Array:
    padded = numpy.empty((total, rows.shape[1]), dtype=rows.dtype)
    padded[:start] = padded[start + len(rows) :] = 0
    padded[start : start + len(rows)] = rows
    return padded


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads would cut the product into blocks of their own."""
    threaded = [(blas, count) for blas in _blas_libraries() if (count := blas.num_threads) > 1]
    for blas, _ in threaded:
        blas.set_num_threads(1)
    try:
        yield
    finally:
        for blas, count in threaded:
            blas.set_num_threads(count)


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(internal_api="openblas").lib_controllers
