"""Unlabelled text: a seeded sample from across the input, in bounded memory."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..encoders.reading import sentence_starts
from ..errors import EventDetError
from ..formats import ReadOptions, read_texts

DEFAULT_MAX_WORDS = 1_000_000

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
    rng = random.Random(seed)
    kept: list[tuple[float, int, str]] = []  # a heap: the lowest lot is the first to go
    total = 0
    for passage in read_passages(paths, options):
        lot = rng.random()
        if total < max_words or lot > kept[0][0]:
            # A run with no spaces must count too, or the budget would not bound memory.
            size = max(len(passage.split()), len(passage) // 20)
            heapq.heappush(kept, (lot, size, passage))
            total += size
            while total - kept[0][1] >= max_words:
                total -= heapq.heappop(kept)[1]
    if not kept:
        raise EventDetError(f"{', '.join(map(str, paths))} holds no text: give raw English text.")
    return [passage for *_, passage in sorted(kept)]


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
            for paragraph in _PARAGRAPH_BREAK.split(text):
                yield from (match[0].rstrip() for match in _PASSAGE.finditer(paragraph))
