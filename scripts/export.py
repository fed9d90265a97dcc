"""Turn a trained pipeline's detector into a shipped model."""

import re
from pathlib import Path

import typer

from spacy_eventdet.encoders.fast.embed import FormEmbed
from spacy_eventdet.encoders.fast.pieces import PieceTable
from spacy_eventdet.encoders.layers import find_layers
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.pipeline.notices import NOTICE

_TYPE_ROW = r"(?m)^\| ([\w ]+) \| `([A-Z]\w+)` \| (.+?) \|"


def main(pipeline: str, output: Path, guide: Path | None = None) -> None:
    """GUIDE is a page whose table gives each type's group and definition."""
    detector = get_detector(load_pipeline(pipeline))
    for layer in find_layers(detector.model, FormEmbed):
        layer.attrs["table"] = PieceTable()  # shipped models share one copy
    if guide:
        rows = re.findall(_TYPE_ROW, guide.read_text("utf8"))
        definitions = {label: {"group": group, "meaning": text} for group, label, text in rows}
        detector.cfg["definitions"] = definitions
    # The folder's model card is the notice for a shipped model.
    detector.cfg["sources"] = []
    detector.to_disk(output, exclude=[NOTICE])


if __name__ == "__main__":
    typer.run(main)
