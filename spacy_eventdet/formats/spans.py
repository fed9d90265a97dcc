"""Records with character spans: our own, Prodigy's and doccano's."""

import logging
import re
from typing import Any

from ..data.document import Document, EventRecord, Record
from ..errors import EventDetError
from .fields import find_field, from_fields
from .items import keep_as_triggers
from .offsets import Mention, locate
from .options import ReadOptions

logger = logging.getLogger(__name__)

_WHOLE_NUMBER = re.compile(r"\d+(\.0)?")  # data frames turn 7 into 7.0 or "7"


def parse(record: Record, place: str, options: ReadOptions) -> Document:
    if "data" in record and "label" in record and not find_field(record, options.text_field):
        record = {options.text_field if key == "data" else key: v for key, v in record.items()}
    document = from_fields(record, place, options)
    fields = document.fields
    if fields.get("answer") in ("reject", "ignore"):
        document.rejected = True
        return document
    if fields.get("_view_id") == "ner":
        raise EventDetError(
            f"{place}: this is Prodigy's yes or no on one span, so other triggers may be unmarked. "
            "Complete the annotations with ner.silver-to-gold, and export those."
        )
    fields.pop("tokens", None)
    if (types := fields.pop("complete_for", None)) is not None:
        document.complete_for = frozenset(types)
    name = find_field(fields, "spans")
    spans = fields.pop(name) if name else _pop_doccano_spans(document)
    document.has_entities = _is_span_list(fields.get("entities"))
    entities = fields.pop("entities") if document.has_entities else []
    mentions = [_mention(span, place) for span in [*(spans or ()), *entities]]
    found = [located.span for located in locate(document.text, mentions)]
    if spans is not None:
        document.events = [EventRecord(*span) for span in found[: len(spans)]]
    document.entities = found[len(spans or ()) :]
    keep_as_triggers(document, options.types)
    return document


def parse_unlabelled(record: Record, place: str, options: ReadOptions) -> Document:
    """Every field is carried through. "entities" is also input, if it holds spans of the text."""
    document = from_fields(record, place, options)
    if _is_span_list(spans := document.fields.get("entities")):
        try:
            mentions = [_mention(span, place) for span in spans]  # type: ignore[union-attr]
            document.entities = [located.span for located in locate(document.text, mentions)]
            document.has_entities = True
        except EventDetError as error:
            logger.warning("%s The record's entities are carried through, but not used.", error)
    return document


def _pop_doccano_spans(document: Document) -> list[Any] | None:
    fields = document.fields
    for name in ("label", "labels", "entities"):
        spans = fields.get(name)
        if isinstance(spans, list) and (name != "entities" or "relations" in fields):
            document.maybe_unlabelled = not spans
            return fields.pop(name)
    return None


def _is_span_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(span, dict) and {"start", "end", "label"} <= span.keys() for span in value
    )


def _mention(span: Any, place: str) -> Mention:
    match span:
        case (
            {"start": start, "end": end, "label": str(label)}
            | {"start_offset": start, "end_offset": end, "label": str(label)}
            | [start, end, str(label)]
        ) if label.strip() and all(_WHOLE_NUMBER.fullmatch(str(at)) for at in (start, end)):
            quote = span.get("text") if isinstance(span, dict) else None
            return Mention([(int(float(start)), int(float(end)))], label.strip(), quote, place)
    raise EventDetError(
        f"{place}: {span!r:.80} is not a span. "
        'Write it like {"start": 7, "end": 15, "label": "Arrest"}.'
    )
