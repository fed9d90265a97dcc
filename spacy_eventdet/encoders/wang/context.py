"""The context feature: the vectors of a word and of its neighbours, side by side."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from spacy.strings import get_string_id
from thinc.api import HashEmbed, Model, uniform_init
from thinc.types import Floats2d

from ..layers import sum_rows
from ..types import Array, Encoder
from ..windows import WindowedEncoder
from ..words import Words, neighbours, prefix
from .word_table import WordTable

# A fixed seed, so that a saved model's hashes do not depend on how many layers were built.
_HASH_SEED = 1
_EDGE_KEY = 0
# Training hides trained rows and neighbours at this share of the dropout rate. A model that could
# rely on them would never learn from the frozen vectors, which are all that a new word has.
_HIDING = 0.65


def build_context_window(
    vectors: Path | None, *, window: int = 2, max_words: int = 200_000, tuned_rows: int = 20_000
) -> Encoder:
    """
    vectors: A table in word2vec's format, such as `eventdet vectors` writes. It is read once,
        to initialise the model.
    window: How many words to either side.
    max_words: How many of the table's words are kept, from its top.
    tuned_rows: The size of a table, hashed by a word's first letters, that is added to those
        vectors and trained. It starts at random, and is all that unknown words and the
        sentence's edges have.
    """
    start = partial(uniform_init, lo=-0.02, hi=0.02)
    tuned: Model = HashEmbed(None, tuned_rows, seed=_HASH_SEED, initializer=start)  # type: ignore[arg-type]
    network: Model = Model(
        "context_window",
        _forward,
        init=partial(_init, vectors, max_words),
        layers=[tuned],
        dims={"nO": None, "window": window},
        attrs={"table": WordTable(), "dropout_rate": 0.0},
    )
    return WindowedEncoder(network)


def _init(path: Path | None, max_words: int, model: Model, X: Any = None, Y: Any = None) -> None:
    table = model.attrs["table"] = WordTable.read(path, "word_vectors", limit=max_words)
    # Tables come in any scale, and skip-gram's vectors share a large common part.
    table.vectors -= table.vectors.mean(axis=0)
    width = table.vectors.shape[1]
    table.vectors /= 2 * numpy.linalg.norm(table.vectors, axis=1, keepdims=True) / width**0.5 + 1e-8
    model.layers[0].set_dim("nO", width)
    model.layers[0].initialize()
    model.set_dim("nO", (2 * model.get_dim("window") + 1) * width)


def _forward(model: Model, words: Words, is_train: bool) -> tuple[Floats2d, Callable]:
    ops: Any = model.ops
    window, rate = model.get_dim("window"), _HIDING * model.attrs["dropout_rate"] * is_train
    keys = numpy.array([*map(get_string_id, map(prefix, words.forms)), _EDGE_KEY], dtype="uint64")
    tuned, backprop_tuned = model.layers[0](ops.asarray(keys), is_train)
    rows = ops.asarray1i(neighbours(words, window).ravel())
    is_tuned = ops.get_dropout_mask((len(keys), 1), rate) > 0
    weights = ops.get_dropout_mask((len(rows), 1), rate)
    weights[window :: 2 * window + 1] = 1  # the word itself
    per_form = tuned * is_tuned
    per_form[:-1] += ops.asarray(model.attrs["table"].look_up(words.forms))

    def backprop(d_output: Array) -> None:
        d_rows = d_output.reshape(len(rows), -1) * weights
        backprop_tuned(sum_rows(model, d_rows, rows, len(per_form)) * is_tuned)

    return (per_form[rows] * weights).reshape(len(words.ids), -1), backprop
