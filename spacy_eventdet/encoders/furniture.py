"""Footnote marks and bullets: what a page adds to its sentences, and the encoders do not read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_BULLETS = "•◦▪▫‣●○■□►▶➢➤⁃\uf0b7"
_NUMBERED = r"\[\d{1,3}(?: ?[,–-] ?\d{1,3}){0,20}\]"
# After a space these are more likely a change to a quotation, as is the end of "part[s]".
_NOTE = r"[a-z]|(?:note|nb|n) \d{1,3}|[a-z]{1,15} needed|[a-z ]{1,15}\?|edit"
_WORDED = rf"(?!(?<=\w)\[[d-z]\])\[(?:{_NOTE})\]"
_FOOTNOTE = re.compile(
    rf"(?:{_NUMBERED}|(?<=\S){_WORDED}(?!\w))(?:{_NUMBERED}|{_WORDED})*"
    # Not the power of a number or a unit.
    rf"|(?<=[^\W\d]{{3}}|\w\w[.,;:!?]|\w[.,!?][\"”’])[{_SUPERSCRIPTS}]+",
    re.IGNORECASE,
)
# Wrapped prose can also start a line with a dash or a number, but goes on in lower case.
_BULLET = re.compile(
    rf"^[ \t]*([-*+·](?=[ \t])|(?:[–—]|\d{{1,2}}[.)])(?=[ \t]+[A-Z\"“]))|([{_BULLETS}])",
    re.MULTILINE,
)

# A text can hold furniture only if one of its tokens matches: anywhere, or at the start of a line.
ANYWHERE = re.compile(rf"[\[{_SUPERSCRIPTS}{_BULLETS}]")
AT_LINE_START = re.compile(r"[-*+·–—]|\d{1,2}[.)]?")


class Furniture(NamedTuple):
    start: int
    end: int
    is_bullet: bool


def find_furniture(text: str) -> Iterator[Furniture]:
    # Trying the patterns at every character would take a tenth of the detector's time.
    marks = [match.start() for match in ANYWHERE.finditer(text)]
    lines = [0, *(match.end() for match in re.finditer("\n", text))]
    for match in _match_at(_FOOTNOTE, text, marks):
        yield Furniture(*match.span(), False)
    for match in _match_at(_BULLET, text, sorted(marks + lines)):
        yield Furniture(*match.span(1 if match[1] else 2), True)


def _match_at(pattern: re.Pattern[str], text: str, places: list[int]) -> Iterator[re.Match[str]]:
    end = 0
    for place in places:
        if place >= end and (match := pattern.match(text, place)):
            end = match.end()
            yield match
