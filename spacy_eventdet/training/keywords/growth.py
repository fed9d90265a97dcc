"""Which of the keywords' WordNet relatives are used as the keywords are."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

import numpy

from ...encoders.types import Array
from ...keywords import KeywordMatcher, Schema
from ...keywords.kinship import Family, Kinship
from ...keywords.schema import STRUCK_OUT

# A relative is added if it is in this share of the text's distinct words that are used most like
# the type's keywords. The further the kinship, the more alike it must be. As they are ranks, they
# suit any encoder.
_ADDED_SHARE = {Kinship.DERIVED: 0.05, Kinship.SYNONYM: 0.02}
# Any other word in this share is one that a model would take for a keyword, unless it is shown it.
_LOOKALIKE_SHARE = 0.05


class Growth(NamedTuple):
    """Lower-cased words of the raw text, each as it is inflected there."""

    # With its type; those most like their type come first.
    added: dict[str, str]
    lookalikes: set[str]


def grow(schema: Schema, types: Mapping[str, Array], words: Mapping[str, Array]) -> Growth:
    """`types` has a vector for each type's keywords, and `words` for each other word."""
    forms, vectors = list(words), numpy.array(list(words.values()))
    relatives, near = [], set()
    for label, centre in types.items() if forms else ():
        family = Family.of(*(word for word in schema[label] if not word.startswith(STRUCK_OUT)))
        own, likeness = KeywordMatcher({label: schema[label]}), vectors @ centre
        nearest = numpy.argsort(-likeness)[: ceil(_LOOKALIKE_SHARE * len(forms))]
        for rank, row in enumerate(nearest.tolist()):
            near.add(form := forms[row])
            kinship = Family.of(form).kinship(family)
            is_alike = kinship and rank < _ADDED_SHARE[kinship] * len(forms)
            if is_alike and not own.find(form, struck_out=True):
                relatives.append((likeness[row], form, label))
    added: dict[str, str] = {}
    for _, form, label in sorted(relatives, reverse=True):
        added.setdefault(form, label)
    return Growth(added, near - added.keys())
