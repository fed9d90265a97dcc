"""Coarse parts of speech, for pipelines that have none."""

from enum import IntEnum

import numpy

from .classifier import Classifier, Keys, Templates
from .words import COLUMNS


class Tag(IntEnum):
    """Universal POS tags, as far as the rules need them."""

    OTHER = 0
    NOUN = 1
    PROPN = 2
    VERB = 3
    AUX = 4
    ADJ = 5


FEATURES = Templates(
    COLUMNS,
    [
        *(f"{column}[0]" for column in COLUMNS),
        *(f"lower[{offset}]" for offset in (-2, -1, 1, 2)),
        *(f"readings[{offset}]" for offset in (-2, -1, 1, 2)),
        "suffix2[-1]",
        "suffix2[1]",
        "shape[-1] shape[0] shape[1]",
        "shape[-2] shape[-1] shape[0]",
        "shape[0] shape[1] shape[2]",
        "lower[-1] shape[0]",
        "lower[0] shape[0]",
        "lower[-1] lower[0]",
        "lower[0] lower[1]",
        "lower[-1] readings[0]",
        "lower[1] readings[0]",
        "lower[-1] suffix2[0]",
        "lower[1] suffix2[0]",
        "lower[-2] suffix2[0]",
        "lower[-2] lower[-1]",
        "lower[-1] lower[1]",
        "readings[-1] readings[0]",
        "readings[0] readings[1]",
        "lower[0] readings[1]",
        "lower[0] suffix2[1|2|3]",
        "lower[-2] readings[-1]",
        "suffix2[-1] suffix2[0]",
        "supersense[-1] suffix2[0]",
    ],
)


class Tagger:
    def __init__(self) -> None:
        self.classifier = Classifier("tagger", len(Tag), 2**17)

    def features(self, table: Keys) -> Keys:
        return FEATURES(table, numpy.arange(len(table)))

    def __call__(self, table: Keys) -> list[int]:
        return self.classifier(self.features(table)).argmax(axis=1).tolist()
