"""What the details model should say about the events of some examples, and its loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy
from spacy.tokens import Doc
from spacy.training import Example

from ...data.codec import get_records
from ...data.document import EventRecord, Extent
from ...encoders.layers import on_device, on_host, softmax
from ...encoders.types import Array
from ...errors import EventDetError
from ..losses import kl_divergence
from .arguments import argument_loss, gold_targets, marginals
from .focus import Focus, focus_on
from .network import DetailsModel, Logits

# For each trigger, a teacher's probabilities, in the form of the logits.
Taught = dict[Extent, Logits]

_TEACHER = "spacy_eventdet.details_teacher"
# An event has one factuality and several arguments, which would drown it.
FACTUALITY_WEIGHT = 3.0


class Targets(NamedTuple):
    arguments: Array
    # A row of zeros where it is not known.
    factuality: Array
    # For each event, whether its arguments are known.
    has_arguments: Array


def taught_example(doc: Doc, taught: Taught) -> Example:
    """An example that teaches a teacher's probabilities for these triggers of the Doc."""
    doc.user_data[_TEACHER] = taught
    return Example(doc, doc)


def probabilities(model: DetailsModel, focus: Focus) -> list[Logits]:
    """What a teacher says of each event."""
    logits = model.predict(focus)
    arguments, _ = marginals(on_host(model, logits.arguments), focus.lengths)
    factuality = on_host(model, softmax(model, logits.factuality))
    return list(map(Logits, numpy.split(arguments, focus.lengths.cumsum()[:-1]), factuality))


def described_events(example: Example, key: str) -> list[EventRecord]:
    """The reference's events from which there is something to learn."""
    if _TEACHER in example.y.user_data:
        return [EventRecord(*trigger) for trigger in example.y.user_data[_TEACHER]]
    events = get_records(example.y, key)
    return [e for e in events if (e.factuality or e.arguments is not None) and not e.has_gap]


def make_targets(
    examples: list[Example], key: str, roles: Sequence[str], values: Sequence[str]
) -> tuple[Focus, Targets]:
    """The model learns on the gold triggers, whatever a detector would find."""
    docs = [eg.x if eg.x is eg.y or eg.x.text == eg.y.text else eg.y for eg in examples]
    focus = focus_on(docs, [described_events(eg, key) for eg in examples])
    given = {argument.role for event in focus.events for argument in event.arguments or ()}
    given |= {event.factuality for event in focus.events if event.factuality}
    if unknown := sorted(given - {*roles, *values}):
        raise EventDetError(
            f"The model has no role or factuality {unknown[0]!r}: initialize it with examples of "
            "every one."
        )
    targets = Targets(
        gold_targets(focus, roles),
        numpy.array([[e.factuality == value for value in values] for e in focus.events], "float32"),
        numpy.array([event.arguments is not None for event in focus.events], dtype=bool),
    )
    rows = zip(focus.docs.tolist(), focus.lengths.cumsum().tolist(), focus.events, strict=True)
    for index, (doc, end, event) in enumerate(rows):
        if taught := examples[doc].y.user_data.get(_TEACHER):
            arguments, targets.factuality[index] = taught[event.trigger]
            targets.arguments[end - len(arguments) : end] = arguments
            targets.has_arguments[index] = True
    return focus, targets


def details_loss(
    model: DetailsModel, focus: Focus, logits: Logits, targets: Targets
) -> tuple[float, Logits]:
    """The mean over events of both heads' cross-entropy, and its gradient."""
    n_events = len(focus.events)
    loss, d_arguments = argument_loss(
        on_host(model, logits.arguments), targets.arguments, focus.lengths, targets.has_arguments
    )
    other, d_factuality = kl_divergence(
        model, on_device(model, targets.factuality), logits.factuality
    )
    d_logits = Logits(on_device(model, d_arguments / n_events), FACTUALITY_WEIGHT * d_factuality)
    return loss / n_events + FACTUALITY_WEIGHT * other, d_logits
