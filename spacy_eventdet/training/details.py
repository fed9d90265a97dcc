"""Learn `event_details` too, when the labelled data has arguments or factuality."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, cast

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.loop import DIR_MODEL_BEST
from spacy.util import load_config, resolve_dot_names

from ..data.codec import EVENTS_KEY, get_records
from ..data.document import Record
from ..formats import docbin
from ..loading import DETAILS_FACTORY, get_detector
from ..pipeline.event_details import EventDetails
from ..pipeline.event_detector import EventDetector
from ..scoring.details import annotated_layers
from . import loop
from .config import find_config
from .corpus import create_details_corpus
from .splits import plan_validation

# The config's `max_steps` suits this many events. The best number grows with its square root.
_TUNED_FOR_EVENTS = 2000
_MIN_SCALE = 0.1
_N_EVALUATIONS = 4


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
    with TemporaryDirectory() as name:
        files = {part: Path(name, f"{part}.spacy") for part in ("train", "dev")}
        docbin.write(docs, files["train"])
        docbin.write(dev if is_scored else docs[:1], files["dev"])
        overrides = {
            **{f"paths.{part}": str(file) for part, file in files.items()},
            "training.max_steps": every * _N_EVALUATIONS,
            "training.eval_frequency": every if is_scored else sys.maxsize,
            **settings,
        }
        nlp = loop.start(load_config(path, overrides=overrides), gpu_id, scores=is_scored)
        nlp.tokenizer.from_bytes(like.tokenizer.to_bytes(), exclude=["vocab"])  # type: ignore[union-attr]
        loop.run(nlp, gpu_id, Path(name) if is_scored else None)
        if not is_scored:
            return nlp, {}
        nlp = spacy.load(Path(name, DIR_MODEL_BEST))
        scores = nlp.evaluate(list(create_details_corpus(files["dev"])(nlp)))
    return nlp, {k: v for k, v in scores.items() if k.startswith(("arguments", "factuality"))}


def _details(nlp: Language, name: str = DETAILS_FACTORY) -> EventDetails:
    return cast(EventDetails, nlp.get_pipe(name))
