"""A model's arguments and factuality beside the gold ones: scores and examples of errors."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..data.codec import get_records, set_events, to_doc
from ..data.document import Document, EventRecord, Extent, Record
from ..formats.sentences import Sentences
from ..loading import get_detector, run_before
from ..scoring.comparison import ignored_types
from ..scoring.details import (
    EventPair,
    argument_extents,
    pair_events,
    score_arguments,
    score_factuality,
    with_layer,
)
from ..scoring.rules import DetailRules

if TYPE_CHECKING:
    from ..pipeline.event_details import EventDetails

_SCORERS = {"arguments": score_arguments, "factuality": score_factuality}


class Difference(NamedTuple):
    what: str  # a role, or "factuality"
    gold: str
    predicted: str


class DetailsMistake(NamedTuple):
    type: str
    differences: list[Difference]
    sentence: tuple[str, str, str]  # before the trigger, the trigger, and after it
    document: Any


class _Pairs(NamedTuple):
    model: list[EventPair]
    rules: list[EventPair]


class DetailsEvaluation:
    """Describes the detector's events and then the gold ones, with `details` and with the rules."""

    def __init__(
        self,
        nlp: Language,
        details: "EventDetails",
        documents: Iterable[Document],
        *,
        types: Collection[str] | None = None,
    ) -> None:
        self._nlp, self._details, documents = nlp, details, list(documents)
        self._rules = DetailRules.for_events(e for own in documents for e in own.events or ())
        self._ignored = ignored_types(get_detector(nlp), documents, types)
        docs = list(run_before(nlp, details, (to_doc(document, nlp) for document in documents)))
        self._end_to_end = self._describe(docs, documents)
        # No span holds a trigger with a gap, so it cannot be given to the component.
        gapless = [
            replace(document, events=[e for e in document.events or () if not e.has_gap])
            for document in documents
        ]
        for doc, document in zip(docs, gapless, strict=True):
            triggers = [EventRecord(*event.trigger) for event in document.events or ()]
            set_events(doc, triggers, details.spans_key)
        self._on_gold = self._describe(docs, gapless)

    def scores(self) -> Record:
        """For each setting and layer, the model's scores with the rules' among them.

        A layer is None unless both the data and the model have it.
        """
        on_gold = {name: _score(score, self._on_gold) for name, score in _SCORERS.items()}
        end_to_end = {
            name: on_gold[name] and _score(score, self._end_to_end)
            for name, score in _SCORERS.items()
        }
        return {"gold_triggers": on_gold, "end_to_end": end_to_end}

    def mistakes(self, layer: str, limit: int) -> tuple[list[DetailsMistake], int]:
        """Errors on gold triggers, spread evenly over the data, and how many there are in all."""
        compare = _compare_arguments if layer == "arguments" else _compare_factuality
        wrong = [
            (pair.document, gold, differences)
            for pair in with_layer(self._on_gold.model, layer)
            if (gold := pair.gold) and pair.predicted
            if (differences := list(compare(pair.document.text, gold, pair.predicted)))
        ]
        n_shown = min(limit, len(wrong))
        shown = (wrong[i * len(wrong) // n_shown] for i in range(n_shown))
        mistakes = []
        for text, own in groupby(shown, key=lambda error: error[0].text):
            sentences = Sentences(self._nlp.make_doc(text), text)
            mistakes += [
                DetailsMistake(gold.label, differences, sentences.around(*gold[:2]), document.id)
                for document, gold, differences in own
            ]
        return mistakes, len(wrong)

    def _describe(self, docs: list[Doc], documents: list[Document]) -> _Pairs:
        by_model = [get_records(doc, self._details.spans_key) for doc in self._details.pipe(docs)]
        by_rules = map(self._rules.describe, docs, by_model)
        return _Pairs(*(pair_events(documents, own, self._ignored) for own in (by_model, by_rules)))


def _score(score: Callable[[list[EventPair]], Record | None], pairs: _Pairs) -> Record | None:
    scores = score(pairs.model)
    return scores and {**scores, "rules": score(pairs.rules)}


def _compare_factuality(text: str, gold: EventRecord, found: EventRecord) -> Iterator[Difference]:
    if gold.factuality != found.factuality:
        yield Difference("factuality", gold.factuality or "", found.factuality or "")


def _compare_arguments(text: str, gold: EventRecord, found: EventRecord) -> Iterator[Difference]:
    def words(arguments: set[Extent], role: str) -> str:
        return "; ".join(text[a.start : a.end] for a in sorted(arguments) if a.label == role)

    right, predicted = argument_extents(gold), argument_extents(found)
    for role in sorted({argument.label for argument in right ^ predicted}):
        yield Difference(role, words(right, role), words(predicted, role))
