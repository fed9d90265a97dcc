"""The slow work, which is done in another process on a copy of the labels."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from spacy.util import load_config

from ..data.document import Document
from ..formats import read_gold
from ..keywords import KeywordMatcher, Schema
from ..suggesting.adviser import Adviser
from ..suggesting.choosing import Suggestion
from ..suggesting.models import Estimate, estimate
from ..training.output import check_output, save_pipeline
from .store import CHOSEN_BY

# Far more than anyone answers while the next model is trained.
QUEUE_LENGTH = 100


@dataclass
class Output:
    folder: Path
    labels: Path
    overwrite: bool = False

    @property
    def command(self) -> str:
        return f"eventdet detect FILE --model {shlex.quote(str(self.folder))}"

    def check(self) -> None:
        """A pipeline from the same labels file may be replaced, so that a user can go on."""
        is_ours = False
        with suppress(OSError, ValueError, KeyError):
            trained_on = load_config(self.folder / "config.cfg")["paths"]["train"]
            is_ours = trained_on == str(self.labels.resolve())
        check_output(self.folder, overwrite=self.overwrite or is_ours)


class Advice(NamedTuple):
    suggestions: list[Suggestion]
    estimate: Estimate | None
    # The number of texts that the model has learnt from, or 0 if there is none yet.
    n_learnt: int
    missing_keywords: list[str]


def advise(
    adviser: Adviser, *, labels: bytes, schema: Schema, passed: list[str], retrain: bool
) -> Advice:
    documents = _read(labels)
    if retrain:
        adviser.learn([document for document in documents if not _is_check(document)])
    suggestions = adviser.suggest(schema, documents, QUEUE_LENGTH, passed)
    scores = _estimate(adviser, documents, schema)
    return Advice(suggestions, scores, adviser.n_learnt, adviser.missing_keywords(schema))


def finish(adviser: Adviser, *, labels: bytes, schema: Schema, output: Output) -> Estimate | None:
    """The saved model learns from the checks too, so the estimate is the last one's before it."""
    assert adviser.trainer is not None
    documents = _read(labels)
    nlp = adviser.trainer.train_fully(documents)
    nlp.config["paths"].update(train=str(output.labels.resolve()), dev=None)
    output.check()
    save_pipeline(nlp, output.folder)
    return _estimate(adviser, documents, schema)


def _estimate(adviser: Adviser, documents: list[Document], schema: Schema) -> Estimate | None:
    checks = list(filter(_is_check, documents))
    return estimate(adviser.nlp, checks, KeywordMatcher(schema)) if adviser.nlp else None


def _is_check(document: Document) -> bool:
    return document.fields.get(CHOSEN_BY) == "random"


def _read(labels: bytes) -> list[Document]:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "labels.jsonl")).write_bytes(labels)
        return read_gold(path) if labels else []
