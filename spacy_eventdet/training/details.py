"""Learn `event_details` too, when the labelled data has arguments or factuality."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, cast

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config, resolve_dot_names

from ..data.codec import EVENTS_KEY, get_records
from ..data.document import Record
from ..errors import EventDetError
from ..loading import DETAILS_FACTORY, get_detector
from ..pipeline.event_details import EventDetails
from ..pipeline.event_detector import EventDetector
from ..scoring.details import annotated_layers
from . import loop
from .annotation import make_example
from .config import find_config
from .corpus import with_triggers
from .sentences import split_sentences
from .splits import plan_validation, split_once

# The config's `max_steps` suits this many events. The best number grows with its square root.
_TUNED_FOR_EVENTS = 2000
_MIN_SCALE = 0.1
_N_EVALUATIONS = 4
# With this many, it takes too long to train again on the held-out part too.
_MANY_EVENTS, _DEV_SHARE = 1700, 0.15


class DetailsResult(NamedTuple):
    # On gold triggers. They are empty if no held-out event has details.
    scores: Record
    method: str


def count_described(docs: Iterable[Doc], key: str = EVENTS_KEY) -> int:
    """How many events have something for `event_details` to learn, or 0 if none has anything."""
    events = [event for doc in docs for event in get_records(doc, key) if not event.has_gap]
    if any(event.arguments or event.factuality for event in events):
        return sum(1 for event in events if annotated_layers([event]))
    return 0


def add_trained_details(
    nlp: Language, docs: list[Doc], dev: list[Doc] | None, *, base: str, seed: int, gpu_id: int = -1
) -> DetailsResult | None:
    """Train the component on the Docs' gold triggers, and add it to `nlp`."""
    if DETAILS_FACTORY in nlp.pipe_factories.values() or not count_described(docs):
        return None
    print("Training event_details", file=sys.stderr)
    if not dev and count_described(docs) >= _MANY_EVENTS:
        with suppress(EventDetError):  # no document can be spared
            docs, dev = split_once(docs, _DEV_SHARE, seed)
    plan = plan_validation(docs, dev, seed)
    training, held_out = plan.splits[0]
    if not count_described(training):
        training, held_out = docs, []
    settings = {"components.event_details.pretrained": base, "system.seed": seed}
    trained, scores = _fit(nlp, training, held_out, settings, gpu_id)
    method = plan.method
    if plan.is_cross_validation:
        method = f"on {len(held_out):,} held-out documents; the saved model has learnt from all"
        tuning = _details(trained).tuning
        trained, _ = _fit(nlp, docs, [], settings, gpu_id)
        _details(trained).tuning = tuning
    copy_details(trained, nlp)
    nlp.meta.setdefault("performance", {}).update(scores)
    return DetailsResult(scores, method)


def copy_details(source: Language, nlp: Language, name: str = DETAILS_FACTORY) -> None:
    """Add a copy of the component to the end of `nlp`."""
    config = source.config.interpolate()["components"][name]
    settings = {key: value for key, value in config.items() if key != "factory"}
    settings["spans_key"] = get_detector(nlp).spans_key
    copy = cast(EventDetails, nlp.add_pipe(DETAILS_FACTORY, name, config=settings))
    copy.from_bytes(_details(source, name).to_bytes())


def create_adding_callback(pretrained: str = "general") -> Callable[[Language], Language]:
    """For `[initialize.after_init]`: add `event_details` if the training data has any for it."""

    def add_details(nlp: Language) -> Language:
        config, trained = nlp.config.interpolate(), loop.trained_components(nlp)
        key = next((c.spans_key for _, c in trained if isinstance(c, EventDetector)), EVENTS_KEY)
        (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
        if DETAILS_FACTORY not in nlp.pipe_factories.values():
            examples = list(corpus(nlp))
            if count_described((eg.y for eg in examples), key):
                details = nlp.add_pipe(
                    DETAILS_FACTORY, config={"pretrained": pretrained, "spans_key": key}
                )
                cast(EventDetails, details).initialize(lambda: examples, nlp=nlp)
        return nlp

    return add_details


def _fit(
    like: Language, docs: list[Doc], dev: list[Doc], settings: Record, gpu_id: int
) -> tuple[Language, Record]:
    """With details in `dev`, the best checkpoint and its scores."""
    path, is_scored = find_config("details"), bool(count_described(dev))
    scale = max((count_described(docs) / _TUNED_FOR_EVENTS) ** 0.5, _MIN_SCALE)
    every = round(scale * load_config(path)["training"]["max_steps"] / _N_EVALUATIONS)
    steps = {"training.max_steps": every * _N_EVALUATIONS, "training.eval_frequency": every}
    tokenizer = like.tokenizer.to_bytes()  # type: ignore[union-attr]
    nlp = loop.fit(
        *(load_config(path, overrides=steps | settings), docs, dev if is_scored else None, gpu_id),
        lambda nlp: nlp.tokenizer.from_bytes(tokenizer, exclude=["vocab"]),  # type: ignore[union-attr]
    )
    if not is_scored:
        return nlp, {}
    sentences = (sentence for doc in dev for sentence in split_sentences(doc, EVENTS_KEY))
    scores = nlp.evaluate(
        list(with_triggers((make_example(nlp, s) for s in sentences), EVENTS_KEY))
    )
    return nlp, {k: v for k, v in scores.items() if k.startswith(("arguments", "factuality"))}


def _details(nlp: Language, name: str = DETAILS_FACTORY) -> EventDetails:
    return cast(EventDetails, nlp.get_pipe(name))
