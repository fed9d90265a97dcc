"""A Hugging Face model as a thinc layer from windows of words to one vector a word."""

import os
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, cast

import numpy
import torch
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from ...errors import EventDetError
from ..types import Array
from ..words import Words, ranges
from .encoder import TransformerNetwork
from .shim import MAX_PIECES_PER_WORD, TransformerShim

Network = Model[Words, Floats2d]

# One more batch takes about as long as this many pieces of padding.
_BATCH_COST = 160
# In prediction, a window is padded to the next multiple of this many positions.
_WIDTH_STEP = 8

if hasattr(os, "register_at_fork"):
    # A worker of `nlp.pipe` would wait for ever on torch's threads, which a fork does not copy.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def build_network(name: str, *, learn_rate_scale: float, **settings: Any) -> Network:
    if settings["max_pieces"] < MAX_PIECES_PER_WORD + 2:
        raise EventDetError(
            f"max_pieces is {settings['max_pieces']}: set it to {MAX_PIECES_PER_WORD + 2} or more."
        )
    return TransformerNetwork(
        "transformer",
        _forward,
        init=_init,
        dims={"nO": None},
        params={"markers": None},
        attrs={"source": name, **settings},
        shims=[TransformerShim(learn_rate_scale)],
    )


def get_shim(network: Network) -> TransformerShim:
    return cast(TransformerShim, network.shims[0])


def count_pieces(network: Network, words: Words) -> tuple[Array, int]:
    """Each word's number of pieces, and how many fit between the two special tokens."""
    shim = get_shim(network)
    sizes = numpy.array([len(pieces) for pieces in _split(shim, words)], dtype=int)
    return sizes, _max_width(network) - 2


def _max_width(network: Network) -> int:
    shim = get_shim(network)
    # RoBERTa's table has two positions that no input can use.
    return min(network.attrs["max_pieces"], shim.transformer.config.max_position_embeddings - 2)


def _init(network: Network, X: Any = None, Y: Any = None) -> None:
    shim = get_shim(network)
    shim.load(network.attrs["source"], network.attrs["transformer_config"])
    network.set_dim("nO", shim.transformer.config.hidden_size)
    # Brackets already mean "this part is set off", which is a better start than noise.
    brackets = [shim.pieces(bracket, True)[0] for bracket in "<>"]
    table = shim.transformer.get_input_embeddings().weight
    network.set_param("markers", _to_xp(network, table[brackets].float()))


def _split(shim: TransformerShim, words: Words) -> list[tuple[int, ...]]:
    return [
        shim.pieces(words.forms[form], spaced)
        for form, spaced in zip(words.ids.tolist(), words.spaced.tolist(), strict=True)
    ]


def _forward(network: Network, words: Words, is_train: bool) -> tuple[Floats2d, Callable]:
    shim = get_shim(network)
    transformer, device = shim.transformer, shim.device
    if transformer.training != is_train:
        transformer.train(is_train)
    if not network.attrs["train_embeddings"]:
        transformer.get_input_embeddings().requires_grad_(False)
    markers = xp2torch(network.get_param("markers"), requires_grad=True, device=device)

    per_word = _split(shim, words)
    word_sizes = numpy.array([len(pieces) for pieces in per_word])
    pieces = numpy.fromiter(chain.from_iterable(per_word), dtype="int64")
    owners = numpy.repeat(numpy.arange(len(per_word)), word_sizes)
    sizes = numpy.add.reduceat(word_sizes, numpy.cumsum(words.lengths) - words.lengths)
    starts = numpy.cumsum(sizes) - sizes

    use_bfloat16 = network.attrs["mixed_precision"] and shim.has_bfloat16()
    # One autocast block for all batches, so that each weight is converted once.
    with (
        torch.set_grad_enabled(is_train),
        torch.autocast(device.type, torch.bfloat16, use_bfloat16),
    ):
        sums = torch.zeros(len(per_word), network.get_dim("nO"), device=device)
        for batch, width in _plan_batches(sizes + 2, _max_width(network), is_train):
            rows = ranges(starts[batch], sizes[batch])
            hidden = _encode(shim, markers, pieces[rows], sizes[batch], width)
            sums.index_add_(0, torch.as_tensor(owners[rows], device=device), hidden.float())
        vectors = sums / torch.as_tensor(word_sizes[:, None], device=device)

    def backprop(d_vectors: Floats2d) -> None:
        vectors.backward(xp2torch(d_vectors, device=device))
        if markers.grad is not None:
            network.inc_grad("markers", _to_xp(network, markers.grad))

    return _to_xp(network, vectors), backprop


def _to_xp(network: Network, tensor: torch.Tensor) -> Floats2d:
    return cast(Floats2d, torch2xp(tensor.detach(), ops=network.ops))


def _plan_batches(sizes: Array, max_width: int, is_train: bool) -> list[tuple[Array, int]]:
    """The windows of each batch, and the width to pad them to."""
    if is_train:
        return [(batch, sizes[batch].max()) for batch in _batch_by_size(sizes)]
    # Rounding in attention depends on the width, and on whether any window in the batch has
    # padding. So that scores do not depend on other windows, each one settles both for itself.
    widths = numpy.minimum((sizes // _WIDTH_STEP + 1) * _WIDTH_STEP, max_width)
    kinds = widths + (sizes == widths)
    batches = (numpy.flatnonzero(kinds == kind) for kind in numpy.unique(kinds))
    return [(batch, widths[batch[0]]) for batch in batches]


def _batch_by_size(sizes: Array) -> Iterator[Array]:
    """Batches of windows, cut in two for as long as that saves enough padding."""
    order = numpy.argsort(-sizes, kind="stable")
    ranked = sizes[order]
    saved = (ranked[0] - ranked) * numpy.arange(len(ranked), 0, -1)
    cut = saved.argmax()
    if saved[cut] <= _BATCH_COST:
        yield order
    else:
        for part in order[:cut], order[cut:]:
            yield from (part[batch] for batch in _batch_by_size(sizes[part]))


def _encode(
    shim: TransformerShim, markers: torch.Tensor, pieces: Array, sizes: Array, width: int
) -> torch.Tensor:
    """The last layer's row for each of `pieces`, which hold windows of the given sizes."""
    tokenizer = shim.tokenizer
    columns = numpy.arange(width)
    is_piece = (columns > 0) & (columns <= sizes[:, None])  # (windows, positions)
    padded = numpy.full(is_piece.shape, tokenizer.pad_token_id)
    padded[:, 0] = tokenizer.cls_token_id
    padded[is_piece] = pieces
    padded[numpy.arange(len(sizes)), sizes + 1] = tokenizer.sep_token_id

    ids = torch.as_tensor(padded, device=shim.device)
    embedded = shim.transformer.get_input_embeddings()(ids.clamp(min=0))
    if (pieces < 0).any():
        embedded[ids < 0] = markers[ids[ids < 0]]
    attended = torch.as_tensor(columns <= sizes[:, None] + 1, device=shim.device)
    hidden = shim.transformer(inputs_embeds=embedded, attention_mask=attended.long())[0]
    return hidden[torch.as_tensor(is_piece, device=shim.device)]
