"""The detector's factory, with its default config."""

from collections.abc import Callable

from spacy.language import Language

from ..data.codec import EVENTS_KEY
from ..heads.triggers.tagger import Tagger
from .event_detector import EventDetector
from .marks import Marks


@Language.factory(
    "event_detector",
    assigns=["doc.spans", "doc._.events"],
    default_config={
        "pretrained": "general",
        "threshold": None,
        "types": None,
        "spans_key": EVENTS_KEY,
        "other_events": False,
        "use_markers": False,
        "fine_tuning_rate": 1.0,
        "model": {
            "@architectures": "spacy_eventdet.EventTagger.v1",
            "encoder": {"@architectures": "spacy_eventdet.FastEncoder.v1"},
        },
        "scorer": {"@scorers": "spacy_eventdet.event_scorer.v1"},
    },
    default_score_weights={
        "events_f": 1.0,
        "events_p": 0.0,
        "events_r": 0.0,
        "events_id_f": 0.0,
        "events_per_type": None,
        "events_per_frequency": None,
    },
)
def make_event_detector(
    nlp: Language,
    name: str,
    model: Tagger,
    pretrained: str | None,
    threshold: float | None,
    types: list[str] | None,
    spans_key: str,
    other_events: bool,
    use_markers: bool,
    fine_tuning_rate: float,
    scorer: Callable | None,
) -> EventDetector:
    return EventDetector(
        nlp.vocab,
        model,
        name,
        pretrained=pretrained,
        threshold=threshold,
        types=types,
        spans_key=spans_key,
        other_events=Marks(nlp) if other_events else None,
        markers=Marks(nlp) if use_markers else None,
        fine_tuning_rate=fine_tuning_rate,
        scorer=scorer,
    )
