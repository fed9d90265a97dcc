"""What a detector has learnt: its `cfg` and weights, in this release's format and earlier ones."""

from typing import cast

import srsly

from .. import shipped
from ..data.document import Record
from ..encoders.fast.embed import fill_piece_tables
from ..encoders.fast.prefixes import WithPrefixes
from ..encoders.layers import find_layers
from ..errors import EventDetError
from ..heads.triggers.tagger import Tagger, remove_head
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
        **Tuning()._asdict(),
        "trigger_counts": {},
        "lookup": {},
        "sources": sources,
    }


def keep_types(cfg: Record) -> None:
    """Keep the types that were learnt, which excludes any that have only just been added."""
    counted = {label for by_type in cfg["trigger_counts"].values() for label in by_type}
    learnt = [label for label in cfg["labels"] if label in counted]
    cfg["kept_labels"] = learnt or cfg["kept_labels"] or list(cfg["labels"])


def cover_types(cfg: Record, types: set[str]) -> None:
    """The training data is labelled for these types, so they need no keeping."""
    cfg["kept_labels"] = [label for label in cfg["kept_labels"] if label not in types]


def remember_triggers(cfg: Record, counts: TriggerCounts, lookup: PhraseLookup) -> None:
    cfg["trigger_counts"] = join_counts(cfg["trigger_counts"], counts)
    cfg["lookup"] = cfg["lookup"] | lookup.types


def read_cfg(data: bytes, name: str, sources: list[Source]) -> Record:
    """Formats 1 and 2 keep no types and list no sources, so `sources` stand in for theirs."""
    cfg = cast(Record, srsly.json_loads(data))
    if (version := cfg["format"]) > FORMAT_VERSION:
        raise EventDetError(
            f"'{name}' was saved in format {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade spacy-eventdet."
        )
    return {**new_cfg([], sources), **cfg, "format": FORMAT_VERSION}


def read_weights(tagger: Tagger, data: bytes) -> None:
    remove_head(tagger)
    # Format 1 does not mention prefixes, and must not keep those of the model that was here.
    for layer in find_layers(tagger, WithPrefixes):
        layer.attrs["prefix_rows"] = {}
    tagger.from_bytes(data)


def load_shipped(tagger: Tagger, name: str) -> Record:
    """Put a shipped model's weights into `tagger`, and return its `cfg`."""
    if name not in (names := shipped.shipped_models()):
        raise EventDetError(
            f"No model named {name!r} is shipped: set pretrained to one of {names}, or to null."
        )
    weights = cast(Record, srsly.read_msgpack(shipped.FOLDER / name / "model"))
    if not tagger.can_from_dict(weights, strict=False):
        raise EventDetError(
            f"The weights of {name!r} do not fit this `model`: any but the default needs "
            "pretrained = null, or --base none."
        )
    fill_piece_tables(tagger.from_dict(weights))
    cfg = read_cfg((shipped.FOLDER / name / "cfg").read_bytes(), name, [])
    return {**cfg, "sources": [shipped_source(name)]}
