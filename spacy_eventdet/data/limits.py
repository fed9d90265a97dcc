"""The largest documents that we take on. Past these limits the refusal is immediate."""

import re

from spacy.language import Language
from spacy.tokenizer import Tokenizer

from ..errors import EventDetError

MAX_LENGTH = 10_000_000
MAX_PUNCTUATION_RUN = 5_000

_LONG_WORD = re.compile(r"(?<!\S)\S{200,}")
_LONGEST_AFFIX = 32
_COLONS_PER_SCAN = 50


def check_length(text: str, place: str, limit: int = MAX_LENGTH) -> None:
    if len(text) > limit:
        raise EventDetError(
            f"{place}: the text is over the limit of {limit:,} characters. Split it into "
            "documents; --input-format lines takes each line of a text file as one."
        )


def check_tokenisable(nlp: Language, text: str, place: str) -> None:
    """Refuse a text on which spaCy's tokeniser would stall.

    It scans a whole word again for each mark that it takes off either end, and its URL pattern
    does so, faster, for each colon. The budget is the cost of one run of the longest length.
    """
    check_length(text, place, nlp.max_length)
    if not isinstance(nlp.tokenizer, Tokenizer):
        return
    budget = MAX_PUNCTUATION_RUN**2
    for match in _LONG_WORD.finditer(text):
        word = match[0]
        scans = _count_affixes(nlp.tokenizer, word, stop_after=budget // len(word))
        budget -= len(word) * (scans + word.count(":") // _COLONS_PER_SCAN)
        if budget < 0:
            raise EventDetError(
                f"{place}: too much punctuation without a space at character {match.start():,} "
                f"({word[:20]!r}...), which would stall spaCy's tokeniser. The limit is about "
                f"{MAX_PUNCTUATION_RUN:,} marks in a row. Remove them or put spaces in."
            )


def _count_affixes(tokenizer: Tokenizer, word: str, stop_after: int) -> int:
    start, end, count = 0, len(word), 0
    while start < end and count <= stop_after:
        if size := tokenizer.find_prefix(word[start : start + _LONGEST_AFFIX]):
            start += size
        elif size := tokenizer.find_suffix(word[max(start, end - _LONGEST_AFFIX) : end]):
            end -= size
        else:
            break
        count += 1
    return count
