"""What the trigger head should say about each word of an example.

Gold labels give the tags that a word may have. Where they are partial, that is more than one, and
training leaves the choice among those alone. A teacher gives each word a distribution over tags.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from spacy.training import Example

from ...data.codec import get_complete_for, get_records, get_skipped
from ...data.document import Extent
from ...encoders.layers import on_device, softmax
from ...encoders.reading import read_words
from ...encoders.rewriting import original_of
from ...encoders.types import Array
from ...errors import EventDetError
from .tagger import Tagger
from .tags import begin_tag, count_tags, tags_of

_TEACHER = "spacy_eventdet.teacher"


def taught_example(doc: Doc, probabilities: Array) -> Example:
    """An example with a teacher's targets. A word's row adds up to its weight in the loss."""
    reference = original_of(doc).copy()
    reference.user_data[_TEACHER] = probabilities
    return Example(doc, reference)


def make_targets(
    tagger: Tagger,
    examples: list[Example],
    logits: Array,
    key: str,
    labels: Sequence[str],
    unlabelled_types: Collection[str] = (),
) -> Array:
    """A distribution for each word. `logits` share it out among the tags that the labels allow."""
    if all(_TEACHER in eg.y.user_data for eg in examples):
        taught = [eg.y.user_data[_TEACHER] for eg in examples]
        return on_device(tagger, numpy.concatenate(taught), "float32")
    allowed = on_device(tagger, allowed_tags(examples, key, labels, unlabelled_types))
    return softmax(tagger, tagger.ops.xp.where(allowed, logits, -numpy.inf))


def gold_tags(examples: list[Example], key: str, labels: Sequence[str]) -> Array:
    """Each word's tag, or -1 where the labels allow several."""
    allowed = allowed_tags(examples, key, labels)
    return numpy.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), -1)


def allowed_tags(
    examples: list[Example], key: str, labels: Sequence[str], unlabelled_types: Collection[str] = ()
) -> Array:
    """(words, tags). `unlabelled_types` are left open in examples that have no `complete_for`."""
    reading = read_words([original_of(eg.x) for eg in examples])
    allowed = numpy.zeros((len(reading.tokens), count_tags(len(labels))), dtype=bool)
    allowed[:, 0] = True
    for eg, (first, end) in zip(examples, pairwise(reading.bounds(len(examples))), strict=True):
        if key not in eg.y.spans:
            raise EventDetError(
                f'The example {eg.y.text[:40]!r} has no doc.spans["{key}"], so it is unlabelled. '
                "If it has no events, give it an empty list."
            )
        complete_for = get_complete_for(eg.y, key)
        if open_types := unlabelled_types if complete_for is None else set(labels) - complete_for:
            allowed[first:end] |= tags_of(open_types, labels)
        offsets = _in_reference(eg, reading.starts[first:end], reading.ends[first:end])
        _allow_events(allowed[first:end], *offsets, eg.y, key, labels)
    return allowed


def _allow_events(
    allowed: Array, starts: Array, ends: Array, gold: Doc, key: str, labels: Sequence[str]
) -> None:
    def words_of(extent: Extent) -> tuple[int, int]:
        return int(ends.searchsorted(extent.start, "right")), int(starts.searchsorted(extent.end))

    events = get_records(gold, key)
    if unknown := sorted({event.label for event in events} - set(labels)):
        raise EventDetError(
            f"The model has no event type {unknown[0]!r}: call add_label, or initialize it with "
            "examples of every type."
        )
    # Of triggers that overlap, the longest and then the first is learnt, with any of its types.
    learnt: dict[tuple[int, int], list[str]] = {}
    unlearnt = get_skipped(gold, key)
    is_taken = numpy.zeros(len(allowed), dtype=bool)
    placed = [(words_of(event.trigger), event) for event in events]
    for (first, end), event in sorted(placed, key=lambda pair: pair[0][0] - pair[0][1]):
        if event.has_gap or ((first, end) not in learnt and is_taken[first:end].any()):
            unlearnt.append(event.trigger)
        elif first < end:
            learnt.setdefault((first, end), []).append(event.label)
            is_taken[first:end] = True
    for extent in unlearnt:
        allowed[slice(*words_of(extent))] |= tags_of(
            [extent.label] if extent.label else labels, labels
        )
    allowed[is_taken] = False
    for (first, end), types in learnt.items():
        for begin in (begin_tag(label, labels) for label in types):
            allowed[first, begin] = allowed[first + 1 : end, begin + 1] = True


def _in_reference(example: Example, starts: Array, ends: Array) -> tuple[Array, Array]:
    """The same offsets in the reference's text, which spaCy lets differ in its white space."""
    x, y = original_of(example.x), example.y
    if numpy.array_equal(x.to_array([ORTH, SPACY]), y.to_array([ORTH, SPACY])):
        return starts, ends
    ours, theirs = (numpy.flatnonzero([not c.isspace() for c in doc.text]) for doc in (x, y))
    if len(ours) != len(theirs):
        raise EventDetError(f"The example {x.text[:40]!r} has another text as its reference.")
    return theirs[ours.searchsorted(starts)], theirs[ours.searchsorted(ends) - 1] + 1
