"""Checking an annotation's offsets against its text and its quote."""

import html
from difflib import SequenceMatcher
from typing import NamedTuple

from ...errors import EventDetError
from .draft import Mention

Fragments = list[tuple[int, int]]

_SAME_WORD_RATIO = 0.75


class Located(NamedTuple):
    """From the first character to the last, less any space at the edges."""

    start: int
    end: int
    has_gap: bool
    is_misquoted: bool


def locate(text: str, mention: Mention, fragments: Fragments) -> Located | None:
    """None for a selection of only white space. Raises if it is not where it claims to be."""
    if mention.problem:
        raise EventDetError(mention.problem)
    found, quote = covered(text, fragments), mention.quote
    at = mention.at or ";".join(f"{start}-{end}" for start, end in mention.fragments)
    if not found:
        raise EventDetError(
            f"{mention.label or 'a span'} at {at} covers no word of the text, which has "
            f"{len(text)} characters. Correct the offsets."
        )
    is_misquoted = quote is not None and not same_text(found, quote)
    if quote is not None and is_misquoted and not is_misspelt(text, fragments, quote):
        fix = "Correct the quote, or restore the text that was annotated"
        if _squeeze(quote) in _squeeze(text):
            cuts_no_word = not count_cut_words(text, fragments)
            fix = f"Correct the offsets{' or the quote' if cuts_no_word else ''}"
        raise EventDetError(
            f"the text at {at} is {found!r:.60}, but the annotation says {quote!r:.60}. {fix}."
        )
    if (edges := extent(text, fragments)) is None:
        return None
    # brat breaks a span at each line end, which leaves only white space between fragments.
    has_gap = len(fragments) > 1 and len(_squeeze(text[slice(*edges)])) > len(_squeeze(found))
    return Located(*edges, has_gap or mention.has_gap, is_misquoted)


def covered(text: str, fragments: Fragments) -> str:
    """Empty if any fragment is empty, or outside the text."""
    if not all(0 <= start < end <= len(text) for start, end in fragments):
        return ""
    return " ".join(text[start:end] for start, end in fragments)


def extent(text: str, fragments: Fragments) -> tuple[int, int] | None:
    if not covered(text, fragments).strip():
        return None
    start = min(start for start, _ in fragments)
    whole = text[start : max(end for _, end in fragments)]
    start += len(whole) - len(whole.lstrip())
    return start, start + len(whole.strip())


def count_cut_words(text: str, fragments: Fragments) -> int:
    pairs = (text[at - 1 : at + 1] for fragment in fragments for at in fragment)
    return sum(len(pair) == 2 and pair.isalnum() for pair in pairs)


def same_text(found: str, quote: str) -> bool:
    """Tools differ in how they quote white space, and ACE's text keeps its `&amp;`."""
    return found == quote or _squeeze(quote) in map(_squeeze, (found, html.unescape(found)))


def is_misspelt(text: str, fragments: Fragments, quote: str) -> bool:
    """Whether the offsets hold whole words, and the quote is nearly those and nothing else."""
    found = covered(text, fragments).strip()
    if not found or count_cut_words(text, fragments):
        return False
    likeness = SequenceMatcher(None, found.lower(), quote.strip().lower(), autojunk=False)
    if likeness.quick_ratio() < _SAME_WORD_RATIO or _squeeze(quote) in _squeeze(text):
        return False
    return likeness.ratio() >= _SAME_WORD_RATIO


def _squeeze(text: str) -> str:
    return "".join(text.split())
