"""Labelled data for `spacy train`. spaCy's own reader can drop `doc.spans` without a word."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise, tee
from pathlib import Path
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from ..data.codec import EVENTS_KEY, get_discontinuous, get_triggers, set_gold
from ..data.document import Extent
from ..encoders.words import sentence_starts
from ..errors import EventDetError
from ..formats import read_labelled
from ..formats.files import walk
from ..pipeline.event_detector import EventDetector
from .annotation import annotate, finished_components, make_example

Corpus = Callable[[Language], Iterator[Example]]


def create_corpus(
    path: Path | list[Path] | None,
    spans_key: str = EVENTS_KEY,
    sentences: bool = False,
    annotate: bool = False,
) -> Corpus:
    """Examples from files or folders in any supported format.

    sentences: One example a sentence, so that batches are even and well shuffled.
    annotate: Run the frozen and rule-based components before the detector on each example, once.
        spaCy's `annotating_components` would run them again at every step.
    """
    if path is None:
        raise EventDetError("A corpus has no path: set --paths.train and --paths.dev.")
    paths = path if isinstance(path, list) else [path]
    read = partial(_read_examples, [Path(path) for path in paths], spans_key, sentences)
    return partial(_annotated, read) if annotate else read


def _annotated(read: Corpus, nlp: Language) -> Iterator[Example]:
    frozen = nlp.config["training"]["frozen_components"]
    training = (c for name, c in reversed(nlp.components) if name not in frozen)
    detector = next((c for c in training if isinstance(c, EventDetector)), None)
    examples, copies = tee(read(nlp))
    docs = annotate(finished_components(nlp, detector), (eg.x for eg in copies))
    return (Example(doc, eg.y) for doc, eg in zip(docs, examples, strict=True))


def _read_examples(
    paths: list[Path], spans_key: str, sentences: bool, nlp: Language
) -> Iterator[Example]:
    for path in paths:
        for doc in _read_gold(path, nlp, spans_key):
            for gold in split_sentences(doc, spans_key) if sentences else [doc]:
                yield make_example(nlp, gold)


def _read_gold(path: Path, nlp: Language, spans_key: str) -> Iterator[Doc]:
    checked, files = read_labelled(path, nlp, spans_key=spans_key), walk(path)
    if any(file.suffix != ".spacy" for file in files):
        return checked
    # A DocBin's own Docs also have the gold of the other components that are being trained.
    own = (doc for file in files for doc in DocBin().from_disk(file).get_docs(nlp.vocab))
    return (doc for _, doc in zip(checked, own, strict=True))


def split_sentences(doc: Doc, spans_key: str) -> Iterator[Doc]:
    """A gold Doc for each sentence. No cut falls inside an annotated span."""
    is_cut = numpy.zeros(len(doc) + 1, dtype=bool)
    is_cut[sentence_starts(doc)[1:]] = is_cut[[0, -1]] = True
    for span in chain(doc.ents, *doc.spans.values()):
        is_cut[span.start + 1 : span.end] = False
    if is_cut.sum() <= 2:
        yield doc
        return
    # Given these, `as_doc` does not export the whole Doc again for each sentence.
    head: Any = doc._get_array_attrs()  # type: ignore[attr-defined]
    array = doc.to_array(head)
    both = get_triggers(doc, spans_key), get_discontinuous(doc, spans_key)
    for start, end in pairwise(numpy.flatnonzero(is_cut).tolist()):
        sentence = doc[start:end].as_doc(array_head=head, array=array)  # type: ignore[call-arg]
        offset = doc[start].idx
        sentence.cats = doc.cats
        for key, group in doc.spans.items():
            inside = (span for span in group if start <= span.start < end)
            sentence.spans[key] = [
                Span(sentence, span.start - start, span.end - start, span.label, kb_id=span.kb_id)
                for span in inside
            ]
        limit = offset + len(sentence.text)
        triggers, discontinuous = (
            [Extent(a - offset, b - offset, label) for a, b, label in own if offset <= a < limit]
            for own in both
        )
        set_gold(sentence, triggers, spans_key, discontinuous=discontinuous)
        yield sentence
