"""The POS and distance features: learnt embeddings of what a tagger and a parser say."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from spacy.tokens import Doc
from thinc.api import HashEmbed, Model
from thinc.types import Floats2d

from ...data.codec import ENTITIES_KEY
from ..rewriting import read_original
from ..types import Array, Encoder
from ..words import split_by_doc
from .annotations import read_entities, read_heads, read_tags

# Hashed, so that any tag set and any entity types fit.
_ROWS = 512


def build_pos_embed(width: int = 32) -> Encoder:
    return _embed("pos_embed", _tag_keys, 1, width)


def build_entity_distance(
    width: int = 32,
    *,
    max_distance: int = 8,
    spans_key: str = ENTITIES_KEY,
    entity_types: bool = False,
) -> Encoder:
    """An embedding of the number of dependency arcs from a word to the nearest entity.

    max_distance: Longer paths count as this long. "No entity in the sentence" has its own value.
    spans_key: The span group that holds the entities. A Doc without it must have `doc.ents`.
    entity_types: Also embed that entity's type, and the distance and type of the nearest entity
        below the word in the tree, which is likely to be an event's theme.
    """
    read = partial(_distance_keys, max_distance, spans_key, entity_types)
    return _embed("entity_distance", read, 4 if entity_types else 1, width)


def nearest_entities(heads: Array, is_entity: Array, *, below: bool = False) -> tuple[Array, Array]:
    """The arcs from each token to the nearest entity token, and that token; -1 if there is none."""
    n = len(heads)
    # One number holds both, so that the smallest is the nearest, and then the first.
    unreached = n * n + n
    best = numpy.where(is_entity, numpy.arange(n), unreached)
    while True:
        nearer = best.copy() if below else numpy.minimum(best, best[heads] + n)
        numpy.minimum.at(nearer, heads, best + n)
        if numpy.array_equal(nearer, best):
            distances, tokens = numpy.where(best < unreached, numpy.divmod(best, max(n, 1)), -1)
            return distances, tokens
        best = nearer


def _tag_keys(doc: Doc) -> Array:
    return read_tags(doc)[:, None]


def _distance_keys(max_distance: int, spans_key: str, entity_types: bool, doc: Doc) -> Array:
    heads, labels = read_heads(doc), read_entities(doc, spans_key)
    columns = []
    for below in (False, True) if entity_types else (False,):
        distances, tokens = nearest_entities(heads, labels > 0, below=below)
        columns.append((distances.clip(max=max_distance) + 1).astype("uint64"))
        if entity_types:
            columns.append(labels[tokens] * (tokens >= 0))
    return numpy.column_stack(columns)


def _embed(name: str, read: Callable[[Doc], Array], n_columns: int, width: int) -> Encoder:
    """`read` gives each token `n_columns` keys, whose embeddings are set side by side."""
    return Model(
        name,
        partial(_forward, read),
        init=_init,
        layers=[HashEmbed(width, _ROWS, seed=column) for column in range(n_columns)],
        dims={"nO": n_columns * width},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    for layer in model.layers:
        layer.initialize()


def _forward(
    read: Callable[[Doc], Array], model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    ops: Any = model.ops
    keys = numpy.concatenate([read_original(doc, read) for doc in docs])
    results = [
        layer(ops.asarray(numpy.ascontiguousarray(column)), is_train)
        for layer, column in zip(model.layers, keys.T, strict=True)
    ]

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        d_parts = ops.xp.hsplit(ops.xp.concatenate(d_outputs), len(results))
        for (_, backprop_layer), d_part in zip(results, d_parts, strict=True):
            backprop_layer(ops.as_contig(d_part))
        return []

    return split_by_doc(ops.xp.hstack([vectors for vectors, _ in results]), docs), backprop
