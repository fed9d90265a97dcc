"""The licences that come with a saved component, and what it needs installed."""

from collections.abc import Iterable
from importlib.metadata import requires
from pathlib import Path
from typing import TypedDict, cast

import srsly

from .. import shipped
from ..data.document import Record

NOTICE = "NOTICE.md"
PIECES, WORDNET = "pieces", "wordnet"

_LICENCES = {PIECES: "Apache 2.0", WORDNET: "WordNet 3.0 License"}
_MODELS_LICENCE = "CC BY-SA 4.0"


class Source(TypedDict):
    """Something shipped, of which a component has a copy or from which it has learnt."""

    name: str
    license: str
    notice: str


def shipped_source(name: str) -> Source:
    card = (shipped.FOLDER / name / "README.md").read_text("utf-8")
    return Source(name=name, license=_LICENCES.get(name, _MODELS_LICENCE), notice=card)


def join_sources(sources: Iterable[Source]) -> list[Source]:
    return list({source["name"]: source for source in sources}.values())


def write_notice(folder: Path, sources: list[Source], *, extra: str | None = None) -> None:
    """Into a component's folder, and into the meta of its pipeline, which `spacy package` reads.

    spaCy has no hook for that, but it writes the meta before the components.
    """
    if sources:
        (folder / NOTICE).write_text("\n\n".join(s["notice"] for s in sources), "utf-8")
    file = folder.parent / "meta.json"
    if not file.exists():
        return
    meta = cast(Record, srsly.read_json(file))
    if folder.name not in meta.get("components", ()):
        return
    listed = [{"name": f"spacy-eventdet: {s['name']}", "license": s["license"]} for s in sources]
    licences = [*(meta.get("license") or "").split(" AND "), *(s["license"] for s in sources)]
    meta["license"] = " AND ".join(dict.fromkeys(filter(None, licences)))
    for field, needed in ("sources", listed), ("requirements", _requirements(extra)):
        given = meta.get(field) or []
        meta[field] = [*given, *(entry for entry in needed if entry not in given)]
    srsly.write_json(file, meta)


def _requirements(extra: str | None) -> list[str]:
    declared = (line.partition(";") for line in requires("spacy-eventdet") or ()) if extra else ()
    return [name.strip() for name, _, marker in declared if f'"{extra}"' in marker]
