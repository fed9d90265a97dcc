"""The factories of the detector and of `event_details`, with their default configs."""

from collections.abc import Callable

from spacy.language import Language

from ..data.codec import EVENTS_KEY
from ..heads.details.network import DetailsModel
from ..heads.triggers.tagger import Tagger
from .event_details import EventDetails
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


@Language.factory(
    "event_details",
    requires=["doc.spans"],
    assigns=["doc.spans", "doc._.events"],
    default_config={
        "pretrained": "general",
        "threshold": None,
        "spans_key": EVENTS_KEY,
        "model": {
            "@architectures": "spacy_eventdet.EventDetails.v1",
            "encoder": {"@architectures": "spacy_eventdet.FastEncoder.v1"},
        },
        "scorer": {"@scorers": "spacy_eventdet.details_scorer.v1"},
    },
    default_score_weights={
        "arguments_f": 0.7,
        "arguments_overlap_f": 0.0,
        "arguments_per_role": None,
        "factuality_f": 0.3,
        "factuality_per_value": None,
    },
)
def make_event_details(
    nlp: Language,
    name: str,
    model: DetailsModel,
    pretrained: str | None,
    threshold: float | None,
    spans_key: str,
    scorer: Callable | None,
) -> EventDetails:
    return EventDetails(
        nlp.vocab,
        model,
        name,
        pretrained=pretrained,
        threshold=threshold,
        spans_key=spans_key,
        scorer=scorer,
    )
