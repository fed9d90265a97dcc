"""Train the tagger, the phrase finder and the sense chooser on SemCor, in that order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy
from numpy.random import Generator
from numpy.typing import NDArray

from .analysis import Analysis, Analyzer
from .classifier import Classifier, Floats, Keys, softmax_groups, sparse_input
from .semcor import SemcorText
from .words import Word, feature_table

VERDICT_WEIGHT = 2.0  # event or not matters more than which sense
RECASED_SHARE = 0.15
RECASINGS = (str.lower, str.upper, str.title)


class Batch(NamedTuple):
    keys: Keys
    sizes: NDArray  # how many consecutive logits compete for each answer
    answers: NDArray  # the right one among them
    priors: Floats | float = 0.0  # added to the logits
    # For senses: which logits agree with their answer on whether it is an event.
    same_verdict: NDArray | None = None


def train(analyzer: Analyzer, documents: Sequence[SemcorText], seed: int = 0) -> None:
    random = numpy.random.default_rng(seed)
    batches = [_tag_batch(analyzer, document, random) for document in documents]
    fit(analyzer.tagger.classifier, batches, seed, epochs=4, rate=0.05, damping=1.0)
    batches = [_phrase_batch(analyzer, document) for document in documents]
    fit(analyzer.phrases.classifier, batches, seed, epochs=5, rate=0.1, damping=1.0)
    batches = [_sense_batch(analyzer, document) for document in documents]
    fit(analyzer.senses.classifier, batches, seed, epochs=2, rate=0.02, damping=4.0)


def fit(
    classifier: Classifier,
    batches: Sequence[Batch],
    seed: int,
    *,
    epochs: int,
    rate: float,
    damping: float,
) -> None:
    """Minimise cross-entropy by AdaGrad, which thinc lacks and which suits rare features."""
    random = numpy.random.default_rng(seed)
    model = classifier.model
    weights = model.get_param("W")
    squares = numpy.full(weights.shape, damping, dtype="float32")
    for _ in range(epochs):
        for number in random.permutation(len(batches)):
            batch = batches[number]
            if not len(batch.answers):
                continue
            logits, backprop = model.begin_update(sparse_input(batch.keys))
            backprop(get_d_logits(logits.ravel() + batch.priors, batch).reshape(logits.shape))
            gradient = model.get_grad("W")
            squares += gradient**2
            weights -= rate * gradient / numpy.sqrt(squares)
            gradient.fill(0)


def get_d_logits(logits: Floats, batch: Batch) -> Floats:
    """The gradient of -log P(answer) - VERDICT_WEIGHT * log P(the answer's verdict)."""
    d_logits = softmax_groups(logits, batch.sizes)
    if batch.same_verdict is not None:
        agreeing = numpy.where(batch.same_verdict, logits, -numpy.inf)
        d_logits += VERDICT_WEIGHT * (d_logits - softmax_groups(agreeing, batch.sizes))
    d_logits[numpy.cumsum(batch.sizes) - batch.sizes + batch.answers] -= 1
    return d_logits


def analyze(analyzer: Analyzer, document: SemcorText) -> Analysis:
    return analyzer([Word(text, i, i + 1) for i, text in enumerate(document.words)])


def sense_examples(analyzer: Analyzer, document: SemcorText, analysis: Analysis) -> dict[int, int]:
    """For each unit that has a choice of senses, the place of the right one among them."""
    examples = {}
    for row, unit in enumerate(analysis.units):
        if (synset := document.senses.get((unit.start, unit.end))) is not None:
            synsets = analyzer.senses.candidates(*unit.entries).synsets
            if len(synsets) > 1 and synset in synsets:
                examples[row] = synsets.index(synset)
    return examples


def _tag_batch(analyzer: Analyzer, document: SemcorText, random: Generator) -> Batch:
    words = list(document.words)
    starts = document.sentence_starts
    # Headlines and chat have no telling capitals, so the tagger must not depend on them.
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        if random.random() < RECASED_SHARE:
            words[start:end] = map(RECASINGS[random.integers(len(RECASINGS))], words[start:end])
    table = feature_table([analyzer.morphology.analyze(word) for word in words])
    rows = [row for row, tag in enumerate(document.tags) if tag is not None]
    answers = numpy.array([document.tags[row] for row in rows])
    sizes = numpy.full(len(rows), analyzer.tagger.classifier.model.get_dim("nO"))
    return Batch(analyzer.tagger.features(table)[rows], sizes, answers)


def _phrase_batch(analyzer: Analyzer, document: SemcorText) -> Batch:
    analysis = analyze(analyzer, document)
    phrases = list(analyzer.phrases.candidates(analysis.forms, analysis.tags))
    # SemCor joins a whole name, and does not say whether part of it is a phrase.
    inside = {i: extent for extent in document.phrases for i in range(*extent)}
    phrases = [
        phrase
        for phrase in phrases
        if (phrase.start, phrase.end) in document.phrases
        or inside.get(phrase.start, 0) != inside.get(phrase.end - 1, 1)
    ]
    answers = numpy.array([(p.start, p.end) in document.phrases for p in phrases], dtype=int)
    keys = analyzer.phrases.features(phrases, analysis.tags, analysis.table)
    return Batch(keys, numpy.full(len(phrases), 2), answers)


def _sense_batch(analyzer: Analyzer, document: SemcorText) -> Batch:
    analysis = analyze(analyzer, document)
    examples = sense_examples(analyzer, document, analysis)
    keys, priors, sizes = analyzer.senses.features(analysis.units, analysis.table, list(examples))
    same_verdict = []
    for row, answer in examples.items():
        events = analyzer.senses.candidates(*analysis.units[row].entries).events
        same_verdict += [event == events[answer] for event in events]
    answers = numpy.array(list(examples.values()))
    return Batch(keys, sizes, answers, priors, numpy.array(same_verdict))
