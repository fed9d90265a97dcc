"""Telling whether someone has already dealt with a sentence, or with one much like it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, pairwise

from ..data.document import Document
from .archive import to_passages, to_sentences

# Of the shorter sentence's pairs of neighbouring words. One other word in six is still a copy.
_SHARED = 0.7
_WORD = re.compile(r"[^\W\d]+|(\d[\d.,]*)")


class Seen:
    """Case, punctuation and the values of numbers make no difference."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._sizes: list[int] = []
        self._having: dict[tuple[str, str], list[int]] = defaultdict(list)
        for sentence in to_sentences(list(to_passages(map(Document, texts)))):
            self.add(sentence.text)

    def add(self, sentence: str) -> None:
        pairs = _pairs(sentence)
        for pair in pairs:
            self._having[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))

    def __contains__(self, sentence: str) -> bool:
        pairs = _pairs(sentence)
        shared = Counter(chain.from_iterable(self._having.get(pair, ()) for pair in pairs))
        return any(n >= _SHARED * min(len(pairs), self._sizes[i]) for i, n in shared.items())


def _pairs(sentence: str) -> set[tuple[str, str]]:
    words = ("0" if word[1] else word[0] for word in _WORD.finditer(sentence.casefold()))
    return set(pairwise(["", *words, ""]))
