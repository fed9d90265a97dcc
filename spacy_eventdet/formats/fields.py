"""From a row of named fields, in CSV, JSON or Parquet, to a document."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..data.document import Document, Record
from ..errors import EventDetError
from .options import ReadOptions

_EXAMPLE = 'records like {"text": "..."}'


def find_field(names: Iterable[str], wanted: str) -> str | None:
    """The name itself or, failing that, one that differs by case or surrounding space.

    In a record, "data.text" finds "data" if that holds a "text".
    """
    alike = [name for name in names if name.strip().lower() == wanted.strip().lower()]
    if alike:
        return wanted if wanted in alike else alike[0]
    if "." in wanted and isinstance(names, dict):
        for name, value in names.items():
            if wanted.lower().startswith(f"{name.lower()}.") and (
                value is None or (isinstance(value, dict) and find_field(value, _in(name, wanted)))
            ):
                return name
    return None


def pop_field(record: Record, wanted: str) -> Any:
    """Take out a field that may be nested, and any that this leaves empty. None if it is absent."""
    if (name := find_field(record, wanted)) is None:
        return None
    if find_field([name], wanted) or record[name] is None:
        return record.pop(name)
    inner = record[name] = dict(record[name])
    value = pop_field(inner, _in(name, wanted))
    if not inner:
        del record[name]
    return value


def distinct_names(names: list[str]) -> list[str]:
    """A column whose name is empty or repeated gets its number."""
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'}_{number}"
        for number, name in enumerate(names, 1)
    ]


def no_such_field(
    place: str, wanted: str, names: Iterable[str], option: str, advice: str = ""
) -> EventDetError:
    found = ", ".join(repr(name[:40]) for name in list(names)[:20])
    return EventDetError(
        f"{place}: there is no {wanted!r} field, only {found or 'an empty record'}. "
        + (advice or f"Name the right one with {option}.")
    )


def from_fields(record: Record, place: str, options: ReadOptions) -> Document:
    fields, wanted = dict(record), options.text_field
    if find_field(fields, wanted) is None:
        raise no_such_field(place, wanted, dict(_leaves(record)), "--text-field", _advise(record))
    if options.id_field and find_field(fields, options.id_field) is None:
        raise no_such_field(place, options.id_field, dict(_leaves(record)), "--id-field")
    text = pop_field(fields, wanted)
    if not isinstance(text, str | None):
        advice = _advise({wanted: text}) if isinstance(text, list | dict) else "Correct the record."
        raise EventDetError(f"{place}: {wanted!r} must be a string, not {text!r:.40}. {advice}")
    return Document(text or "", place, pop_field(fields, options.id_field or "id"), fields)


def _in(name: str, path: str) -> str:
    return path[len(name) + 1 :]


def _leaves(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """What --text-field can reach, by the name that reaches it."""
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _advise(record: Record) -> str:
    """How to get at a record's text. --text-field is no help where that is inside a list."""
    leaves = dict(_leaves(record))
    spaces = {name: value.count(" ") for name, value in leaves.items() if isinstance(value, str)}
    if any(spaces.values()):
        name = max(spaces, key=spaces.__getitem__)
        return f"Name the right one, such as --text-field {shlex.quote(name)}."
    if lists := [name for name, value in leaves.items() if isinstance(value, list) and value]:
        name = max(lists, key=lambda name: len(set(str(leaves[name]))))  # tags vary less than words
        return (
            f"If the text is in the list {name!r}, join its words or parts into one string, in "
            f"{_EXAMPLE}."
        )
    return f"Name the right one with --text-field, or write {_EXAMPLE}."
