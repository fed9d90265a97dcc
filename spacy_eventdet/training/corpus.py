"""Labelled data for `spacy train`. spaCy's own reader can drop `doc.spans` without a word."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import EventDetError
from ..events import EVENTS_KEY, Trigger, get_discontinuous, get_triggers, set_gold
from ..formats import read_labelled
from ..models.words import sentence_starts

Corpus = Callable[[Language], Iterator[Example]]


def create_corpus(
    path: Path | list[Path] | None, spans_key: str = EVENTS_KEY, sentences: bool = False
) -> Corpus:
    """Examples from files or folders in any supported format.

    sentences: One example a sentence, so that batches are even and well shuffled.
    """
    if path is None:
        raise EventDetError("A corpus has no path: set --paths.train and --paths.dev.")
    paths = path if isinstance(path, list) else [path]
    return partial(_read_examples, [Path(path) for path in paths], spans_key, sentences)


def _read_examples(
    paths: list[Path], spans_key: str, sentences: bool, nlp: Language
) -> Iterator[Example]:
    for path in paths:
        for doc in read_labelled(path, nlp, spans_key=spans_key):
            for gold in split_sentences(doc, spans_key) if sentences else [doc]:
                yield Example(bare_copy(gold), gold)


def bare_copy(doc: Doc, start: int = 0, end: int | None = None) -> Doc:
    """The tokens alone."""
    tokens = doc[start:end]
    words, spaces = [t.text for t in tokens], [bool(t.whitespace_) for t in tokens]
    return Doc(doc.vocab, words=words, spaces=spaces)


def split_sentences(doc: Doc, spans_key: str) -> Iterator[Doc]:
    """A gold Doc for each sentence. No cut falls inside a trigger."""
    is_cut = numpy.zeros(len(doc) + 1, dtype=bool)
    is_cut[sentence_starts(doc)[1:]] = is_cut[[0, -1]] = True
    for span in doc.spans[spans_key]:
        is_cut[span.start + 1 : span.end] = False
    if is_cut.sum() <= 2:
        yield doc
        return
    both = get_triggers(doc, spans_key), get_discontinuous(doc, spans_key)
    for start, end in pairwise(numpy.flatnonzero(is_cut).tolist()):
        sentence, offset = bare_copy(doc, start, end), doc[start].idx
        limit = offset + len(sentence.text)
        triggers, discontinuous = (
            [Trigger(a - offset, b - offset, label) for a, b, label in own if offset <= a < limit]
            for own in both
        )
        set_gold(sentence, triggers, spans_key, discontinuous=discontinuous)
        yield sentence
