"""The `event_details` component."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

import numpy
import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from .. import shipped
from ..data.codec import EVENTS_KEY, get_records, set_details
from ..data.document import FACTUALITIES, ArgumentRecord, EventRecord, Extent, Record
from ..data.spans import SCORE_DIGITS
from ..encoders.layers import on_host, remove_head
from ..errors import EventDetError
from ..heads.details.arguments import INITIAL_BIAS, N_PARTS, decode_phrases
from ..heads.details.focus import Focus, focus_on
from ..heads.details.network import DetailsModel, Logits, learn_types, resize_head
from ..heads.details.targets import described_events, details_loss, make_targets
from ..loading import resolve_optimizer_variables
from ..scoring.calibration import Tuning
from . import state
from .notices import Source, shipped_source
from .saving import Part
from .tuned import TunedPipe

FORMAT_VERSION = 1

# Bounds the network's working memory, and keeps it near the processor's cache.
ROWS_PER_PASS = 2000


class EventDetails(TunedPipe):
    """Gives each span in `doc.spans[spans_key]` its arguments and its factuality.

    An argument is a phrase in the trigger's sentence, with a role and a score. If the model has
    learnt only one of the two layers, it leaves the other as it is. Its `labels` are the roles.
    """

    _how_to_train = "on events that have arguments or factuality"

    def __init__(
        self,
        vocab: Vocab,
        model: DetailsModel,
        name: str = "event_details",
        *,
        pretrained: str | None = None,
        threshold: float | None = None,
        spans_key: str = EVENTS_KEY,
        scorer: Callable | None = None,
    ) -> None:
        super().__init__(
            *(vocab, model, name, _new_cfg([], [], [])),
            pretrained=pretrained,
            threshold=threshold,
            spans_key=spans_key,
            scorer=scorer,
        )

    @property
    def factualities(self) -> tuple[str, ...]:
        """The values of factuality that it has learnt."""
        return tuple(self.cfg["factualities"])

    @property
    def outputs(self) -> tuple[Sequence[str], Sequence[str]]:
        """What the two heads' outputs stand for. A head that has learnt nothing has a blank one."""
        return self.labels or ("",), self.factualities or ("",)

    def predict(self, docs: Iterable[Doc]) -> list[list[EventRecord]]:
        """Each Doc's events with their details: every likely argument, before calibration."""
        docs = list(docs)
        return self.describe(docs, [get_records(doc, self.spans_key) for doc in docs])

    def describe(self, docs: list[Doc], events: list[list[EventRecord]]) -> list[list[EventRecord]]:
        """`predict` for the given events of each Doc."""
        self._require_trained()
        places = [i for i, own in enumerate(events) if own]
        described: dict[tuple[int, Extent], EventRecord] = {}
        if places:
            focus = focus_on([docs[i] for i in places], [events[i] for i in places])
            for part in focus.parts(ROWS_PER_PASS):
                own = self._decode(part, self.model.predict(part))
                for doc, event in zip(part.docs.tolist(), own, strict=True):
                    described[places[doc], event.trigger] = event
        return [[described.get((i, e.trigger), e) for e in own] for i, own in enumerate(events)]

    def set_annotations(
        self,
        docs: Iterable[Doc],
        scores: list[list[EventRecord]],
        *,
        threshold: float | None = None,
    ) -> None:
        threshold = self.threshold if threshold is None else threshold
        arguments = (a for own in scores for event in own for a in event.arguments or ())
        probabilities = numpy.array([argument.score or 0.0 for argument in arguments])
        calibrated = iter(self.tuning.calibrate(probabilities).round(SCORE_DIGITS).tolist())

        def report(event: EventRecord) -> EventRecord:
            if not (self.labels and event.arguments):
                return event
            scored = zip(event.arguments, calibrated, strict=False)
            kept = (ArgumentRecord(*a[:3], score) for a, score in scored if score >= threshold)
            return event._replace(arguments=tuple(kept))

        for doc, events in zip(docs, scores, strict=True):
            set_details(doc, map(report, events), self.spans_key)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        factualities: list[str] | None = None,
    ) -> None:
        """Get ready to learn the examples' roles and factuality, or those given.

        A trained model keeps all but its heads, and in those the rows of names that stay.
        """
        examples = list(get_examples())
        validate_get_examples(lambda: examples, "EventDetails.initialize")
        if nlp is not None:
            resolve_optimizer_variables(nlp)
        events = [event for eg in examples for event in described_events(eg, self.spans_key)]
        roles = sorted(labels or {a.role for event in events for a in event.arguments or ()})
        found = factualities or {event.factuality for event in events}
        values = [value for value in FACTUALITIES if value in found]
        if not self._is_trained:
            self._load_pretrained()  # to say why it did not load
        if not (roles or values):
            return self._require_trained()
        old_roles, old_values = self.outputs if self._is_trained else ((), ())
        if not self._is_trained:
            encoder = self.model.initialize().get_ref("tok2vec")
            if self._pretrained:
                self.cfg["sources"] = state.load_encoder(encoder, self._pretrained)
        if (*roles, *values) != (*self.labels, *self.factualities):
            self.cfg = _new_cfg(roles, values, self.cfg["sources"])
            rows = _old_rows(self.outputs[0], old_roles, N_PARTS)
            resize_head(self.model, "arguments", rows, INITIAL_BIAS)
            resize_head(self.model, "factuality", _old_rows(self.outputs[1], old_values, 1), 0.0)
        learn_types(self.model, sorted({event.label for event in events} - {""}))

    def add_label(self, label: str) -> int:
        """Add a role."""
        if not isinstance(label, str) or not label:
            raise EventDetError(f"The role {label!r} must be a string that is not empty.")
        self._require_trained()
        if label in self.labels:
            return 0
        old, _ = self.outputs
        self.cfg["labels"].append(label)
        resize_head(self.model, "arguments", _old_rows(self.labels, old, N_PARTS), INITIAL_BIAS)
        return 1

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples = list(examples)
        validate_examples(examples, "EventDetails.update")
        self._require_trained()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if not examples:
            return losses
        focus, targets = make_targets(examples, self.spans_key, *self.outputs)
        if focus.events:
            set_dropout_rate(self.model, drop)
            logits, backprop = self.model.begin_update(focus)
            loss, d_logits = details_loss(self.model, focus, logits, targets)
            backprop(d_logits)
            losses[self.name] += loss
            if sgd:
                self.finish_update(sgd)
        return losses

    def _decode(self, focus: Focus, logits: Logits) -> list[EventRecord]:
        events, roles, values = focus.events, self.labels, self.factualities
        if values:
            best = on_host(self.model, logits.factuality.argmax(axis=1)).tolist()
            events = [e._replace(factuality=values[i]) for e, i in zip(events, best, strict=True)]
        if roles:
            starts, ends = focus.reading.starts, focus.reading.ends
            found: list[list[ArgumentRecord]] = [[] for _ in events]
            for p in decode_phrases(on_host(self.model, logits.arguments), focus):
                offsets = starts.item(p.first), ends.item(p.last)
                found[p.event].append(ArgumentRecord(*offsets, roles[p.role], p.probability))
            events = [e._replace(arguments=tuple(a)) for e, a in zip(events, found, strict=True)]
        return events

    def _load_shipped(self, name: str) -> None:
        folder = shipped.details_folder(name)
        state.load_weights(self.model, folder)
        self._read_cfg((folder / "cfg").read_bytes())
        self.cfg["sources"] = [shipped_source(folder.name)]

    @property
    def _is_trained(self) -> bool:
        return bool(self.labels or self.factualities)

    def _parts(self) -> dict[str, Part]:
        return {
            "cfg": (lambda: srsly.json_dumps(self.cfg).encode(), self._read_cfg),
            "model": (self.model.to_bytes, self._read_weights),
        }

    def _read_cfg(self, data: bytes) -> None:
        cfg = cast(Record, srsly.json_loads(data))
        state.check_format(self.name, cfg["format"], FORMAT_VERSION)
        self.cfg = cfg

    def _read_weights(self, data: bytes) -> None:
        for name in Logits._fields:
            remove_head(self.model, name)
        self.model.from_bytes(data)


def _new_cfg(roles: list[str], factualities: list[str], sources: list[Source]) -> Record:
    learnt = {"labels": roles, "factualities": factualities, **Tuning()._asdict()}
    return {"format": FORMAT_VERSION, **learnt, "sources": sources}


def _old_rows(names: Sequence[str], old_names: Sequence[str], n_each: int) -> list[int]:
    """For each output of a new head, the same one in the old head, or -1. Case does not count."""
    old = {name.lower(): number for number, name in enumerate(old_names)}
    return [
        n_each * old[name.lower()] + part if name.lower() in old else -1
        for name in names
        for part in range(n_each)
    ]
