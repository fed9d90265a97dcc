"""Distil several `event_details` into one, on labelled sentences and on detected events."""

import random
from pathlib import Path
from typing import Annotated

import spacy
import typer

from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.training.corpus import create_details_corpus
from spacy_eventdet.training.distill.details import distill_details
from spacy_eventdet.training.tuning import tune_details
from spacy_eventdet.training.unlabelled import sample_passages, to_sentences


def main(
    teachers: list[Path],
    output: Annotated[Path, typer.Option()],
    gold: Annotated[list[Path], typer.Option()],
    dev: Annotated[list[Path], typer.Option()],
    raw: Annotated[list[str], typer.Option(metavar="DETECTOR=WORDS=PATH")],
    epochs: int = 4,
    gpu_id: int = -1,
) -> None:
    """The student starts as a copy of the first teacher."""
    sentences = [example.x for example in create_details_corpus(gold)(spacy.blank("en"))]
    for detector, n_words, path in (own.split("=", 2) for own in raw):
        nlp = load_pipeline(detector)
        passages = sample_passages([Path(path)], max_words=int(n_words), seed=0)
        sentences += nlp.pipe(to_sentences(nlp, passages))
    random.Random(0).shuffle(sentences)
    loaded = [spacy.load(teacher).get_pipe("event_details") for teacher in teachers]
    nlp = distill_details(loaded, sentences, base=loaded[0], epochs=epochs, gpu_id=gpu_id)
    tune_details(nlp.get_pipe("event_details"), create_details_corpus(dev)(nlp))
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
