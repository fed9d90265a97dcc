"""Scores for arguments and factuality. Events are paired by their trigger's characters and type.

A missed event loses its details, and those of a spurious event are wrong. So the scores are end to
end if a detector found the triggers, and on gold triggers if the component was given those.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from spacy.scorer import PRFScore
from spacy.training import Example

from ..data.codec import EVENTS_KEY, from_doc, get_records
from ..data.document import FACTUALITIES, Document, EventRecord, Extent, Record
from .comparison import Comparison, unlabelled_types
from .scores import count_overlapping, overlap_scores, with_gold, without_counts

LAYERS = ("arguments", "factuality")
_ARGUMENT_SCORES = ("p", "r", "f", "overlap_f", "per_role")
_FACTUALITY_SCORES = ("accuracy", "f", "per_value")


class EventPair(NamedTuple):
    """A gold event and the predicted one with its trigger. Either may be missing."""

    document: Document
    gold: EventRecord | None
    predicted: EventRecord | None
    # Those of LAYERS for which the right answer is known.
    layers: frozenset[str]


def annotated_layers(events: Iterable[EventRecord]) -> frozenset[str]:
    return frozenset(name for e in events for name in LAYERS if getattr(e, name) is not None)


def pair_events(
    documents: Sequence[Document],
    predictions: Iterable[Iterable[EventRecord]],
    ignored: Collection[str] = (),
) -> list[EventPair]:
    """Each document's events beside its predicted ones, without the types in `ignored`."""
    every_gold = [event for document in documents for event in document.events or ()]
    layers = annotated_layers(every_gold)
    # Most corpora have no such value, and call what is planned possible.
    has_planned = any(event.factuality == "planned" for event in every_gold)
    pairs: list[EventPair] = []
    for document, predicted in zip(documents, predictions, strict=True):
        if not has_planned:
            predicted = map(_planned_as_possible, predicted)
        own_layers = annotated_layers(document.events) if document.events else layers
        pairs += _pair_document(document, predicted, own_layers, ignored)
    return pairs


def argument_extents(event: EventRecord | None) -> set[Extent]:
    """The arguments, each labelled with its role."""
    return {Extent(*argument[:3]) for argument in (event and event.arguments) or ()}


def score_arguments(pairs: Iterable[EventPair]) -> Record | None:
    """`p`, `r` and `f` need the exact span and the role; `overlap_f` one shared character."""
    if not (scored := _with_layer(pairs, "arguments")):
        return None
    exact = PRFScore()
    per_role: dict[str, PRFScore] = defaultdict(PRFScore)
    n_near_gold = n_near_prediction = 0
    for pair in scored:
        predicted, gold = argument_extents(pair.predicted), argument_extents(pair.gold)
        exact.score_set(predicted, gold)
        n_near_gold += count_overlapping(predicted, gold)
        n_near_prediction += count_overlapping(gold, predicted)
        for argument in predicted | gold:
            per_role[argument.label].score_set(predicted & {argument}, gold & {argument})
    return {
        **with_gold(exact),
        **overlap_scores(exact, n_near_gold, n_near_prediction),
        "per_role": {role: with_gold(per_role[role]) for role in sorted(per_role)},
    }


def score_factuality(pairs: Iterable[EventPair]) -> Record | None:
    """`accuracy` is over the gold events that were found.

    `f` is the mean F1 of the gold data's values other than "actual", which most events have.
    """
    if not (scored := _with_layer(pairs, "factuality")):
        return None
    per_value: dict[str, PRFScore] = defaultdict(PRFScore)
    for pair in scored:
        predicted, gold = _factuality(pair.predicted), _factuality(pair.gold)
        for value in predicted | gold:
            per_value[value].score_set(predicted & {value}, gold & {value})
    values = {value: with_gold(per_value[value]) for value in FACTUALITIES if value in per_value}
    rarer = [own["f"] for value, own in values.items() if own["gold"] and value != "actual"]
    n_found = sum(1 for pair in scored if pair.gold and pair.predicted)
    return {
        "accuracy": sum(score.tp for score in per_value.values()) / max(n_found, 1),
        "f": fmean(rarer) if rarer else None,
        "gold": sum(own["gold"] for own in values.values()),
        "per_value": values,
    }


def score_details(
    examples: Iterable[Example],
    *,
    spans_key: str = EVENTS_KEY,
    kept_labels: Collection[str] = (),
    **_: Any,
) -> Record:
    """For spaCy: `arguments_f`, `factuality_f` and so on. They are None without their layer."""
    labelled = [eg for eg in examples if spans_key in eg.y.spans]
    documents = [from_doc(eg.y, spans_key) for eg in labelled]
    predictions = (get_records(eg.x, spans_key) for eg in labelled)
    pairs = pair_events(documents, predictions, unlabelled_types(documents, kept_labels))
    arguments = without_counts(score_arguments(pairs) or {})
    factuality = without_counts(score_factuality(pairs) or {})
    return {
        **{f"arguments_{name}": arguments.get(name) for name in _ARGUMENT_SCORES},
        **{f"factuality_{name}": factuality.get(name) for name in _FACTUALITY_SCORES},
    }


def make_scorer() -> Callable[..., Record]:
    return score_details


def _pair_document(
    document: Document,
    predicted: Iterable[EventRecord],
    layers: frozenset[str],
    ignored: Collection[str],
) -> Iterator[EventPair]:
    found = {event.trigger: event for event in predicted if not event.has_gap}
    counted = Comparison.of(document, dict.fromkeys(found, 1.0), ignored=ignored)
    for gold in document.events or ():
        if gold.trigger in (counted.discontinuous if gold.has_gap else counted.gold):
            match = None if gold.has_gap else found.get(gold.trigger)
            yield EventPair(document, gold, match, annotated_layers([gold]))
    for trigger in counted.predicted:
        if trigger not in counted.gold:
            yield EventPair(document, None, found[trigger], layers)


def _planned_as_possible(event: EventRecord) -> EventRecord:
    return event._replace(factuality="possible") if event.factuality == "planned" else event


def _with_layer(pairs: Iterable[EventPair], layer: str) -> list[EventPair]:
    """Empty if the model does not predict that layer."""
    pairs = [pair for pair in pairs if layer in pair.layers]
    predicted = [pair.predicted for pair in pairs if pair.predicted]
    return pairs if not predicted or layer in annotated_layers(predicted) else []


def _factuality(event: EventRecord | None) -> set[str]:
    return {event.factuality} if event and event.factuality else set()
