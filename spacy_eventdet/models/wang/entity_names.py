"""Tell a pretrained encoder about entities in the one way that it understands: in words."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ...events import ENTITIES_KEY
from ..rewriting import Brackets, insert_brackets, read_original
from ..types import Encoder
from .annotations import read_entities


def build_entity_names(encoder: Encoder, *, spans_key: str | None = ENTITIES_KEY) -> Encoder:
    """`encoder` reads "[cell: tumor cells ] grow", and its rows for the added words are dropped.

    spans_key: The span group that holds the entities. A Doc without it must have `doc.ents`.
    """
    return Model(
        f"entity_names({encoder.name})",
        partial(_forward, spans_key),
        init=_init,
        layers=[encoder],
        dims={"nO": None},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.set_dim("nO", model.layers[0].initialize(X=X).get_dim("nO"))


def _forward(
    spans_key: str | None, model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    named = [insert_brackets(doc, _brackets(doc, spans_key)) for doc in docs]
    outputs, backprop_encoder = model.layers[0]([doc for doc, _ in named], is_train)
    kept = [model.ops.asarray(numpy.flatnonzero(is_original)) for _, is_original in named]

    def backprop(d_kept: list[Floats2d]) -> list[Doc]:
        d_outputs = [model.ops.xp.zeros_like(output) for output in outputs]
        for d_output, rows, d_rows in zip(d_outputs, kept, d_kept, strict=True):
            d_output[rows] = d_rows
        return backprop_encoder(d_outputs)

    return [output[rows] for output, rows in zip(outputs, kept, strict=True)], backprop


def _brackets(doc: Doc, spans_key: str | None) -> list[Brackets]:
    numbers, labels = read_original(doc, partial(read_entities, spans_key=spans_key)).T
    cuts = numpy.flatnonzero(numpy.diff(numbers.astype(int), prepend=0, append=0)).tolist()
    return [
        Brackets(start, end, f"[{_as_words(doc.vocab.strings[int(labels[start])])}:", "]")
        for start, end in pairwise(cuts)
        if numbers[start]
    ]


def _as_words(label: str) -> str:
    return label.replace("_", " ").lower()
