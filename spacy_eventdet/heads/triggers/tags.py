"""BIO tags as numbers. Tag 0 is "no event"; type t has B = 2t + 1 and I = 2t + 2."""

from collections.abc import Collection, Sequence

import numpy

from ...encoders.types import Array


def count_tags(n_types: int) -> int:
    return 2 * n_types + 1


def begin_tag(label: str, labels: Sequence[str]) -> int:
    return 2 * labels.index(label) + 1


def tags_of(types: Collection[str], labels: Sequence[str]) -> Array:
    """For each tag, whether it belongs to one of `types`."""
    return numpy.array([False, *(label in types for label in labels)]).repeat(2)[1:]


def translate_tags(source: Sequence[str], target: Sequence[str]) -> Array:
    """For each tag under the `source` labels, the same tag under the `target` labels."""
    begins = [begin_tag(label, target) for label in source]
    return numpy.array([0, *(tag for begin in begins for tag in (begin, begin + 1))])
