"""The `event_detector` component."""

from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import srsly
from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from ..batching import TOKENS_PER_BATCH, batch_by_length
from ..data.codec import EVENTS_KEY, get_triggers, set_triggers
from ..data.document import Extent
from ..data.events import Event
from ..data.spans import make_span
from ..encoders.fast.embed import fill_piece_tables
from ..encoders.fast.prefixes import forget_resized_prefixes, learn_prefixes
from ..encoders.types import Array, Tagger
from ..errors import EventDetError
from ..heads.tagger import add_head, build_tagger, predict_in_chunks, remove_head
from ..heads.triggers import Candidates, count_tags, decode_tags
from ..loading import resolve_optimizer_variables
from ..objectives.gold import gold_tags
from ..objectives.losses import cross_entropy
from ..objectives.supervised import Objective, supervised
from ..objectives.views import marked_view
from ..scoring.calibration import DEFAULT_TUNING, calibrate
from ..scoring.lookup import WordLookup
from ..scoring.scores import TriggerCounts, count_triggers
from ..shipped import find_shipped, shipped_labels
from .marks import OTHER_TYPE, Marks
from .token_splits import teach_splits

FORMAT_VERSION = 2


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
) -> "EventDetector":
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


class EventDetector(TrainablePipe):
    """Finds event triggers, with a type and a score for each, in `doc.spans[spans_key]`.

    It finds no participants, reports negated and hypothetical events like any other, and gives
    no trigger that overlaps another or starts inside a token.
    """

    def __init__(
        self,
        vocab: Vocab,
        model: Tagger,
        name: str = "event_detector",
        *,
        pretrained: str | None = None,
        threshold: float | None = None,
        types: list[str] | None = None,
        spans_key: str = EVENTS_KEY,
        other_events: Marks | None = None,
        markers: Marks | None = None,
        fine_tuning_rate: float = 1.0,
        scorer: Callable | None = None,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        # The user's settings stay out of `cfg`, which loading overwrites.
        self.threshold = threshold
        self.types = types
        self.spans_key = spans_key
        self._other_events = other_events
        self._markers = markers
        self.objective: Objective = partial(supervised, mark=markers)
        self._has_added_labels = False
        self._fine_tuning_rate = fine_tuning_rate
        self._encoder_rate = 1.0
        self.cfg: dict[str, Any] = {"format": FORMAT_VERSION, **_untrained([])}
        # `spacy.load` runs this too, and then brings its own weights, so loading waits.
        self._to_load = pretrained

    @property
    def labels(self) -> tuple[str, ...]:
        # `spacy.load` asks for these before it brings the saved weights, so load no others.
        if self._to_load is not None:
            return shipped_labels(self._to_load)
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def threshold(self) -> float:
        """The lowest score that is reported: the user's, or else the tuned one."""
        return self._loaded_cfg["threshold"] if self._threshold is None else self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= value <= 1:
            raise EventDetError(f"The threshold is {value}: give a number from 0 to 1.")
        self._threshold = value

    @property
    def trigger_counts(self) -> TriggerCounts:
        return self._loaded_cfg["trigger_counts"]

    @property
    def lookup(self) -> WordLookup:
        """The baseline, built from the same training data."""
        return WordLookup(self._loaded_cfg["lookup"])

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        # Memory follows the number of tokens, not of Docs.
        for batch in util.minibatch(stream, batch_size):
            for docs in batch_by_length(batch, TOKENS_PER_BATCH):
                yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> Candidates:
        docs = list(docs)
        return decode_tags(self.model.ops, self.predict_logits(docs), docs)

    def predict_logits(self, docs: list[Doc]) -> Iterator[Array]:
        """The tag logits of the Docs' words, end to end, in chunks."""
        self._require_trained()
        if not docs:
            return iter(())
        if self._markers:
            return predict_in_chunks(self.model, *marked_view(self._markers(docs)))
        return predict_in_chunks(self.model, docs)

    def set_annotations(self, docs: Iterable[Doc], scores: Candidates) -> None:
        docs, labels = list(docs), self.labels
        wanted = self._wanted_types()
        calibrated = calibrate(scores.probabilities, self.cfg["calibration"]).round(4)
        reported = calibrated >= self.threshold
        events: list[list[Event]] = [[] for _ in docs]
        columns = (column[reported].tolist() for column in (*scores[:4], calibrated))
        for i, start, end, type_id, score in zip(*columns, strict=True):
            label = labels[type_id]
            events[i].append(Event(Span(docs[i], start, end, label), label, score))
        for doc, found in zip(docs, events, strict=True):
            if self._other_events:
                found = self._other_events.add_other_events(doc, found)
            if wanted is not None:
                found = [event for event in found if event.type in wanted]
            spans = [
                make_span(doc, Extent(s.start_char, s.end_char, t), score, kb_id=s.kb_id_)
                for s, t, score, *_ in found
            ]
            set_triggers(doc, spans, self.spans_key)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        split_tokens: bool = False,
    ) -> None:
        """Get ready to train. Weights are kept, except a head that has other types."""
        examples = list(get_examples())
        validate_get_examples(lambda: examples, "EventDetector.initialize")
        if nlp is not None:
            resolve_optimizer_variables(nlp)
        gold = [eg.y for eg in examples if self.spans_key in eg.y.spans]
        if split_tokens and nlp is not None:
            teach_splits(nlp, gold, self.spans_key)
        found = {span.label_ for doc in gold for span in doc.spans[self.spans_key]}
        base = self._take_context_base()
        old, was_trained = set(self.labels), self._is_trained
        new = set(labels or (found | old if self._has_added_labels else found or old))
        if not new:
            raise EventDetError(
                f"'{self.name}' has no event types to learn: give it examples with triggers "
                f'in doc.spans["{self.spans_key}"], or set pretrained = "general".'
            )
        if not was_trained:
            self._initialize_encoder([eg.x for eg in examples[:10] if len(eg.x)], base)
        elif new != old:
            util.logger.warning(
                "'%s' keeps its encoder, but replaces its head of %d types by a new one of %d.",
                *(self.name, len(old), len(new)),
            )
        if not was_trained or new != old:
            self.cfg.update(_untrained(sorted(new)))
            add_head(self.model, count_tags(len(new)))
        self._encoder_rate = self._fine_tuning_rate if was_trained else 1.0
        if found:
            self._remember_triggers(gold)
        # A new encoder would lean on them, and learn less about words that it has not seen.
        if was_trained or base is not None:
            spans = (span for doc in gold for span in doc.spans[self.spans_key])
            learn_prefixes(self.model, (token.text for span in spans for token in span))

    def _take_context_base(self) -> str | None:
        """The shipped model, if its encoder is only the context of a larger representation."""
        if not self.model.get_ref("tok2vec").has_ref("context"):
            return None
        base, self._to_load = self._to_load, None
        return base

    def _initialize_encoder(self, sample: list[Doc], base: str | None) -> None:
        self.model.initialize(X=sample or [Doc(self.vocab, words=["word"])])
        if base is not None:
            shipped = build_tagger(self.model.get_ref("tok2vec").get_ref("context"))
            shipped.from_disk(find_shipped(base, shipped) / "model")
            fill_piece_tables(shipped)

    def _remember_triggers(self, gold: list[Doc]) -> None:
        triggers = ((doc.text, get_triggers(doc, self.spans_key)) for doc in gold)
        self.cfg["trigger_counts"] = count_triggers(triggers)
        self.cfg["lookup"] = WordLookup.train(gold, self.spans_key).types

    def add_label(self, label: str) -> int:
        """Add a type. A trained model keeps its old ones."""
        if not isinstance(label, str) or not label:
            raise EventDetError(f"The event type {label!r} must be a string that is not empty.")
        if label in self.labels:
            return 0
        self._loaded_cfg["labels"].append(label)
        self._has_added_labels = True
        if self._is_trained:
            add_head(self.model, count_tags(len(self.labels)), keep_rows=True)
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
        validate_examples(examples, "EventDetector.update")
        self._require_trained()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if not any(len(eg.x) for eg in examples):
            return losses
        set_dropout_rate(self.model, drop)
        gold = gold_tags(examples, self.spans_key, self.labels)
        for suffix, loss in self.objective(self.model, [eg.x for eg in examples], gold).items():
            losses[self.name + suffix] = losses.get(self.name + suffix, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """A trained encoder can take smaller steps than its new head, and so forget less."""
        forget_resized_prefixes(self.model, sgd)
        self.model.get_ref("head").finish_update(sgd)
        rate, sgd.learn_rate = sgd.learn_rate, sgd.learn_rate * self._encoder_rate
        self.model.get_ref("tok2vec").finish_update(sgd)
        sgd.learn_rate = rate

    def get_loss(self, examples: Iterable[Example], scores: Any) -> tuple[float, Any]:
        gold = gold_tags(examples, self.spans_key, self.labels)
        return cross_entropy(self.model.ops, scores, gold)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        settings = {"spans_key": self.spans_key, "trigger_counts": self.trigger_counts}
        return super().score(examples, **{**settings, **kwargs})

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return util.to_bytes(self._writers(), exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        writers: dict[str, Any] = {
            name: lambda file, write=write: file.write_bytes(write())
            for name, write in self._writers().items()
        }
        util.to_disk(path, writers, exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "EventDetector":
        util.from_bytes(bytes_data, self._readers(), exclude)
        return self

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "EventDetector":
        readers: dict[str, Any] = {
            name: lambda file, read=read: read(file.read_bytes())
            for name, read in self._readers().items()
        }
        util.from_disk(path, readers, exclude)
        return self

    def _writers(self) -> dict[str, Callable[[], bytes]]:
        cfg = self._loaded_cfg
        marks = self._other_events or self._markers
        return {
            "cfg": lambda: srsly.json_dumps(cfg).encode(),
            "model": self.model.to_bytes,
            "knowledge": marks.to_bytes if marks else bytes,
        }

    def _readers(self) -> dict[str, Callable[[bytes], None]]:
        return {"cfg": self._read_cfg, "model": self._read_model, "knowledge": self._read_knowledge}

    def _read_knowledge(self, data: bytes) -> None:
        for marks in (self._other_events, self._markers):
            if marks and data:
                marks.from_bytes(data)

    def _read_cfg(self, data: bytes) -> None:
        cfg: Any = srsly.json_loads(data)
        if cfg["format"] > FORMAT_VERSION:
            raise EventDetError(
                f"'{self.name}' was saved in format {cfg['format']}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade spacy-eventdet."
            )
        # Format 1 lacks only the fast encoder's prefixes, which start out empty.
        self.cfg = {**cfg, "format": FORMAT_VERSION}

    def _read_model(self, data: bytes) -> None:
        remove_head(self.model)
        self.model.from_bytes(data)
        self._to_load = None

    @property
    def _loaded_cfg(self) -> dict[str, Any]:
        """`cfg`, once any shipped model has been loaded."""
        if self._to_load is not None:
            self.from_disk(find_shipped(self._to_load, self.model))
            fill_piece_tables(self.model)
        return self.cfg

    @property
    def _is_trained(self) -> bool:
        return bool(self._loaded_cfg["labels"]) and bool(self.model.get_ref("head").has_param("W"))

    def _require_trained(self) -> None:
        if not self._is_trained:
            raise EventDetError(
                f"'{self.name}' has no trained model: train it (nlp.initialize with examples, "
                'or `spacy train`), or set pretrained = "general".'
            )

    def _wanted_types(self) -> set[str] | None:
        if self.types is None:
            return None
        other = {OTHER_TYPE} if self._other_events else set()
        for label in self.types:
            if label not in self.labels and label not in other:
                close = get_close_matches(label, self.labels, n=1, cutoff=0.6)
                raise EventDetError(
                    f"The model has no event type {label!r}"
                    + (f" (did you mean {close[0]!r}?)" if close else "")
                    + ": `eventdet types` lists them."
                )
        return set(self.types) | other


def _untrained(labels: list[str]) -> dict[str, Any]:
    return {
        "labels": labels,
        **DEFAULT_TUNING,
        "trigger_counts": {},
        "lookup": {},
    }
