"""The `event_detector` component."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

import srsly
from spacy import util
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate
from thinc.types import Floats2d

from ..data.codec import EVENTS_KEY, get_complete_for, get_records, get_triggers, set_triggers
from ..data.document import Extent, Record
from ..data.spans import SCORE_DIGITS
from ..encoders.fast.embed import WordEmbed
from ..encoders.fast.prefixes import forget_resized_prefixes, learn_prefixes
from ..encoders.layers import find_layers, has_listener
from ..encoders.reading import Reading, read_words
from ..encoders.rewriting import marked_view
from ..encoders.types import Array
from ..errors import EventDetError
from ..heads.losses import kl_divergence
from ..heads.triggers.decoding import Candidates, decode_tags
from ..heads.triggers.tagger import (
    Tagger,
    add_head,
    has_head,
    predict_in_chunks,
    step_model,
)
from ..heads.triggers.tags import count_tags
from ..heads.triggers.targets import make_targets
from ..loading import resolve_optimizer_variables
from ..scoring.lookup import PhraseLookup, TriggerCounts, count_triggers
from ..shipped import ENCODER, has_labels, shipped_models
from . import state
from .marks import OTHER_TYPE, Marks
from .notices import WORDNET, Source, join_sources, shipped_source
from .rehearsal import (
    FROZEN_DROPOUT,
    Rehearsal,
    remember,
    step_new_types,
    unlabelled_example,
    unused_words,
)
from .saving import Part
from .token_splits import spans_on_tokens, teach_splits
from .tuned import TunedPipe
from .type_names import Definition, check_types, expand_groups

KL_LOSS = "_kl"


class Step(NamedTuple):
    """What a `before_update` callback adds to one step of training."""

    # Sets `doc.spans["trigger_knowledge"]`, so that the labels are also learnt on S+.
    mark: Callable[[list[Doc]], list[Doc]] | None = None
    # Words whose labels already have a higher probability are left out.
    ceiling: float = 1.0
    # Gives examples with a teacher's targets, to go with this many labelled tokens.
    teach: Callable[[int], list[Example]] | None = None
    # The weights stay as they are.
    is_idle: bool = False


class EventDetector(TunedPipe):
    """Finds event triggers, with a type and a score for each, in `doc.spans[spans_key]`.

    It reports negated and hypothetical events like any other: `event_details` tells them apart.
    It gives no trigger that overlaps another or starts inside a word.
    """

    _how_to_train = "(nlp.initialize with examples, or `spacy train`)"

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
        self.types = types
        self._other_events = other_events
        self._markers = markers
        self._fine_tuning_rate = fine_tuning_rate
        self._encoder_rate = 1.0
        self.next_step = Step(mark=markers)
        self._rehearsal: Rehearsal | None = None
        self._rehearsal_model: Tagger | None = None  # set by `nlp.resume_training`
        super().__init__(
            *(vocab, model, name, state.new_cfg([], [])),
            pretrained=pretrained,
            threshold=threshold,
            spans_key=spans_key,
            scorer=scorer,
        )

    @property
    def kept_labels(self) -> tuple[str, ...]:
        """Types from before others were added, of which training has had no examples since."""
        return tuple(self.cfg["kept_labels"])

    @property
    def trigger_counts(self) -> TriggerCounts:
        return self.cfg["trigger_counts"]

    @property
    def lookup(self) -> PhraseLookup:
        """The baseline, built from the same training data."""
        return PhraseLookup(self.cfg["lookup"])

    @property
    def definitions(self) -> dict[str, Definition]:
        """The group and the meaning of each type, if the model comes with them."""
        return self.cfg["definitions"]

    def expand_groups(self, names: Iterable[str]) -> set[str]:
        """The same names, with a group's replaced by its types."""
        return expand_groups(names, self.labels, self.definitions)

    def predict(self, docs: Iterable[Doc]) -> Candidates:
        docs = list(docs) or [Doc(self.vocab)]
        reading = read_words(docs)
        return decode_tags(self.model.ops, self.predict_logits(docs, reading), reading)

    def predict_logits(self, docs: list[Doc], reading: Reading) -> Iterator[Array]:
        """The tag logits of the Docs' words, end to end, in chunks."""
        self._require_trained()
        if self._markers:
            docs = list(map(marked_view, self._markers(docs)))
        return predict_in_chunks(self.model, docs, reading)

    def set_annotations(
        self, docs: Iterable[Doc], scores: Candidates, *, threshold: float | None = None
    ) -> None:
        docs, labels, tuning = list(docs), self.labels, self.tuning
        wanted, threshold = self._wanted_types(), self.threshold if threshold is None else threshold
        calibrated = tuning.calibrate(scores.probabilities).round(SCORE_DIGITS)
        # An event that only a raised threshold hides still has a type, and so is no "Other".
        is_typed = calibrated >= min(threshold, tuning.threshold)
        typed: list[dict[Extent, float]] = [{} for _ in docs]
        columns = (column[is_typed].tolist() for column in (*scores[:4], calibrated))
        for i, start, end, type_id, score in zip(*columns, strict=True):
            typed[i][Extent(start, end, labels[type_id])] = score
        for doc, found in zip(docs, typed, strict=True):
            reported = {t: s for t, s in found.items() if s >= threshold and t.label in wanted}
            spans = spans_on_tokens(doc, reported)
            if self._other_events:
                spans = sorted(spans + self._other_events.other_events(doc, found))
            set_triggers(doc, spans, self.spans_key)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        split_tokens: bool = False,
        keep_types: bool | None = None,
    ) -> None:
        """Get ready to train. A trained encoder is kept.

        keep_types: Whether the examples' types are added to a trained model's, or replace them.
            By default they are added after `add_label`, or if every example has `complete_for`.
        """
        examples = list(get_examples())
        validate_get_examples(lambda: examples, "EventDetector.initialize")
        key, was_trained = self.spans_key, self._is_trained
        gold = [eg.y for eg in examples if key in eg.y.spans]
        if nlp is not None:
            resolve_optimizer_variables(nlp)
            if split_tokens:
                teach_splits(nlp, gold, key)
        found = {event.label for doc in gold for event in get_records(doc, key)}
        if not was_trained:
            self._initialize_encoder([eg.x for eg in examples[:10] if len(eg.x)])
            self._replace_types(set(labels or found | set(self.labels)))
        elif keep_types or (keep_types is None and self._is_adding_types(gold)):
            state.keep_types(self.cfg)
            for label in sorted(labels or found):
                self.add_label(label)
            state.cover_types(self.cfg, gold, key)
        elif (new := set(labels or found)) and new != set(self.labels):
            if keep_types is None:
                util.logger.warning(
                    "'%s' keeps its encoder, but replaces its head of %d types by a new one of %d.",
                    *(self.name, len(self.labels), len(new)),
                )
            self._replace_types(new)
        is_pretrained = was_trained or self._pretrained == ENCODER
        self._encoder_rate = self._fine_tuning_rate if is_pretrained else 1.0
        counts = count_triggers((doc.text, get_triggers(doc, key)) for doc in gold)
        state.remember_triggers(self.cfg, counts, PhraseLookup.train(gold, key))
        # A new encoder would lean on them, and learn less about words that it has not seen.
        if was_trained or has_labels(self._pretrained):
            words = [token.text for doc in gold for span in doc.spans[key] for token in span]
            if self.cfg["is_frozen"]:
                words = unused_words(words, self.kept_labels, self.trigger_counts)
            learn_prefixes(self.model, words)

    def add_label(self, label: str) -> int:
        """Add a type. A trained model keeps its old ones, also when it then learns only the new."""
        if not isinstance(label, str) or not label:
            raise EventDetError(f"The event type {label!r} must be a string that is not empty.")
        if label in self.labels:
            return 0
        if self._is_trained:
            state.keep_types(self.cfg)
            add_head(self.model, count_tags(len(self.labels) + 1), keep_rows=True)
            self._rehearsal = self._rehearsal_model = None
        self.cfg["labels"].append(label)
        return 1

    def inherit(self, teacher: "EventDetector") -> None:
        """A student has learnt from its teacher's training data, and under the same licences."""
        state.remember_triggers(self.cfg, teacher.trigger_counts, teacher.lookup)
        self.cfg["sources"] = join_sources([*self.cfg["sources"], *teacher.cfg["sources"]])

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
        docs, step = [eg.x for eg in examples], self.next_step
        if step.is_idle or not any(map(len, docs)):
            return losses
        if self.kept_labels:
            losses[self.name] += self._rehearse_kept_types(examples)
        set_dropout_rate(self.model, min(drop, FROZEN_DROPOUT) if self.cfg["is_frozen"] else drop)
        if step.mark:  # A model that never saw markers would ignore them.
            views = map(marked_view, step.mark(docs))
            examples = examples + [Example(v, eg.y) for v, eg in zip(views, examples, strict=True)]
        losses[self.name] += self._learn(examples, ceiling=step.ceiling)
        if step.teach:
            # S- hides words already. With noise on those that are left, EKD ends up worse.
            for layer in find_layers(self.model, WordEmbed):
                layer.attrs["dropout_rate"] = 0.0
            loss = self._learn(step.teach(sum(map(len, docs))))
            losses[self.name + KL_LOSS] = losses.get(self.name + KL_LOSS, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def rehearse(
        self,
        examples: Iterable[Example],
        *,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        drop: float = 0.0,
    ) -> dict[str, float]:
        """Learn to say of raw text what the model said of it at `nlp.resume_training()`."""
        if self._rehearsal_model is None:
            raise EventDetError("There is nothing to rehearse: call nlp.resume_training() first.")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if raw := [unlabelled_example(eg.x, self.spans_key) for eg in examples if len(eg.x)]:
            set_dropout_rate(self.model, drop)
            losses[self.name] += self._learn(raw, before=self._rehearsal_model)
            if sgd is not None:
                self.finish_update(sgd)
        return losses

    def get_loss(
        self,
        examples: Iterable[Example],
        scores: Array,
        *,
        ceiling: float = 1.0,
        before: Tagger | None = None,
    ) -> tuple[float, Array]:
        """The loss and its gradient. `before` speaks for the old types where the labels do not."""
        examples, prior, kept = list(examples), scores, self.kept_labels
        if before is None and kept and self._rehearsal:
            before = self._rehearsal.before
        if before is not None:
            docs = [eg.x for eg in examples]
            prior = remember(before, docs, scores, kept or self.labels, self.labels)
        targets = make_targets(self.model, examples, prior, self.spans_key, self.labels, kept)
        return kl_divergence(self.model, targets, scores, ceiling=ceiling)

    def finish_update(self, sgd: Optimizer) -> None:
        """A trained encoder can take smaller steps than the rest, and so forget less."""
        step, self.next_step = self.next_step, Step(mark=self._markers)
        if step.is_idle:
            return
        if isinstance(sgd, Optimizer):  # `nlp.rehearse` gives a function
            forget_resized_prefixes(self.model, sgd)
        if self.cfg["is_frozen"]:
            step_new_types(self.model, sgd, self.kept_labels, self.labels)
        else:
            step_model(self.model, sgd, self._encoder_rate)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        settings = {"trigger_counts": self.trigger_counts, "kept_labels": self.kept_labels}
        return super().score(examples, **settings | kwargs)

    def _learn(self, examples: list[Example], **settings: Any) -> float:
        logits, backprop = self.model.begin_update([eg.x for eg in examples])
        loss, d_logits = self.get_loss(examples, cast(Array, logits), **settings)
        backprop(cast(Floats2d, d_logits))
        return loss

    def _rehearse_kept_types(self, examples: list[Example]) -> float:
        key = self.spans_key
        state.cover_types(self.cfg, [eg.y for eg in examples if key in eg.y.spans], key)
        if not self.kept_labels or has_listener(self.model):
            return 0.0
        if self._rehearsal is None:
            self._rehearsal = Rehearsal(self.model, self.kept_labels, self.trigger_counts)
        set_dropout_rate(self.model, 0.0)
        invented = self._rehearsal.invent(examples, key)
        return self._learn(invented) if invented else 0.0

    def _is_adding_types(self, gold: list[Doc]) -> bool:
        is_partial = [get_complete_for(doc, self.spans_key) is not None for doc in gold]
        return bool(self.kept_labels) or (any(is_partial) and all(is_partial))

    def _replace_types(self, types: set[str]) -> None:
        if not types:
            raise EventDetError(
                f"'{self.name}' has no event types to learn: give it examples with triggers "
                f'in doc.spans["{self.spans_key}"], or set pretrained = "general".'
            )
        self.cfg = state.new_cfg(sorted(types), self.cfg["sources"])
        self._rehearsal = self._rehearsal_model = None
        add_head(self.model, count_tags(len(types)))

    def _initialize_encoder(self, sample: list[Doc]) -> None:
        encoder = self.model.get_ref("tok2vec")
        if not encoder.has_ref("context"):
            self._load_pretrained()  # to say why it did not load
        self.model.initialize(X=sample or [Doc(self.vocab, words=["word"])])
        if self._pretrained is not None:
            # The shipped encoder may be only the context of a larger representation.
            fast = encoder.get_ref("context") if encoder.has_ref("context") else encoder
            self.cfg["sources"] = state.load_encoder(fast, self._pretrained)

    def _load_shipped(self, name: str) -> None:
        self.cfg = state.load_shipped(self.model, name)

    @property
    def _is_trained(self) -> bool:
        return bool(self.cfg["labels"]) and has_head(self.model)

    def _wanted_types(self) -> set[str]:
        known = {*self.labels, *[OTHER_TYPE] * bool(self._other_events)}
        return known if self.types is None else check_types(self.expand_groups(self.types), known)

    def _settings(self) -> Record:
        return {**super()._settings(), "types": None if self.types is None else list(self.types)}

    def _sources(self) -> list[Source]:
        has_wordnet = self._other_events or self._markers
        return super()._sources() + ([shipped_source(WORDNET)] if has_wordnet else [])

    def _parts(self) -> dict[str, Part]:
        marks = self._other_events or self._markers
        return {
            "cfg": (lambda: srsly.json_dumps(self.cfg).encode(), self._read_cfg),
            "model": (self.model.to_bytes, partial(state.read_weights, self.model)),
            "knowledge": (marks.to_bytes if marks else bytes, self._read_knowledge),
        }

    def _read_cfg(self, data: bytes) -> None:
        sources = [shipped_source(name) for name in shipped_models() if name == self._pretrained]
        self.cfg = state.read_cfg(data, self.name, sources)
        self._rehearsal = self._rehearsal_model = None

    def _read_knowledge(self, data: bytes) -> None:
        for marks in (self._other_events, self._markers):
            if marks and data:
                marks.from_bytes(data)
