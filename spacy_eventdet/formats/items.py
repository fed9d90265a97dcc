"""What readers yield: a document, or the error that says why a record is bad."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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


def attempt_all(read: Callable[..., list[Document]], *args: Any) -> Sequence[Item]:
    """For a record that may hold several documents."""
    try:
        return read(*args)
    except EventDetError as error:
        return [error]


def stop_at_error(items: Iterable[Item]) -> Iterator[Document]:
    for item in items:
        if isinstance(item, EventDetError):
            raise item
        yield item
