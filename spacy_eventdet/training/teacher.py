"""Train a transformer with EKD and distil it. Each finished stage is kept, so a run can resume."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import resolve_dot_names
from thinc.api import Config

from ..data.codec import from_doc
from ..errors import require
from ..formats import ReadOptions, docbin
from ..formats.files import replacing, walk
from ..loading import get_detector
from . import loop
from .distill.run import Distillation
from .distill.teacher_cache import digest
from .unlabelled import sample_passages
from .validation import Result, fit, make_report, predict_held_out, without_ekd

_MAX_WORDS = 300_000
# The student reads about this many words in all, so a small text gets more epochs.
_STUDENT_WORDS, _MAX_EPOCHS = 2_000_000, 40
# The configs' rate suits a model of up to this width. A wider one needs smaller steps.
_SMALL_WIDTH, _WIDE_RATE_SCALE = 512, 0.008
# Predicting takes about this share of the time of learning.
_PREDICTING = 1 / 3


def transformer_overrides(name: str) -> dict[str, Any]:
    """For a config with `paths.transformer`."""
    overrides: dict[str, Any] = {"paths.transformer": name}
    transformers = require("transformers", extra="transformers")
    with suppress(OSError, ValueError):  # Loading the model says what is wrong with the name.
        if transformers.AutoConfig.from_pretrained(name).hidden_size > _SMALL_WIDTH:
            overrides["components.event_detector.model.encoder.learn_rate_scale"] = _WIDE_RATE_SCALE
    return overrides


@dataclass(kw_only=True)
class Teaching:
    # The teacher's, with EKD.
    config: Config
    docs: list[Doc]
    dev: list[Doc]
    raw: list[Path]
    cache: Path
    # Sentences that only the teacher trains on.
    extra: Sequence[Doc] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    base: str | None = "general"
    gpu_id: int = -1

    def run(self) -> Result:
        seed = self.config.interpolate()["training"]["seed"] or 0
        passages = sample_passages(self.raw, max_words=_MAX_WORDS, seed=seed, options=self.options)
        n_words = sum(len(passage.split()) for passage in passages)
        folder = self.cache / f"teacher-{self._fingerprint()}"
        docbin.write(self.docs, gold := folder / "train.spacy")
        docbin.write(self.dev, dev := folder / "dev.spacy")
        if not (folder / "ekd").exists():
            print(self._forecast(gold, (folder / "labels").exists(), n_words), file=sys.stderr)
        supervised = self._stage(folder / "labels", without_ekd(self.config))
        with_ekd = self._stage(folder / "ekd", self.config, supervised)
        teachers = {"ekd": with_ekd, "labels": supervised}
        scores = {name: self._score(nlp).f_score for name, nlp in teachers.items()}
        best = max(scores, key=scores.__getitem__)
        student = Distillation(
            teachers=[teachers[best]],
            raw=self.raw,
            cache=self.cache,
            gold=[gold],
            dev=dev,
            options=self.options,
            base=self.base,
            max_words=_MAX_WORDS,
            epochs=min(ceil(_STUDENT_WORDS / n_words), _MAX_EPOCHS),
            seed=seed,
            gpu_id=self.gpu_id,
        ).run()
        result = self._score(student)
        result.notes.append(
            f"The teacher's F1 is {100 * scores[best]:.1f}, and it is in {folder / best}. Delete "
            f"{self.cache} when you are done."
        )
        return result

    def _stage(self, folder: Path, config: Config, supervised: Language | None = None) -> Language:
        if folder.exists():
            print(f"Resuming with {folder}", file=sys.stderr)
            return spacy.load(folder)
        nlp = fit(config, [*self.docs, *self.extra], self.dev, self.gpu_id, supervised)
        with replacing(folder) as draft:
            nlp.to_disk(draft)
        return nlp

    def _score(self, nlp: Language) -> Result:
        reported = [own.tuned(get_detector(nlp).tuning) for own in predict_held_out(nlp, self.dev)]
        method = f"on {len(self.dev):,} dev documents, which also chose the teacher and threshold"
        return Result(nlp, make_report(nlp, reported, method))

    def _fingerprint(self) -> str:
        """Of all that the teacher depends on, so that no other run takes it for its own."""
        files = [file for path in self.raw for file in walk(path)]
        raw = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        labels = [
            [
                (d.text, d.events, d.skipped, sorted(d.complete_for or "*"))
                for d in map(from_doc, part)
            ]
            for part in (self.docs, self.dev, self.extra)
        ]
        return digest(ascii((self.config.to_str(), raw, labels)).encode())

    def _forecast(self, gold: Path, has_first_stage: bool, n_raw_words: int) -> str:
        config = without_ekd(self.config)
        config["paths"].update(train=str(gold), dev=str(gold))
        nlp = loop.start(config, self.gpu_id, scores=False)
        training = self.config.interpolate()["training"]
        (corpus,) = resolve_dot_names(nlp.config.interpolate(), [training["train_corpus"]])
        batcher = spacy.registry.resolve({"batcher": training["batcher"]})["batcher"]
        batches, optimizer = list(batcher(corpus(nlp))), nlp.create_optimizer()
        probe = sorted(batches, key=_count_tokens)[len(batches) // 2]
        for _ in range(2):  # The first step also fills caches.
            start = time.perf_counter()
            nlp.update(probe, sgd=optimizer)
            per_step = time.perf_counter() - start
        ekd = nlp.config.interpolate()["training"]["before_update"]  # with its defaults
        on_raw = (1 - ekd["supervised_share"]) * ekd["unlabelled_ratio"] * (1 + _PREDICTING)
        steps = training["max_steps"] * ((not has_first_stage) + 1 + ekd["markers"] + on_raw)
        labelling = n_raw_words * _PREDICTING * per_step / _count_tokens(probe)
        return (
            f"Expect about {steps * per_step / 60:.1f} min to train the teacher and "
            f"{labelling / 60:.1f} min for it to label the raw text. Its student follows. If this "
            "is stopped, the same command goes on from the last finished stage."
        )


def _count_tokens(batch: list[Example]) -> int:
    return sum(map(len, batch))
