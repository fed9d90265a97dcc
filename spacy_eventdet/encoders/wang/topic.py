"""The topic feature: the product of the topic distributions of the words around a word."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from thinc.api import Model, NumpyOps
from thinc.types import Floats2d

from ...errors import EventDetError
from ..types import Encoder
from ..windows import WindowedEncoder
from ..words import Words, neighbours
from .word_table import WordTable

# Without a floor, one word that a topic never had would rule that topic out.
_MIN_PROBABILITY = 1e-3


def build_topic_product(topics: Path | None, *, window: int | None = None) -> Encoder:
    """
    topics: Each word's distribution over topics, in word2vec's format, as `eventdet topics`
        writes it. It is read once, to initialise the model.
    window: How many words to either side are in the product; null for the whole sentence.
    """
    network: Model = Model(
        "topic_product",
        _forward,
        init=partial(_init, topics),
        dims={"nO": None},
        attrs={"table": WordTable(), "window": window},
    )
    return WindowedEncoder(network)


def _init(path: Path | None, model: Model, X: Any = None, Y: Any = None) -> None:
    table = model.attrs["table"] = WordTable.read(path, "topics")
    if table.vectors.min() < 0:
        raise EventDetError(
            f"{path} has negative numbers, so it holds no topics: make it with `eventdet topics`."
        )
    table.vectors = numpy.log(table.vectors + _MIN_PROBABILITY)
    model.set_dim("nO", table.vectors.shape[1])


def _forward(model: Model, words: Words, is_train: bool) -> tuple[Floats2d, Callable]:
    """In logs, as the product underflows. A word that the table lacks favours no topic."""
    logs, window = model.attrs["table"].look_up(words.forms), model.attrs["window"]
    if window is None:
        starts = numpy.cumsum(words.lengths) - words.lengths
        sums = numpy.add.reduceat(logs[words.ids], starts).repeat(words.lengths, axis=0)
    else:
        sums = numpy.pad(logs, [(0, 1), (0, 0)])[neighbours(words, window)].sum(axis=1)
    return model.ops.asarray2f(NumpyOps().softmax(sums)), lambda d_output: None
