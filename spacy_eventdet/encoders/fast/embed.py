"""The fast encoder's first half: a vector for each word, out of context."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy
from thinc.api import Model
from thinc.types import Floats2d, Ragged

from ..layers import find_layers, on_device, param, ragged, sum_rows
from ..types import Array
from ..words import CACHED_WORDS, Words
from .pieces import N_SUFFIXES, PieceTable, shipped_table
from .prefixes import WithPrefixes
from .remembered import remembered_vectors

_SUFFIX_WIDTH = 16
_UNTOLD, _LOWER, _TITLE, _UPPER, _LONG = range(5)
# In training, this share of sentences hides its case, so that headlines come as no surprise.
_HIDE_CASE = 0.25
# The context layers' only dropout is on their input, at this share of the rate.
_WORD_DROPOUT = 0.4
# In running text far more of the longer words than this are in lower case.
_MIN_LOWER_SHARE = 0.25


class FormEmbed(Model[list[str], Floats2d]):
    """Frozen vectors of a form's stem and last piece, and trained ones of its stem and suffix."""

    def __init__(self, tuned_width: int) -> None:
        super().__init__(
            "embed_forms",
            _embed_forms,
            init=_init_forms,
            dims={"nO": None, "tuned_width": tuned_width},
            params={"stems": None, "suffixes": None},
            attrs={"table": PieceTable()},
        )


class WordEmbed(WithPrefixes):
    """Run `forms` once for each distinct spelling, and add vectors for a word's prefix and case."""

    def __init__(self, forms: Model[list[str], Floats2d], width: int) -> None:
        super().__init__(
            f"embed_words({forms.name})",
            _embed_words,
            init=_init_words,
            layers=[forms],
            dims={"nO": width},
            params={"cases": None, "prefixes": None},
            attrs={"prefix_rows": {}, "dropout_rate": 0.0},
        )


def fill_piece_tables(model: Model) -> None:
    """Give the shipped table to layers that have none. Shipped models share that one copy."""
    for layer in find_layers(model, FormEmbed):
        if not layer.attrs["table"].pieces:
            layer.attrs["table"] = shipped_table()


def _init_forms(model: Model, X: Any = None, Y: Any = None) -> None:
    fill_piece_tables(model)
    n_pieces, frozen_width = model.attrs["table"].vectors.shape
    tuned_width = model.get_dim("tuned_width")
    # Zeros, so that a word that training never saw brings no noise.
    model.set_param("stems", model.ops.alloc2f(n_pieces, tuned_width))
    model.set_param("suffixes", model.ops.alloc2f(N_SUFFIXES, _SUFFIX_WIDTH))
    model.set_dim("nO", 2 * frozen_width + tuned_width + _SUFFIX_WIDTH)


def _embed_forms(model: Model, forms: list[str], is_train: bool) -> tuple[Floats2d, Callable]:
    ops, table = model.ops, model.attrs["table"]
    features = table.features(forms)
    frozen = on_device(model, table.vectors[features[:, :2]].reshape(len(forms), -1))
    rows = {
        "stems": on_device(model, features[:, 0], "int32"),
        "suffixes": on_device(model, features[:, 2], "int32"),
    }
    tuned = [param(model, name)[rows[name]] for name in rows]
    output = ops.xp.concatenate([*tuned, frozen * numpy.float32(1 / 64)], axis=1)
    if not is_train and ops.device_type == "cpu":
        # The result is remembered, so its rounding must not depend on the batch that it was in.
        output = output.astype("float64")

    def backprop(d_output: Floats2d) -> None:
        start = 0
        for name, vectors in zip(rows, tuned, strict=True):
            end = start + vectors.shape[1]
            n_rows = len(param(model, name))
            model.inc_grad(name, sum_rows(model, d_output[:, start:end], rows[name], n_rows))
            start = end

    return output, backprop


def _init_words(model: Model, X: Any = None, Y: Any = None) -> None:
    model.layers[0].initialize(X=["word"])
    model.set_param("cases", model.ops.alloc2f(_UPPER + 1, model.get_dim("nO")))


def _embed_words(model: WordEmbed, words: Words, is_train: bool) -> tuple[Ragged, Callable]:
    ops = model.ops
    if is_train or ops.device_type != "cpu":
        per_form, backprop_forms = model.layers[0](words.forms, is_train)
    else:
        per_form = remembered_vectors(model, words.forms)
    backprop_prefixes = model.add_prefix_vectors(words.forms, per_form, is_train)
    ids, cases = (on_device(model, rows, "int32") for rows in (words.ids, _cases(words, is_train)))
    output = per_form[ids]
    output += param(model, "cases")[cases]
    kept = None
    if is_train:
        kept = ops.get_dropout_mask(output.shape, _WORD_DROPOUT * model.attrs["dropout_rate"])
        output *= kept

    def backprop(d_output: Ragged) -> None:
        d_words = d_output.data if kept is None else d_output.data * kept
        model.inc_grad("cases", sum_rows(model, d_words, cases, _UPPER + 1))
        d_per_form = sum_rows(model, d_words, ids, len(per_form))
        backprop_prefixes(d_per_form)
        backprop_forms(d_per_form)

    return ragged(output, on_device(model, words.lengths, "int32")), backprop


def _cases(words: Words, is_train: bool) -> Array:
    """Each word's case, unless its whole sentence is in upper, lower or title case."""
    is_long, cases = numpy.divmod(numpy.fromiter(map(_case, words.forms), int)[words.ids], _LONG)
    n_capitals, n_long, n_long_and_lower = numpy.add.reduceat(
        [cases > _LOWER, is_long, is_long * (cases == _LOWER)],
        words.lengths.cumsum() - words.lengths,
        axis=1,
    )
    is_telling = (n_capitals > 0) & (n_long_and_lower > _MIN_LOWER_SHARE * n_long)
    if is_train:
        is_telling &= numpy.random.random(len(is_telling)) >= _HIDE_CASE
    return cases * is_telling.repeat(words.lengths)


@lru_cache(CACHED_WORDS)
def _case(form: str) -> int:
    """The form's case, plus `_LONG` if title case would give it a capital."""
    if not form[0].isalpha():
        return _UNTOLD
    case = _LOWER if form.islower() else _UPPER if form.isupper() else _TITLE
    return case + _LONG * (len(form) > 3)
