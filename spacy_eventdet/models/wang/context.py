"""The context feature: the vectors of a word and of its neighbours, side by side."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from spacy.strings import get_string_id
from thinc.api import HashEmbed, Model, uniform_init
from thinc.types import Floats2d

from ..types import Array, Encoder
from ..windows import with_windows
from ..words import Words, neighbours
from .word_table import WordTable

# A fixed seed, so that a saved model's hashes do not depend on how many layers were built.
_HASH_SEED = 1
_EDGE_KEY = 0


def build_context_window(
    vectors: Path | None, *, window: int = 2, max_words: int = 200_000, tuned_rows: int = 8000
) -> Encoder:
    """
    vectors: A table in word2vec's format, such as `eventdet vectors` writes. It is read once,
        to initialise the model.
    window: How many words to either side.
    max_words: How many of the table's words are kept, from its top.
    tuned_rows: The size of a hashed table that is added to those vectors and trained. It starts
        at random, and is all that unknown words and the sentence's edges have.
    """
    start = partial(uniform_init, lo=-0.02, hi=0.02)
    tuned: Model = HashEmbed(None, tuned_rows, seed=_HASH_SEED, initializer=start)  # type: ignore[arg-type]
    network: Model = Model(
        "context_window",
        _forward,
        init=partial(_init, vectors, max_words),
        layers=[tuned],
        dims={"nO": None, "window": window},
        attrs={"table": WordTable()},
    )
    return with_windows(network)


def _init(path: Path | None, max_words: int, model: Model, X: Any = None, Y: Any = None) -> None:
    table = model.attrs["table"] = WordTable.read(path, "vectors", limit=max_words)
    # Tables come in any scale, and skip-gram's vectors share a large common part.
    table.vectors -= table.vectors.mean(axis=0)
    width = table.vectors.shape[1]
    table.vectors /= 2 * numpy.linalg.norm(table.vectors, axis=1, keepdims=True) / width**0.5 + 1e-8
    model.layers[0].set_dim("nO", width)
    model.layers[0].initialize()
    model.set_dim("nO", (2 * model.get_dim("window") + 1) * width)


def _forward(model: Model, words: Words, is_train: bool) -> tuple[Floats2d, Callable]:
    ops = model.ops
    keys = numpy.array([*(get_string_id(f.lower()) for f in words.forms), _EDGE_KEY], "uint64")
    per_form, backprop_tuned = model.layers[0](ops.asarray(keys), is_train)
    per_form[:-1] += ops.asarray(model.attrs["table"].look_up(words.forms))
    rows: Array = ops.asarray1i(neighbours(words, model.get_dim("window")).ravel())

    def backprop(d_output: Array) -> None:
        d_per_form = ops.alloc2f(*per_form.shape)
        ops.scatter_add(d_per_form, rows, ops.as_contig(d_output.reshape(len(rows), -1)))
        backprop_tuned(d_per_form)

    return per_form[rows].reshape(len(words.ids), -1), backprop
