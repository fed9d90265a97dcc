"""Run a network over Docs of any length, one sentence or window of a sentence at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from .layers import on_device, zeros
from .reading import read_words
from .types import Array, Encoder
from .words import Words, ranges, split_by_doc

# Bounds the network's working memory, and keeps it near the processor's cache.
_WORDS_PER_PASS = 1024
# How many words' vectors `predict_in_parts` holds at once.
_WORDS_PER_PART = 16_384
_MAX_WINDOW_WORDS = 256


@dataclass
class Windows:
    # The first word of each window, and one past its last.
    starts: Array
    ends: Array
    # The words that take their output from each window. The others are only context.
    own_starts: Array
    own_ends: Array

    def group(self, order: Array, n_words: int) -> Iterator["Windows"]:
        """The windows in the given order, in groups of about `n_words`."""
        numbers = (self.ends - self.starts)[order].cumsum() // n_words
        cuts = (numbers[1:] != numbers[:-1]).nonzero()[0] + 1
        for first, end in pairwise([0, *cuts.tolist(), len(order)] if len(order) else []):
            yield Windows(*(column[order[first:end]] for column in vars(self).values()))


class _Pass(NamedTuple):
    vectors: Array
    backprop: Callable
    # The rows of `vectors` that are not just context, and the word that each is for.
    sources: Array | slice
    words: Array


def plan_windows(lengths: Array, sizes: Array, limit: int) -> Windows:
    """One window a sentence, or overlapping ones where its words' `sizes` exceed `limit`.

    Each word is owned by exactly one window. No size may exceed `limit`.
    """
    ends = lengths.cumsum()
    starts = ends - lengths
    before = numpy.concatenate([[0], sizes.cumsum()])
    too_long = before[ends] - before[starts] > limit
    if not too_long.any():
        return Windows(starts, ends, starts, ends)
    parts = [numpy.stack([starts, ends, starts, ends], axis=1)[~too_long]]
    for start, end in zip(starts[too_long], ends[too_long], strict=True):
        own_start = start
        while own_start < end:
            context = min(limit // 8, limit - sizes[own_start])
            first = max(start, before.searchsorted(before[own_start] - context))
            last = min(end, before.searchsorted(before[first] + limit, "right") - 1)
            own_end = last if last == end else before.searchsorted(before[last] - context)
            own_end = max(own_end, own_start + 1)
            parts.append(numpy.array([[first, last, own_start, own_end]]))
            own_start = own_end
    return Windows(*numpy.concatenate(parts).T)


def _count_words(network: Model, words: Words) -> tuple[Array, int]:
    return numpy.ones(len(words.ids), dtype=int), _MAX_WINDOW_WORDS


class WindowedEncoder(Model[list[Doc], list[Floats2d]]):
    """An encoder from a network that gives one row a word. Other tokens get zeros.

    `measure(network, words)` gives each word's size and the most that a window may hold.
    """

    def __init__(
        self,
        network: Model[Words, Floats2d],
        measure: Callable[[Any, Words], tuple[Array, int]] = _count_words,
    ) -> None:
        super().__init__(
            f"with_windows({network.name})",
            _forward,
            init=_init,
            layers=[network],
            dims={"nO": network.maybe_get_dim("nO")},
            attrs={"measure": measure},
        )

    def encode(self, words: Words, is_train: bool) -> tuple[Array, Callable[[Array], None]]:
        """One row a word, and the backward pass."""
        output, passes = zeros(self, len(words.ids), self.get_dim("nO")), []
        for done in _run_passes(self, words, _plan(self, words), is_train):
            targets = on_device(self, done.words)
            output[targets] = done.vectors[done.sources]
            if is_train:
                passes.append((done.backprop, done.vectors.shape, done.sources, targets))

        def backprop(d_output: Array) -> None:
            for backprop_network, shape, sources, targets in passes:
                d_vectors = zeros(self, *shape)
                d_vectors[sources] = d_output[targets]
                backprop_network(d_vectors)

        return output, backprop

    def predict_in_parts(self, words: Words) -> Iterator[Array]:
        """One row a word, in order and in parts of bounded size."""
        windows = _plan(self, words)
        for part in windows.group(windows.own_starts.argsort(), _WORDS_PER_PART):
            first, end = int(part.own_starts[0]), int(part.own_ends[-1])
            output = zeros(self, end - first, self.get_dim("nO"))
            for done in _run_passes(self, words, part, is_train=False):
                output[on_device(self, done.words - first)] = done.vectors[done.sources]
            yield output


def _init(model: Encoder, X: Any = None, Y: Any = None) -> None:
    network = model.layers[0].initialize()
    model.set_dim("nO", network.get_dim("nO"))


def _forward(
    model: WindowedEncoder, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    if not docs:
        return [], lambda d_outputs: []
    words, tokens, *_ = read_words(docs)
    vectors, backprop_words = model.encode(words, is_train)
    output, rows = zeros(model, sum(map(len, docs)), model.get_dim("nO")), on_device(model, tokens)
    output[rows] = vectors

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        backprop_words(model.ops.xp.concatenate(d_outputs)[rows])
        return []

    return split_by_doc(output, docs), backprop


def _plan(model: Encoder, words: Words) -> Windows:
    return plan_windows(words.lengths, *model.attrs["measure"](model.layers[0], words))


def _run_passes(model: Encoder, words: Words, windows: Windows, is_train: bool) -> Iterator[_Pass]:
    by_length = (windows.ends - windows.starts).argsort(kind="stable")
    for group in windows.group(by_length, _WORDS_PER_PASS):
        sizes = group.ends - group.starts
        rows = ranges(group.starts, sizes)
        is_own = (rows >= group.own_starts.repeat(sizes)) & (rows < group.own_ends.repeat(sizes))
        sources = slice(None) if is_own.all() else on_device(model, is_own)
        vectors, backprop = model.layers[0](words.select(rows, sizes), is_train)
        yield _Pass(vectors, backprop, sources, rows[is_own])
