"""Event detection for spaCy. The components are entry points, so users need not import this."""

from .data.events import Argument, Event, get_events
from .errors import EventDetError

__all__ = ["Argument", "Event", "EventDetError", "get_events"]
