"""How words are used in raw text, by an encoder's contextual vectors."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

import numpy
from spacy.tokens import Doc

from ...batching import TOKENS_PER_BATCH, batch_by_length
from ...data.document import Extent
from ...data.spans import make_span
from ...encoders.layers import on_host
from ...encoders.types import Array, Encoder


class Usage:
    """Vectors are centred and of length 1, so a product of two is their likeness."""

    def __init__(self, encoder: Encoder, sentences: list[Doc]) -> None:
        self._sentences = sentences
        self._first_rows = list(accumulate(map(len, sentences), initial=0))
        batches = batch_by_length(sentences, TOKENS_PER_BATCH)
        per_doc = [on_host(encoder, own) for batch in batches for own in encoder.predict(batch)]
        vectors = numpy.concatenate(per_doc)
        # (tokens, width), the sentences end to end
        self.vectors = _unit(vectors - vectors.mean(axis=0))

    def rows(self, sentence: int, extent: Extent) -> range:
        span, first = make_span(self._sentences[sentence], extent), self._first_rows[sentence]
        return range(first + span.start, first + span.end)

    def rows_by_word(self) -> dict[str, list[int]]:
        """Of each lower-cased word that is all letters."""
        rows = defaultdict(list)
        for row, token in enumerate(token for doc in self._sentences for token in doc):
            if token.is_alpha:
                rows[token.lower_].append(row)
        return rows

    def centre(self, groups: Iterable[Iterable[int]]) -> Array:
        """Each group of rows has the same say, however large it is."""
        means = [_unit(self.vectors[list(rows)].sum(axis=0)) for rows in groups]
        return _unit(sum(means, numpy.zeros_like(self.vectors[0])))


def _unit(vectors: Array) -> Array:
    return vectors / (numpy.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
