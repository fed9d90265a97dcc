"""Wang et al.'s multiple distributed representation: features side by side, and a classifier."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.tokens import Doc
from thinc.api import Dropout, Model, Relu, chain, concatenate, with_array
from thinc.types import Floats2d

from ...errors import EventDetError
from ..convolution import convolution
from ..layers import on_device, ragged, use_numpy_blas, zeros
from ..reading import read_words
from ..types import Encoder
from ..words import split_by_doc


def build_representation(
    context: Encoder | None,
    topic: Encoder | None = None,
    pos: Encoder | None = None,
    distance: Encoder | None = None,
    *,
    width: int = 256,
    dilations: Sequence[int] = (1, 2),
    keep_context: bool = False,
) -> Encoder:
    """A feature that is null is left out. `context` may be any encoder of the detector's own.

    width: The width of the classifier's hidden layers.
    dilations: For each of its convolutions, how far away the neighbours that it reads are.
    keep_context: Also give the head `context`'s own output, as suits a pretrained encoder.
    """
    features = [layer for layer in (context, topic, pos, distance) if layer is not None]
    if not features or (keep_context and context is None):
        raise EventDetError("The representation's `context` is null: give it an encoder.")
    hidden: Model = Relu(width)
    classifier: Model = with_array(chain(Dropout(0.0), hidden))
    for dilation in dilations:
        classifier = chain(classifier, convolution(width, width // 2, dilation))
    model: Encoder = Model(
        "multiple_representation",
        _forward,
        init=_init,
        layers=[*features, classifier],
        dims={"nO": None},
        attrs={"keep_context": keep_context},
        refs={"hidden": hidden},
    )
    if context is not None:
        model.set_ref("context", context)
    return use_numpy_blas(model)


def _init(model: Encoder, X: Any = None, Y: Any = None) -> None:
    *features, classifier = model.layers
    widths = [layer.initialize(X=X).get_dim("nO") for layer in features]
    model.get_ref("hidden").set_dim("nI", sum(widths))
    classifier.initialize()
    kept = widths[0] if model.attrs["keep_context"] else 0
    model.set_dim("nO", kept + model.get_ref("hidden").get_dim("nO"))


def _forward(model: Encoder, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    *features, classifier = model.layers
    output = zeros(model, sum(map(len, docs)), model.get_dim("nO"))
    words, tokens, *_ = read_words(docs)
    if not len(tokens):
        return split_by_doc(output, docs), lambda d_outputs: []
    # Made here, since one more node among the layers would not fit the saved models.
    side_by_side: Model = concatenate(*features)
    side_by_side.ops = model.ops
    per_doc, backprop_features = side_by_side(docs, is_train)
    rows, lengths = on_device(model, tokens), on_device(model, words.lengths, "int32")
    joined = model.ops.xp.concatenate(per_doc)[rows]
    hidden, backprop_classifier = classifier(ragged(joined, lengths), is_train)
    n_kept = output.shape[1] - hidden.data.shape[1]
    output[rows, :n_kept], output[rows, n_kept:] = joined[:, :n_kept], hidden.data

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        d_output = model.ops.xp.concatenate(d_outputs)[rows]
        d_joined = zeros(model, len(output), joined.shape[1])
        d_joined[rows] = backprop_classifier(ragged(d_output[:, n_kept:].copy(), lengths)).data
        d_joined[rows, :n_kept] += d_output[:, :n_kept]
        return backprop_features(split_by_doc(d_joined, docs))

    return split_by_doc(output, docs), backprop
