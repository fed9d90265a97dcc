"""An encoder with the trigger head on it: one linear layer, a softmax a word."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy
from spacy.tokens import Doc
from thinc.api import Dropout, Linear, Model, Optimizer, zero_init
from thinc.types import Floats2d

from ...encoders.layers import on_device, param, remove_head, use_numpy_blas
from ...encoders.reading import Reading
from ...encoders.rewriting import original_of, word_rows
from ...encoders.types import Array, Encoder
from ...encoders.windows import WindowedEncoder
from ...encoders.words import split_by_doc

# Tag logits, one row a word, the Docs end to end. A view has the rows of its original's words.
Tagger: TypeAlias = Model[list[Doc], Floats2d]

_ROWS_PER_CHUNK = 1024
# Most words are no trigger. A new head starts out knowing that.
_INITIAL_TRIGGER_ODDS = 0.1


def build_tagger(encoder: Encoder) -> Tagger:
    head = use_numpy_blas(Linear(init_W=zero_init))
    return Model(
        "event_tagger",
        _forward,
        init=_init,
        layers=[encoder, Dropout(0.0), head],
        refs={"tok2vec": encoder, "head": head},
    )


def has_head(tagger: Tagger) -> bool:
    return bool(tagger.get_ref("head").has_param("W"))


def add_head(tagger: Tagger, n_tags: int, *, keep_rows: bool = False) -> None:
    """Put in a new head; with `keep_rows`, the old one extended by tags that are never given."""
    old, head = remove_head(tagger, "head"), tagger.get_ref("head")
    head.set_dim("nI", old.maybe_get_dim("nI") or tagger.get_ref("tok2vec").get_dim("nO"))
    head.set_dim("nO", n_tags)
    head.initialize()
    weights, bias = param(head, "W"), param(head, "b")
    bias[1:] = numpy.log(_INITIAL_TRIGGER_ODDS / n_tags)
    if keep_rows:
        n_old = old.get_dim("nO")
        weights[:n_old], bias[:n_old] = param(old, "W"), param(old, "b")
        weights[n_old:] = weights[0]
        bias[n_old:] += bias[0]


def step_model(tagger: Tagger, sgd: Optimizer, encoder_share: float) -> None:
    """Apply the gradients, with a share of the learning rate for the encoder."""
    rate, encoder = sgd.learn_rate, tagger.get_ref("tok2vec")
    for layer in tagger.layers:
        sgd.learn_rate = rate * encoder_share if layer is encoder else rate
        layer.finish_update(sgd)
    sgd.learn_rate = rate


def predict_in_chunks(tagger: Tagger, docs: list[Doc], reading: Reading) -> Iterator[Array]:
    """`tagger.predict(docs)` in parts: a long document's logits would fill memory."""
    encoder, head = tagger.get_ref("tok2vec"), tagger.get_ref("head")
    parts: Iterable[Array]
    if isinstance(encoder, WindowedEncoder) and all(original_of(doc) is doc for doc in docs):
        parts = encoder.predict_in_parts(reading.words)
    else:
        parts = [_join(tagger, encoder.predict(docs))[on_device(tagger, word_rows(docs))]]
    for vectors in parts:
        for start in range(0, len(vectors), _ROWS_PER_CHUNK):
            yield head.predict(vectors[start : start + _ROWS_PER_CHUNK])


def _init(tagger: Tagger, X: list[Doc] | None = None, Y: Any = None) -> None:
    """Initialise the encoder. The head waits for `add_head`, which knows the tags."""
    encoder = tagger.get_ref("tok2vec").initialize(X=X)
    # Not every encoder knows its width: spacy-transformers' listener does not.
    width = encoder.maybe_get_dim("nO") or encoder.predict(X)[0].shape[1]
    tagger.get_ref("head").set_dim("nI", width)


def _forward(tagger: Tagger, docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    encoder, dropout, head = tagger.layers
    per_doc, backprop_encoder = encoder(docs, is_train)
    vectors, rows = _join(tagger, per_doc), on_device(tagger, word_rows(docs))
    dropped, backprop_dropout = dropout(vectors[rows], is_train)
    logits, backprop_head = head(dropped, is_train)

    def backprop(d_logits: Floats2d) -> list[Doc]:
        d_vectors = tagger.ops.xp.zeros_like(vectors)
        d_vectors[rows] = backprop_dropout(backprop_head(d_logits))
        return backprop_encoder(split_by_doc(d_vectors, docs))

    return logits, backprop


def _join(tagger: Tagger, per_doc: list[Array]) -> Array:
    # Listeners give an empty Doc an array of any width. A lone array is not copied.
    filled = [vectors for vectors in per_doc if len(vectors)] or per_doc[:1]
    return filled[0] if len(filled) == 1 else tagger.ops.xp.concatenate(filled)
