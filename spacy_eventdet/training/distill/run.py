"""Teach the fast encoder what slower detectors know, from their output on raw text."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

import numpy
import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config, minibatch
from thinc.api import Config
from tqdm import tqdm

from ...data.codec import EVENTS_KEY
from ...data.document import Document
from ...encoders.fast.prefixes import learn_prefixes
from ...encoders.layers import find_layers
from ...encoders.reading import read_words
from ...encoders.transformer.encoder import TransformerNetwork
from ...encoders.types import Array
from ...errors import EventDetError
from ...formats import ReadOptions, docbin, read_labelled
from ...formats.files import replacing, walk
from ...heads.triggers.tags import count_tags, translate_tags
from ...heads.triggers.targets import allowed_tags
from ...loading import find_details, get_detector, load_pipeline, resolve_optimizer_variables
from ...scoring.calibration import Tuning
from ...scoring.comparison import compare_all
from ...shipped import has_labels
from .. import loop
from ..annotation import make_example
from ..details import copy_details
from ..sentences import split_sentences
from ..tuning import tune
from ..unlabelled import DEFAULT_MAX_WORDS, to_sentences
from .corpus import Votes
from .details import distill_details
from .selection import select_sentences
from .teacher_cache import CachedTeacher, digest

_CONFIG = Path(__file__).with_name("distill.cfg")
_SENTENCES_PER_PART = 2000
_PROBE_SENTENCES = 32
_WARMUP_SHARE = 0.03
# The first tag that a partial label allows gets this vote, in case the teachers back none.
_LAST_RESORT = 0.01
# Without dev data, this share of the raw sentences is held out, up to a limit.
_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.05, 1000
# Training on a sentence takes about this many times as long as predicting on it.
_TRAINING_COST = 4


class _Part(NamedTuple):
    texts: list[str]
    # The tags that a gold sentence's words may have, at a bit each; None for a raw sentence.
    gold: list[Array | None]


@dataclass(kw_only=True)
class Distillation:
    """The options of `eventdet distill`."""

    teachers: list[Language]
    raw: list[Path]
    cache: Path
    gold: list[Path] = field(default_factory=list)
    dev: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    # Multiplies the teachers' odds of a type, where their labels left many of its events out.
    boosts: dict[str, float] = field(default_factory=dict)
    base: str | None = "general"
    max_words: int = DEFAULT_MAX_WORDS
    epochs: int = 8
    gold_weight: float = 0.5
    seed: int = 0
    gpu_id: int = -1
    # Changes to the student's config.
    overrides: dict[str, Any] = field(default_factory=dict)

    def run(self) -> Language:
        """The student, as a pipeline of its own. Standard error is told how it is going."""
        teachers = [CachedTeacher(nlp, self.cache) for nlp in self.teachers]
        labels = self._check_labels(teachers)
        reader = self._with_teachers_tokens(spacy.blank("en"))
        dev = list(self._read(reader, self.dev))
        print("Choosing sentences...", file=sys.stderr)
        parts, held_out = self._make_parts(reader, labels, dev)

        with TemporaryDirectory() as name:
            (votes := Path(name, "votes")).mkdir()
            docbin.write(dev, dev_file := Path(name, "dev.spacy"))
            config = self._make_config(labels, parts, votes, dev_file)
            print(self._forecast(teachers, parts), file=sys.stderr)
            trigger_words = Counter[str]()
            for number, part in enumerate(tqdm(parts, "Labelling", disable=None, leave=False)):
                own = self._vote(reader, labels, teachers, part)
                own.write(votes / f"{number:06}")
                trigger_words.update(_trigger_words(reader, own))
            nlp = self._with_teachers_tokens(loop.start(config, self.gpu_id, scores=bool(dev)))
            student = get_detector(nlp)
            if has_labels(self.base):
                learn_prefixes(student.model, trigger_words.elements())
            for teacher in teachers:
                student.inherit(teacher.detector)
            loop.run(nlp, self.gpu_id)

        nlp.config["paths"].update(train=None, dev=None)
        resolve_optimizer_variables(nlp)
        nlp.meta["performance"] = {}
        if examples := [make_example(nlp, doc) for doc in dev]:
            tune(nlp, student, examples)
            nlp.meta["performance"] = nlp.evaluate(examples)
        else:
            self._tune_on_teachers(nlp, held_out)
        self._carry_details(nlp, parts)
        return nlp

    def _carry_details(self, nlp: Language, parts: list[_Part]) -> None:
        """The first teacher's `event_details` is copied if it is fast, and distilled if not."""
        teacher = self.teachers[0]
        if (details := find_details(teacher)) is None:
            return
        if any(find_layers(details.model, TransformerNetwork)):
            docs = nlp.pipe(text for part in parts for text in part.texts)
            student = distill_details([details], docs, epochs=self.epochs, gpu_id=self.gpu_id)
            copy_details(student, nlp)
        else:
            copy_details(teacher, nlp, details.name)

    def _check_labels(self, teachers: list[CachedTeacher]) -> list[str]:
        labels = set(teachers[0].detector.labels)
        for teacher in teachers:
            if differing := sorted(set(teacher.detector.labels) ^ labels):
                raise EventDetError(
                    f"Not every teacher knows {differing[0]!r}: average only models that have "
                    "the same event types."
                )
        if unknown := sorted(self.boosts.keys() - labels):
            raise EventDetError(
                f"The teacher has no type {unknown[0]!r} to boost: `eventdet types` lists them."
            )
        # A shipped model's labels are in this order too, so its head fits if it has the same.
        return sorted(labels)

    def _with_teachers_tokens(self, nlp: Language) -> Language:
        nlp.tokenizer.from_bytes(self.teachers[0].tokenizer.to_bytes(), exclude=["vocab"])  # type: ignore[union-attr]
        return nlp

    def _make_config(self, labels: list[str], parts: list[_Part], votes: Path, dev: Path) -> Config:
        batch_size = load_config(_CONFIG)["training"]["batcher"]["size"]
        per_epoch = ceil(sum(len(part.texts) for part in parts) / batch_size)
        overrides = {
            "paths.train": str(votes),
            "paths.dev": str(dev),
            "system.seed": self.seed,
            "components.event_detector.pretrained": self.base,
            "initialize.components.event_detector.labels": labels,
            "training.max_steps": self.epochs * per_epoch,
            "training.eval_frequency": per_epoch,
            "training.optimizer.learn_rate.warmup_steps": ceil(
                _WARMUP_SHARE * self.epochs * per_epoch
            ),
        }
        if has_labels(self.base):
            get_detector(load_pipeline(self.base))  # so that a wrong name is found before the work
        return load_config(_CONFIG, overrides=overrides | self.overrides)

    def _make_parts(
        self, nlp: Language, labels: list[str], dev: list[Doc]
    ) -> tuple[list[_Part], list[str]]:
        """The sentences to learn from and, if there is no dev data, some raw ones to tune on."""
        sentences: list[tuple[str, Array | None]] = []
        docs = (doc for path in self.gold for doc in self._read(nlp, path))
        for gold in (sentence for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)):
            if len(allowed := allowed_tags([make_example(nlp, gold)], EVENTS_KEY, labels)):
                sentences.append((gold.text, numpy.packbits(allowed, axis=1)))
        # The raw text may hold the dev documents too, and the student must not have met them.
        in_dev = {s.text.strip() for s in to_sentences(nlp, (doc.text for doc in dev))}
        raw, rng = [t for t in self._select(nlp) if t not in in_dev], random.Random(self.seed)
        rng.shuffle(raw)
        n_held_out = 0 if dev else min(int(_HELD_OUT_SHARE * len(raw)), _MAX_HELD_OUT)
        sentences += [(text, None) for text in raw[n_held_out:]]
        if not sentences:
            raise EventDetError("All the raw text is in the dev data: give other text.")
        rng.shuffle(sentences)
        batches = minibatch(sentences, _SENTENCES_PER_PART)
        return [_Part(*map(list, zip(*batch, strict=True))) for batch in batches], raw[:n_held_out]

    def _read(self, nlp: Language, path: Path | None) -> Iterator[Doc]:
        return read_labelled(path, nlp, options=self.options) if path else iter(())

    def _select(self, nlp: Language) -> list[str]:
        raw = ReadOptions(text_field=self.options.text_field, encoding=self.options.encoding)
        files = [file for path in self.raw for file in walk(path)]
        state = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        settings = state, self.max_words, self.seed, raw.text_field, raw.encoding
        file = self.cache / f"sentences-{digest(ascii(settings).encode())}.json"
        try:
            return cast(list[str], srsly.read_json(file))
        except ValueError:  # not there yet, or damaged
            chosen = select_sentences(
                nlp, self.raw, max_words=self.max_words, seed=self.seed, options=raw
            )
            with replacing(file) as draft:
                srsly.write_json(draft, chosen)
            return chosen

    def _forecast(self, teachers: list[CachedTeacher], parts: list[_Part]) -> str:
        probe, labelling = parts[0].texts[:_PROBE_SENTENCES], 0.0
        for teacher in teachers:
            if n_left := sum(len(part.texts) for part in parts if not teacher.has(part.texts)):
                labelling += n_left * _seconds_each(teacher.label, probe)
        n_sentences, fast = sum(len(part.texts) for part in parts), load_pipeline("general")
        predicting = _seconds_each(lambda texts: list(fast.pipe(texts)), probe)
        training = self.epochs * n_sentences * _TRAINING_COST * predicting
        return (
            f"{n_sentences:,} sentences. Expect about {labelling / 60:.1f} min of labelling "
            f"and {training / 60:.1f} min of training."
        )

    def _vote(
        self, nlp: Language, labels: list[str], teachers: list[CachedTeacher], part: _Part
    ) -> Votes:
        bounds = read_words(list(nlp.tokenizer.pipe(part.texts))).bounds(len(part.texts))  # type: ignore[union-attr]
        allowed = numpy.ones((bounds[-1], count_tags(len(labels))), dtype=bool)
        for own, (first, end) in zip(part.gold, pairwise(bounds), strict=True):
            if own is not None:
                allowed[first:end] = numpy.unpackbits(own, axis=1, count=allowed.shape[1])
        is_gold = allowed.sum(axis=1, keepdims=True) == 1
        tags, weights = [allowed.argmax(axis=1)], []
        factors = numpy.array([1, *(self.boosts.get(label, 1) for label in labels)]).repeat(2)[1:]
        for teacher in teachers:
            own_tags, probabilities = teacher.top_tags(part.texts)
            if len(own_tags) != bounds[-1]:
                raise EventDetError(
                    "A teacher cuts text into other tokens than the first one's tokenizer does: "
                    "use one tokenizer, and disable components that merge tokens."
                )
            tags.append(translate_tags(teacher.detector.labels, labels)[own_tags])
            boosted = probabilities * factors[tags[-1]]
            weights.append(boosted / boosted.sum(axis=1, keepdims=True) / len(teachers))
        columns, votes = numpy.column_stack(tags), numpy.column_stack(weights)
        # A whole label is one more vote. A partial one strikes out the votes that it contradicts.
        is_kept = numpy.take_along_axis(allowed, columns[:, 1:], axis=1) | is_gold
        votes = numpy.column_stack([_LAST_RESORT * ~is_kept.all(axis=1), votes * is_kept])
        votes /= votes.sum(axis=1, keepdims=True)
        votes[:, :1] += self.gold_weight * is_gold
        return Votes(
            part.texts, bounds, allowed.shape[1], columns.astype("uint16"), votes.astype("f")
        )

    def _tune_on_teachers(self, nlp: Language, texts: list[str]) -> None:
        """A teacher's score is the chance that an event is right, so it can stand in for gold."""

        def scores(pipeline: Language) -> Counter:
            compared = compare_all(pipeline, map(pipeline.make_doc, texts), [*map(Document, texts)])
            return Counter(
                {(i, t): s for i, c in enumerate(compared) for t, s in c.predicted.items()}
            )

        student = get_detector(nlp)
        student.tuning = Tuning()
        own, chances = scores(nlp), sum(map(scores, self.teachers), Counter())
        is_right = numpy.array([chances[trigger] for trigger in own]) / len(self.teachers)
        n_gold = chances.total() / len(self.teachers)
        student.tuning = Tuning.fit(numpy.array([*own.values()]), is_right, n_gold)


def _trigger_words(nlp: Language, votes: Votes) -> list[str]:
    words = read_words([*map(nlp.make_doc, votes.texts)]).words
    is_trigger = (votes.weights * numpy.where(votes.tags > 0, 1, -1)).sum(axis=1) > 0
    return [words.forms[form] for form in words.ids[is_trigger].tolist()]


def _seconds_each(run: Callable[[list[str]], object], texts: list[str]) -> float:
    run(texts)  # The first call also fills caches.
    start = time.perf_counter()
    run(texts)
    return (time.perf_counter() - start) / len(texts)
