"""Turn a trained pipeline's detector into a shipped model."""

from pathlib import Path

import typer

from spacy_eventdet.encoders.fast.embed import FormEmbed
from spacy_eventdet.encoders.fast.pieces import PieceTable
from spacy_eventdet.encoders.layers import find_layers
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.pipeline.notices import NOTICE


def main(pipeline: str, output: Path) -> None:
    detector = get_detector(load_pipeline(pipeline))
    for layer in find_layers(detector.model, FormEmbed):
        layer.attrs["table"] = PieceTable()  # shipped models share one copy
    # The folder's model card is the notice for a shipped model.
    detector.cfg["sources"] = []
    detector.to_disk(output, exclude=[NOTICE])


if __name__ == "__main__":
    typer.run(main)
