"""A model's predictions beside the gold triggers: scores, the curve and the errors."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..data.codec import EVENTS_KEY, get_discontinuous, get_triggers
from ..data.document import Extent
from ..data.events import get_events
from ..formats.sentences import Sentences
from ..loading import get_detector
from ..scoring.scores import frequency_band, score_triggers, trigger_text


class Point(NamedTuple):
    threshold: float
    precision: float
    recall: float


class Mistake(NamedTuple):
    kind: Literal["missed", "spurious", "mistyped"]
    gold: str | None
    predicted: str | None
    score: float | None  # for a miss, that of a right candidate under the threshold
    sentence: tuple[str, str, str]  # before the trigger, the trigger, and after it
    document: Any
    hint: str


@dataclass
class _Outcome:
    id: Any
    sentences: Sentences
    gold: set[Extent]
    discontinuous: set[Extent]
    candidates: dict[Extent, float]
    looked_up: set[Extent]


class Evaluation:
    """One pass of `nlp` over gold Docs, which it uses up. With `types`, no others are predicted."""

    def __init__(
        self,
        nlp: Language,
        docs: Iterable[Doc],
        *,
        gold_key: str = EVENTS_KEY,
        types: Collection[str] | None = None,
    ) -> None:
        detector = get_detector(nlp)
        self.threshold: float = detector.threshold
        self._trigger_counts = detector.trigger_counts
        self._outcomes: list[_Outcome] = []
        lookup = detector.lookup
        # A candidate's span and score do not depend on the threshold, so one pass serves for all.
        detector.threshold = 0.0
        try:
            for doc, gold in nlp.pipe((_take_gold(doc, gold_key) for doc in docs), as_tuples=True):
                candidates = {
                    Extent(span.start_char, span.end_char, label): score or 0.0
                    for span, label, score, *_ in get_events(doc, detector.spans_key)
                    if not types or label in types
                }
                looked_up = {t for t in lookup.find(doc) if not types or t.label in types}
                id_, sentences = doc.user_data.get("id"), Sentences(doc, doc.text)
                self._outcomes.append(_Outcome(id_, sentences, *gold, candidates, looked_up))
        finally:
            detector.threshold = self.threshold

    def scores(self) -> dict[str, Any]:
        """Those of `score_triggers`, with gold counts, and the same for the look-up."""
        scores = self._score([self._predicted(outcome) for outcome in self._outcomes])
        gold = [(o.sentences.text, t) for o in self._outcomes for t in [*o.gold, *o.discontinuous]]
        counts = (self._trigger_counts.get(trigger_text(*pair), {}).values() for pair in gold)
        for table, sizes in (
            (scores["per_type"], Counter(trigger.label for _, trigger in gold)),
            (scores["per_frequency"], Counter(frequency_band(sum(own)) for own in counts)),
        ):
            for name, row in table.items():
                row["gold"] = sizes[name]
        lookup = self._score([outcome.looked_up for outcome in self._outcomes])
        return {"threshold": self.threshold, "gold": len(gold), **scores, "lookup": lookup}

    def curve(self) -> list[Point]:
        """Precision and recall at each score that a candidate has, from the highest down."""
        n_gold = sum(len(o.gold) + len(o.discontinuous) for o in self._outcomes)
        ranked = [(s, t in o.gold) for o in self._outcomes for t, s in o.candidates.items()]
        points, n_right, n_predicted = [], 0, 0
        for score, tied in groupby(sorted(ranked, reverse=True), key=lambda pair: pair[0]):
            for _, is_right in tied:
                n_predicted += 1
                n_right += is_right
            points.append(Point(score, n_right / n_predicted, n_right / max(n_gold, 1)))
        return points

    def mistakes(self) -> list[Mistake]:
        """Each wrong prediction and each miss, once. A wrong type on the right span is both."""
        return [m for o in self._outcomes for m in _mistakes(o, self._predicted(o))]

    def _predicted(self, outcome: _Outcome) -> set[Extent]:
        return {t for t, score in outcome.candidates.items() if score >= self.threshold}

    def _score(self, predictions: list[set[Extent]]) -> dict[str, Any]:
        documents = (
            (outcome.sentences.text, predicted, outcome.gold, outcome.discontinuous)
            for outcome, predicted in zip(self._outcomes, predictions, strict=True)
        )
        return score_triggers(documents, self._trigger_counts)


def _take_gold(doc: Doc, key: str) -> tuple[Doc, tuple[set[Extent], set[Extent]]]:
    gold = get_triggers(doc, key), get_discontinuous(doc, key)
    del doc.spans[key]
    return doc, gold


def _mistakes(outcome: _Outcome, predicted: set[Extent]) -> Iterator[Mistake]:
    text = outcome.sentences.text

    def mistake(kind: Any, at: Extent, gold: str | None, guess: str | None, hint: str) -> Mistake:
        sentence = outcome.sentences.around(at.start, at.end)
        return Mistake(kind, gold, guess, outcome.candidates.get(at), sentence, outcome.id, hint)

    def overlap(at: Extent, others: set[Extent], whose: str) -> str:
        near = (t for t in sorted(others) if t.start < at.end and at.start < t.end)
        return "; ".join(f"{whose} “{text[t.start : t.end]}” as {t.label}" for t in near)

    missed = sorted(outcome.gold - predicted)
    for guess in sorted(predicted - outcome.gold):
        if gold := next((t for t in missed if t[:2] == guess[:2]), None):
            missed.remove(gold)
            yield mistake("mistyped", guess, gold.label, guess.label, "")
        else:
            yield mistake(
                "spurious", guess, None, guess.label, overlap(guess, outcome.gold, "gold:")
            )
    for gold in missed:
        yield mistake("missed", gold, gold.label, None, overlap(gold, predicted, "predicted:"))
    for gold in sorted(outcome.discontinuous):
        yield mistake("missed", gold, gold.label, None, "discontinuous, so it cannot be predicted")
