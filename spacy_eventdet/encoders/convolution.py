"""The fast encoder's second half: residual layers that mix a sentence's words."""

from collections.abc import Callable
from typing import Any, cast

from thinc.api import Linear, Model, Ops, glorot_uniform_init
from thinc.types import Floats2d, Ragged, Shape

from .types import Array


def convolution(width: int, neighbour_width: int, dilation: int) -> Model[Ragged, Ragged]:
    """X + relu(W [the word, the word `dilation` before, the word `dilation` after]).

    Only the first `neighbour_width` values of the two neighbours are read.
    """
    nI = width + 2 * neighbour_width
    return _layer("convolution", _convolve, width, nI, nN=neighbour_width, dilation=dilation)


def add_sentence_mean(width: int) -> Model[Ragged, Ragged]:
    """X + W (the mean of X over the sentence): the topic, for one product a sentence."""
    return _layer("add_sentence_mean", _add_mean, width, width)


def _layer(name: str, forward: Callable, width: int, nI: int, **dims: int) -> Model:
    linear = Linear(width, nI, init_W=_small_init)
    return Model(name, forward, init=_init, layers=[linear], dims={"nO": width, **dims})


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.layers[0].initialize()


def _small_init(ops: Ops, shape: Shape) -> Floats2d:
    # Layers that start near the identity train without normalisation, which would be slow.
    return 0.3 * glorot_uniform_init(ops, shape)  # type: ignore[return-value]


def _convolve(model: Model, ragged: Ragged, is_train: bool) -> tuple[Ragged, Callable]:
    xp, step, nN = model.ops.xp, model.get_dim("dilation"), model.get_dim("nN")
    X = cast(Array, ragged.data)
    n_words, width = X.shape
    ends = ragged.lengths.cumsum()  # type: ignore[attr-defined]
    # The words that have no neighbour before them in their sentence, and none after.
    firsts = (ends + xp.arange(step)[:, None]) % n_words
    lasts = (firsts - step) % n_words

    windows = xp.empty((n_words, width + 2 * nN), dtype=X.dtype)
    own, before, after = windows[:, :width], windows[:, width:-nN], windows[:, -nN:]
    own[:], before[step:], after[:-step] = X, X[:-step, :nN], X[step:, :nN]
    before[firsts] = after[lasts] = 0
    Y, backprop_linear = model.layers[0](windows, is_train)
    is_active = Y > 0 if is_train else True
    Y = model.ops.relu(Y, inplace=True)
    Y += ragged.data

    def backprop(d_ragged: Ragged) -> Ragged:
        dY = d_ragged.data
        d_windows = backprop_linear(dY * is_active)
        d_before, d_after = d_windows[:, width:-nN], d_windows[:, -nN:]
        d_before[firsts] = d_after[lasts] = 0
        dX = dY + d_windows[:, :width]
        dX[:-step, :nN] += d_before[step:]
        dX[step:, :nN] += d_after[:-step]
        return Ragged(dX, ragged.lengths)

    return Ragged(Y, ragged.lengths), backprop


def _add_mean(model: Model, ragged: Ragged, is_train: bool) -> tuple[Ragged, Callable]:
    ops, lengths = model.ops, ragged.lengths
    X = cast(Floats2d, ragged.data)
    topics, backprop_linear = model.layers[0](ops.reduce_mean(X, lengths), is_train)
    # The gradient of a sum is a repeat, and thinc has that one on every device.
    Y = ops.backprop_reduce_sum(topics, lengths)
    Y += X

    def backprop(d_ragged: Ragged) -> Ragged:
        dY = cast(Floats2d, d_ragged.data)
        d_means = backprop_linear(ops.reduce_sum(dY, lengths))
        return Ragged(dY + ops.backprop_reduce_mean(d_means, lengths), lengths)

    return Ragged(Y, lengths), backprop
