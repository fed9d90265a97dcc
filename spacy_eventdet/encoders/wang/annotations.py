"""What other components must have put on a Doc. No feature runs without its annotation."""

import numpy
from spacy.attrs import HEAD, TAG
from spacy.tokens import Doc

from ...errors import EventDetError
from ..types import Array

_UNLABELLED = 1
_IN_TRAINING = (
    "In training it must also be in frozen_components, and the training corpus needs "
    "annotate = true."
)


def read_tags(doc: Doc) -> Array:
    _require(doc, "TAG", "The POS feature needs a tagger, such as en_core_web_sm's,")
    return doc.to_array(TAG)


def read_heads(doc: Doc) -> Array:
    """The index of each token's head."""
    _require(doc, "DEP", "The distance feature needs a parser, such as en_core_web_sm's,")
    return numpy.arange(len(doc)) + doc.to_array(HEAD).view("int64")


def read_entities(doc: Doc, spans_key: str) -> Array:
    """For each token: the label's hash of the longest entity that it is in, or else 0."""
    if spans_key in doc.spans:
        spans = list(doc.spans[spans_key])
    else:
        _require(
            doc,
            "ENT_IOB",
            f'This model needs entities, in doc.spans["{spans_key}"] or doc.ents. Give them with '
            'the text (.a1 files, or an "entities" list in JSONL). Raw text, also that for EKD and '
            "distillation, needs an entity_ruler, an ner or a span_ruler with annotate_ents",
        )
        spans = list(doc.ents)
    labels = numpy.zeros(len(doc), dtype="uint64")
    for span in sorted(spans, key=len):
        labels[span.start : span.end] = span.label or _UNLABELLED
    return labels


def _require(doc: Doc, attribute: str, need: str) -> None:
    # A tagger or parser leaves a Doc with no words as it is.
    if not doc.has_annotation(attribute) and not doc.text.isspace():
        which = f"{doc.text[:40]!r}" + (
            f" ({doc.user_data['id']})" if "id" in doc.user_data else ""
        )
        raise EventDetError(
            f"{need} before the detector in the pipeline: {which} has not been through one. "
            + _IN_TRAINING
        )
