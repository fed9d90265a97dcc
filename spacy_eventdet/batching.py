"""Order-preserving batches of bounded size."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

SizedT = TypeVar("SizedT", bound=Sized)

# Large enough to share the work on repeated words, and small enough to cost little memory.
TOKENS_PER_BATCH = 8192


def batch_by_length(items: Iterable[SizedT], limit: int) -> Iterator[list[SizedT]]:
    """Batches whose lengths add up to at most `limit`; a longer item is a batch of its own.

    spaCy's `minibatch_by_words` would move such an item ahead of those before it.
    """
    batch: list[SizedT] = []
    total = 0
    for item in items:
        size = max(len(item), 1)
        if batch and total + size > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch
