"""Errors that the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class EventDetError(ValueError):
    """One line that names the file, line or value at fault, and the fix."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise EventDetError(
            f"This needs {error.name}, which is not installed. In a clone of spacy-eventdet, "
            f'run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def reporting_damage(what: str) -> Iterator[None]:
    try:
        yield
    except EventDetError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, EOFError) as error:
        raise EventDetError(
            f"{what} is damaged, cut short or saved with another config ({error!r:.120}). Copy or "
            "save the pipeline again."
        ) from error
