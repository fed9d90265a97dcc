"""Our JSONL, and the records with character spans that Prodigy, doccano and spaCy users write."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...data.document import FACTUALITIES, Document, Record
from ...errors import EventDetError
from ..fields import find_field, from_fields
from ..gold.acceptance import UNACCEPTED, take_unchecked
from ..gold.draft import Draft, Kind, Link, Mention, make_mention, missing, other_keys
from ..gold.refusals import SPAN_EXAMPLE, annotation_fields, unknown_fields
from ..gold.resolving import with_entities
from ..options import Offsets, ReadOptions

logger = logging.getLogger(__name__)

_SPAN_FIELDS = ("spans", "label", "labels", "entities")
# What a span says of itself, or what a tool keeps there for its own use.
_SPAN_KEYS = {
    *("start", "end", "start_offset", "end_offset", "label", "text", "score", "id"),
    *("arguments", "discontinuous", "token_start", "token_end", "answer", "source", "input_hash"),
    *("user", "document", "created_at", "updated_at", "model"),
}
# Prodigy's interfaces in which a person marks every span.
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "relations", "blocks")
# doccano counts as JavaScript does. Some versions take a Windows line end for one character.
_DOCCANO_OFFSETS: tuple[Offsets, ...] = ("utf-16", "utf-16-lf")


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    if not find_field(record, options.text_field):
        has_spans = any(_has_spans(record.get(name)) for name in _SPAN_FIELDS)
        if "label" in record and isinstance(record.get("data"), str):  # doccano 1.3
            record = {options.text_field if key == "data" else key: v for key, v in record.items()}
        elif not has_spans and (names := annotation_fields(record)):
            raise unknown_fields(place, names)  # --text-field would be no help
    document = from_fields(record, place, options)
    if _is_doccano_by_user(document.fields):
        yield from _split_by_user(document)
    else:
        yield _draft(document)


def parse_unlabelled(record: Record, place: str, options: ReadOptions) -> Document:
    """Every field is carried through. "entities" is also input, if it holds spans of the text."""
    document = from_fields(record, place, options)
    if not _is_span_list(spans := document.fields.get("entities"), "start"):
        return document
    draft = Draft(**vars(document), offsets=("characters",))
    draft.entities, draft.has_entities = [], True
    draft.mentions = [_mention(span, "entity") for span in spans or ()]
    try:
        return with_entities(draft)
    except EventDetError as error:
        logger.warning("%s The record's entities are carried through, but not used.", error)
        return document


def _draft(document: Document) -> Draft:
    draft = Draft(**vars(document), offsets=("characters",))
    fields = draft.fields
    if fields.get("answer") in ("reject", "ignore"):
        draft.rejected = "rejected or ignored in Prodigy"
        return draft
    if take_unchecked(fields):
        draft.rejected = UNACCEPTED
        return draft
    fields.pop("tokens", None)
    spans = _pop_spans(draft)
    draft.has_entities = _has_spans(fields.get("entities"))
    entities = fields.pop("entities") if draft.has_entities else []
    draft.mentions = [_mention(span, "span") for span in spans or ()]
    draft.mentions += [_mention(span, "entity") for span in entities]
    if spans is not None:
        draft.events = []
        _read_relations(draft, spans + entities)
    if _is_span_list(fields.get("skipped"), "start"):
        draft.mentions += [_mention(span, "skipped") for span in fields.pop("skipped")]
    draft.take_complete_for()
    draft.passed_over = annotation_fields(fields)
    return draft


def _pop_spans(draft: Draft) -> list[Any] | None:
    fields = draft.fields
    is_manual = _check_prodigy_view(draft)
    names = [name for name in ("label", "labels", "entities") if _is_doccano_list(name, fields)]
    # doccano gives back the fields that it imported, beside its own and "Comments".
    filled = [name for name in ("spans", *names) if fields.get(name)]
    if "Comments" in fields and len(filled) > 1:
        raise EventDetError(
            f"{draft.place}: both {filled[0]!r} and {filled[1]!r} hold spans, and one may be older "
            "than the work in doccano. Remove the field that is not gold."
        )
    if (name := find_field(fields, "spans")) or is_manual:
        spans = fields.pop(name or "spans", None)
        if spans is None:
            return [] if is_manual else None  # Prodigy leaves an empty list out
        if not isinstance(spans, list):
            raise EventDetError(
                f'{draft.place}: "spans" is {spans!r:.60}. Write a list, like [{SPAN_EXAMPLE}].'
            )
        draft.is_ours = "answer" not in fields
        kept = [s for s in spans if not isinstance(s, dict) or s.get("answer") != "reject"]
        draft.unread["spans rejected in Prodigy"] += len(spans) - len(kept)
        return kept
    if not names:
        return None
    spans = fields.pop(max(names, key=lambda name: bool(fields[name])))
    draft.maybe_unlabelled = not spans
    # doccano gives every record an id. Scripts write these fields too, and count in either way.
    is_export = draft.id != draft.place and not (spans and _is_span_list(spans, "start"))
    draft.offsets = _DOCCANO_OFFSETS if is_export else ("characters", "utf-16")
    return spans


def _is_doccano_list(name: str, fields: Record) -> bool:
    """Its "entities" come with relations or categories. Without those, they are given entities."""
    spans = fields.get(name)
    if name == "entities" and "relations" not in fields:
        is_ours = spans and _is_span_list(spans, "start")
        return isinstance(fields.get("cats"), list) and _is_span_list(spans) and not is_ours
    return isinstance(spans, list) and not any(isinstance(span, str) for span in spans)


def _check_prodigy_view(draft: Draft) -> bool:
    """Whether a person marked the spans in Prodigy. Raises if they only answered a question."""
    fields = draft.fields
    view = fields.get("_view_id") or ("choice" if {"options", "accept"} <= fields.keys() else None)
    view = view or ("ner" if fields.get("_is_binary") else None)
    if view == "review":
        view, draft.is_final = fields.get("view_id", "blocks"), True
        draft.annotator = "review"
    if view is not None and view not in _MANUAL_VIEWS:
        raise EventDetError(
            f"{draft.place}: Prodigy's {view!r} view asks for a choice, or yes or no on one span, "
            "so triggers may be unmarked. Mark them all with ner.manual or spans.manual, and "
            "export that."
        )
    return view not in (None, "blocks") and fields.get("answer") == "accept"


def _read_relations(draft: Draft, spans: list[Any]) -> None:
    relations = draft.fields.get("relations")
    if not isinstance(relations, list):
        return
    del draft.fields["relations"]
    pairs = zip(spans, draft.mentions, strict=True)
    by_id = {str(span.get("id")): mention for span, mention in pairs if isinstance(span, dict)}
    by_place = {(*mention.fragments, mention.label): mention for mention in draft.mentions}
    by_offsets = {tuple(mention.fragments): mention for mention in draft.mentions}

    def prodigy_end(span: Record) -> Mention:
        # It may be a token that is in no span.
        own = make_mention(span.get("start"), span.get("end"), span.get("label"), "filler")
        return by_place.get((*own.fragments, own.label)) or by_offsets.get((*own.fragments,), own)

    draft.links = []
    for relation in relations:
        match relation:
            case {"from_id": source, "to_id": target}:
                ends = [by_id.get(str(id_)) or missing(id_) for id_ in (source, target)]
            case {"head_span": dict(source), "child_span": dict(target)}:
                ends = [prodigy_end(source), prodigy_end(target)]
            case _:
                draft.unread["relations of an unknown form"] += 1
                continue
        role = relation.get("label") or relation.get("type") or ""
        draft.links.append(Link(ends[0], ends[1], str(role)))


def _is_doccano_by_user(fields: Record) -> bool:
    spans: Any = None if fields.keys() & set(_SPAN_FIELDS) else fields.get("annotations")
    return _is_span_list(spans, "start_offset") and all("user" in span for span in spans)


def _split_by_user(document: Document) -> Iterator[Draft]:
    """doccano 1.0 has every user's spans in one list, with numbers for labels."""
    spans = document.fields.pop("annotations")
    for user in dict.fromkeys(span["user"] for span in spans) or [None]:
        own = [span for span in spans if span["user"] == user]
        draft = _draft(replace(document, fields=document.fields | {"label": own}))
        draft.offsets = _DOCCANO_OFFSETS
        if any(isinstance(span["label"], int) for span in own):
            what = "documents with doccano's numbers for labels (its text-label export has names)"
            draft.notes.append((what, draft.place))
        yield draft


