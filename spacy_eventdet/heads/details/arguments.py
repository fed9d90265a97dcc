"""The argument head's targets, loss and decoding.

For one event and one role, the sentence holds any number of phrases that do not overlap. A phrase's
score is its first word's START logit, its words' INSIDE logits and its last word's END logit, and
a softmax runs over all sets of phrases (a semi-Markov CRF). Roles do not compete, so arguments can
nest and a phrase can have several roles.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy

from ...encoders.types import Array
from .focus import Focus, find_words

N_PARTS = 3
START, INSIDE, END = range(N_PARTS)
# Most words are in no argument. A new role starts out knowing that.
INITIAL_BIAS = -1.5

# No phrase starts where that is less likely than this.
_MIN_PROBABILITY = 0.03
_NEVER = -1e4


class Phrase(NamedTuple):
    """A possible argument of the focus's event number `event`, in the words of its reading."""

    event: int
    role: int
    first: int
    last: int
    probability: float


def marginals(logits: Array, lengths: Array) -> tuple[Array, Array]:
    """P(start), P(inside) and P(end) for each word and role, and log Z for each event and role."""
    is_word = _is_word(lengths)
    parts, log_z = _padded_marginals(logits, is_word)
    return parts[is_word].reshape(logits.shape), log_z


def gold_targets(focus: Focus, roles: Sequence[str]) -> Array:
    """In the form of `marginals`. Of two phrases that overlap in one role, the longer is learnt."""
    targets = numpy.zeros((focus.lengths.sum(), len(roles), N_PARTS), dtype="float32")
    arguments = sorted(
        (argument.start - argument.end, event, roles.index(argument.role), *argument[:2])
        for event, record in enumerate(focus.events)
        for argument in record.arguments or ()
    )
    _, events, role_ids, starts, ends = numpy.array(arguments, dtype=int).reshape(-1, 5).T
    words = find_words(focus.reading, focus.docs[events], starts, ends)
    shifts = (focus.lengths.cumsum() - focus.ends)[events]
    firsts, ends = (own.clip(focus.starts[events], focus.ends[events]) + shifts for own in words)
    for first, end, role in zip(firsts.tolist(), ends.tolist(), role_ids.tolist(), strict=True):
        if first < end and not targets[first:end, role].any():
            own = targets[first:end, role]
            own[0, START] = own[:, INSIDE] = own[-1, END] = 1
    return targets.reshape(len(targets), -1)


def argument_loss(
    logits: Array, targets: Array, lengths: Array, is_known: Array
) -> tuple[float, Array]:
    """The cross-entropy summed over the events whose arguments are known, and its gradient."""
    expected, log_z = marginals(logits, lengths)
    rows = is_known.repeat(lengths)[:, None]
    loss = log_z[is_known].sum() - (targets * logits * rows).sum()
    return float(loss), (expected - targets) * rows


def decode_phrases(logits: Array, focus: Focus) -> Iterator[Phrase]:
    """The likeliest phrases that do not overlap in a role."""
    parts, _ = _padded_marginals(logits, _is_word(focus.lengths))
    events, firsts, roles = (parts[..., START] >= _MIN_PROBABILITY).nonzero()
    starts, inside, ends = parts[events, :, roles].transpose(2, 0, 1)  # each (candidates, words)
    rows, places = numpy.arange(len(events)), numpy.arange(parts.shape[1])
    is_reached = places >= firsts[:, None]
    # A phrase that has come as far as a word ends there with this chance, wherever it began.
    stops = numpy.minimum(ends / (inside + 1e-9), 1) * is_reached
    stops[:, 1:] *= (1 - stops[:, :-1]).cumprod(axis=1)
    lasts = stops.argmax(axis=1)
    exact = starts[rows, firsts] * stops[rows, lasts]
    somewhere = (inside * (is_reached & (places <= lasts[:, None]))).max(axis=1)
    # Between the chances that it is exactly right and that it is nearly so.
    probabilities = (exact * somewhere) ** 0.5

    taken: dict[tuple[int, int], list[Phrase]] = {}
    columns = events, roles, firsts + focus.starts[events], lasts + focus.starts[events]
    order = numpy.argsort(-exact, kind="stable")
    for phrase in map(Phrase, *(column[order].tolist() for column in (*columns, probabilities))):
        others = taken.setdefault(phrase[:2], [])
        if all(other.last < phrase.first or phrase.last < other.first for other in others):
            others.append(phrase)
            yield phrase


def _is_word(lengths: Array) -> Array:
    return numpy.arange(lengths.max()) < lengths[:, None]


def _padded_marginals(logits: Array, is_word: Array) -> tuple[Array, Array]:
    """(events, words, roles, parts), by the forward-backward algorithm."""
    padded = numpy.full((*is_word.shape, logits.shape[1] // N_PARTS, N_PARTS), _NEVER, "float32")
    padded[is_word] = logits.reshape(len(logits), *padded.shape[2:])
    start, inside, end = padded.transpose(3, 1, 0, 2)  # each (words, events, roles)
    open_before, closed_before = _log_sums(start, inside, end)
    open_after, closed_after = (s[::-1] for s in _log_sums(end[::-1], inside[::-1], start[::-1]))
    log_z = closed_before[-1]
    parts = [
        closed_before[:-1] + start + open_after,
        open_before + open_after - inside,
        open_before + end + closed_after[1:],
    ]
    return numpy.exp(numpy.stack(parts) - log_z).transpose(2, 1, 3, 0), log_z


def _log_sums(start: Array, inside: Array, end: Array) -> tuple[Array, Array]:
    """Over all labellings so far: with a phrase open at each word, and with none open before it."""
    is_open = numpy.empty(start.shape, "float32")
    is_closed = numpy.zeros((len(start) + 1, *start.shape[1:]), "float32")
    for t in range(len(start)):
        begun = is_closed[t] + start[t]
        is_open[t] = (_log_add(begun, is_open[t - 1]) if t else begun) + inside[t]
        is_closed[t + 1] = _log_add(is_closed[t], is_open[t] + end[t])
    return is_open, is_closed


def _log_add(a: Array, b: Array) -> Array:
    """`numpy.logaddexp`, which takes several times as long."""
    larger = numpy.maximum(a, b)
    return larger + numpy.log(1 + numpy.exp(numpy.maximum(a + b - 2 * larger, -30)))
