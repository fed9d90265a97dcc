"""The one scorer: micro precision, recall and F1 over triggers, by character offsets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from spacy.scorer import PRFScore
from spacy.training import Example

from ..data.codec import EVENTS_KEY, get_discontinuous, get_triggers
from ..data.document import Extent

# How often each lower-cased text is a trigger in the training data, by type.
TriggerCounts = Mapping[str, Mapping[str, int]]

SPARSE_BELOW = 5
DENSE_ABOVE = 30


def trigger_text(text: str, trigger: Extent) -> str:
    """The form under which a trigger is counted."""
    return " ".join(text[trigger.start : trigger.end].lower().split())


def count_triggers(documents: Iterable[tuple[str, Iterable[Extent]]]) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text, triggers in documents:
        for trigger in sorted(triggers):
            counts[trigger_text(text, trigger)][trigger.label] += 1
    return {form: dict(by_type) for form, by_type in counts.items()}


def frequency_band(count: int) -> str | None:
    """The EKD paper's bands, by how often a text is a trigger in training."""
    if count == 0:
        return "unseen"
    if count < SPARSE_BELOW:
        return "sparse"
    return "dense" if count > DENSE_ABOVE else None


def score_triggers(
    documents: Iterable[tuple[str, set[Extent], set[Extent], set[Extent]]],
    trigger_counts: TriggerCounts | None = None,
) -> dict[str, Any]:
    """Score (text, predicted, gold, discontinuous gold) documents.

    `p`, `r` and `f` need the exact span and the type; `id_p`, `id_r` and `id_f` the span alone.
    `per_frequency` is there if the training data's `trigger_counts` are given.
    """
    classification, identification = PRFScore(), PRFScore()
    per_type: dict[str, PRFScore] = defaultdict(PRFScore)
    per_frequency = {band: PRFScore() for band in ("unseen", "sparse", "dense")}
    # Discontinuous triggers are scored apart: a span from the first word to the last is wrong too.
    comparisons = (
        (text, *pair)
        for text, predicted, gold, discontinuous in documents
        for pair in ((predicted, gold), (set(), discontinuous))
    )
    for text, predicted, gold in comparisons:
        classification.score_set(predicted, gold)
        identification.score_set({t[:2] for t in predicted}, {t[:2] for t in gold})
        for trigger in predicted | gold:
            own = predicted & {trigger}, gold & {trigger}
            per_type[trigger.label].score_set(*own)
            if trigger_counts is not None:
                count = sum(trigger_counts.get(trigger_text(text, trigger), {}).values())
                if band := frequency_band(count):
                    per_frequency[band].score_set(*own)
    scores: dict[str, Any] = {
        **classification.to_dict(),
        **{f"id_{name}": value for name, value in identification.to_dict().items()},
        "per_type": {label: per_type[label].to_dict() for label in sorted(per_type)},
    }
    if trigger_counts is not None:
        scores["per_frequency"] = {band: prf.to_dict() for band, prf in per_frequency.items()}
    return scores


def score_events(
    examples: Iterable[Example],
    *,
    spans_key: str = EVENTS_KEY,
    trigger_counts: TriggerCounts | None = None,
    **_: Any,
) -> dict[str, Any]:
    """`score_triggers` for spaCy, each name prefixed with the key: `events_f`, `events_id_f`...

    A document with no gold group is unlabelled, not free of events, and is left out.
    """
    documents = [
        (
            eg.y.text,
            get_triggers(eg.x, spans_key),
            get_triggers(eg.y, spans_key),
            get_discontinuous(eg.y, spans_key),
        )
        for eg in examples
        if spans_key in eg.y.spans
    ]
    scores = score_triggers(documents, trigger_counts)
    if not documents:
        scores = dict.fromkeys(scores)
    # `spacy evaluate` prints only names that it knows.
    known = {f"spans_{spans_key}_{name}": scores[name] for name in ("p", "r", "f", "per_type")}
    return {**{f"{spans_key}_{name}": value for name, value in scores.items()}, **known}


def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_events
