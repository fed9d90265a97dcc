"""What `eventdet train` does with labels, keywords and raw text, in any mix."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..data.codec import COMPLETE_FOR, EVENTS_KEY
from ..errors import EventDetError
from ..formats import ReadOptions
from ..keywords import Schema
from ..loading import get_detector, load_pipeline, shipped_details
from ..scoring.calibration import Tuning
from ..shipped import shipped_models, starting_points
from .config import make_config
from .details import DetailsResult, add_trained_details
from .keywords.deferring import defer_to_labels
from .keywords.labelling import KeywordLabels, label_by_keywords
from .negatives import find_negatives, lacks_negatives
from .splits import collect_types, split_once
from .teacher import Teaching, transformer_overrides
from .unlabelled import DEFAULT_MAX_WORDS, sample_passages
from .validation import Result, describe_choice, fit, restore_config, train_best

_TEACHERS_DEV_SHARE = 0.2


@dataclass(kw_only=True)
class Recipe:
    """The options of `eventdet train`. There must be `docs`, or a `schema` and `raw` text."""

    docs: list[Doc] = field(default_factory=list)
    dev: list[Doc] | None = None
    raw: list[Path] = field(default_factory=list)
    # How to read `raw`.
    options: ReadOptions = field(default_factory=ReadOptions)
    schema: Schema | None = None
    # With a `teacher`, these two are the teacher's, and `base` is the student's.
    config: str = "fast"
    overrides: dict[str, Any] = field(default_factory=dict)
    base: str | None = None
    keep_types: bool = False
    trigger_words: list[str] | None = None
    adds_negatives: bool = True
    # A transformer's name, or "" for the config's own.
    teacher: str | None = None
    # Where a run with a teacher keeps its finished stages.
    cache: Path = Path("cache")
    gpu_id: int = -1

    def run(self) -> Result:
        """Wherever the labels alone could give a model, the result scores no worse than that."""
        matched = self.keyword_labels.docs if self.keyword_labels else []
        if not self.docs:
            return self._from_keywords(matched)
        negatives: list[Doc] = []
        notes = []
        if self.adds_negatives and lacks_negatives(self.docs):
            negatives, note = find_negatives(
                self.docs, self._passages, spacy.blank("en"), self._seed
            )
            notes.append(note)
        # The labels say nothing of a type that only the schema has, and give no model of it.
        has_new_types = not collect_types(matched) <= self._labelled_types
        for doc in self.docs if has_new_types else ():
            doc.spans[EVENTS_KEY].attrs.setdefault(COMPLETE_FOR, sorted(self._labelled_types))
        if self.teacher is not None:
            result = self._with_teacher(negatives, matched, compares=not has_new_types)
        else:
            # With keywords, the raw text is what they label.
            result = self._train(self.docs, self.dev, negatives, matched, uses_ekd=not matched)
            if matched and not has_new_types:
                alone = self._labels_alone(self.docs, self.dev, negatives)
                result = _better(result, alone, "the keyword list")
        result.notes[:0] = notes
        return result

    def add_details(self, nlp: Language) -> DetailsResult | None:
        """If the labels have arguments or factuality, give `nlp` an `event_details` for them."""
        base = shipped_details(self.base or "general")
        return add_trained_details(
            nlp, self.docs, self.dev, base=base, seed=self._seed, gpu_id=self.gpu_id
        )

    @cached_property
    def keyword_labels(self) -> KeywordLabels | None:
        if self.schema is None:
            return None
        spellings = {label.casefold(): label for label in self._labelled_types}
        schema = {spellings.get(t.casefold(), t): words for t, words in self.schema.items()}
        print("Matching the keywords...", file=sys.stderr)
        nlp = load_pipeline(self.base if self.base in shipped_models() else "general")
        return label_by_keywords(schema, self._passages, nlp, self._seed)

    def _from_keywords(self, matched: list[Doc]) -> Result:
        if self.dev:
            return self._train(matched, self.dev)
        config = self._make_config(matched)
        nlp = fit(config, matched, None, self.gpu_id)
        restore_config(nlp, config)
        if not (detector := get_detector(nlp)).kept_labels:
            detector.tuning = Tuning()
        note = "With no labels, the model is not scored, and its scores are not calibrated."
        return Result(nlp, None, [note])

    def _with_teacher(self, negatives: list[Doc], matched: list[Doc], *, compares: bool) -> Result:
        if self.keep_types or self.base not in (None, "none", *starting_points()):
            raise EventDetError(
                "The student of --teacher has only the data's types, and starts from a shipped "
                f"model: leave out --keep-types, and give --base {' or '.join(shipped_models())}."
            )
        docs, dev = self.docs, self.dev
        if not dev:
            docs, dev = split_once(docs, _TEACHERS_DEV_SHARE, self._seed)
        named = transformer_overrides(self.teacher) if self.teacher else {}
        extra = [*negatives, *defer_to_labels(matched, docs)]
        result = Teaching(
            config=self._make_config(
                [*docs, *extra], uses_ekd=True, overrides=named | self.overrides, base=None
            ),
            docs=docs,
            dev=dev,
            extra=extra,
            raw=self.raw,
            cache=self.cache,
            options=self.options,
            base=None if self.base == "none" else self.base or "general",
            gpu_id=self.gpu_id,
        ).run()
        if not compares:
            return result
        alone = self._labels_alone(docs, dev, negatives)
        if (best := _better(result, alone, "the teacher")) is alone and not self.dev:
            best = self._labels_alone(self.docs, None, negatives)  # it need lose no labels to dev
            best.notes = alone.notes
        return best

    def _labels_alone(self, docs: list[Doc], dev: list[Doc] | None, negatives: list[Doc]) -> Result:
        print("Training on the labels alone, to compare", file=sys.stderr)
        if self.teacher is None:
            return self._train(docs, dev, negatives)
        return self._train(docs, dev, negatives, name="fast", overrides={"system.seed": self._seed})

    def _train(
        self,
        docs: list[Doc],
        dev: list[Doc] | None,
        negatives: Sequence[Doc] = (),
        matched: Sequence[Doc] = (),
        **settings: Any,
    ) -> Result:
        config = self._make_config([*docs, *negatives, *matched], **settings)
        return train_best(
            config, docs, dev, negatives=negatives, matched=matched, gpu_id=self.gpu_id
        )

    def _make_config(self, docs: list[Doc], *, uses_ekd: bool = False, **changes: Any) -> Config:
        settings: dict[str, Any] = {
            "name": self.config,
            "overrides": self.overrides,
            "base": self.base,
        }
        return make_config(
            **settings | changes,
            n_words=sum(map(len, docs)),
            keep_types=self.keep_types,
            trigger_words=self.trigger_words,
            unlabelled=self.raw if uses_ekd else None,
            text_field=self.options.text_field,
            encoding=self.options.encoding,
        )

    @property
    def _seed(self) -> int:
        return self.overrides.get("system.seed") or 0

    @cached_property
    def _labelled_types(self) -> set[str]:
        return collect_types(self.docs)

    @cached_property
    def _passages(self) -> list[str]:
        if not self.raw:
            return []
        return sample_passages(
            self.raw, max_words=DEFAULT_MAX_WORDS, seed=self._seed, options=self.options
        )


def _better(result: Result, alone: Result, what: str) -> Result:
    best = result if result.f_score >= alone.f_score else alone
    best.notes = [*result.notes, describe_choice(what, result.f_score, alone.f_score)]
    return best