def _has_spans(value: Any) -> bool:
    """One span shows what a list is, so that a bad one beside it is reported as such."""
    return value == [] or (isinstance(value, list) and any(_is_span_list([s]) for s in value))


def _is_span_list(value: Any, start_key: str | None = None) -> bool:
    """Whether it is a list of spans in any form or, given its key for the start, in that form."""

    def is_span(span: Any) -> bool:
        match span:
            case {"start": _, "end": _, "label": _} | {"start_offset": _, "label": _}:
                return start_key is None or start_key in span
            case [int() | float(), _, str()]:
                return start_key is None
        return False

    return isinstance(value, list) and all(map(is_span, value))


def _mention(span: Any, kind: Kind) -> Mention:
    match span:
        case {"start": start, "end": end} | {"start_offset": start, "end_offset": end}:
            mention = make_mention(start, end, span.get("label"), kind, span.get("text"))
        case [start, end, str(label)]:
            return make_mention(start, end, label, kind)
        case _:
            name = span.get("label") if isinstance(span, dict) else None
            problem = f"{span!r:.80} is not a span. Write it like {SPAN_EXAMPLE}."
            return Mention([], name.strip() if isinstance(name, str) else "", kind, problem=problem)
    mention.has_gap = span.get("discontinuous") is True
    mention.attributes = other_keys(span, _SPAN_KEYS)
    if span.get("type") == "span":  # Prodigy says so of them all
        del mention.attributes["type"]
    if str(span.get("factuality") or "actual").strip().lower() not in FACTUALITIES:
        mention.problem = (
            f"the factuality {span['factuality']!r:.40} is unknown. Write one of "
            f"{', '.join(FACTUALITIES)}, or leave it out."
        )
    if (arguments := span.get("arguments")) is not None:
        listed = arguments if isinstance(arguments, list) else [arguments]
        mention.arguments = list(map(_argument, listed))
    return mention


def _argument(argument: Any) -> tuple[str, Mention]:
    match argument:
        case {"start": start, "end": end, "role": str(role)} if role.strip():
            filler = make_mention(start, end, role, "filler", argument.get("text"))
            filler.attributes = other_keys(argument, {"start", "end", "role", "text", "score"})
            return role.strip(), filler
    problem = (
        f'{argument!r:.80} is not an argument. Write it like {{"start": 0, "end": 6, "role": '
        '"agent"}.'
    )
    return "", Mention([], "", "filler", problem=problem)
