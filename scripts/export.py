"""Turn a trained pipeline's last component into a shipped model."""

import re
from pathlib import Path

import spacy
import typer

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.encoders.fast.embed import FormEmbed
from spacy_eventdet.encoders.fast.pieces import PieceTable
from spacy_eventdet.encoders.layers import find_layers
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.pipeline.notices import NOTICE
from spacy_eventdet.pipeline.saving import SETTINGS
from spacy_eventdet.scoring.lookup import PhraseLookup, count_triggers

_TYPE_ROW = r"(?m)^\| ([\w ]+) \| `([A-Z]\w+)` \| (.+?) \|"


def main(
    pipeline: Path, output: Path, guide: Path | None = None, labels: list[Path] | None = None
) -> None:
    """GUIDE is a page whose table gives each type's group and definition.

    With LABELS, a detector's typical triggers and its look-up come from those files alone.
    """
    _, component = spacy.load(pipeline).pipeline[-1]
    for layer in find_layers(component.model, FormEmbed):
        layer.attrs["table"] = PieceTable()  # shipped models share one copy
    if guide:
        rows = re.findall(_TYPE_ROW, guide.read_text("utf8"))
        definitions = {label: {"group": group, "meaning": text} for group, label, text in rows}
        component.cfg["definitions"] = definitions
    if labels:
        gold = [doc for path in labels for doc in read_labelled(path, spacy.blank("en"))]
        counts = count_triggers((doc.text, get_triggers(doc)) for doc in gold)
        component.cfg.update(trigger_counts=counts, lookup=PhraseLookup.train(gold).types)
    # The folder's model card is the notice for a shipped model.
    component.cfg["sources"] = []
    component.to_disk(output, exclude=[NOTICE, SETTINGS, "knowledge"])


if __name__ == "__main__":
    typer.run(main)
