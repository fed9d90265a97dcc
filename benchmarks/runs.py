"""What the training benchmarks share: one run, results kept on disk, and table cells."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Config

from spacy_eventdet.data.codec import from_doc
from spacy_eventdet.data.document import Extent
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.scoring.lookup import PhraseLookup
from spacy_eventdet.scoring.scores import score_triggers


def train_to_last_step(config: Config, gpu_id: int = -1) -> Language:
    """No checkpoint is chosen, so the dev corpus has no say in the weights."""
    config["training"].update(patience=0, eval_frequency=10**9)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    nlp = init_nlp(config, use_gpu=gpu_id)
    train(nlp, use_gpu=gpu_id, stdout=io.StringIO())
    return nlp


def score_finder(find: Callable[[Doc], set[Extent]], gold: Iterable[Doc]) -> dict[str, Any]:
    """Scores for a peer, which is no `event_detector`."""
    return score_triggers(
        Comparison.of(from_doc(doc), dict.fromkeys(find(doc), 1.0)) for doc in gold
    )


def score_lookup(train: Path, scored: Path) -> dict[str, Any]:
    nlp = spacy.blank("en")
    lookup = PhraseLookup.train(read_labelled(train, nlp))
    return score_finder(lookup.find, read_labelled(scored, nlp))


def kept(file: Path, compute: Callable[[], Any]) -> Any:
    """The result in `file`, computed first if need be, so that a benchmark can be resumed."""
    if not file.exists():
        result = compute()
        file.parent.mkdir(parents=True, exist_ok=True)
        srsly.write_json(file, result)
    return srsly.read_json(file)


def percent(values: list[float]) -> str:
    """The mean, with the standard deviation of several values."""
    spread = f" ± {100 * stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * mean(values):.1f}{spread}"
