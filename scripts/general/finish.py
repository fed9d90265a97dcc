"""Teach the head of `general` more of the senses of news, and leave its encoder as it is.

The model is its own teacher, so it changes only where the labels contradict it.
"""

from pathlib import Path

import typer

from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.training.distill.run import Distillation

_NEWS_STYLE = Path(__file__).parents[2] / "assets/news_style/train.jsonl"
# It is small, and the senses would otherwise pull the head away from its choice of types.
_NEWS_STYLE_COPIES = 6


def main(student: str, corpora: Path, senses: Path, output: Path) -> None:
    start = {"@callbacks": "spacy_eventdet.start_from.v1", "pipeline": student}
    Distillation(
        teachers=[load_pipeline(student)],
        raw=[corpora / "unlabelled/maven-train-text.jsonl.gz"],
        cache=Path(f"{output}-cache"),
        gold=[corpora / "maven/train.jsonl", senses, *[_NEWS_STYLE] * _NEWS_STYLE_COPIES],
        dev=corpora / "maven/dev.jsonl",
        base="encoder",
        max_words=50_000,
        epochs=1,
        overrides={
            "initialize.before_init": start,
            "components.event_detector.fine_tuning_rate": 0.0,
            "training.optimizer.learn_rate.peak": 0.001,
        },
    ).run().to_disk(output)


if __name__ == "__main__":
    typer.run(main)
