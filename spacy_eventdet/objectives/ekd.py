"""Enrichment Knowledge Distillation (Tong et al., 2020): one model is teacher and student."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy
from spacy.tokens import Doc

from ..errors import EventDetError
from ..models.types import Array, Tagger
from ..models.words import word_tokens
from .losses import annealing_ceiling, cross_entropy, kl_divergence
from .relatives import RelatedWords
from .views import marked_view, marked_words, masked_view

KL_LOSS = "_kl"


@dataclass(frozen=True, kw_only=True)
class EKDSettings:
    """See docs/configuration.md."""

    kl_weight: float
    unlabelled_ratio: float
    supervised_share: float
    markers: bool
    mask_rate: float
    annealing: bool
    marker_warmup_steps: int
    temperature: float
    relatives: bool
    unmarked_weight: float = 1.0
    frozen: bool = False


@dataclass
class EKD:
    """An objective. Whoever drives training sets `step` before each update."""

    settings: EKDSettings
    n_steps: int
    # Sets `doc.spans["trigger_knowledge"]` on labelled Docs.
    mark: Callable[[list[Doc]], list[Doc]]
    # Marked Docs of about this many tokens in all.
    draw_unlabelled: Callable[[int], list[Doc]]
    related: RelatedWords | None = None
    step: int = 0
    teacher: Any = None

    def __call__(self, tagger: Tagger, docs: list[Doc], gold: Array) -> dict[str, float]:
        losses = {"": self._labelled_loss(tagger, docs, gold), KL_LOSS: 0.0}
        if self.step >= self.settings.supervised_share * self.n_steps:
            n_tokens = round(self.settings.unlabelled_ratio * sum(map(len, docs)))
            losses[KL_LOSS] = self._unlabelled_loss(tagger, self.draw_unlabelled(n_tokens))
        return losses

    def _labelled_loss(self, tagger: Tagger, docs: list[Doc], gold: Array) -> float:
        """Cross-entropy on S and S+: a teacher that never saw markers would ignore them."""
        rows = numpy.arange(len(gold))
        if self.settings.markers:
            marked = marked_view(self.mark(docs))
            rows = numpy.concatenate([rows, len(gold) + marked.rows])
            docs, gold = docs + marked.docs, numpy.tile(gold, 2)
        ops: Any = tagger.ops
        logits, backprop = tagger.begin_update(docs)
        ceiling = 1.0
        if self.settings.annealing:
            ceiling = annealing_ceiling(self.step, self.n_steps, logits.shape[1])
        rows = ops.asarray(rows)
        d_logits = ops.xp.zeros_like(logits)
        loss, d_logits[rows] = cross_entropy(ops, logits[rows], gold, ceiling=ceiling)
        backprop(d_logits)
        return loss

    def _unlabelled_loss(self, tagger: Tagger, docs: list[Doc]) -> float:
        """λ · KL(teacher on S+ ‖ student on S-)."""
        ops = tagger.ops
        if self.settings.frozen and self.teacher is None:
            self.teacher = tagger.copy()
        teacher = self._teach(self.teacher or tagger, docs)
        weights = self.settings.kl_weight * numpy.where(marked_words(docs), 1, self.settings.unmarked_weight).astype("f")
        logits, backprop = tagger.begin_update(masked_view(docs, self.settings.mask_rate))
        loss, d_logits = kl_divergence(ops, ops.asarray(teacher), logits, ops.asarray(weights))
        backprop(d_logits)
        return loss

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
