"""The scorer of triggers: micro precision, recall and F1, by character offsets."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from spacy.scorer import PRFScore
from spacy.training import Example

from ..data.codec import EVENTS_KEY, from_doc
from ..data.document import Extent, ExtentIndex, Record
from .comparison import Comparison, get_predictions, unlabelled_types
from .lookup import TriggerCounts, trigger_text

SPARSE_BELOW = 5
DENSE_ABOVE = 30


def frequency_band(count: int) -> str | None:
    """The EKD paper's bands, by how often a text is a trigger in training."""
    if count == 0:
        return "unseen"
    if count < SPARSE_BELOW:
        return "sparse"
    return "dense" if count > DENSE_ABOVE else None


def score_triggers(
    comparisons: Iterable[Comparison], trigger_counts: TriggerCounts | None = None
) -> Record:
    """`p`, `r` and `f` need the exact span and the type, and `id_f` and so on the span alone.

    `overlap_f` needs the type and one shared character. `per_frequency` is there if the training
    data's `trigger_counts` are given.
    """
    classification, identification = PRFScore(), PRFScore()
    per_type: dict[str, PRFScore] = defaultdict(PRFScore)
    per_frequency = {band: PRFScore() for band in ("unseen", "sparse", "dense")}
    n_near_gold = n_near_prediction = 0
    for own in comparisons:
        every_gold = [*own.gold, *own.discontinuous]
        n_near_gold += count_overlapping(own.predicted, every_gold)
        n_near_prediction += count_overlapping(every_gold, own.predicted)
        # Discontinuous triggers are scored apart: a span from first word to last is wrong too.
        for predicted, gold in (set(own.predicted), own.gold), (set(), own.discontinuous):
            classification.score_set(predicted, gold)
            identification.score_set({t[:2] for t in predicted}, {t[:2] for t in gold})
            for trigger in predicted | gold:
                pair = predicted & {trigger}, gold & {trigger}
                per_type[trigger.label].score_set(*pair)
                if trigger_counts is not None:
                    by_type = trigger_counts.get(trigger_text(own.document.text, trigger), {})
                    if band := frequency_band(sum(by_type.values())):
                        per_frequency[band].score_set(*pair)
    scores = {
        **with_gold(classification),
        **{f"id_{name}": value for name, value in identification.to_dict().items()},
        **overlap_scores(classification, n_near_gold, n_near_prediction),
        "per_type": {label: with_gold(per_type[label]) for label in sorted(per_type)},
    }
    if trigger_counts is not None:
        scores["per_frequency"] = {band: with_gold(prf) for band, prf in per_frequency.items()}
    return scores


def score_events(
    examples: Iterable[Example],
    *,
    spans_key: str = EVENTS_KEY,
    trigger_counts: TriggerCounts | None = None,
    kept_labels: Collection[str] = (),
    **_: Any,
) -> Record:
    """`score_triggers` for spaCy, each name prefixed with the key: `events_f`, `events_id_f`...

    A document with no gold group is unlabelled, not free of events, and is left out.
    """
    labelled = [eg for eg in examples if spans_key in eg.y.spans]
    documents = [from_doc(eg.y, spans_key) for eg in labelled]
    ignored = unlabelled_types(documents, kept_labels)
    comparisons = (
        Comparison.of(document, get_predictions(eg.x, spans_key), ignored=ignored)
        for eg, document in zip(labelled, documents, strict=True)
    )
    scores = without_counts(score_triggers(comparisons, trigger_counts))
    if not labelled:
        scores = dict.fromkeys(scores)
    # `spacy evaluate` prints only names that it knows.
    known = {f"spans_{spans_key}_{name}": scores[name] for name in ("p", "r", "f", "per_type")}
    return {**{f"{spans_key}_{name}": value for name, value in scores.items()}, **known}


def make_scorer() -> Callable[..., Record]:
    return score_events


def without_counts(scores: Record) -> Record:
    """spaCy shows every number as a percentage."""
    return {
        name: without_counts(value) if isinstance(value, dict) else value
        for name, value in scores.items()
        if name != "gold" or isinstance(value, dict)
    }


def with_gold(score: PRFScore) -> Record:
    return {**score.to_dict(), "gold": score.tp + score.fn}


def overlap_scores(exact: PRFScore, n_near_gold: int, n_near_prediction: int) -> Record:
    """From how many predictions overlap a gold span, and how many gold spans a prediction."""
    precision = n_near_gold / max(exact.tp + exact.fp, 1)
    recall = n_near_prediction / max(exact.tp + exact.fn, 1)
    f_score = 2 * precision * recall / (precision + recall or 1)
    return {"overlap_p": precision, "overlap_r": recall, "overlap_f": f_score}


def count_overlapping(extents: Iterable[Extent], others: Iterable[Extent]) -> int:
    index = ExtentIndex(others)
    return sum(any(e.label == near.label for near in index.overlapping(e)) for e in extents)
