"""Training configs: the shipped ones by name, or a user's file."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_config, load_config_from_str
from thinc.api import Config

from ..data.codec import EVENTS_KEY
from ..errors import EventDetError
from ..loading import get_detector, load_pipeline
from ..pipeline.saving import SETTINGS
from ..shipped import starting_points

# These configs' `max_steps` suits this many labelled words. The best number grows with its square
# root, and below that size it falls with the power that is given here.
_SCALED_CONFIGS = {"fast": 0.8, "transformer": 0.5}
_TUNED_FOR_WORDS = 25_000
_MIN_SCALE = 0.25
_ADD_DETAILS = "spacy_eventdet.add_details.v1"


def find_config(name: str) -> Path:
    # Not at import: in a clone, `python -m` finds the source folder, which has no `configs` in it.
    folder = Path(str(files("spacy_eventdet.configs")))
    shipped = {file.stem: file for file in folder.glob("*.cfg")}
    if name not in shipped and not Path(name).is_file():
        raise EventDetError(
            f"There is no config {name!r}: give a file, or one of {', '.join(sorted(shipped))}."
        )
    return shipped.get(name, Path(name))


def make_config(
    name: str,
    overrides: dict[str, Any],
    *,
    n_words: int,
    base: str | None = None,
    keep_types: bool = False,
    trigger_words: list[str] | None = None,
    unlabelled: list[Path] | None = None,
    text_field: str = "text",
    encoding: str | None = None,
) -> Config:
    """The config for `eventdet train`. The user's `overrides` come last."""
    path = find_config(name)
    config = load_config(path)
    own: dict[str, Any] = {}
    if name in _SCALED_CONFIGS:
        size = n_words / _TUNED_FOR_WORDS
        scale = max(min(size**0.5, size ** _SCALED_CONFIGS[name]), _MIN_SCALE)
        for setting in "max_steps", "eval_frequency":
            own[f"training.{setting}"] = round(scale * config["training"][setting])
    if unlabelled:
        callback = config["training"].get("before_update") or {}
        if callback.get("@callbacks") != "spacy_eventdet.EKD.v1":
            raise EventDetError(
                f"The config {name} does not use EKD, so it cannot learn from --unlabelled: give "
                "one that does, such as fast or wang-transformer, or copy its EKD settings."
            )
        own["paths.unlabelled"] = [str(path) for path in unlabelled]
        own["training.before_update.text_field"] = text_field
        own["training.before_update.encoding"] = encoding
    own[f"initialize.components.{_component(config, 'event_detector')}.keep_types"] = keep_types
    if (config.get("initialize", {}).get("after_init") or {}).get("@callbacks") == _ADD_DETAILS:
        own["initialize.after_init"] = None  # they are trained afterwards, at their own pace
    if trigger_words:
        own[f"components.{_component(config, 'trigger_knowledge')}.add"] = trigger_words
    if base is not None:
        detector = f"components.{_component(config, 'event_detector')}"
        own[f"{detector}.pretrained"] = base if base in starting_points() else None
        if base not in ("none", *starting_points()):
            nlp = load_pipeline(base)
            model = nlp.config.interpolate()["components"][get_detector(nlp).name]["model"]
            own_model = config["components"][_component(config, "event_detector")].get("model", {})
            if _has_features(model) != _has_features(own_model):
                raise EventDetError(
                    f"Only one of --base {base} and --config {name} has Wang et al.'s "
                    "representation: give the config that the base was trained with."
                )
            own[f"{detector}.model"] = model
            callback = {"@callbacks": "spacy_eventdet.start_from.v1", "pipeline": base}
            own["initialize.before_init"] = callback
    # Overrides can only go into sections that are there.
    sections: dict[str, Any] = {
        "initialize": {"components": {_component(config, "event_detector"): {}}}
    }
    text = Config(sections).merge(config).to_str(interpolate=False)
    config = load_config_from_str(text, overrides={**own, **overrides})
    if isinstance(config["training"].get("dropout"), int):
        # spaCy takes anything but a float for a schedule.
        config["training"]["dropout"] = float(config["training"]["dropout"])
    key = config["components"][_component(config, "event_detector")].get("spans_key", EVENTS_KEY)
    if key != EVENTS_KEY:
        raise EventDetError(f"Train without spans_key = {key!r}, and set it on loading the model.")
    return config


def create_start_callback(pipeline: str) -> Callable[[Language], Language]:
    """For `[initialize.before_init]`: start from another pipeline's detector.

    Unlike `source`, this lets the detector be initialised, and so take on other event types.
    """
    return partial(_start_from, pipeline)


def _start_from(pipeline: str, nlp: Language) -> Language:
    base = load_pipeline(pipeline)
    get_detector(nlp).from_bytes(get_detector(base).to_bytes(), exclude=[SETTINGS])
    # Its weights were learnt on its own tokens, and its parser may need static vectors.
    nlp.tokenizer.from_bytes(base.tokenizer.to_bytes(exclude=["vocab"]))  # type: ignore[union-attr]
    nlp.vocab.from_bytes(base.vocab.to_bytes())
    return nlp


def _has_features(model: dict[str, Any]) -> bool:
    return "MultipleRepresentation" in model.get("encoder", {}).get("@architectures", "")


def _component(config: Config, factory: str) -> str:
    for name, settings in config["components"].items():
        if settings.get("factory") == factory:
            return name
    raise EventDetError(f"The config has no {factory} component: add one to it.")
