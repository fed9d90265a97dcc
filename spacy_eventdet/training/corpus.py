"""Labelled data for `spacy train`. spaCy's own reader can drop `doc.spans` without a word."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..data.codec import EVENTS_KEY, set_events
from ..data.document import EventRecord
from ..data.spans import read_group
from ..errors import EventDetError
from ..formats import Account, ReadOptions, docbin, read_labelled
from ..formats.files import walk
from ..formats.options import Empty, InputFormat, Offsets
from ..heads.details.targets import described_events
from ..pipeline.event_detector import EventDetector
from .annotation import annotate, finished_components, make_example
from .sentences import split_sentences

Corpus = Callable[[Language], Iterator[Example]]

_IN_A_CONFIG = (
    'In a config, an option is a setting of the corpus: --tag-names O,A is tag_names = ["O", "A"].'
)


def create_corpus(
    path: Path | list[Path] | None,
    spans_key: str = EVENTS_KEY,
    sentences: bool = False,
    annotate: bool = False,
    format: InputFormat | None = None,
    types: list[str] | None = None,
    empty: Empty | None = None,
    skip_bad: bool = False,
    offsets: Offsets | None = None,
    tag_names: list[str] | None = None,
    text_field: str = ReadOptions.text_field,
    encoding: str | None = None,
) -> Corpus:
    """Examples from files or folders in any supported format.

    sentences: One example a sentence, so that batches are even and well shuffled.
    annotate: Run the frozen and rule-based components before the detector on each example, once.
        spaCy's `annotating_components` would run them again at every step.

    The other settings are the options of `eventdet convert`.
    """
    if path is None:
        raise EventDetError("A corpus has no path: set --paths.train and --paths.dev.")
    paths = path if isinstance(path, list) else [path]
    options = ReadOptions(
        format=format,
        types=frozenset(types) if types else None,
        empty=empty,
        skip_bad=skip_bad,
        offsets=offsets,
        tag_names=tuple(tag_names) if tag_names else None,
        text_field=text_field,
        encoding=encoding,
    )
    read = partial(_read_examples, [Path(path) for path in paths], spans_key, sentences, options)
    return partial(_annotated, read) if annotate else read


def create_details_corpus(path: Path | list[Path] | None, spans_key: str = EVENTS_KEY) -> Corpus:
    """For `event_details` alone: the sentences whose events have details, with their triggers."""
    read = create_corpus(path, spans_key, sentences=True)
    return lambda nlp: with_triggers(read(nlp), spans_key)


def with_triggers(examples: Iterable[Example], spans_key: str) -> Iterator[Example]:
    for example in examples:
        if events := described_events(example, spans_key):
            set_events(example.x, [EventRecord(*event.trigger) for event in events], spans_key)
            yield example


def _annotated(read: Corpus, nlp: Language) -> Iterator[Example]:
    frozen = nlp.config["training"]["frozen_components"]
    training = (c for name, c in reversed(nlp.components) if name not in frozen)
    detector = next((c for c in training if isinstance(c, EventDetector)), None)
    examples, copies = tee(read(nlp))
    docs = annotate(finished_components(nlp, detector), (eg.x for eg in copies))
    return (Example(doc, eg.y) for doc, eg in zip(docs, examples, strict=True))


def _read_examples(
    paths: list[Path], spans_key: str, sentences: bool, options: ReadOptions, nlp: Language
) -> Iterator[Example]:
    for path in paths:
        for doc in _read_gold(path, nlp, spans_key, options):
            for gold in split_sentences(doc, spans_key) if sentences else [doc]:
                yield make_example(nlp, gold)


def _read_gold(path: Path, nlp: Language, spans_key: str, options: ReadOptions) -> Iterator[Doc]:
    selects = options.types or options.empty or options.skip_bad
    if selects or any(file.suffix != ".spacy" for file in walk(path)):
        account = Account()
        try:
            yield from read_labelled(
                path, nlp, spans_key=spans_key, options=options, account=account
            )
        except EventDetError as error:
            if " --" not in str(error):
                raise
            raise EventDetError(f"{error} {_IN_A_CONFIG}") from error
        if options.skip_bad:
            warnings.warn(f"{path} has {'; '.join(account.summary())}.", stacklevel=1)
        return
    # A DocBin's own Docs also have the gold of the other components that are being trained.
    for file in walk(path):
        for number, doc in enumerate(docbin.load(file, nlp.vocab), 1):
            if spans_key not in doc.spans:
                raise EventDetError(
                    f"{file}#{number} is unlabelled: it has no {spans_key!r} span group. Label it, "
                    "or say what such documents are with `eventdet convert --empty`."
                )
            if not all(len(span) and span.label for span in read_group(doc.spans[spans_key])):
                raise EventDetError(
                    f"{file}#{number}: a span in {spans_key!r} is empty or has no label. Correct "
                    "it, or leave it out with `eventdet convert --skip-bad`."
                )
            yield doc
