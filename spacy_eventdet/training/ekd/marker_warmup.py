"""Learn a transformer's two marker embeddings by masked language modelling on S+."""

from collections.abc import Callable, Iterable

import numpy
from spacy.tokens import Doc
from thinc.api import Adam, Linear, Model, torch2xp, zero_init

from ...encoders.layers import find_layers, on_device
from ...encoders.rewriting import marked_view, mask_tokens
from ...encoders.transformer.encoder import TransformerNetwork
from ...encoders.types import Encoder
from ...encoders.words import RESERVED
from ...heads.losses import kl_divergence

MASK_RATE = 0.15
_LEARN_RATE = 1e-3


def warm_up_markers(encoder: Encoder, batches: Iterable[list[Doc]]) -> list[float]:
    """One step a batch of marked Docs; returns the losses. Other encoders need none.

    Only the markers change. Many checkpoints have no language-model head, so a throwaway layer
    maps a masked word's output to the embeddings, to pick the word out of those in its batch.
    """
    if (network := next(find_layers(encoder, TransformerNetwork), None)) is None:
        return []
    from ...encoders.transformer.network import get_shim  # only now is torch known to be there

    shim, ops = get_shim(network), network.ops
    table = shim.transformer.get_input_embeddings().weight.detach()
    head: Model = Linear(table.shape[1], encoder.get_dim("nO"), init_W=zero_init).initialize()
    optimizer = Adam(_LEARN_RATE, use_averages=False)
    losses = []
    with shim.frozen():
        for batch in batches:
            docs, rows, first_pieces = _mask_words([*map(marked_view, batch)], shim.pieces)
            if not len(rows):
                continue
            choices, gold = numpy.unique(first_pieces, return_inverse=True)
            embeddings = torch2xp(table[choices].float(), ops=ops)
            per_doc, backprop_encoder = encoder.begin_update(docs)
            vectors = ops.xp.concatenate(per_doc)
            guesses, backprop_head = head.begin_update(vectors[rows])
            targets = on_device(network, numpy.eye(len(choices))[gold[rows]], "float32")
            loss, d_logits = kl_divergence(network, targets, guesses @ embeddings.T)
            d_vectors = ops.xp.zeros_like(vectors)
            d_vectors[rows] = backprop_head(d_logits @ embeddings)
            backprop_encoder(ops.unflatten(d_vectors, ops.asarray1i([len(doc) for doc in docs])))
            head.finish_update(optimizer)
            network.finish_update(optimizer)
            losses.append(loss)
    return losses


def _mask_words(
    docs: list[Doc], pieces: Callable[[str, bool], tuple[int, ...]]
) -> tuple[list[Doc], list[int], list[int]]:
    """The masked Docs, the masked tokens among all, and every token's first piece."""
    masked, rows = [], []
    first_pieces: list[int] = []
    for doc in docs:
        words = [token.i for token in doc if not token.is_space and token.text not in RESERVED]
        hidden = [i for i in words if numpy.random.random() < MASK_RATE]
        masked.append(mask_tokens(doc, set(hidden)))
        rows += [len(first_pieces) + i for i in hidden]
        first_pieces += [max(pieces(token.text, True)[0], 0) for token in doc]
    return masked, rows, first_pieces
