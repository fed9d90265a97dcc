"""The baseline for details: a few rules that need no training and no parser."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Self

from spacy.tokens import Doc, Token

from ..data.document import ArgumentRecord, EventRecord
from ..encoders.reading import sentence_starts

# Where several are found, the first wins.
_CUES = {
    "negated": {"no", "not", "n't", "n’t", "never", "nobody", "none", "nor", "without", "failed"},
    "possible": {"may", "might", "could", "would", "can", "should", "if", "whether", "possible"},
    "planned": {"will", "'ll", "’ll", "plan", "plans", "planned", "agreed", "scheduled"},
}
_ARTICLES = {"a", "an", "the"}
_CUE_WINDOW, _PHRASE_WINDOW = 4, 10


@dataclass(frozen=True)
class DetailRules:
    """The nearest phrase on each side of a trigger has the role that is commonest there.

    An event is actual unless one of the four words before it is a cue, such as "not" or "may".
    """

    role_before: str | None
    role_after: str | None

    @classmethod
    def for_events(cls, events: Iterable[EventRecord]) -> Self:
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        for event in events:
            arguments = sorted(event.arguments or (), key=lambda a: a[:3])
            before.update([a.role for a in arguments if a.start < event.start][-1:])
            after.update([a.role for a in arguments if a.start >= event.start][:1])
        return cls(*(max(side, key=side.__getitem__, default=None) for side in (before, after)))

    def describe(self, doc: Doc, events: Iterable[EventRecord]) -> list[EventRecord]:
        edges = sorted({0, *sentence_starts(doc).tolist(), len(doc)})
        described = []
        for event in events:
            trigger = doc.char_span(event.start, event.end, alignment_mode="expand")
            assert trigger is not None
            first = max(
                edges[bisect_right(edges, trigger.start) - 1], trigger.start - _PHRASE_WINDOW
            )
            end = min(edges[bisect_right(edges, trigger.end - 1)], trigger.end + _PHRASE_WINDOW)
            before, after = list(doc[first : trigger.start]), list(doc[trigger.end : end])
            phrases = (self.role_before, _nearest(before[::-1])), (self.role_after, _nearest(after))
            arguments = tuple(_argument(words, role) for role, words in phrases if role and words)
            described.append(event._replace(factuality=_factuality(before), arguments=arguments))
        return described


def _factuality(before: Sequence[Token]) -> str:
    words = {token.lower_ for token in before[-_CUE_WINDOW:]}
    return next((value for value, cues in _CUES.items() if words & cues), "actual")


def _nearest(tokens: Sequence[Token]) -> list[Token]:
    """The first run of words other than stop words, in the order of the text."""

    def is_content(token: Token) -> bool:
        return token.like_num or not (token.is_stop or token.is_punct or token.is_space)

    return sorted(takewhile(is_content, dropwhile(lambda token: not is_content(token), tokens)))


def _argument(words: list[Token], role: str) -> ArgumentRecord:
    first, last = words[0], words[-1]
    if first.i and first.nbor(-1).lower_ in _ARTICLES:
        first = first.nbor(-1)
    return ArgumentRecord(first.idx, last.idx + len(last), role)
