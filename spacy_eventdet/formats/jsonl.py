"""JSON Lines and JSON arrays. Each record's keys tell its layout."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ..data.document import Document, Record
from ..errors import EventDetError
from . import ace_json, dygie, maven, oneie, spans
from .fields import find_field, from_fields
from .files import check_decoded, name_of, open_text
from .items import Item, attempt
from .options import ReadOptions

LAYOUTS = {"maven": maven, "oneie": oneie, "dygie": dygie, "ace-json": ace_json}

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    with open_text(path, options) as file:
        yield from parse(file, name_of(path), options)


def parse(lines: Iterable[str], name: str, options: ReadOptions) -> Iterator[Item]:
    lines, first = iter(lines), True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if first and (line.lstrip().startswith("[") or line.strip() == "{"):
            whole = _load("".join(chain([line], lines)), name, number)
            for index, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield attempt(_document, record, f"{name}#{index}", options)
        else:
            yield attempt(_parse_line, line, name, number, options)
        first = False


def dump(records: Iterable[Record]) -> bytes:
    lines = (json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)
    # These three end a line for str.splitlines and some editors.
    text = re.sub("[\x85\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", "".join(lines))
    return text.encode(errors="backslashreplace")


def _parse_line(line: str, name: str, number: int, options: ReadOptions) -> Document:
    # Files joined with `cat` have a byte-order mark at each seam.
    record = _load(line.lstrip("\ufeff").rstrip(), name, number)
    return _document(record, f"{name}:{number}", options)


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


def _document(record: Any, place: str, options: ReadOptions) -> Document:
    if not isinstance(record, dict):
        raise EventDetError(f'{place}: {record!r:.40} is not a record. Write {{"text": "..."}}.')
    if not options.labelled and find_field(record, options.text_field):
        return spans.parse_unlabelled(record, place, options)
    matching = (name for name, module in LAYOUTS.items() if module.matches(record))
    layout: str = options.format or next(matching, "jsonl")
    try:
        if layout in LAYOUTS:
            return LAYOUTS[layout].parse(record, place)
        return (spans.parse if options.labelled else from_fields)(record, place, options)
    except EventDetError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        problem = f"no {error} field" if isinstance(error, KeyError) else error
        raise EventDetError(
            f"{place}: not a valid {layout} record ({problem}). Correct it, or name its format."
        ) from error
