"""A model's predictions beside the gold triggers: scores, the curve and the errors."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

from spacy.language import Language

from ..data.codec import to_doc
from ..data.document import Document, Extent, ExtentIndex, Record
from ..formats.sentences import Sentences
from ..loading import get_detector
from ..scoring.comparison import Comparison, compare_all
from ..scoring.scores import score_triggers

Kind = Literal["missed", "spurious", "mistyped", "boundary"]


class Point(NamedTuple):
    threshold: float
    precision: float
    recall: float


class Mistake(NamedTuple):
    kind: Kind
    gold: str | None
    predicted: str | None
    score: float | None  # for a miss, that of a right candidate under the threshold
    sentence: tuple[str, str, str]  # before the trigger, the trigger, and after it
    document: Any
    hint: str


class Evaluation:
    """One pass of `nlp` over labelled documents. With `types`, no others are predicted."""

    def __init__(
        self, nlp: Language, documents: Iterable[Document], *, types: Collection[str] | None = None
    ) -> None:
        detector, documents = get_detector(nlp), list(documents)
        self._nlp = nlp
        self.threshold = detector.threshold
        self._trigger_counts = detector.trigger_counts
        docs = (to_doc(document, nlp) for document in documents)
        self._comparisons = compare_all(nlp, docs, documents, types=types)

    def scores(self) -> Record:
        """Those of `score_triggers`, and the same for the look-up."""
        reported = (own.above(self.threshold) for own in self._comparisons)
        baseline = (own.baseline() for own in self._comparisons)
        return {
            "threshold": self.threshold,
            **score_triggers(reported, self._trigger_counts),
            "lookup": score_triggers(baseline, self._trigger_counts),
        }

    def curve(self) -> list[Point]:
        """Precision and recall at each score that a candidate has, from the highest down."""
        n_gold = sum(own.n_gold for own in self._comparisons)
        ranked = [(s, t in own.gold) for own in self._comparisons for t, s in own.predicted.items()]
        points, n_right, n_predicted = [], 0, 0
        for score, tied in groupby(sorted(ranked, reverse=True), key=lambda pair: pair[0]):
            for _, is_right in tied:
                n_predicted += 1
                n_right += is_right
            points.append(Point(score, n_right / n_predicted, n_right / max(n_gold, 1)))
        return points

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Each wrong prediction and each miss, once. A wrong type or boundary is both."""
        return [m for own in self._comparisons for m in _mistakes(self._nlp, own, self.threshold)]


def _mistakes(nlp: Language, own: Comparison, threshold: float) -> Iterator[Mistake]:
    text, predicted = own.document.text, own.above(threshold).predicted.keys()
    sentences = Sentences(nlp.make_doc(text), text)
    every_gold, every_guess = ExtentIndex(own.gold | own.discontinuous), ExtentIndex(predicted)

    def mistake(kind: Kind, at: Extent, gold: str | None, guess: str | None, hint: str) -> Mistake:
        sentence = sentences.around(at.start, at.end)
        return Mistake(kind, gold, guess, own.predicted.get(at), sentence, own.document.id, hint)

    def describe(whose: str, near: list[Extent]) -> str:
        return "; ".join(f"{whose}: “{text[t.start : t.end]}” as {t.label}" for t in near)

    missed = (own.gold - predicted) | own.discontinuous
    for guess in sorted(predicted - own.gold):
        near = every_gold.overlapping(guess)
        if same_type := [gold for gold in near if gold.label == guess.label]:
            missed.difference_update(same_type)
            yield mistake("boundary", guess, guess.label, guess.label, describe("gold", same_type))
        elif gold := next((t for t in near if t in missed and t[:2] == guess[:2]), None):
            missed.remove(gold)
            yield mistake("mistyped", guess, gold.label, guess.label, "")
        else:
            yield mistake("spurious", guess, None, guess.label, describe("gold", near))
    for gold in sorted(missed):
        hint = describe("predicted", every_guess.overlapping(gold))
        if gold in own.discontinuous:
            hint = "discontinuous, so it cannot be predicted"
        yield mistake("missed", gold, gold.label, None, hint)
