"""A tag for each token: BIO and its variants, or bare types. Also Hugging Face's lists of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...data.document import Extent, Record
from ...errors import EventDetError
from ..fields import find_field
from ..gold.account import describe
from ..gold.draft import Draft
from ..gold.refusals import annotation_fields
from ..options import ReadOptions
from .tokens import TokenText

TAG = re.compile(r"O|[BIESLU]-.+")
BARE_TYPE = re.compile(r"[^\W\d_o]")  # not a 0, an o or a dash that was meant for O

_UNTYPED = "Event"
_TAG_FIELD = re.compile(r"(\b|_)(tag|label|ner|bio|iob|event|trigger)s?(\b|_|\d)", re.I)
_GRAMMAR_FIELD = re.compile(r"(\b|_)([ux]?pos|chunk|dep|deprel|lemma)s?(\b|_)", re.I)


def matches(record: Record, options: ReadOptions) -> bool:
    name = _token_field(record, options)
    if name is None:
        return False
    if not isinstance(record.get(find_field(record, options.text_field) or ""), str):
        return True
    return options.labelled and "spans" not in record and bool(_tag_fields(record, name))


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    name = _token_field(record, options) or "tokens"
    words, fields = record[name], dict(record)
    written = fields.pop(find_field(fields, options.text_field) or "", None)
    id_ = fields.pop(find_field(fields, options.id_field or "id") or "", None)
    names = _tag_fields(record, name) if options.labelled else []
    if len(numbered := [key for key in names if _are_numbers(record[key])]) > 1:
        raise EventDetError(
            f"{place}: {' and '.join(map(repr, numbered))} have numbers for tags, and --tag-names "
            "can name only one list. Remove the others, or write the names in place of the numbers."
        )
    columns = {key: _name_tags(record[key], key, place, options) for key in names}
    for key, tags in columns.items():
        if len(tags) != len(words):
            raise EventDetError(
                f"{place}: {key!r} has {len(tags)} tags for {len(words)} tokens. Give each one tag."
            )
    draft = from_tags(words, columns, place, written if isinstance(written, str) else None)
    draft.id = place if id_ is None else id_
    draft.fields = {key: value for key, value in fields.items() if key not in (name, *names)}
    draft.passed_over = annotation_fields(draft.fields)
    draft.passed_over += filter(_GRAMMAR_FIELD.search, draft.fields if columns else ())
    yield draft


def from_tags(
    words: Sequence[str], columns: dict[str, list[str]], place: str, written: str | None = None
) -> Draft:
    tokens = TokenText()
    tokens.add_sentence(words, written)
    draft = Draft(tokens.text, place, events=[] if columns else None)
    for layer, written_tags in columns.items():
        tags = list(map(_respell, written_tags))
        for start, end, label in _decode(tags):
            mention = tokens.mention(start, end, label, "span")
            mention.layer = layer
            draft.mentions.append(mention)
            if end - start > 1 and not TAG.fullmatch(tags[start]):
                where = describe(draft, Extent(*mention.fragments[0], label))
                draft.notes.append(("runs of a tag with no B- or I-, read as one span", where))
    return draft


def _respell(tag: str) -> str:
    """Other ways to write B-Type are B_Type, b-Type, Type-B and, with only one type, B."""
    if TAG.fullmatch(tag):
        return tag
    if match := re.fullmatch(r"([BI])(?:_(.+))?", tag) or re.fullmatch(r"([bi])-(.+)", tag):
        return f"{match[1].upper()}-{match[2] or _UNTYPED}"
    return re.sub(r"^(.+)[-_]([BI])$", r"\2-\1", tag)


def _decode(tags: list[str]) -> list[tuple[int, int, str]]:
    """Spans from BIO, IOB1, BIOES or BILOU tags. A bare type counts as an I- tag."""
    tags = [tag if TAG.fullmatch(tag) else f"I-{tag}" for tag in tags]
    spans: list[tuple[int, int, str]] = []
    for index, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        if tag[0] in "IEL" and before[0] in "BI" and before[2:] == tag[2:]:
            spans[-1] = (spans[-1][0], index + 1, tag[2:])
        elif tag != "O":
            spans.append((index, index + 1, tag[2:]))
    return spans


def _token_field(record: Record, options: ReadOptions) -> str | None:
    # With no tags beside it, a list under another name may be of paragraphs or word pieces.
    usual = ["tokens", "words"]
    wanted = [options.text_field, *usual, "sentence", "token"] if options.labelled else usual
    names = (find_field(record, name) for name in wanted)
    return next((name for name in names if name and _is_list_of(record.get(name), str)), None)


def _tag_fields(record: Record, token_field: str) -> list[str]:
    def holds_tags(name: str, value: Any) -> bool:
        if name == token_field or _GRAMMAR_FIELD.search(name) or not _is_list_of(value, str | int):
            return False
        if value and all(isinstance(tag, str) for tag in value):
            if all(map(TAG.fullmatch, value)):
                return True
            # A list of topics or trigger words may have such a name too.
            if "O" not in value and len(value) != len(record[token_field]):
                return False
        return bool(_TAG_FIELD.search(name) and (value or not record[token_field]))

    return [name for name, value in record.items() if holds_tags(name, value)]


def _name_tags(tags: list[Any], field: str, place: str, options: ReadOptions) -> list[str]:
    if not _are_numbers(tags):
        tags = [str(tag).strip() for tag in tags]
        if odd := [tag for tag in tags if not BARE_TYPE.search(tag)]:
            raise EventDetError(
                f"{place}: {field!r} has {odd[0]!r} for a tag. Write O for a token with no label."
            )
        return tags
    names = options.tag_names or ()
    if unknown := [tag for tag in tags if not 0 <= int(tag) < len(names)]:
        raise EventDetError(
            f"{place}: {field!r} has the number {unknown[0]} for a tag, which has no name. List "
            "all the tags in the order of their numbers, like --tag-names O,B-Arrest,I-Arrest. A "
            f"Hugging Face data set has them in features[{field!r}].feature.names."
        )
    return [names[int(tag)] for tag in tags]


def _are_numbers(tags: list[Any]) -> bool:
    return bool(tags) and all(re.fullmatch(r"-?\d{1,9}", str(tag)) for tag in tags)


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
