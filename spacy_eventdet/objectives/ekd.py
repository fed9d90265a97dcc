"""Enrichment Knowledge Distillation (Tong et al., 2020): one model is teacher and student."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy
from spacy.tokens import Doc

from ..encoders.types import Array, Tagger
from ..errors import EventDetError
from .losses import annealing_ceiling, kl_divergence
from .relatives import RelatedWords
from .supervised import Mark, supervised
from .views import marked_view, masked_view

KL_LOSS = "_kl"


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

    def __post_init__(self) -> None:
        for name in "supervised_share", "mask_rate", "teacher_decay":
            if not 0 <= getattr(self, name) <= 1:
                raise EventDetError(f"EKD's {name} is {getattr(self, name)}: give 0 to 1.")
        for name in "kl_weight", "unlabelled_ratio", "temperature":
            if getattr(self, name) <= 0:
                raise EventDetError(f"EKD's {name} is {getattr(self, name)}: give more than 0.")


@dataclass
class EKD:
    """An objective. Whoever drives training sets `step` before each update."""

    settings: EKDSettings
    n_steps: int
    mark: Mark
    # Marked Docs of about this many tokens in all.
    draw_unlabelled: Callable[[int], list[Doc]]
    related: RelatedWords | None = None
    step: int = 0
    _averages: dict[tuple[int, str], Array] = field(default_factory=dict)

    def __call__(self, tagger: Tagger, docs: list[Doc], gold: Array) -> dict[str, float]:
        ceiling = 1.0
        if self.settings.annealing:
            n_tags = tagger.get_ref("head").get_dim("nO")
            ceiling = annealing_ceiling(self.step, self.n_steps, n_tags)
        mark = self.mark if self.settings.markers else None
        losses = {**supervised(tagger, docs, gold, mark=mark, ceiling=ceiling), KL_LOSS: 0.0}
        if self.step >= self.settings.supervised_share * self.n_steps:
            n_tokens = round(self.settings.unlabelled_ratio * sum(map(len, docs)))
            losses[KL_LOSS] = self._unlabelled_loss(tagger, self.draw_unlabelled(n_tokens))
        return losses

    def _unlabelled_loss(self, tagger: Tagger, docs: list[Doc]) -> float:
        """λ · KL(teacher on S+ ‖ student on S-)."""
        ops: Any = tagger.ops
        with tagger.use_params(self._average(tagger)):
            teacher = self._teach(tagger, docs)
        weights = numpy.full(len(teacher), self.settings.kl_weight, dtype="float32")
        logits, backprop = tagger.begin_update(masked_view(docs, self.settings.mask_rate))
        loss, d_logits = kl_divergence(ops, ops.asarray(teacher), logits, ops.asarray(weights))
        backprop(d_logits)
        return loss

    def _average(self, tagger: Tagger) -> dict[tuple[int, str], Array]:
        """A teacher that follows each step feeds the student's errors straight back to it."""
        if decay := self.settings.teacher_decay:
            for node in tagger.walk():
                for name in filter(node.has_param, node.param_names):
                    weights: Array = node.get_param(name)
                    average: Array = self._averages.get((node.id, name), weights)
                    self._averages[node.id, name] = decay * average + (1 - decay) * weights
        return self._averages

    def _teach(self, tagger: Tagger, docs: list[Doc]) -> Array:
        """The teacher's probabilities. `predict` keeps no graph, so no gradient can flow."""
        ops: Any = tagger.ops
        if self.settings.markers:
            marked = marked_view(docs)
            logits = tagger.predict(marked.docs)[ops.asarray(marked.rows)]
        else:
            logits = tagger.predict(docs)
        probabilities = ops.to_numpy(ops.softmax(logits, temperature=self.settings.temperature))
        return self.related.advise(docs, probabilities) if self.related else probabilities
