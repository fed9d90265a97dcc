"""Enrichment Knowledge Distillation (Tong et al., 2020): one model is teacher and student."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ...encoders.layers import on_host, param, softmax
from ...encoders.reading import read_words
from ...encoders.rewriting import marked_view, masked_view
from ...errors import EventDetError
from ...heads.losses import annealing_ceiling
from ...heads.triggers.tagger import Tagger
from ...heads.triggers.targets import taught_example
from ...pipeline.event_detector import Step
from .relatives import RelatedWords


@dataclass(frozen=True, kw_only=True)
class EKDSettings:
    # λ, the weight of the KL term.
    kl_weight: float
    # Unlabelled tokens in a step for each labelled one.
    unlabelled_ratio: float
    # The share of the steps, at the start, that have no KL term.
    supervised_share: float
    # Whether the teacher reads S+. Without markers it reads S, as in plain self-training.
    markers: bool
    # The chance that S- hides a marked span from the student.
    mask_rate: float
    # Training Signal Annealing.
    annealing: bool
    # Steps of masked language modelling for a transformer's marker embeddings.
    marker_warmup_steps: int
    # Below 1, it sharpens the teacher.
    temperature: float
    # Whether the teacher is told the gold tags of a marked word's WordNet relatives.
    relatives: bool
    # Above 0, the teacher's weights are a moving average that keeps this share at each step.
    teacher_decay: float = 0.0
    # The student learns nothing of a word whose likeliest tag the teacher gives less than this.
    confidence_floor: float = 0.0
    # Whether EKD starts from the best model of a whole run on the labels alone.
    labels_first: bool = True

    def __post_init__(self) -> None:
        for name in "supervised_share", "mask_rate", "teacher_decay", "confidence_floor":
            if not 0 <= getattr(self, name) <= 1:
                raise EventDetError(f"EKD's {name} is {getattr(self, name)}: give 0 to 1.")
        for name in "kl_weight", "unlabelled_ratio", "temperature":
            if getattr(self, name) <= 0:
                raise EventDetError(f"EKD's {name} is {getattr(self, name)}: give more than 0.")


@dataclass
class EKD:
    """Plans each step of training: cross-entropy on S and S+, and λ · KL(teacher ‖ student)."""

    tagger: Tagger
    settings: EKDSettings
    n_steps: int
    # Sets `doc.spans["trigger_knowledge"]`.
    mark: Callable[[list[Doc]], list[Doc]]
    # Marked Docs of about this many tokens in all.
    draw_unlabelled: Callable[[int], list[Doc]]
    related: RelatedWords | None = None
    _averages: dict[tuple[int, str], Any] = field(default_factory=dict)

    def plan(self, step: int) -> Step:
        ceiling = 1.0
        if self.settings.annealing:
            n_tags = self.tagger.get_ref("head").get_dim("nO")
            ceiling = annealing_ceiling(step, self.n_steps, n_tags)
        is_supervised = step < self.settings.supervised_share * self.n_steps
        mark = self.mark if self.settings.markers else None
        return Step(mark, ceiling, None if is_supervised else self.teach)

    def teach(self, n_labelled_tokens: int) -> list[Example]:
        """Unlabelled text as S-, with what the teacher says of it as S+.

        `predict` keeps no graph, so no gradient can flow through the teacher.
        """
        tagger, settings = self.tagger, self.settings
        docs = self.draw_unlabelled(round(settings.unlabelled_ratio * n_labelled_tokens))
        with tagger.use_params(self._average()):
            logits = tagger.predict(list(map(marked_view, docs)) if settings.markers else docs)
        teacher = on_host(tagger, softmax(tagger, logits, settings.temperature))
        if self.related:
            teacher = self.related.advise(docs, teacher)
        is_sure = teacher.max(axis=1, keepdims=True) >= settings.confidence_floor
        teacher = settings.kl_weight * teacher * is_sure
        bounds = pairwise(read_words(docs).bounds(len(docs)))
        return [
            taught_example(masked_view(doc, settings.mask_rate), teacher[first:end])
            for doc, (first, end) in zip(docs, bounds, strict=True)
        ]

    def _average(self) -> dict[tuple[int, str], Any]:
        """A teacher that follows each step feeds the student's errors straight back to it."""
        if decay := self.settings.teacher_decay:
            for node in self.tagger.walk():
                for name in filter(node.has_param, node.param_names):
                    weights = param(node, name)
                    average = self._averages.get((node.id, name), weights)
                    self._averages[node.id, name] = decay * average + (1 - decay) * weights
        return self._averages
