"""Which of the keywords' WordNet relatives are used as the keywords are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil

import numpy

from ...encoders.types import Array
from ...keywords import KeywordMatcher, Schema
from ...keywords.kinship import Family, Kinship
from ...keywords.schema import STRUCK_OUT

# A relative is added if it is in this share of the text's distinct words that are used most like
# the type's keywords. The further the kinship, the more alike it must be. As they are ranks, they
# suit any encoder.
_ADDED_SHARE = {Kinship.DERIVED: 0.05, Kinship.SYNONYM: 0.02}
# In this share, a relative that is not added may still be a trigger.
_DOUBTFUL_SHARE = 0.05


@dataclass
class Growth:
    """Lower-cased words of the raw text, each as it is inflected there."""

    # With its type; those most like their type come first.
    added: dict[str, str] = field(default_factory=dict)
    # With the types of which it may be a trigger.
    doubtful: dict[str, list[str]] = field(default_factory=dict)


def grow(schema: Schema, types: Mapping[str, Array], words: Mapping[str, Array]) -> Growth:
    """`types` has a vector for each type's keywords, and `words` for each other word."""
    growth, forms = Growth(), list(words)
    if not forms:
        return growth
    vectors = numpy.array(list(words.values()))
    candidates = []
    for label, centre in types.items():
        family = Family.of(*(word for word in schema[label] if not word.startswith(STRUCK_OUT)))
        own, likeness = KeywordMatcher({label: schema[label]}), vectors @ centre
        nearest = numpy.argsort(-likeness)[: ceil(_DOUBTFUL_SHARE * len(forms))]
        for rank, row in enumerate(nearest.tolist()):
            kinship = Family.of(forms[row]).kinship(family)
            if kinship and not own.find(forms[row], struck_out=True):
                is_added = rank < _ADDED_SHARE[kinship] * len(forms)
                candidates.append((likeness[row], forms[row], label, is_added))
    for _, form, label, is_added in sorted(candidates, reverse=True):
        if is_added:
            growth.added.setdefault(form, label)
        else:
            growth.doubtful.setdefault(form, []).append(label)
    return growth
