"""The models of one run over raw text, and how their events are put together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc

from .data.codec import (
    ENTITIES_KEY,
    EVENTS_KEY,
    KNOWLEDGE_KEY,
    details_key,
    get_records,
    set_events,
)
from .data.document import FACTUALITIES, EventRecord, Record
from .errors import EventDetError
from .loading import find_details, get_detector, load_pipeline
from .pipeline.marks import OTHER_TYPE


@dataclass(frozen=True)
class Request:
    """What a user asks for. A detector's setting that is None leaves each model's own in force."""

    models: tuple[str, ...]
    threshold: float | None = None
    types: tuple[str, ...] | None = None
    other_events: bool | None = None
    details: bool = False
    # Only events with one of these are reported. It implies `details`.
    factuality: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if not self.models:
            raise EventDetError("The list of models is empty. Name at least one.")
        for model, count in Counter(self.models).items():
            if count > 1:
                raise EventDetError(f"The model {model} is given twice. Give it once.")
        if self.factuality is not None:
            for value in self.factuality or [""]:
                if value not in FACTUALITIES:
                    raise EventDetError(
                        f"The factuality {value!r} is unknown. Give one or more of "
                        f"{', '.join(reversed(FACTUALITIES))}."
                    )

    @property
    def has_details(self) -> bool:
        return self.details or self.factuality is not None

    @property
    def event_fields(self) -> tuple[str, ...]:
        """What the events have besides their offsets, label and score."""
        return ("model",) * (len(self.models) > 1) + ("factuality", "arguments") * self.has_details

    @property
    def names(self) -> list[str]:
        """What each model is called in the output. It is also the name of its span group."""
        short = [Path(model).name or model for model in self.models]
        names, taken = [], {EVENTS_KEY, details_key(EVENTS_KEY), ENTITIES_KEY, KNOWLEDGE_KEY}
        for model, name in zip(self.models, short, strict=True):
            if short.count(name) > 1:
                name = model
            while taken & {name, details_key(name)}:
                name += "_"
            taken |= {name, details_key(name)}
            names.append(name)
        return names


class Models:
    """Pipelines by name. Each reads a text by itself, since their tokenisers may differ."""

    def __init__(self, pipelines: dict[str, Language], request: Request | None = None) -> None:
        self.pipelines = pipelines
        detectors = list(map(get_detector, pipelines.values()))
        self._keys = [detector.spans_key for detector in detectors]
        # The label of each model's untyped events. If it is one of its types, they cannot be told.
        self._untyped = [None if OTHER_TYPE in d.labels else OTHER_TYPE for d in detectors]
        self._factuality = request and request.factuality
        self._other_events = request and request.other_events

    @classmethod
    def load(cls, request: Request) -> Self:
        settings = {"threshold": request.threshold, "other_events": request.other_events}
        pipelines = {
            name: load_pipeline(model, details=request.has_details, **settings)
            for name, model in zip(request.names, request.models, strict=True)
        }
        if request.types is not None:
            _share_out(request.types, list(pipelines.values()), bool(request.other_events))
        if request.factuality:
            _check_learnt(request.factuality, pipelines)
        return cls(pipelines, request)

    @property
    def roles(self) -> set[str]:
        components = filter(None, map(find_details, self.pipelines.values()))
        return {role for details in components for role in details.labels}

    def gather(self, docs: Sequence[Doc]) -> list[Record]:
        """The spans of a record, from each pipeline's Doc. The first Doc is made to hold them too.

        With several models, a span names its "model", and that Doc has a group for each.
        """
        first = docs[0]
        found = [get_records(doc, key) for doc, key in zip(docs, self._keys, strict=True)]
        if self._other_events:
            found = self._with_common_others(found)
        if wanted := self._factuality:
            found = [[event for event in own if event.factuality in wanted] for own in found]
        if len(docs) == 1:
            if wanted:
                set_events(first, found[0], self._keys[0])
            return [event.to_dict() for event in found[0]]
        for key in self._keys[0], details_key(self._keys[0]):
            first.spans.pop(key, None)
        # A group holds an event once, so where models agree, the earlier one's stands for them.
        set_events(first, {e.trigger: e for own in reversed(found) for e in own}.values())
        spans = []
        for name, own in zip(self.pipelines, found, strict=True):
            set_events(first, own, name)
            spans += [event.to_dict() | {"model": name} for event in own]
        return sorted(spans, key=lambda span: (span["start"], span["end"]))

    def _with_common_others(self, found: list[list[EventRecord]]) -> list[list[EventRecord]]:
        """An event is "Other" only if no model gives it a type, and then the first reports it."""
        common = set.intersection(*({event.trigger for event in own} for own in found))
        return [
            [e for e in own if e.label != untyped or (place == 0 and e.trigger in common)]
            for place, (own, untyped) in enumerate(zip(found, self._untyped, strict=True))
        ]


def _share_out(types: Sequence[str], pipelines: list[Language], has_other: bool) -> None:
    """Give each detector those of the types and groups that it has."""
    detectors = list(map(get_detector, pipelines))
    if len(detectors) == 1:
        detectors[0].types = list(types)  # it names a wrong one itself, with the nearest of its own
        return
    unknown = set(types)
    for detector in detectors:
        known = {*detector.labels, *[OTHER_TYPE] * has_other}
        detector.types = [name for name in types if detector.expand_groups([name]) <= known]
        unknown.difference_update(detector.types)
    if unknown:
        raise EventDetError(
            f"None of the models has the event type {min(unknown)!r}: `eventdet types MODEL` lists "
            "a model's types."
        )


def _check_learnt(wanted: Sequence[str], pipelines: dict[str, Language]) -> None:
    """Refuse a filter that would drop a model's every event, whatever the text said."""
    for name, nlp in pipelines.items():
        details = find_details(nlp)
        if not (learnt := details.factualities if details else ()):
            raise EventDetError(
                f"The details of {name} have learnt no factuality, so its events cannot be chosen "
                "by it. Leave out that filter, or train on events that have a factuality."
            )
        if set(learnt).isdisjoint(wanted):
            raise EventDetError(
                f"The details of {name} never say {' or '.join(wanted)}. Ask for one or more of "
                f"{', '.join(learnt)}."
            )
