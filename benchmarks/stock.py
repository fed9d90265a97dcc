"""The peers: spaCy's own `ner`, configured by spaCy and trained on triggers as entities."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
import typer
from runs import score_finder
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from thinc.api import Config

from spacy_eventdet.data.document import Extent
from spacy_eventdet.formats import read_labelled

# Seven passes over MAVEN. The dev score is flat after two.
MAX_STEPS = 4000


def stock_config(transformer: str | None) -> Config:
    """spaCy's efficiency config, or its transformer config with the named model."""
    config = init_config(pipeline=["ner"], optimize="efficiency", gpu=bool(transformer))
    if transformer:
        config["components"]["transformer"]["model"]["name"] = transformer
    return config


def as_entities(source: Path, nlp: Language, spans_key: str = "events") -> Iterator[Doc]:
    for doc in read_labelled(source, nlp):
        doc.ents = spacy.util.filter_spans(doc.spans.pop(spans_key))
        yield doc


def entities(doc: Doc) -> set[Extent]:
    return {Extent(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents}


def score(pipeline: Path, data: Path) -> dict[str, Any]:
    nlp = spacy.load(pipeline)
    return score_finder(lambda gold: entities(nlp(gold.text)), read_labelled(data, nlp))


def untrained_pipeline(transformer: str, data: Path) -> tuple[Language, list[Example]]:
    """A stock transformer pipeline with the data's types, which is enough for timing it."""
    nlp = spacy.util.load_model_from_config(stock_config(transformer), auto_fill=True)
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in as_entities(data, nlp)]
    nlp.initialize(lambda: examples)
    return nlp, examples


def main(
    train_data: Path,
    dev_data: Path,
    output: Path,
    transformer: str | None = None,
    max_steps: int = MAX_STEPS,
    gpu_id: int = -1,
    spans_key: str = "events",
) -> None:
    """With --spans-key entities, it learns the corpus's entities and not its triggers."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        stock_config(transformer).to_disk(folder / "config.cfg")
        overrides: dict[str, object] = {"training.max_steps": max_steps}
        for part, source in ("train", train_data), ("dev", dev_data):
            docs = as_entities(source, spacy.blank("en"), spans_key)
            DocBin(docs=docs).to_disk(folder / f"{part}.spacy")
            overrides[f"paths.{part}"] = str(folder / f"{part}.spacy")
        train(folder / "config.cfg", output, use_gpu=gpu_id, overrides=overrides)


if __name__ == "__main__":
    typer.run(main)
