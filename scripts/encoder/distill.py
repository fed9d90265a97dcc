"""Distil detectors into the pretrained encoder, which goes on with its pretraining meanwhile.

A student that learns events alone forgets the grammar that users' own types may depend on.
"""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from pretrain import Pretraining
from spacy.language import Language
from tasks import read_tasks
from thinc.api import Adam

from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.training.distill.run import Distillation

_HEADS_RATE = 0.003
# More pretraining helps types that depend on grammar, and costs those that depend on the word.
_STEPS_PER_BATCH, _WEIGHT = 2, 0.06


def main(
    teachers: list[str],
    raw: Annotated[list[Path], typer.Option()],
    gold: Annotated[list[Path], typer.Option()],
    dev: Annotated[Path, typer.Option()],
    semcor: Annotated[Path, typer.Option()],
    output: Annotated[Path, typer.Option()],
    parsed: Path = Path("training/encoder"),
    max_words: int = Distillation.max_words,
    epochs: int = 5,
) -> None:
    optimizer = Adam(_HEADS_RATE, use_averages=False)

    @cache
    def pretraining(nlp: Language) -> Pretraining:
        return Pretraining(read_tasks(parsed, semcor), get_detector(nlp).model.get_ref("tok2vec"))

    def before_update(nlp: Language, step: dict[str, Any]) -> None:
        if step["step"] % _STEPS_PER_BATCH == 0:
            pretraining(nlp).learn(optimizer, _WEIGHT)

    spacy.registry.callbacks.register("pretraining", func=lambda: before_update)
    nlp = Distillation(
        teachers=[*map(load_pipeline, teachers)],
        raw=raw,
        cache=Path(f"{output}-cache"),
        gold=gold,
        dev=dev,
        base="encoder",
        max_words=max_words,
        epochs=epochs,
        overrides={"training.before_update": {"@callbacks": "pretraining"}},
    ).run()
    nlp.config["training"]["before_update"] = None
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
