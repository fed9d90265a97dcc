"""The tagging head that every encoder shares: one linear layer, a softmax a word."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy
from spacy.attrs import IS_SPACE
from spacy.tokens import Doc
from thinc.api import Dropout, Linear, Model, zero_init
from thinc.types import Floats2d

from ..encoders.products import RowwiseOps
from ..encoders.types import Array, Encoder, Tagger
from ..encoders.windows import predict_words
from ..encoders.words import split_by_doc

_ROWS_PER_CHUNK = 1024
# Most words are no trigger. A new head starts out knowing that.
_INITIAL_TRIGGER_ODDS = 0.1


def build_tagger(encoder: Encoder) -> Tagger:
    head = _build_head()
    return Model(
        "event_tagger",
        _forward,
        init=_init,
        layers=[encoder, Dropout(0.0), head],
        refs={"tok2vec": encoder, "head": head},
    )


def use_numpy_blas(model: Model) -> Model:
    """thinc's default, blis, multiplies matrices at half the speed of numpy's own BLAS."""
    if model.ops.name == "numpy":
        ops = RowwiseOps()
        for node in model.walk():
            node.ops = ops
    return model


def remove_head(tagger: Tagger) -> None:
    """Put in a head of no size yet: an initialised layer cannot change its own."""
    tagger.replace_node(tagger.get_ref("head"), _build_head())


def add_head(tagger: Tagger, n_tags: int, *, keep_rows: bool = False) -> None:
    """Put in a new head; with `keep_rows`, the old one extended by tags that are never given."""
    old = tagger.get_ref("head")
    remove_head(tagger)
    head = tagger.get_ref("head")
    head.set_dim("nI", old.maybe_get_dim("nI") or tagger.get_ref("tok2vec").get_dim("nO"))
    head.set_dim("nO", n_tags)
    head.initialize()
    weights: Array = head.get_param("W")
    bias: Array = head.get_param("b")
    bias[1:] = numpy.log(_INITIAL_TRIGGER_ODDS / n_tags)
    if keep_rows:
        n_old = old.get_dim("nO")
        weights[:n_old], bias[:n_old] = old.get_param("W"), old.get_param("b")
        weights[n_old:] = weights[0]
        bias[n_old:] += bias[0]


def predict_in_chunks(
    tagger: Tagger, docs: list[Doc], words: Array | None = None
) -> Iterator[Array]:
    """`tagger.predict(docs)[words]` in parts: a long document's logits would fill memory."""
    head, end = tagger.get_ref("head"), 0
    for vectors in _word_vectors(tagger, docs):
        first, end = end, end + len(vectors)
        if words is not None:
            vectors = vectors[tagger.ops.asarray(words[(words >= first) & (words < end)] - first)]
        for start in range(0, len(vectors), _ROWS_PER_CHUNK):
            yield head.predict(vectors[start : start + _ROWS_PER_CHUNK])


def _word_vectors(tagger: Tagger, docs: list[Doc]) -> Iterable[Array]:
    encoder = tagger.get_ref("tok2vec")
    if "measure" in encoder.attrs:  # made by `with_windows`, so it can give them in parts
        return predict_words(encoder, docs)
    return [_join(tagger, encoder.predict(docs))[_word_rows(tagger, docs)]]


def _build_head() -> Model[Floats2d, Floats2d]:
    return use_numpy_blas(Linear(init_W=zero_init))


def _init(tagger: Tagger, X: list[Doc] | None = None, Y: Any = None) -> None:
    """Initialise the encoder. The head waits for `add_head`, which knows the tags."""
    encoder = tagger.get_ref("tok2vec").initialize(X=X)
    # Not every encoder knows its width: spacy-transformers' listener does not.
    width = encoder.maybe_get_dim("nO") or encoder.predict(X)[0].shape[1]
    tagger.get_ref("head").set_dim("nI", width)


def _forward(tagger: Tagger, docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    encoder, dropout, head = tagger.layers
    per_doc, backprop_encoder = encoder(docs, is_train)
    vectors, rows = _join(tagger, per_doc), _word_rows(tagger, docs)
    dropped, backprop_dropout = dropout(vectors[rows], is_train)
    logits, backprop_head = head(dropped, is_train)

    def backprop(d_logits: Floats2d) -> list[Doc]:
        d_vectors = tagger.ops.xp.zeros_like(vectors)
        d_vectors[rows] = backprop_dropout(backprop_head(d_logits))
        return backprop_encoder(split_by_doc(d_vectors, docs))

    return logits, backprop


def _join(tagger: Tagger, per_doc: list[Any]) -> Array:
    # Listeners give an empty Doc an array of any width. A lone array is not copied.
    filled = [vectors for vectors in per_doc if len(vectors)] or per_doc[:1]
    return filled[0] if len(filled) == 1 else tagger.ops.xp.concatenate(filled)


def _word_rows(tagger: Tagger, docs: list[Doc]) -> Any:
    is_space = numpy.concatenate([doc.to_array(IS_SPACE) for doc in docs])
    rows: Array = numpy.flatnonzero(is_space == 0)
    return tagger.ops.asarray(rows)
