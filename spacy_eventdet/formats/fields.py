"""From a row of named fields, in CSV or JSON, to a document."""

from collections.abc import Iterable

from ..data.document import Document, Record
from ..errors import EventDetError
from .options import ReadOptions


def find_field(names: Iterable[str], wanted: str) -> str | None:
    """The name itself or, failing that, one that differs by case or surrounding space."""
    alike = [name for name in names if name.strip().lower() == wanted.strip().lower()]
    return wanted if wanted in alike else next(iter(alike), None)


def no_such_field(place: str, wanted: str, names: Iterable[str], option: str) -> EventDetError:
    found = ", ".join(repr(name[:40]) for name in list(names)[:20])
    return EventDetError(
        f"{place}: there is no {wanted!r} field, only {found or 'an empty record'}. "
        f"Name the right one with {option}."
    )


def from_fields(record: Record, place: str, options: ReadOptions) -> Document:
    fields = dict(record)
    if (text_field := find_field(fields, options.text_field)) is None:
        raise no_such_field(place, options.text_field, record, "--text-field")
    text = fields.pop(text_field)
    if not isinstance(text, str | None):
        raise EventDetError(
            f"{place}: {text_field!r} must be a string, not {text!r:.40}. Correct the record."
        )
    id_field = find_field(fields, options.id_field or "id")
    if id_field is None and options.id_field:
        raise no_such_field(place, options.id_field, record, "--id-field")
    return Document(text or "", place, fields.pop(id_field) if id_field else None, fields)
