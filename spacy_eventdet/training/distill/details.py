"""Teach a fast `event_details` what slower ones say of the events in raw text."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy
import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config, minibatch
from tqdm import tqdm

from ...data.codec import EVENTS_KEY, get_records
from ...data.document import Extent
from ...formats import docbin
from ...heads.details.focus import focus_on
from ...heads.details.network import Logits, learn_types
from ...heads.details.targets import probabilities, taught_example
from ...pipeline.event_details import ROWS_PER_PASS, EventDetails
from ...pipeline.notices import join_sources
from ...pipeline.saving import SETTINGS
from .. import loop
from ..config import find_config
from ..corpus import Corpus

_SENTENCES_PER_FILE = 4000
_TOKENS_PER_STEP = 1500


def distill_details(
    teachers: list[EventDetails],
    sentences: Iterable[Doc],
    *,
    epochs: int,
    base: EventDetails | None = None,
    gpu_id: int = -1,
) -> Language:
    """A pipeline of one student, which starts as `base` or else as the shipped details.

    The teachers have the same roles, and the sentences have triggers.
    """
    first, n_tokens = teachers[0], 0
    with TemporaryDirectory() as name:
        (folder := Path(name, "votes")).mkdir()
        docbin.write([], no_dev := Path(name, "dev.spacy"))
        with_events = (doc for doc in sentences if doc.spans[EVENTS_KEY])
        parts = minibatch(
            tqdm(with_events, "Details", disable=None, leave=False), _SENTENCES_PER_FILE
        )
        for number, docs in enumerate(parts):
            srsly.write_msgpack(folder / f"{number:06}", _vote(teachers, docs))
            n_tokens += sum(map(len, docs))
        config = load_config(
            find_config("details"),
            overrides={
                "paths.train": str(folder),
                "corpora.train.@readers": "spacy_eventdet.DetailsTeacherCorpus.v1",
                "corpora.dev": {"@readers": "spacy.Corpus.v1", "path": str(no_dev)},
                "training.max_epochs": -1,
                "training.max_steps": epochs * ceil(n_tokens / _TOKENS_PER_STEP),
                "training.batcher.size": _TOKENS_PER_STEP,
                "training.dropout": 0.05,
                "initialize.components": {
                    "event_details": {"labels": first.labels, "factualities": first.factualities}
                },
                "components.event_details.pretrained": None if base else "general",
            },
        )
        nlp = loop.start(config, gpu_id, scores=False)
        student = cast(EventDetails, nlp.get_pipe("event_details"))
        if base:
            student.from_bytes(base.to_bytes(), exclude=[SETTINGS])
        learn_types(student.model, list(first.model.get_ref("marks").attrs["type_rows"]))
        loop.run(nlp, gpu_id)
    student.tuning = first.tuning
    sources = (source for own in (student, *teachers) for source in own.cfg["sources"])
    student.cfg["sources"] = join_sources(sources)
    return nlp


def create_teacher_corpus(path: Path) -> Corpus:
    """Streams the votes in a folder, in another order each time."""
    return partial(_read_examples, Path(path))


def _vote(teachers: list[EventDetails], docs: list[Doc]) -> list[Any]:
    """Each Doc's tokens, and its triggers with the mean of the teachers' probabilities."""
    votes = defaultdict(list)
    for focus in focus_on(docs, list(map(get_records, docs))).parts(ROWS_PER_PASS):
        said = zip(*(probabilities(teacher.model, focus) for teacher in teachers), strict=True)
        for doc, event, own in zip(focus.docs.tolist(), focus.events, said, strict=True):
            means = (numpy.mean(part, axis=0).astype("float16") for part in zip(*own, strict=True))
            votes[doc].append([*event.trigger, *means])
    return [
        ([token.text for token in docs[i]], [bool(token.whitespace_) for token in docs[i]], own)
        for i, own in votes.items()
    ]


def _read_examples(folder: Path, nlp: Language) -> Iterator[Example]:
    files = sorted(folder.iterdir())
    for file in random.sample(files, len(files)):
        sentences = cast(list[Any], srsly.read_msgpack(file))
        for words, spaces, votes in random.sample(sentences, len(sentences)):
            taught = {Extent(*vote[:3]): Logits(*vote[3:]) for vote in votes}
            yield taught_example(Doc(nlp.vocab, words, spaces), taught)
