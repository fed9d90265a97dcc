"""The two layouts of `detect`'s table: triggers in their context, and events with their details.

An event has "cells", by their headings, its "context" and its "roles". A layout grows with the
events that it is shown, since the table is printed as they are found.
"""

import re
from collections import Counter, defaultdict
from itertools import zip_longest

from typer import style

from ..data.document import Record
from ..formats.writers.rows import ROLES
from .cells import GAP, cut, fill, width, wrap

_WIDEST = {"Trigger": 20, "Type": 28, "Score": 5, "Model": 16}

_WHAT, _WHETHER = "What happened", "Whether"
_QUESTIONS = {"agent": "Who", "patient": "To whom", "place": "Where", "time": "When"}
# What the first and last columns usually take, and the least in which a role's column is legible.
_ROOM_FOR_THE_REST, _ROOM_FOR_A_ROLE = 26, 12
_ROOM_FOR_SCORES = 109


class ContextLayout:
    def __init__(self) -> None:
        self.widths: dict[str, int] = {}

    def fit(self, events: list[Record], room: int) -> None:
        for event in events:
            for name, cell in event["cells"].items():
                if name in _WIDEST:
                    needed = min(width(cell), _WIDEST[name], room // 3)
                    self.widths[name] = max(self.widths.get(name, len(name)), needed)

    def header(self) -> str:
        return self._cells({name: name for name in self.widths}) + "Context"

    def lines(self, event: Record, room: int) -> list[str]:
        cells = self._cells(event["cells"])
        return [cut(cells, room) + _around(*event["context"], room=room - width(cells))]

    def _cells(self, cells: Record) -> str:
        return "".join(fill(cells.get(name, ""), room) for name, room in self.widths.items())


class DetailsLayout:
    """Four roles have a column, and the others follow on a line below. Cells wrap."""

    def __init__(self) -> None:
        self.roles: list[str] = []
        self.widths: dict[str, int] = {}
        # For each column, the harm that is done once it is narrower than each width.
        self._harm: dict[str, Counter[int]] = defaultdict(Counter)

    def fit(self, events: list[Record], room: int) -> None:
        self.roles = _choose_roles(events, self.roles, room)
        for event in events:
            for name, cell in self._cells(event).items():
                self._count_harm(name, cell)
        last = [_WHETHER, *["Score", "Model"] * (room >= _ROOM_FOR_SCORES)]
        names = [_WHAT, *map(_role_key, self.roles), *(name for name in last if self._harm[name])]
        widths = {name: max([width(_heading(name)), *self._harm[name]]) for name in names}
        widths = {name: max(min(own, room), 1) for name, own in widths.items()}

        def harm_of_narrowing(name: str) -> tuple[bool, float]:
            # A text takes about needed / own lines, which changes by needed / own² a column.
            own, counted = widths[name], self._harm[name].items()
            harm = sum(weight * needed for needed, weight in counted if needed >= own) / own**2
            return own <= width(_heading(name)), harm

        for _ in range(sum(widths.values()) + len(GAP) * (len(widths) - 1) - room):
            name = min(names, key=harm_of_narrowing)
            widths[name] = max(widths[name] - 1, 1)
        self.widths = widths

    def header(self) -> str:
        return "".join(fill(_heading(name), room) for name, room in self.widths.items()).rstrip()

    def lines(self, event: Record, room: int) -> list[str]:
        cells = self._cells(event)
        columns = (wrap(cells.get(name, ""), own) for name, own in self.widths.items())
        lines = [
            "".join(map(fill, parts, self.widths.values()))
            for parts in zip_longest(*columns, fillvalue="")
        ]
        indent = self.widths[_WHAT] + len(GAP) if self.roles else len(GAP)
        others = (f"{role}: {words}" for role, words in event["roles"] if role not in self.roles)
        if rest := " · ".join(others):
            lines += [" " * indent + line for line in wrap(f"+ {rest}", room - indent)]
        return [cut(line.rstrip(), room) for line in lines]

    def _cells(self, event: Record) -> dict[str, str]:
        cells = event["cells"]
        roles = {_role_key(role): words for role, words in event["roles"]}
        what = f"{cells['Type']}: {cells['Trigger']}"
        return {**cells, **roles, _WHAT: what, _WHETHER: cells.get("Factuality", "")}

    def _count_harm(self, name: str, cell: str) -> None:
        """Wrapping a cell does some, breaking a word far more, and breaking one of ours most."""
        is_role = name.startswith(" ")
        for place, word in enumerate(cell.split()):
            self._harm[name][width(word) + bool(place)] += 10 if is_role else 1000
        if cell:
            self._harm[name][width(cell)] += 1 if is_role else 2


def _choose_roles(events: list[Record], chosen: list[str], room: int) -> list[str]:
    """The questions for the general roles. A model with others gets its commonest."""
    counts = Counter(role for event in events for role, _ in event["roles"])
    n_columns = min(len(_QUESTIONS), max(room - _ROOM_FOR_THE_REST, 0) // _ROOM_FOR_A_ROLE)
    n_general = sum(counts[role] for role in ROLES)
    if not chosen and n_general > counts.total() / 2:
        chosen = list(_QUESTIONS)
    return list(dict.fromkeys([*chosen, *dict(counts.most_common())]))[:n_columns]


def _role_key(role: str) -> str:
    """A user's role may be called "Type" or "Score"."""
    return f" {role}"


def _heading(name: str) -> str:
    return _QUESTIONS.get(name[1:], name[1:]) if name.startswith(" ") else name


def _around(before: str, trigger: str, after: str, *, room: int) -> str:
    """As much of a sentence as fits round its trigger."""
    trigger = cut(trigger, room)
    room -= width(trigger)
    before = cut(before, max(room // 2, room - width(after)), keep_end=True)
    before = re.sub(r"^…\S* ", "… ", before)  # half a word would only mislead
    after = re.sub(r" \S*…$", " …", cut(after, room - width(before)))
    return before + style(trigger, bold=True) + after
