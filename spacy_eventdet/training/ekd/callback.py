"""The `[training.before_update]` callback that makes `spacy train` train with EKD.

spaCy's loop knows nothing of unlabelled text, and runs no annotating component on it.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import dot_to_object, minibatch, resolve_dot_names

from ...encoders.layers import has_listener
from ...errors import EventDetError
from ...formats import ReadOptions
from ...heads.triggers.targets import gold_tags
from ...pipeline.event_detector import EventDetector, Step
from ...pipeline.marks import find_knowledge
from ...pipeline.trigger_knowledge import TriggerKnowledge
from ..annotation import annotate, finished_components
from ..loop import trained_components
from ..tuning import tune_on_dev
from ..unlabelled import DEFAULT_MAX_WORDS, sample_passages, to_sentences
from .labels_first import train_on_labels
from .marker_warmup import warm_up_markers
from .relatives import RelatedWords
from .steps import EKD, EKDSettings

# Sentences are sorted by length within this many, so that a transformer's batch needs no padding.
_SORTED_SENTENCES = 512
_WARMUP_BATCH_TOKENS = 512
_TUNING = "spacy_eventdet.tune_threshold.v1"


def create_ekd_callback(
    unlabelled: Path | list[Path] | None,
    *,
    max_words: int = DEFAULT_MAX_WORDS,
    text_field: str = "text",
    encoding: str | None = None,
    kl_weight: float = 2.0,
    unlabelled_ratio: float = 2.0,
    supervised_share: float = 0.3,
    markers: bool = True,
    mask_rate: float = 0.15,
    annealing: bool = False,
    marker_warmup_steps: int = 0,
    temperature: float = 0.7,
    relatives: bool = True,
    teacher_decay: float = 0.0,
    confidence_floor: float = 0.0,
    labels_first: bool = True,
) -> "EKDCallback | None":
    """With no unlabelled text, training is supervised. `EKDSettings` explains the rest."""
    if unlabelled is None:
        return None
    settings = EKDSettings(
        kl_weight=kl_weight,
        unlabelled_ratio=unlabelled_ratio,
        supervised_share=supervised_share,
        markers=markers,
        mask_rate=mask_rate,
        annealing=annealing,
        marker_warmup_steps=marker_warmup_steps,
        temperature=temperature,
        relatives=relatives,
        teacher_decay=teacher_decay,
        confidence_floor=confidence_floor,
        labels_first=labels_first,
    )
    paths = unlabelled if isinstance(unlabelled, list) else [unlabelled]
    options = ReadOptions(text_field=text_field, encoding=encoding)
    return EKDCallback([Path(path) for path in paths], options, max_words, settings)


@dataclass
class EKDCallback:
    paths: list[Path]
    options: ReadOptions
    max_words: int
    settings: EKDSettings
    _plans: dict[EventDetector, EKD] | None = None
    _training: dict[str, Any] = field(default_factory=dict)

    def __call__(self, nlp: Language, info: dict[str, Any]) -> None:
        if self._plans is None:
            self._plans = {
                component: self.prepare(nlp, component)
                for _, component in trained_components(nlp)
                if isinstance(component, EventDetector)
            }
            self._training = nlp.config.interpolate()["training"]
            if self.settings.labels_first:
                train_on_labels(nlp)
        is_idle = self.settings.labels_first and self._is_evaluated(info["step"])
        if is_idle and (self._training["before_to_disk"] or {}).get("@callbacks") == _TUNING:
            # spaCy evaluates after a step, and tunes after that. With a step that changes nothing,
            # the score that chooses model-best is that of the model as it is saved.
            tune_on_dev(nlp)
        for detector, ekd in self._plans.items():
            detector.next_step = Step(is_idle=True) if is_idle else ekd.plan(info["step"])

    def _is_evaluated(self, step: int) -> bool:
        # If every step is, every other one must still learn.
        return step % max(self._training["eval_frequency"], 2) == 0

    def prepare(self, nlp: Language, detector: EventDetector) -> EKD:
        config = nlp.config.interpolate()
        training = config["training"]
        knowledge = _check(nlp, detector, training["max_steps"])
        if self.settings.teacher_decay and any(node.shims for node in detector.model.walk()):
            # `--base` can put a transformer into the fast config. Its weights keep no averages.
            self.settings = replace(self.settings, teacher_decay=0.0)
        # What `trigger_knowledge` may read, and then what else the detector may read.
        first = [*finished_components(nlp, knowledge), knowledge]
        rest = [c for c in finished_components(nlp, detector) if c not in first]
        mark = partial(_mark, first + rest)
        seed = training["seed"] or 0
        passages = sample_passages(
            self.paths, max_words=self.max_words, seed=seed, options=self.options
        )
        draw = partial(_draw, _endless_sentences(nlp, passages, random.Random(seed)), mark)
        if dot_to_object(config, training["train_corpus"]).get("annotate"):
            mark = partial(_mark, [knowledge])  # The labelled Docs have been through the rest.

        related = None
        if self.settings.relatives:
            (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
            examples = list(corpus(nlp))
            batches = minibatch(examples, _SORTED_SENTENCES)
            key, labels = detector.spans_key, detector.labels
            gold = numpy.concatenate([gold_tags(batch, key, labels) for batch in batches])
            related = RelatedWords(knowledge.relatives, mark([eg.x for eg in examples]), gold)
            related = related if related.is_reliable() else None
        if self.settings.markers:
            marked = (draw(_WARMUP_BATCH_TOKENS) for _ in range(self.settings.marker_warmup_steps))
            warm_up_markers(detector.model.get_ref("tok2vec"), marked)
        return EKD(detector.model, self.settings, training["max_steps"], mark, draw, related)


def _check(nlp: Language, detector: EventDetector, max_steps: int) -> TriggerKnowledge:
    if (knowledge := find_knowledge(nlp)) is None:
        raise EventDetError(
            "EKD needs a trigger_knowledge component to mark triggers: add one to [nlp] pipeline, "
            "and to [nlp] disabled so that it costs nothing at run time."
        )
    if has_listener(detector.model):
        raise EventDetError(
            f"EKD cannot train '{detector.name}' through a listener, which only gets the batch "
            "that its shared encoder has already run, while EKD needs passes over marked and "
            "masked text: give the detector an encoder of its own, or train without EKD."
        )
    if not max_steps:
        raise EventDetError("EKD's schedule needs the length of training: set training.max_steps.")
    return knowledge


def _mark(annotators: list[Any], docs: list[Doc]) -> list[Doc]:
    return list(annotate(annotators, docs))


def _endless_sentences(nlp: Language, passages: list[str], rng: random.Random) -> Iterator[Doc]:
    while True:
        rng.shuffle(passages)
        for sentences in minibatch(to_sentences(nlp, passages), _SORTED_SENTENCES):
            yield from sorted(sentences, key=len, reverse=rng.random() < 0.5)


def _draw(
    sentences: Iterator[Doc], mark: Callable[[list[Doc]], list[Doc]], n_tokens: int
) -> list[Doc]:
    docs = [next(sentences)]
    while (n_tokens := n_tokens - len(docs[-1])) > 0:
        docs.append(next(sentences))
    return mark(docs)
