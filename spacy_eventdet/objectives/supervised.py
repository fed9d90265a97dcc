"""Learning from gold tags alone."""

from collections.abc import Callable
from typing import TypeAlias

from spacy.tokens import Doc

from ..models.types import Array, Tagger
from .losses import cross_entropy

# Accumulates gradients for a batch of Docs and their words' gold tags. Returns the losses, each
# under the suffix that its name takes after the component's.
Objective: TypeAlias = Callable[[Tagger, list[Doc], Array], dict[str, float]]


def supervised(tagger: Tagger, docs: list[Doc], gold: Array) -> dict[str, float]:
    logits, backprop = tagger.begin_update(docs)
    loss, gradient = cross_entropy(tagger.ops, logits, gold)
    backprop(gradient)
    return {"": loss}
