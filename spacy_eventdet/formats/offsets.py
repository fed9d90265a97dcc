"""Checking annotations against their text, however the tool that saved them counts characters."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ..data.document import Extent
from ..errors import EventDetError


class Mention(NamedTuple):
    """An annotation as its file gives it."""

    fragments: list[tuple[int, int]]
    label: str
    quote: str | None  # the annotation's own copy of its text
    place: str


class Located(NamedTuple):
    span: Extent  # from the first character to the last, less any space at the edges
    has_gap: bool


def locate(text: str, mentions: Sequence[Mention]) -> list[Located]:
    """Find a document's mentions in its text, or say which one is not where it claims to be.

    Another way of counting is used only if the plain one fails and it fits every mention: each
    quote matches, and a mention with no quote starts and ends at the edge of a word.
    """
    if not all(_fits(text, mention) for mention in mentions):
        for positions in _other_countings(text, mentions[0].quote is not None):
            moved = [_move(mention, positions) for mention in mentions]
            if all(_fits(text, mention) for mention in moved):
                mentions = moved
                break
    return [_locate(text, mention) for mention in mentions]


def same_text(found: str, quote: str) -> bool:
    """Tools differ in how they quote white space, and ACE's text keeps its `&amp;`."""
    return "".join(quote.split()) in (
        "".join(text.split()) for text in (found, html.unescape(found))
    )


def _covered(text: str, mention: Mention) -> str:
    if not all(0 <= start < end <= len(text) for start, end in mention.fragments):
        return ""
    return " ".join(text[start:end] for start, end in mention.fragments)


def _fits(text: str, mention: Mention) -> bool:
    found = _covered(text, mention)
    if not found.strip():
        return False
    if mention.quote is not None:
        return same_text(found, mention.quote)
    edges = (text[at - 1 : at + 1] for fragment in mention.fragments for at in fragment)
    return found == found.strip() and not any(len(pair) == 2 and pair.isalnum() for pair in edges)


def _other_countings(text: str, quoted: bool) -> Iterator[dict[int, int]]:
    """Maps from a tool's offsets to ours. It may have counted a byte-order mark, an emoji as two
    units (JavaScript does), or line ends that were converted afterwards."""
    units = re.findall(r"\r\n|.", text, re.DOTALL)
    for bom, emoji, line_end in product((0, 1) if quoted else (0,), (1, 2), (None, 1, 2)):
        positions, theirs, ours = {bom: 0}, bom, 0
        for unit in units:
            if unit.endswith("\n"):
                theirs += line_end or len(unit)
            else:
                theirs += emoji if ord(unit) > 0xFFFF else 1
            ours += len(unit)
            positions[theirs] = ours
        yield positions


def _move(mention: Mention, positions: dict[int, int]) -> Mention:
    fragments = [(positions.get(a, -1), positions.get(b, -1)) for a, b in mention.fragments]
    return mention._replace(fragments=fragments)


def _locate(text: str, mention: Mention) -> Located:
    found = _covered(text, mention)
    offsets = ";".join(f"{start}-{end}" for start, end in mention.fragments)
    if not found.strip():
        raise EventDetError(
            f"{mention.place}: {mention.label} at {offsets} covers no word of the text, which has "
            f"{len(text)} characters. Correct the offsets."
        )
    if mention.quote is not None and not same_text(found, mention.quote):
        raise EventDetError(
            f"{mention.place}: the text at {offsets} is {found!r:.60}, but the annotation says "
            f"{mention.quote!r:.60}. Correct the offsets, or restore the text that was annotated."
        )
    start = min(start for start, _ in mention.fragments)
    extent = text[start : max(end for _, end in mention.fragments)]
    start += len(extent) - len(extent.lstrip())
    # brat breaks a span at each line end, which leaves only white space between fragments.
    has_gap = len("".join(extent.split())) > len("".join(found.split()))
    return Located(Extent(start, start + len(extent.strip()), mention.label), has_gap)
