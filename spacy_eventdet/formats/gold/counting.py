"""How the tool that saved a file counts characters. It does so in one way for all of the file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

from ...errors import EventDetError
from ..options import Offsets
from .draft import Draft, Mention
from .offsets import Fragments, count_cut_words, covered, extent, is_misspelt, same_text

# How unlikely each flaw is in a right annotation. People do select a space, or part of a word,
# so neither is enough on its own to overrule a format.
_EDGE_SPACE, _CUT_WORD, _IMPOSSIBLE = 1, 2, 4
_CONVINCING = 3

_EMOJI_OR_LINE_END = re.compile("[\U00010000-\U0010ffff]|\r?\n")


class Counting(NamedTuple):
    name: Offsets = "characters"
    after_byte_order_mark: bool = False

    def __str__(self) -> str:
        return self.name + self.after_byte_order_mark * " after a byte-order mark"

    def mover(self, text: str) -> Callable[[Mention], Fragments]:
        """A function that gives a mention's fragments in our own offsets."""
        if self == Counting():
            return lambda mention: mention.fragments
        ends, shifts = [], [int(self.after_byte_order_mark)]
        for unit in _EMOJI_OR_LINE_END.finditer(text):
            shifts.append(shifts[-1] + self._length(unit[0]) - len(unit[0]))
            ends.append(unit.end() + shifts[-1])

        def move(at: int) -> int:
            return at - shifts[bisect_right(ends, at)]

        return lambda mention: [(move(start), move(end)) for start, end in mention.fragments]

    def _length(self, unit: str) -> int:
        if not unit.endswith("\n"):
            return 2 if self.name.startswith("utf-16") else 1
        return {"lf": 1, "crlf": 2}.get(self.name.rpartition("-")[2], len(unit))


class _Reading(NamedTuple):
    """What comes of counting in one way."""

    counting: Counting
    cost: int
    spans: list[tuple[int, int] | None]


def choose_counting(drafts: Sequence[Draft], given: Offsets | None) -> tuple[Counting, str]:
    """The counting of one file's documents and, where it matters, the reason for it.

    It is that of the format, unless all of the file's spans together show another.
    """
    if not drafts[0].offsets:
        return Counting(), ""
    expected = [Counting(name) for name in ((given,) if given else drafts[0].offsets)]
    quoted = any(mention.quote for draft in drafts for mention in draft.mentions)
    drafts = [draft for draft in drafts if quoted or _EMOJI_OR_LINE_END.search(draft.text)]
    readings = [_read(drafts, counting) for counting in expected]
    usual = min(readings, key=lambda reading: reading.cost)
    if usual.cost >= _CONVINCING:
        names = (given,) if given else get_args(Offsets)
        others = (Counting(name, mark) for mark in (False, True)[: 1 + quoted] for name in names)
        readings += [_read(drafts, counting) for counting in others if counting not in expected]
    lowest = min(reading.cost for reading in readings)
    close = [reading for reading in readings if reading.cost < lowest + _CONVINCING]
    close = [reading for reading in close if reading.counting in expected] or close
    best = min(close, key=lambda reading: reading.cost)
    rivals = [reading for reading in close if reading.spans != best.spans]
    if best.counting not in expected and _CONVINCING * best.cost > usual.cost:
        rivals.append(usual)  # the spans fit no counting well
    if rivals and not (given or quoted):
        raise _ask(drafts, best, rivals[0])
    counting = usual.counting if rivals else best.counting
    is_plain = counting in (Counting(), Counting("utf-16"))
    if is_plain and not any(_can_differ(draft.text) for draft in drafts):
        return counting, ""
    if given:
        return counting, "as --offsets says"
    return counting, "as their format does" if counting == expected[0] else "as their spans show"


def _can_differ(text: str) -> bool:
    return any(unit != "\n" for unit in _EMOJI_OR_LINE_END.findall(text))


def _read(drafts: Sequence[Draft], counting: Counting) -> _Reading:
    cost, spans = 0, []
    for draft in drafts:
        move = counting.mover(draft.text)
        for mention in draft.all_mentions():
            fragments = move(mention)
            cost += _cost(draft.text, fragments, mention.quote) if fragments else 0
            spans.append(extent(draft.text, fragments))
    return _Reading(counting, cost, spans)


def _cost(text: str, fragments: Fragments, quote: str | None) -> int:
    found = covered(text, fragments)
    if quote is not None:
        if found and same_text(found, quote):
            return 0
        return _EDGE_SPACE if is_misspelt(text, fragments, quote) else _IMPOSSIBLE
    if not found.strip():
        return _CUT_WORD if found else _IMPOSSIBLE
    spaces = found[0].isspace() + found[-1].isspace()
    return _EDGE_SPACE * spaces + _CUT_WORD * count_cut_words(text, fragments)


def _ask(drafts: Sequence[Draft], *readings: _Reading) -> EventDetError:
    owners = (draft for draft in drafts for _ in draft.all_mentions())
    rows = zip(owners, *(reading.spans for reading in readings), strict=True)
    draft, *spans = next(row for row in rows if row[1] != row[2])
    choices = (
        f"{draft.text[slice(*span or (0, 0))]!r:.40} with --offsets {reading.counting}"
        for span, reading in zip(spans, readings, strict=True)
    )
    return EventDetError(
        f"{draft.place}: the file does not show how its offsets count emoji or line ends. A span "
        f"is {', and '.join(choices)}. Give the one that is right."
    )
