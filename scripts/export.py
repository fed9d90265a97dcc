"""Turn a trained pipeline's detector into a shipped model."""

from pathlib import Path

import typer

from spacy_eventdet.encoders.fast.embed import empty_piece_tables
from spacy_eventdet.loading import get_detector, load_pipeline


def main(pipeline: str, output: Path) -> None:
    detector = get_detector(load_pipeline(pipeline))
    empty_piece_tables(detector.model)
    detector.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
