"""The fast encoder: word vectors, then convolutions and recurrence within each sentence."""

from collections.abc import Callable, Sequence

from thinc.api import Dropout, Linear, Model, Relu, chain
from thinc.types import Floats2d, Ragged

from ..convolution import add_sentence_mean, convolution
from ..layers import use_numpy_blas
from ..recurrence import recurrence
from ..types import Encoder
from ..windows import WindowedEncoder
from .embed import FormEmbed, WordEmbed


def build_fast_encoder(
    width: int = 128,
    neighbour_width: int = 64,
    dilations: Sequence[int] = (1, 0, 1, 2),
    word_width: int = 384,
    tuned_width: int = 16,
) -> Encoder:
    """
    width: The width of the layers and of the output. Time grows with its square.
    neighbour_width: How much of each neighbour a convolution reads. A trigger's type depends
        far more on the word itself, so reading less of them saves time at little cost.
    dilations: For each layer, how far away the two neighbours that its convolution reads are.
        0 makes it a recurrent layer, which reads the whole sentence.
    word_width: The hidden layer that runs once for each distinct word, and so costs little.
    tuned_width: The width of the trained embedding beside the frozen ones.
    """
    forms: Model = chain(
        FormEmbed(tuned_width), Dropout(0.0), Relu(word_width), Linear(width, word_width)
    )
    context = build_context(width, neighbour_width, dilations)
    context.insert(len(context) // 2, add_sentence_mean(width))
    unwrap: Model = Model("unwrap", _unwrap, dims={"nO": width})
    network: Model = chain(WordEmbed(forms, width), *context, unwrap)
    return use_numpy_blas(WindowedEncoder(network))


def build_context(
    width: int, neighbour_width: int, dilations: Sequence[int]
) -> list[Model[Ragged, Ragged]]:
    return [
        convolution(width, min(neighbour_width, width), dilation) if dilation else recurrence(width)
        for dilation in dilations
    ]


def _unwrap(model: Model, X: Ragged, is_train: bool) -> tuple[Floats2d, Callable]:
    return X.data, lambda dY: Ragged(dY, X.lengths)  # type: ignore[return-value]
