"""Teach the fast encoder what slower detectors know, from their output on raw text."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import spacy
import srsly
from rich.console import Console
from rich.progress import track
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Adam, fix_random_seed, set_dropout_rate

from ..data.codec import EVENTS_KEY
from ..encoders.fast.prefixes import learn_prefixes
from ..encoders.types import Array
from ..encoders.words import word_tokens
from ..errors import EventDetError
from ..formats import ReadOptions, read_labelled
from ..formats.files import replacing, walk
from ..heads.triggers import translate_tags
from ..objectives.distillation import distil
from ..objectives.gold import gold_tags
from .corpus import split_sentences
from .schedule import rise_and_fall
from .selection import select_sentences
from .teacher_cache import CachedTeacher, digest
from .tuning import tune
from .unlabelled import DEFAULT_MAX_WORDS, to_sentences

_SENTENCES_PER_PART = 2000
_SENTENCES_PER_STEP = 64
_PROBE_SENTENCES = 32
_LEARN_RATE = 4e-3
_WARMUP_SHARE = 0.03
_WEIGHT_DECAY = 0.05
# Training on a sentence takes about this many times as long as predicting on it.
_TRAINING_COST = 2.5


class _Part(NamedTuple):
    texts: list[str]
    # The tags of a gold sentence's words; None for a raw sentence.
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
    dropout: float = 0.1
    seed: int = 0

    def run(self, console: Console) -> Language:
        """The student, as a pipeline of its own. `console` is told how it is going."""
        fix_random_seed(self.seed)
        teachers = [CachedTeacher(nlp, self.cache) for nlp in self.teachers]
        nlp, student = self._make_student(teachers)
        dev = [Example(nlp.make_doc(doc.text), doc) for doc in self._read(nlp, self.dev)]
        console.print("Choosing sentences...")
        parts = self._make_parts(nlp, student.labels, dev)

        to_label = [(t, part.texts) for t in teachers for part in parts if not t.has(part.texts)]
        console.print(self._forecast(nlp, parts, to_label))
        for teacher, texts in track(to_label, "Labelling", console=console):
            teacher.top_tags(texts)

        if self.base is not None:
            lessons = (self._lessons(nlp, student.labels, teachers, part) for part in parts)
            learn_prefixes(student.model, _trigger_words(chain.from_iterable(lessons)))
        self._train(nlp, student, teachers, parts, console)
        if dev:
            tune(nlp, student, dev)
            nlp.meta["performance"] = nlp.evaluate(dev)
        return nlp

    def _make_student(self, teachers: list[CachedTeacher]) -> tuple[Language, Any]:
        first = teachers[0].detector
        for teacher in teachers:
            if differing := sorted(set(teacher.detector.labels) ^ set(first.labels)):
                raise EventDetError(
                    f"Not every teacher knows {differing[0]!r}: average only models that have "
                    "the same event types."
                )
        if unknown := sorted(self.boosts.keys() - set(first.labels)):
            raise EventDetError(
                f"The teacher has no type {unknown[0]!r} to boost: `eventdet types` lists them."
            )
        nlp = spacy.blank("en")
        nlp.tokenizer.from_bytes(teachers[0].nlp.tokenizer.to_bytes(), exclude=["vocab"])  # type: ignore[union-attr]
        student: Any = nlp.add_pipe("event_detector", config={"pretrained": self.base})
        example = Example.from_dict(nlp.make_doc("word"), {})
        student.initialize(lambda: [example], labels=list(first.labels))
        # Without dev data, the teacher's calibration and threshold are the best that we have.
        student.cfg.update({**first.cfg, "labels": list(student.labels)})
        return nlp, student

    def _make_parts(
        self, nlp: Language, labels: tuple[str, ...], dev: list[Example]
    ) -> list[_Part]:
        sentences: list[tuple[str, Array | None]] = []
        docs = (doc for path in self.gold for doc in self._read(nlp, path))
        for gold in (sentence for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)):
            example = Example(nlp.make_doc(gold.text), gold)
            if len(tags := gold_tags([example], EVENTS_KEY, labels)):
                sentences.append((gold.text, tags))
        # The raw text may hold the dev documents too, and the student must not have met them.
        held_out = {s.text.strip() for s in to_sentences(nlp, (eg.x.text for eg in dev))}
        sentences += [(text, None) for text in self._select(nlp) if text not in held_out]
        if not sentences:
            raise EventDetError("All the raw text is in the dev data: give other text.")
        random.Random(self.seed).shuffle(sentences)
        batches = minibatch(sentences, _SENTENCES_PER_PART)
        return [_Part(*map(list, zip(*batch, strict=True))) for batch in batches]

    def _read(self, nlp: Language, path: Path | None) -> Iterable[Doc]:
        return read_labelled(path, nlp, options=self.options) if path else ()

    def _select(self, nlp: Language) -> list[str]:
        raw = ReadOptions(text_field=self.options.text_field, encoding=self.options.encoding)
        files = [file for path in self.raw for file in walk(path)]
        state = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        name = digest(
            repr((state, self.max_words, self.seed, raw.text_field, raw.encoding)).encode()
        )
        file = self.cache / f"sentences-{name}.json"
        if not file.exists():
            chosen = select_sentences(
                nlp, self.raw, max_words=self.max_words, seed=self.seed, options=raw
            )
            with replacing(file) as draft:
                srsly.write_json(draft, chosen)
        return srsly.read_json(file)  # type: ignore[return-value]

    def _forecast(
        self, nlp: Language, parts: list[_Part], to_label: list[tuple[CachedTeacher, list[str]]]
    ) -> str:
        probe = parts[0].texts[:_PROBE_SENTENCES]
        seconds = 0.0
        for teacher in {teacher for teacher, _ in to_label}:
            n_left = sum(len(texts) for other, texts in to_label if other is teacher)
            seconds += n_left * _seconds_each(teacher.label, probe)
        n_sentences = sum(len(part.texts) for part in parts)
        predicting = _seconds_each(lambda texts: list(nlp.pipe(texts)), probe)
        training = self.epochs * n_sentences * _TRAINING_COST * predicting
        return (
            f"{n_sentences:,} sentences. Expect about {seconds / 60:.1f} min of labelling "
            f"and {training / 60:.1f} min of training."
        )

    def _train(
        self,
        nlp: Language,
        student: Any,
        teachers: list[CachedTeacher],
        parts: list[_Part],
        console: Console,
    ) -> None:
        n_steps = self.epochs * sum(ceil(len(part.texts) / _SENTENCES_PER_STEP) for part in parts)
        rates: Any = rise_and_fall(_LEARN_RATE, ceil(_WARMUP_SHARE * n_steps), n_steps)
        optimizer = Adam(rates, L2=_WEIGHT_DECAY, use_averages=False)
        set_dropout_rate(student.model, self.dropout)
        rng = random.Random(self.seed)
        for epoch in range(1, self.epochs + 1):
            losses = []
            for part in track(rng.sample(parts, len(parts)), console=console, transient=True):
                lessons = self._lessons(nlp, student.labels, teachers, part)
                for batch in minibatch(rng.sample(lessons, len(lessons)), _SENTENCES_PER_STEP):
                    docs, tags, weights = zip(*batch, strict=True)
                    losses.append(
                        distil(student.model, list(docs), numpy.vstack(tags), numpy.vstack(weights))
                    )
                    student.finish_update(optimizer)
                    optimizer.step_schedules()
            console.print(f"Epoch {epoch} of {self.epochs}: loss {numpy.mean(losses):.4f}")

    def _lessons(
        self, nlp: Language, labels: tuple[str, ...], teachers: list[CachedTeacher], part: _Part
    ) -> list[tuple[Doc, Array, Array]]:
        """Each sentence, with its words' votes: tags, and their weights."""
        docs = [nlp.make_doc(text) for text in part.texts]
        sizes = [len(word_tokens(doc)) for doc in docs]
        # A raw sentence's gold vote is for tag 0, with no weight.
        gold = [
            numpy.zeros(n, int) if g is None else g for g, n in zip(part.gold, sizes, strict=True)
        ]
        tags = [numpy.concatenate(gold)]
        weights = [numpy.repeat([0 if g is None else self.gold_weight for g in part.gold], sizes)]
        factors = numpy.concatenate([[1], numpy.repeat([self.boosts.get(t, 1) for t in labels], 2)])
        for teacher in teachers:
            own_tags, probabilities = teacher.top_tags(part.texts)
            if len(own_tags) != sum(sizes):
                raise EventDetError(
                    "A teacher cuts text into other tokens than the first one's tokenizer does: "
                    "use one tokenizer, and disable components that merge tokens."
                )
            tags.append(translate_tags(teacher.detector.labels, labels)[own_tags])
            boosted = probabilities * factors[tags[-1]]
            weights.append(boosted / boosted.sum(axis=1, keepdims=True) / len(teachers))
        cuts = numpy.cumsum(sizes[:-1], dtype=int)
        all_tags = numpy.split(numpy.column_stack(tags), cuts)
        all_weights = numpy.split(numpy.column_stack(weights).astype("float32"), cuts)
        return list(zip(docs, all_tags, all_weights, strict=True))


def _trigger_words(lessons: Iterable[tuple[Doc, Array, Array]]) -> Iterator[str]:
    for doc, tags, weights in lessons:
        is_trigger = (weights * (tags > 0)).sum(axis=1) > (weights * (tags == 0)).sum(axis=1)
        yield from (doc[i].text for i in word_tokens(doc)[is_trigger].tolist())


def _seconds_each(run: Callable[[list[str]], Any], texts: list[str]) -> float:
    run(texts)  # The first call also fills caches.
    start = time.perf_counter()
    run(texts)
    return (time.perf_counter() - start) / len(texts)
