"""From the trigger head's logits to candidate events."""

from collections.abc import Iterable
from math import log
from typing import NamedTuple

import numpy
from thinc.api import Ops

from ...encoders.reading import Reading
from ...encoders.types import Array

# No candidate is weaker than this. It is fixed, so that spans do not depend on the threshold.
_MIN_PROBABILITY = 0.02


class Candidates(NamedTuple):
    """Possible events, in the order of the text and without overlaps."""

    # For each, the index of its Doc and its characters there.
    docs: Array
    starts: Array
    ends: Array
    types: Array
    probabilities: Array


def decode_tags(ops: Ops, logits: Iterable[Array], reading: Reading) -> Candidates:
    """Candidates from the words' logits, which may come in chunks."""
    tags, probabilities = _best_event_tags(ops, logits)
    (rows,) = (probabilities >= _MIN_PROBABILITY).nonzero()
    doc_ids, probabilities = reading.docs[rows], probabilities[rows]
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
    (firsts,) = (~continues).nonzero()
    sizes = numpy.bincount((~continues).cumsum() - 1)
    means = numpy.add.reduceat(probabilities, firsts) / sizes
    # A tail too weak to be part of its trigger is no trigger of its own either.
    keep = ~follows[firsts]
    firsts, lasts = firsts[keep], (firsts + sizes - 1)[keep]
    starts, ends = reading.starts[rows[firsts]], reading.ends[rows[lasts]]
    return Candidates(doc_ids[firsts], starts, ends, types[firsts], means[keep])


def _best_event_tags(ops: Ops, logits: Iterable[Array]) -> tuple[Array, Array]:
    """Each word's likeliest tag but "no event", and its probability (0 if out of the running)."""
    xp = ops.xp
    all_tags, all_probabilities = [numpy.zeros(0, dtype=int)], [numpy.zeros(0, dtype="float32")]
    for chunk in logits:
        outside = chunk[:, 0].copy()
        chunk[:, 0] = -numpy.inf
        tags = chunk.argmax(axis=1)
        best = chunk[xp.arange(len(chunk)), tags]
        # The softmax is costly, and "no event" alone rules out most words.
        (rows,) = (best - outside >= log(_MIN_PROBABILITY)).nonzero()
        chunk[:, 0] = outside
        odds = chunk[rows]
        odds -= best[rows, None]
        probabilities = xp.zeros(len(best), best.dtype)
        probabilities[rows] = 1 / xp.exp(odds, out=odds).sum(axis=1)
        all_tags.append(ops.to_numpy(tags))
        all_probabilities.append(ops.to_numpy(probabilities))
    return numpy.concatenate(all_tags), numpy.concatenate(all_probabilities)
