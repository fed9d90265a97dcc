"""What a detector has learnt: its `cfg` and weights, in this release's format and earlier ones."""

from pathlib import Path
from typing import cast

import srsly
from spacy.tokens import Doc
from thinc.api import Model

from .. import shipped
from ..data.codec import get_complete_for
from ..data.document import Record
from ..encoders.fast.embed import fill_piece_tables
from ..encoders.fast.prefixes import WithPrefixes
from ..encoders.layers import find_layers, remove_head
from ..errors import EventDetError
from ..heads.triggers.tagger import Tagger, build_tagger
from ..scoring.calibration import Tuning
from ..scoring.lookup import PhraseLookup, TriggerCounts, join_counts
from .notices import Source, shipped_source

FORMAT_VERSION = 3


def new_cfg(labels: list[str], sources: list[Source]) -> Record:
    return {
        "format": FORMAT_VERSION,
        "labels": labels,
        # Types from before others were added, of which training has had no examples since.
        "kept_labels": [],
        # While all of them are, the weights that they share with the new types stay as they are.
        "is_frozen": False,
        **Tuning()._asdict(),
        "trigger_counts": {},
        "lookup": {},
        "definitions": {},
        "sources": sources,
    }


def keep_types(cfg: Record) -> None:
    """Keep the types that were learnt, which excludes any that have only just been added."""
    counted = {label for by_type in cfg["trigger_counts"].values() for label in by_type}
    learnt = [label for label in cfg["labels"] if label in counted]
    cfg["kept_labels"] = learnt or cfg["kept_labels"] or list(cfg["labels"])
    cfg["is_frozen"] = True


def cover_types(cfg: Record, gold: list[Doc], key: str) -> None:
    """If Docs with no `complete_for` have a kept type, they are labelled for it."""
    complete = (doc for doc in gold if get_complete_for(doc, key) is None)
    covered = {span.label_ for doc in complete for span in doc.spans[key]}
    if not covered.isdisjoint(cfg["kept_labels"]):
        cfg["kept_labels"] = [label for label in cfg["kept_labels"] if label not in covered]
        cfg["is_frozen"] = False


def remember_triggers(cfg: Record, counts: TriggerCounts, lookup: PhraseLookup) -> None:
    cfg["trigger_counts"] = join_counts(cfg["trigger_counts"], counts)
    cfg["lookup"] = cfg["lookup"] | lookup.types


def check_format(name: str, version: int, newest: int) -> None:
    if version > newest:
        raise EventDetError(
            f"'{name}' was saved in format {version}, and this release reads up to {newest}: "
            "upgrade spacy-eventdet."
        )


def read_cfg(data: bytes, name: str, sources: list[Source]) -> Record:
    """Formats 1 and 2 keep no types and list no sources, so `sources` stand in for theirs."""
    cfg = cast(Record, srsly.json_loads(data))
    check_format(name, cfg["format"], FORMAT_VERSION)
    return {**new_cfg([], sources), **cfg, "format": FORMAT_VERSION}


def read_weights(tagger: Tagger, data: bytes) -> None:
    remove_head(tagger, "head")
    # Format 1 does not mention prefixes, and must not keep those of the model that was here.
    for layer in find_layers(tagger, WithPrefixes):
        layer.attrs["prefix_rows"] = {}
    tagger.from_bytes(data)


def load_weights(model: Model, folder: Path) -> None:
    """From the folder of something shipped."""
    weights = cast(Record, srsly.read_msgpack(folder / "model"))
    if not model.can_from_dict(weights, strict=False):
        raise EventDetError(
            f"The weights of {folder.name!r} do not fit this `model`: any but the default needs "
            "pretrained = null, or --base none."
        )
    fill_piece_tables(model.from_dict(weights))


def load_encoder(encoder: Model, name: str) -> list[Source]:
    """Give a fast encoder the pretrained weights or a shipped detector's. Returns their sources."""
    if name != shipped.ENCODER:
        return load_shipped(build_tagger(encoder), name)["sources"]
    load_weights(encoder, shipped.FOLDER / name)
    return [shipped_source(name)]


def load_shipped(tagger: Tagger, name: str) -> Record:
    """Put a shipped model's weights into `tagger`, and return its `cfg`."""
    if name not in (names := shipped.shipped_models()):
        raise EventDetError(
            f"No model named {name!r} is shipped: set pretrained to one of {names}, or to null."
        )
    load_weights(tagger, shipped.FOLDER / name)
    cfg = read_cfg((shipped.FOLDER / name / "cfg").read_bytes(), name, [])
    return {**cfg, "sources": [shipped_source(name)]}
