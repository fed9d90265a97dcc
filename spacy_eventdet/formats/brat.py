"""Writing a collection that brat opens, with each score as a note on its event."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc

from ..data.codec import get_entities
from ..data.document import Record
from .standoff import CONFIG


def to_rows(record: Record, doc: Doc) -> list[Record]:
    entities = [entity._asdict() for entity in get_entities(doc)]
    return [
        {
            "id": record["id"],
            "text": record["text"],
            "entities": entities,
            "events": record["spans"],
        }
    ]


def export(rows: Iterable[Record], folder: Path) -> None:
    folder.mkdir()
    taken: set[str] = set()
    names: dict[str, str] = {}  # brat's name for each label
    sections: dict[str, set[str]] = {"entities": set(), "events": set()}
    for number, row in enumerate(rows, 1):
        text, lines = row["text"], []
        spans = [(section, span) for section in sections for span in row[section]]
        for n, (section, span) in enumerate(spans, 1):
            label = names.get(span["label"]) or _name_label(span["label"], names)
            sections[section].add(label)
            lines.append(f"T{n}\t{label} {_text_bound(text, span['start'], span['end'])}\n")
            if section == "events":
                lines.append(f"E{n}\t{label}:T{n}\n")
                lines.append(f"#{n}\tAnnotatorNotes E{n}\tscore {span['score']}\n")
        stem = _brat_name(str(row["id"]).removesuffix(".txt"))[-100:]
        while stem.lower() in taken:
            stem = f"{stem}_{number}"
        taken.add(stem.lower())
        (folder / f"{stem}.txt").write_bytes(text.encode())
        (folder / f"{stem}.ann").write_bytes("".join(lines).encode())
    config = [
        f"# {name} stands for {json.dumps(label)}" for label, name in names.items() if name != label
    ]
    for section in ("entities", "relations", "events", "attributes"):
        config += [f"[{section}]", *sorted(sections.get(section, ())), ""]
    (folder / CONFIG).write_text("\n".join(config), "utf-8")


def _brat_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-") or "unnamed"


def _name_label(label: str, names: dict[str, str]) -> str:
    name = _brat_name(label)
    while name in names.values():
        name += "_"
    names[label] = name
    return name


def _text_bound(text: str, start: int, end: int) -> str:
    """The offsets and quote of a T line, which cannot cross a line end."""
    fragments = list(re.compile(r"\S+( +\S+)*").finditer(text, start, end))
    offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
    return f"{offsets}\t{' '.join(fragment[0] for fragment in fragments)}"
