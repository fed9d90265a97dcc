"""Gold triggers as tags on the tokens that the model sees."""

from collections.abc import Iterable, Sequence

import numpy
from spacy.attrs import ORTH
from spacy.tokens import Span
from spacy.training import Example

from ..data.codec import get_triggers
from ..encoders.types import Array
from ..errors import EventDetError
from ..heads.triggers import encode_tags


def gold_tags(examples: Iterable[Example], spans_key: str, labels: Sequence[str]) -> Array:
    """One tag a word, the examples end to end."""
    return numpy.concatenate(
        [encode_tags(eg.x, _gold_spans(eg, spans_key, labels), labels) for eg in examples]
    )


def _gold_spans(example: Example, spans_key: str, labels: Sequence[str]) -> list[Span]:
    predicted, reference = example.x, example.y
    if spans_key not in reference.spans:
        raise EventDetError(
            f'The example {reference.text[:40]!r} has no doc.spans["{spans_key}"], so it is '
            "unlabelled. If it has no events, give it an empty list."
        )
    spans = list(reference.spans[spans_key])
    for span in spans:
        if span.label_ not in labels:
            raise EventDetError(
                f"The model has no event type {span.label_!r}: call add_label, or initialize "
                "it with examples of every type."
            )
    if numpy.array_equal(predicted.to_array(ORTH), reference.to_array(ORTH)):
        return spans
    if predicted.text == reference.text:
        # A trigger that was widened to the reference's tokens may fit the predicted ones.
        triggers = sorted(get_triggers(reference, spans_key))
        return [
            span for t in triggers if (span := predicted.char_span(*t, alignment_mode="expand"))
        ]
    # spaCy's own span alignment would drop a trigger that lies inside a token.
    to_predicted = example.alignment.y2x
    aligned = ((to_predicted[span.start : span.end], span.label_) for span in spans)
    return [
        Span(predicted, tokens.min(), tokens.max() + 1, label)
        for tokens, label in aligned
        if len(tokens)
    ]
