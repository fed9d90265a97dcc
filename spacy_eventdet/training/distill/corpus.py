"""Sentences with teachers' votes on their words, on disk in parts and as a training corpus."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

import numpy
import srsly
from spacy.language import Language
from spacy.training import Example

from ...data.document import Record
from ...encoders.types import Array
from ...heads.triggers.targets import taught_example
from ..corpus import Corpus


class Votes(NamedTuple):
    """The teachers' top tags and any gold tag, for each word of some sentences.

    A word's weights add up to its weight in the loss, so a gold vote of w adds exactly w times the
    cross-entropy's gradient.
    """

    texts: list[str]
    # The first word of each sentence, and one past the last word.
    bounds: list[int]
    n_tags: int
    tags: Array  # (words, votes)
    weights: Array  # (words, votes)

    def write(self, file: Path) -> None:
        srsly.write_msgpack(file, self._asdict())

    def examples(self, nlp: Language) -> Iterator[Example]:
        sentences = list(zip(self.texts, pairwise(self.bounds), strict=True))
        for text, (first, end) in random.sample(sentences, len(sentences)):
            targets = numpy.zeros((end - first, self.n_tags), dtype="float32")
            cells = numpy.arange(end - first)[:, None], self.tags[first:end]
            numpy.add.at(targets, cells, self.weights[first:end])
            yield taught_example(nlp.make_doc(text), targets)


def create_teacher_corpus(path: Path) -> Corpus:
    """Streams the votes in a folder, in another order each time."""
    return partial(_read_examples, Path(path))


def _read_examples(folder: Path, nlp: Language) -> Iterator[Example]:
    files = sorted(folder.iterdir())
    for file in random.sample(files, len(files)):
        yield from Votes(**cast(Record, srsly.read_msgpack(file))).examples(nlp)
