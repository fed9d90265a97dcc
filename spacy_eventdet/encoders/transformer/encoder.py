"""The transformer encoder. It needs torch, which is imported only when one is built."""

from typing import Any

from thinc.api import Model

from ...errors import require
from ..types import Encoder
from ..windows import WindowedEncoder


class TransformerNetwork(Model):
    """The layer that holds a transformer and its two markers. It can be found without torch."""


def build_transformer_encoder(
    name: str,
    *,
    max_pieces: int = 128,
    learn_rate_scale: float = 0.05,
    train_embeddings: bool = False,
    mixed_precision: bool = True,
    transformer_config: dict[str, Any] | None = None,
) -> Encoder:
    """A BERT- or RoBERTa-style model, by hub name or folder. A word is the mean of its pieces.

    max_pieces: The longest input. Longer sentences are read in overlapping windows.
    learn_rate_scale: The transformer's learning rate as a share of the optimizer's. The head
        starts from nothing, and needs far larger steps.
    train_embeddings: Also train the word-piece embeddings. Frozen, they keep the words that
        training never saw in step with the rest, and cost no time.
    mixed_precision: Use bfloat16 if the processor has it.
    transformer_config: Overrides for the model's own configuration.
    """
    require("spacy_transformers", extra="transformers")
    from .network import build_network, count_pieces

    network = build_network(
        name,
        max_pieces=max_pieces,
        learn_rate_scale=learn_rate_scale,
        train_embeddings=train_embeddings,
        mixed_precision=mixed_precision,
        transformer_config=transformer_config or {},
    )
    return WindowedEncoder(network, count_pieces)
