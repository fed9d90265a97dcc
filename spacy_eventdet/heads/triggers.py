"""From spans to BIO tags and back. Tag 0 is "no event"; type t has B = 2t + 1 and I = 2t + 2."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy
from spacy.tokens import Doc, Span
from spacy.util import filter_spans
from thinc.api import Ops

from ..encoders.types import Array
from ..encoders.words import word_tokens

# No candidate is weaker than this. It is fixed, so that spans do not depend on the threshold.
_MIN_PROBABILITY = 0.02


class Candidates(NamedTuple):
    """Possible events, in the order of the text and without overlaps."""

    docs: Array
    starts: Array
    ends: Array
    types: Array
    probabilities: Array


def count_tags(n_types: int) -> int:
    return 2 * n_types + 1


def translate_tags(source: Sequence[str], target: Sequence[str]) -> Array:
    """For each tag under the `source` labels, the same tag under the `target` labels."""
    begins = [2 * target.index(label) + 1 for label in source]
    return numpy.array([0, *(tag for begin in begins for tag in (begin, begin + 1))])


def encode_tags(doc: Doc, spans: Iterable[Span], labels: Sequence[str]) -> Array:
    """The tag of each word. Of spans that overlap, the longest is kept."""
    tags = numpy.zeros(len(doc), dtype="int32")
    for span in filter_spans(spans):
        begin = 2 * labels.index(span.label_) + 1
        words = [token.i for token in span if not token.is_space]
        tags[words[1:]] = begin + 1
        tags[words[:1]] = begin
    return tags[word_tokens(doc)]


def decode_tags(ops: Ops, logits: Iterable[Array], docs: Sequence[Doc]) -> Candidates:
    """Candidates from the logits of the Docs' words, which may come in chunks."""
    tags, probabilities = _best_event_tags(ops, logits)
    per_doc = [word_tokens(doc) for doc in docs]
    doc_ids = numpy.repeat(numpy.arange(len(docs)), [len(tokens) for tokens in per_doc])
    rows = numpy.flatnonzero(probabilities >= _MIN_PROBABILITY)
    tokens, doc_ids = numpy.concatenate(per_doc)[rows], doc_ids[rows]
    probabilities = probabilities[rows]
    types, is_inside = numpy.divmod(tags[rows] - 1, 2)

    follows = numpy.zeros(len(rows), dtype=bool)
    follows[1:] = (
        (rows[1:] == rows[:-1] + 1)
        & (doc_ids[1:] == doc_ids[:-1])
        & (types[1:] == types[:-1])
        & (is_inside[1:] == 1)
    )
    # P(I) / P(previous word's tag) is the chance that the trigger goes on.
    continues = follows.copy()
    continues[1:] &= probabilities[1:] >= 0.5 * probabilities[:-1]
    firsts = numpy.flatnonzero(~continues)
    sizes = numpy.bincount(numpy.cumsum(~continues) - 1)
    means = numpy.add.reduceat(probabilities, firsts) / sizes
    # A tail too weak to be part of its trigger is no trigger of its own either.
    keep = ~follows[firsts]
    firsts, lasts = firsts[keep], (firsts + sizes - 1)[keep]
    return Candidates(
        doc_ids[firsts], tokens[firsts], tokens[lasts] + 1, types[firsts], means[keep]
    )


def _best_event_tags(ops: Ops, logits: Iterable[Any]) -> tuple[Array, Array]:
    """Each word's likeliest tag but "no event", and its probability (0 if out of the running)."""
    xp = ops.xp
    all_tags, all_probabilities = [numpy.zeros(0, dtype=int)], [numpy.zeros(0, dtype="float32")]
    for chunk in logits:
        outside = chunk[:, 0].copy()
        chunk[:, 0] = -numpy.inf
        tags = chunk.argmax(axis=1)
        best = chunk[xp.arange(len(chunk)), tags]
        # The softmax is costly, and "no event" alone rules out most words.
        rows = xp.flatnonzero(best - outside >= numpy.log(_MIN_PROBABILITY))
        chunk[:, 0] = outside
        odds = chunk[rows]
        odds -= best[rows, None]
        probabilities = xp.zeros_like(best)
        probabilities[rows] = 1 / xp.exp(odds, out=odds).sum(axis=1)
        all_tags.append(ops.to_numpy(tags))
        all_probabilities.append(ops.to_numpy(probabilities))
    return numpy.concatenate(all_tags), numpy.concatenate(all_probabilities)
