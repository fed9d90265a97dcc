"""From the name of a model, as a user gives it, to a pipeline with a detector."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from .errors import EventDetError, reporting_damage
from .shipped import shipped_models

if TYPE_CHECKING:
    from .pipeline.event_details import EventDetails
    from .pipeline.event_detector import EventDetector

FACTORY = "event_detector"
DETAILS_FACTORY = "event_details"


def load_pipeline(model: str, *, details: bool | None = None, **detector_settings: Any) -> Language:
    """Load a shipped model, a pipeline folder or an installed pipeline.

    A setting that is None was not given, and leaves the pipeline's own in force.

    details: True gives the pipeline shipped details unless it has its own, and False removes those.
    """
    settings = {name: value for name, value in detector_settings.items() if value is not None}
    if model in shipped_models():
        nlp = spacy.blank("en")
        nlp.add_pipe(FACTORY, config={"pretrained": model, **settings})
    else:
        with reporting_damage(model):
            nlp = _load_saved(model, settings)
    own = _details_name(nlp, nlp.component_names)
    if details and own:
        nlp.enable_pipe(own)
    elif details:
        config = {"pretrained": shipped_details(model), "spans_key": get_detector(nlp).spans_key}
        name = DETAILS_FACTORY + "_" * (DETAILS_FACTORY in nlp.component_names)
        nlp.add_pipe(DETAILS_FACTORY, name, config=config)
    elif details is False and own:
        nlp.remove_pipe(own)
    return nlp


def shipped_details(model: str) -> str:
    return "biomedical" if model == "biomedical" else "general"


def _load_saved(model: str, settings: dict[str, Any]) -> Language:
    config = spacy.util.load_config(config_path(model))
    factories = {
        name: config["components"][name].get("factory") for name in config["nlp"]["pipeline"]
    }
    name = _detector_name(factories, model)
    return spacy.load(model, config={f"components.{name}.{k}": v for k, v in settings.items()})


def get_detector(nlp: Language, name: str | None = None) -> "EventDetector":
    """The named detector, or else the pipeline's only one."""
    name = name or _detector_name(nlp.pipe_factories, "The pipeline")
    return cast("EventDetector", nlp.get_pipe(name))


def find_details(nlp: Language) -> "EventDetails | None":
    """The component that describes the detector's events, if the pipeline runs one."""
    name = _details_name(nlp, nlp.pipe_names)
    return cast("EventDetails", nlp.get_pipe(name)) if name else None


def run_before(
    nlp: Language, component: Callable[[Doc], Doc], texts: Iterable[str | Doc]
) -> Iterator[Doc]:
    """The Docs as `component` gets them."""
    place = [other for _, other in nlp.pipeline].index(component)
    return nlp.pipe(texts, disable=nlp.pipe_names[place:])


def resolve_optimizer_variables(nlp: Language) -> None:
    """`nlp.create_optimizer` does not interpolate, and our schedules refer to `max_steps`."""
    nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]


def _detector_name(factories: dict[str, str], model: str) -> str:
    names = [name for name, factory in factories.items() if factory == FACTORY]
    if not names:
        raise EventDetError(
            f'{model} has no {FACTORY} component. Add one with nlp.add_pipe("{FACTORY}") and '
            "save the pipeline, or train one with `eventdet train`."
        )
    if len(names) > 1:
        raise EventDetError(
            f"{model} has several detectors ({', '.join(names)}), and this works with one. Save "
            "a copy with only that one, by spacy.load(..., exclude=[...]).to_disk(...)."
        )
    return names[0]


def _details_name(nlp: Language, names: list[str]) -> str | None:
    for name in names:
        if nlp.get_pipe_meta(name).factory == DETAILS_FACTORY:
            details = cast("EventDetails", nlp.get_pipe(name))
            if details.spans_key == get_detector(nlp).spans_key:
                return name
    return None


def config_path(model: str) -> Path:
    if spacy.util.is_package(model):
        found = sorted(spacy.util.get_package_path(model).glob("*/config.cfg"))
    else:
        found = list(Path(model).glob("config.cfg"))
    if not found:
        raise EventDetError(
            f"There is no model {model!r}. Give a shipped one ({', '.join(shipped_models())}), "
            "a pipeline folder (it holds config.cfg) or the name of an installed pipeline."
        )
    return found[0]
