"""Event detection for spaCy. The components are entry points, so users need not import this."""

from .errors import EventDetError
from .events import Event, get_events

__all__ = ["Event", "EventDetError", "get_events"]
