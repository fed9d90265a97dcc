"""Unlabelled text: a seeded sample from across the input, in bounded memory."""

import heapq
import random
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Doc

from ..encoders.reading import sentence_starts
from ..errors import EventDetError
from ..formats import ReadOptions, read_texts

DEFAULT_MAX_WORDS = 1_000_000

T = TypeVar("T")

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# At most 1,000 characters: all that is left, or up to a sentence's end, or else a word's.
_PASSAGE = re.compile(r"\S.{0,999}\Z|\S.{0,998}[.!?](?=\s)|\S.{0,999}(?=\s)|\S{1,1000}", re.DOTALL)


def sample_passages(
    paths: Iterable[Path], *, max_words: int, seed: int, options: ReadOptions | None = None
) -> list[str]:
    """Passages in random order, of about `max_words` in all. Each is as likely as any other."""
    if max_words < 1:
        raise EventDetError(f"max_words is {max_words}: give a number above 0.")
    paths = list(paths)
    passages = sample_texts(read_passages(paths, options), str, max_words=max_words, seed=seed)
    if not passages:
        raise EventDetError(f"{', '.join(map(str, paths))} holds no text: give raw English text.")
    return passages


def sample_texts(
    items: Iterable[T],
    get_text: Callable[[T], str],
    *,
    max_words: int,
    seed: int,
    on_drop: Callable[[T], None] = lambda item: None,
) -> list[T]:
    """A reservoir sample. `on_drop` is given each item that is not in it."""
    rng = random.Random(seed)
    kept: list[tuple[float, int, int, T]] = []  # a heap: the lowest lot is the first to go
    total = 0
    for number, item in enumerate(items):
        lot = rng.random()
        if total >= max_words and lot <= kept[0][0]:
            on_drop(item)
            continue
        size = count_words(get_text(item))
        heapq.heappush(kept, (lot, size, number, item))
        total += size
        while total - kept[0][1] >= max_words:
            _, size, _, dropped = heapq.heappop(kept)
            total -= size
            on_drop(dropped)
    return [item for *_, item in sorted(kept)]


def count_words(text: str) -> int:
    """A run with no spaces must count too, or a budget of words would not bound memory."""
    return max(len(text.split()), len(text) // 20)


def to_sentences(nlp: Language, passages: Iterable[str]) -> Iterator[Doc]:
    for passage in passages:
        doc = nlp.make_doc(passage)
        bounds = [*sentence_starts(doc).tolist(), len(doc)]
        for start, end in pairwise(bounds):
            tokens = doc[start:end]
            yield Doc(nlp.vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])


def read_passages(paths: list[Path], options: ReadOptions | None) -> Iterator[str]:
    for path in paths:
        for text in read_texts(path, options):
            yield from (text[start:end] for start, end in find_passages(text))


def find_passages(text: str) -> Iterator[tuple[int, int]]:
    """Where each passage starts and ends."""
    edges = [0, *(at for gap in _PARAGRAPH_BREAK.finditer(text) for at in gap.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for match in _PASSAGE.finditer(text, start, end):
            yield match.start(), match.start() + len(match[0].rstrip())
