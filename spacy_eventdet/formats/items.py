"""What readers yield: a document, or the error that says why a record is bad."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from ..data.document import Document
from ..errors import EventDetError

# Readers yield a bad record's error instead of raising it, so that a caller can read on.
Item = Document | EventDetError


def attempt(read: Callable[..., Document], *args: Any) -> Item:
    try:
        return read(*args)
    except EventDetError as error:
        return error


def stop_at_error(items: Iterable[Item]) -> Iterator[Document]:
    for item in items:
        if isinstance(item, EventDetError):
            raise item
        yield item


def keep_as_triggers(document: Document, types: Collection[str] | None) -> None:
    """For formats that mark entities and triggers alike: the other labels are entities."""
    if types and not document.has_entities:
        document.has_entities = None
    if types and document.events:
        document.entities += [e.trigger for e in document.events if e.label not in types]
        document.events = [event for event in document.events if event.label in types]
