"""Event detection for spaCy. The components are entry points, so users need not import this."""

from importlib import import_module
from typing import TYPE_CHECKING

from .data.events import Argument, Event, get_events
from .errors import EventDetError

__all__ = ["Argument", "Event", "EventDetError", "get_events", "render", "to_rows"]

if TYPE_CHECKING:
    from .views import render, to_rows
else:

    def __getattr__(name: str) -> object:
        # Every `spacy.load` imports this package, so the output formats wait until they are used.
        if name in ("render", "to_rows"):
            return getattr(import_module(".views", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
