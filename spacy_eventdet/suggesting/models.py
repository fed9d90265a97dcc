"""The models that are trained on the way, the one that is kept, and how good they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.cli._util import show_validation_error
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..data.codec import EVENTS_KEY, to_doc
from ..data.document import Document
from ..keywords import KeywordMatcher
from ..loading import get_detector, load_pipeline
from ..scoring.comparison import Comparison, compare_all
from ..scoring.scores import score_triggers
from ..training.config import make_config
from ..training.validation import f_interval, fit, train_best
from .archive import english

# With fewer, a model would know less than the keywords do.
_MIN_SENTENCES, _MIN_TRIGGERS = 10, 3
# A model on the way has to come soon. At 200 sentences, more steps were no better.
_QUICK = {"training.max_steps": 160}
# With fewer, an estimate would be mostly luck.
MIN_CHECKED_TRIGGERS = 10


@dataclass
class Trainer:
    """Trains as `eventdet train` does."""

    base: str = "general"
    overrides: dict[str, Any] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse a wrong base or setting before anyone has labelled anything."""
        self._config([])

    def load_base(self) -> Language:
        return load_pipeline("general" if self.base == "none" else self.base)

    def train_quickly(self, documents: Sequence[Document]) -> Language | None:
        """With no cross-validation, and so no tuned threshold. None if the labels are too few."""
        docs = _to_docs(documents)
        n_triggers = sum(len(doc.spans[EVENTS_KEY]) for doc in docs)
        if n_triggers < _MIN_TRIGGERS or max(len(docs), n_triggers) < _MIN_SENTENCES:
            return None
        return fit(self._config(docs, **_QUICK), docs, None, gpu_id=-1)

    def train_fully(self, documents: Sequence[Document]) -> Language:
        docs = _to_docs(documents)
        return train_best(self._config(docs), docs).nlp

    def _config(self, docs: list[Doc], **defaults: Any) -> Config:
        overrides, n_words = defaults | self.overrides, sum(map(len, docs))
        with show_validation_error(hint_fill=False):
            return make_config("fast", overrides, n_words=n_words, base=self.base)


class Estimate(NamedTuple):
    """Scores on random sentences that the model has not learnt from."""

    f: float
    interval: tuple[float, float]
    keywords_f: float
    n_sentences: int
    n_triggers: int


def estimate(nlp: Language, checks: list[Document], matcher: KeywordMatcher) -> Estimate | None:
    n_triggers = sum(len(check.events or ()) for check in checks)
    if n_triggers < MIN_CHECKED_TRIGGERS:
        return None
    reported = compare(nlp, checks)
    f_scores = (score_triggers(own)["f"] for own in (reported, compare_keywords(matcher, checks)))
    return Estimate(next(f_scores), f_interval(reported), next(f_scores), len(checks), n_triggers)


def compare(nlp: Language, gold: list[Document]) -> list[Comparison]:
    comparisons = compare_all(nlp, (nlp.make_doc(document.text) for document in gold), gold)
    return [own.above(get_detector(nlp).threshold) for own in comparisons]


def compare_keywords(matcher: KeywordMatcher, gold: list[Document]) -> list[Comparison]:
    return [Comparison.of(own, {m.trigger: 1.0 for m in matcher.find(own.text)}) for own in gold]


def _to_docs(documents: Sequence[Document]) -> list[Doc]:
    return [to_doc(document, english(), EVENTS_KEY) for document in documents]
