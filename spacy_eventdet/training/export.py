"""Turn a trained pipeline's detector into a shipped model."""

from pathlib import Path

import typer

from ..loading import get_detector, load_pipeline
from ..models.embed import empty_piece_tables


def main(pipeline: str, output: Path) -> None:
    detector = get_detector(load_pipeline(pipeline))
    empty_piece_tables(detector.model)
    detector.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
