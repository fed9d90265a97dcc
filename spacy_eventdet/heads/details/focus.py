"""The words that are read for each event: its sentence or, in a very long one, its neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy
from spacy.tokens import Doc

from ...data.document import EventRecord
from ...encoders.reading import Reading, read_words
from ...encoders.types import Array
from ...encoders.words import ranges

# In a sentence of over twice as many words, an argument is at most this far from its trigger.
REACH = 50


@dataclass
class Focus:
    """Some events. Arrays have a value for each, and count in the words of `reading`."""

    reading: Reading
    events: list[EventRecord]
    # Which Doc each is in.
    docs: Array
    # The first word that is read, and one past the last.
    starts: Array
    ends: Array
    # The same for the trigger.
    trigger_starts: Array
    trigger_ends: Array

    @property
    def lengths(self) -> Array:
        return self.ends - self.starts

    @property
    def rows(self) -> Array:
        """Every event's words, end to end. A word has a row for each event that reads it."""
        return ranges(self.starts, self.lengths)

    def parts(self, n_rows: int) -> Iterator["Focus"]:
        """Groups of about `n_rows`, with sentences of like length together."""
        order = numpy.lexsort((self.starts, self.lengths))
        cuts = numpy.flatnonzero(numpy.diff(self.lengths[order].cumsum() // n_rows)) + 1
        for part in numpy.split(order, cuts) if self.events else []:
            _, _, *columns = vars(self).values()
            events = [self.events[i] for i in part.tolist()]
            yield Focus(self.reading, events, *(column[part] for column in columns))


def focus_on(docs: Sequence[Doc], events: Sequence[Sequence[EventRecord]]) -> Focus:
    """`events` has a list for each Doc. One whose trigger holds no word is left out."""
    reading = read_words(docs)
    flat = [event for own in events for event in own]
    owners = numpy.arange(len(docs)).repeat([len(own) for own in events])
    offsets = numpy.array([event[:2] for event in flat], dtype=int).reshape(-1, 2)
    first, end = find_words(reading, owners, *offsets.T)
    kept = numpy.flatnonzero(first < end)
    first, end = first[kept], numpy.minimum(end, first + REACH)[kept]

    bounds = numpy.concatenate([[0], reading.words.lengths.cumsum()])
    starts, ends = bounds[bounds.searchsorted(first, "right") - 1], bounds[bounds.searchsorted(end)]
    is_long = ends - starts > 2 * REACH
    starts = numpy.where(is_long, numpy.maximum(starts, first - REACH), starts)
    ends = numpy.where(is_long, numpy.minimum(ends, end + REACH), ends)
    return Focus(reading, [flat[i] for i in kept.tolist()], owners[kept], starts, ends, first, end)


def find_words(reading: Reading, docs: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """For stretches of characters in these Docs, the first word and one past the last."""
    # With the Doc in the high bits, one search finds the Doc and the place in it.
    own, wanted = reading.docs.astype("int64") << 32, docs.astype("int64") << 32
    return (
        (own + reading.ends).searchsorted(wanted + starts, "right"),
        (own + reading.starts).searchsorted(wanted + ends),
    )
