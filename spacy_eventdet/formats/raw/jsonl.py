"""JSON Lines and JSON arrays. Each record's keys tell its layout."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ...data.document import Document, Record
from ...errors import EventDetError
from ..annotations import ace_json, dygie, label_studio, maven, oneie, spans, tags
from ..fields import find_field
from ..files import check_decoded, name_of, open_text
from ..gold.draft import Draft
from ..gold.refusals import REWRITE, unknown_layout
from ..items import Item, attempt_all
from ..options import ReadOptions

# The first that matches a record reads it. If none does, it has character spans or no labels.
LAYOUTS = {
    "maven": maven,
    "oneie": oneie,
    "dygie": dygie,
    "ace-json": ace_json,
    "label-studio": label_studio,
    "tags": tags,
}

_ANNOTATOR_FIELDS = ("_annotator_id", "_session_id", "annotator", "annotator_id")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ARRAY_OF_RECORDS = re.compile(r'\s*(\[(?!\s*")|\{\s*$)')
_WRAPPED_PAIRS = re.compile(r'(?=.*"classes": ?\[).*"annotations": ?\[(\["|null)')


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    with open_text(path, options) as file:
        yield from parse(file, name_of(path), options)


def parse(lines: Iterable[str], name: str, options: ReadOptions) -> Iterator[Item]:
    lines, first = iter(lines), True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if first and (_ARRAY_OF_RECORDS.match(line) or _WRAPPED_PAIRS.match(line)):
            whole = _load("".join(chain([line], lines)), name, number)
            for index, record in enumerate(_records(whole), 1):
                yield from attempt_all(parse_record, record, f"{name}#{index}", options)
        else:
            yield from attempt_all(_parse_line, line, name, number, options)
        first = False


def _records(whole: Any) -> list[Any]:
    match whole:
        # NER Annotator wraps spaCy's pairs so, with null for a text that was skipped.
        case {"classes": list(), "annotations": list(pairs)}:
            return [pair for pair in pairs if pair is not None]
        case list() if not _is_pair(whole):
            return whole
    return [whole]


def _parse_line(line: str, name: str, number: int, options: ReadOptions) -> list[Document]:
    # Files joined with `cat` have a byte-order mark at each seam.
    record = _load(line.lstrip("\ufeff").rstrip(), name, number)
    return parse_record(record, f"{name}:{number}", options)


def _load(text: str, name: str, first_line: int) -> Any:
    check_decoded(text, f"{name}:{first_line}")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise EventDetError(
            f"{name}:{first_line + error.lineno - 1}: not valid JSON ({error.msg}: column "
            f'{error.colno}). Write one record a line, like {{"text": "..."}}.'
        ) from None
    except (ValueError, RecursionError) as error:
        raise EventDetError(f"{name}:{first_line}: {error}. Correct the record.") from None
    if _ESCAPED_SURROGATE.search(text):
        # Cutting a text short can leave half an emoji, which spaCy cannot store.
        text = json.dumps(value, ensure_ascii=False)
        value = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", text))
    return value


def parse_record(record: Any, place: str, options: ReadOptions) -> list[Document]:
    """A record's document, or one for each annotator."""
    if _is_pair(record):
        record = {options.text_field: record[0], **record[1]}
    if not isinstance(record, dict):
        if options.labelled:
            raise unknown_layout(place, f"{record!r:.60} is not a record")
        raise EventDetError(f'{place}: {record!r:.40} is not a record. Write {{"text": "..."}}.')
    matching = (name for name, module in LAYOUTS.items() if module.matches(record, options))
    if not options.labelled and _has_text(record, options):
        layout: str = "jsonl"
    else:
        layout = options.format or next(matching, "jsonl")
    try:
        if layout not in LAYOUTS and not options.labelled:
            return [spans.parse_unlabelled(record, place, options)]
        drafts: list[Draft] = list(LAYOUTS.get(layout, spans).parse(record, place, options))
    except EventDetError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        problem = f"no {error} field" if isinstance(error, KeyError) else error
        raise EventDetError(
            f"{place}: not a valid {layout} record ({problem}). It has the fields "
            f"{', '.join(record):.200}. Correct it, or rewrite it as {REWRITE}"
        ) from error
    annotator = next((str(record[key]) for key in _ANNOTATOR_FIELDS if record.get(key)), "")
    for draft in drafts:
        draft.annotator = draft.annotator or annotator
    return [*drafts]


def _has_text(record: Record, options: ReadOptions) -> bool:
    name = find_field(record, options.text_field)
    return name is not None and not isinstance(record.get(name), list)


def _is_pair(record: Any) -> bool:
    """spaCy 2's training data has [text, {"entities": [[start, end, label]]}]."""
    return isinstance(record, list) and list(map(type, record)) == [str, dict]
