"""Event types as users name them: one by one, or by their group."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TypedDict

from ..errors import EventDetError


class Definition(TypedDict):
    group: str
    meaning: str


def expand_groups(
    names: Iterable[str], labels: Collection[str], definitions: dict[str, Definition]
) -> set[str]:
    types: set[str] = set()
    for name in names:
        members = {label for label, own in definitions.items() if own["group"] == name}
        types |= members if members and name not in labels else {name}
    return types


def check_types(wanted: set[str], known: set[str]) -> set[str]:
    for label in sorted(wanted - known):
        close = get_close_matches(label, known, n=1, cutoff=0.6)
        raise EventDetError(
            f"The model has no event type {label!r}"
            + (f" (did you mean {close[0]!r}?)" if close else "")
            + ": `eventdet types` lists them."
        )
    return wanted
