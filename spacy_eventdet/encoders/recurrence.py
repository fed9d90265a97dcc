"""A residual layer that reads each sentence from both ends."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy
from thinc.api import Model
from thinc.types import Ragged

from .layers import on_device, on_host, param, ragged
from .types import Array

_N_GATES = 3
# A state is within ±0.5, which would be faint beside the word vectors.
_OUTPUT_SCALE = 4.0


class _Steps(NamedTuple):
    """The words in the order of reading: every sentence's first, every sentence's second, ..."""

    # (2, words): their rows, when reading forwards and when reading backwards.
    rows: Array
    # Where each step's words are. The longest sentences come first, as they last longest.
    bounds: list[tuple[int, int]]


def recurrence(width: int) -> Model[Ragged, Ragged]:
    """X + [forward state, backward state], from an LSTM that is made for numpy's speed.

    Its input gate is one minus its forget gate, which bounds the cell, so that needs no squashing.
    x / √(1 + x²) stands in for tanh, which would take longer than the matrix products.
    """
    return Model(
        "recurrence",
        _forward,
        init=_init,
        dims={"nO": width},
        params={"W": None, "U": None, "b": None},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    width = model.get_dim("nO")
    n_gates = _N_GATES * (width // 2)
    for name, nI in ("W", width), ("U", width // 2):
        values = numpy.random.normal(0, nI**-0.5, (2, nI, n_gates))
        model.set_param(name, on_device(model, values, "float32"))  # type: ignore[arg-type]
    model.set_param("b", model.ops.alloc3f(2, 1, n_gates))
    # Some cells start out with a long memory.
    param(model, "b")[..., : width // 2] = model.ops.xp.linspace(-1, 2, width // 2)


def _plan_steps(model: Model, lengths: Array) -> _Steps:
    order = (-lengths).argsort(kind="stable")
    ends, lengths = lengths.cumsum()[order], lengths[order]
    steps, sentences = (numpy.arange(lengths[0])[:, None] < lengths).nonzero()
    rows = numpy.array([(ends - lengths)[sentences] + steps, ends[sentences] - 1 - steps])
    bounds = pairwise([0, *numpy.bincount(steps).cumsum().tolist()])
    return _Steps(on_device(model, rows), list(bounds))


def _forward(model: Model, sentences: Ragged, is_train: bool) -> tuple[Ragged, Callable]:
    xp, half = model.ops.xp, model.get_dim("nO") // 2
    W, U = param(model, "W"), param(model, "U")
    X = cast(Array, sentences.data)
    steps = _plan_steps(model, on_host(model, sentences.lengths))
    inputs = X[steps.rows]  # (2, words, width)
    gates = inputs @ W  # (2, words, 3 * half)
    gates += param(model, "b")
    forget, show, proposal = (gates[..., i * half : (i + 1) * half] for i in range(_N_GATES))
    cells, states = xp.empty((2, *proposal.shape), dtype=X.dtype)

    # numpy converts a Python number anew for each operation, which takes as long as a small one.
    one, half_of_one = xp.ones((), X.dtype), xp.full((), 0.5, X.dtype)
    state = cell = None
    for start, end in steps.bounds:
        now, going_on = numpy.s_[:, start:end], numpy.s_[:, : end - start]
        own = gates[now]
        if state is not None:
            own += state[going_on] @ U
        scale = xp.square(own)
        scale += one
        own /= xp.sqrt(scale, out=scale)
        own *= half_of_one
        own += half_of_one
        new = xp.subtract(proposal[now], half_of_one, out=cells[now])
        kept = -new if cell is None else cell[going_on] - new
        kept *= forget[now]
        cell = xp.add(new, kept, out=new)
        state = xp.multiply(cell, show[now], out=states[now])

    Y = xp.empty_like(X)
    Y[steps.rows[0], :half], Y[steps.rows[1], half:] = states
    Y *= _OUTPUT_SCALE
    Y += X

    def backprop(d_sentences: Ragged) -> Ragged:
        dY = cast(Array, d_sentences.data)
        d_states = xp.stack([dY[steps.rows[0], :half], dY[steps.rows[1], half:]])
        d_states *= _OUTPUT_SCALE
        n_first = steps.bounds[0][1]
        earlier = _earlier_rows(model, steps)
        cells_before = xp.zeros_like(cells)
        cells_before[:, n_first:] = cells[:, earlier]

        # The slope of each gate's effect for its input, to be multiplied by that effect's gradient.
        d_gates = abs(gates - gates * gates)
        d_gates *= 4 * xp.sqrt(d_gates)
        d_forget, d_show, d_proposal = xp.split(d_gates, _N_GATES, axis=2)
        d_forget *= cells_before - proposal + 0.5
        d_show *= cells
        d_proposal *= 1 - forget
        d_cells, back = xp.zeros_like(cells), xp.ascontiguousarray(U.transpose(0, 2, 1))
        for (last, _), (start, end) in reversed(list(pairwise([(0, 0), *steps.bounds]))):
            now, before = numpy.s_[:, start:end], numpy.s_[:, last : last + end - start]
            d_cell = d_cells[now] + d_states[now] * show[now]
            d_forget[now] *= d_cell
            d_show[now] *= d_states[now]
            d_proposal[now] *= d_cell
            if start:
                xp.multiply(d_cell, forget[now], out=d_cells[before])
                d_states[before] += d_gates[now] @ back

        model.inc_grad("W", inputs.transpose(0, 2, 1) @ d_gates)
        model.inc_grad("U", states[:, earlier].transpose(0, 2, 1) @ d_gates[:, n_first:])
        model.inc_grad("b", d_gates.sum(axis=1, keepdims=True))
        dX = dY.copy()
        for rows, d_inputs in zip(steps.rows, d_gates @ W.transpose(0, 2, 1), strict=True):
            dX[rows] += d_inputs
        return ragged(dX, sentences.lengths)

    return ragged(Y, sentences.lengths), backprop


def _earlier_rows(model: Model, steps: _Steps) -> Array:
    """For each word after the first step, the place of the word that was read before it."""
    sizes = numpy.diff(steps.bounds).ravel()
    return on_device(model, numpy.arange(sizes[0], sizes.sum()) - sizes[:-1].repeat(sizes[1:]))
