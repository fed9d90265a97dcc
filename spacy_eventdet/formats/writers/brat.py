"""Writing a collection that brat opens, with each score as a note on its event."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from spacy.tokens import Doc

from ...data.codec import get_entities
from ...data.document import FACTUALITIES, Document, Record
from ..annotations.standoff import ALL_LABELLED, COMPLETE_FOR, CONFIG, FILLER, SKIPPED
from .jsonl import to_record

_WORDS = re.compile(r"\S+( +\S+)*")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.I)


def to_rows(record: Record, doc: Doc) -> list[Record]:
    entities = [entity._asdict() for entity in get_entities(doc)]
    return [{name: record[name] for name in ("id", "text", "spans")} | {"entities": entities}]


def write(documents: Iterable[Document], folder: Path, types: Iterable[str] = ()) -> None:
    """Write gold documents. The collection says that an empty .ann file means "no events"."""
    export((to_record(replace(document, fields={})) for document in documents), folder, types)
    with (folder / CONFIG).open("a", encoding="utf-8") as config:
        print(ALL_LABELLED, file=config)


def export(rows: Iterable[Record], folder: Path, types: Iterable[str] = ()) -> None:
    """brat offers `types` as well as those that the rows have."""
    folder.mkdir()
    taken: set[str] = set()
    scheme = _Scheme()
    scheme.roles.update({scheme.name(label): set() for label in types})
    for number, row in enumerate(rows, 1):
        stem = _brat_name(str(row["id"]).removesuffix(".txt"))[-100:]
        while stem.lower() in taken or _WINDOWS_DEVICE.fullmatch(stem):
            stem = f"{stem}_{number}"
        taken.add(stem.lower())
        (folder / f"{stem}.txt").write_bytes(row["text"].encode())
        lines = _AnnFile(row["text"], scheme).write(row)
        (folder / f"{stem}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
    (folder / CONFIG).write_text("".join(f"{line}\n" for line in scheme.config()), "utf-8")


class _Scheme:
    """The types and roles of a collection, under names that brat allows."""

    def __init__(self) -> None:
        self.names: dict[tuple[str, bool], str] = {}
        self.entities: set[str] = set()
        self.roles: dict[str, set[str]] = defaultdict(set)  # by event type

    def name(self, label: str, is_role: bool = False) -> str:
        # brat numbers a repeated role, so none may end in a digit.
        key = label, is_role and _brat_name(label)[-1].isdigit()
        if key not in self.names:
            name = _brat_name(label) + "_" * key[1]
            while name in (*self.names.values(), FILLER, SKIPPED, COMPLETE_FOR):
                name += "_"
            self.names[key] = name
        return self.names[key]

    def config(self) -> Iterator[str]:
        for (label, _), name in self.names.items():
            if name != label:
                yield f"# {name} stands for {json.dumps(label)}"
        yield from ("[entities]", *sorted(self.entities), "", "[relations]")
        yield from ("<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>", "", "[events]")
        for name, roles in sorted(self.roles.items()):
            yield f"{name}\t{', '.join(f'{role}*:<ANY>' for role in sorted(roles))}".rstrip()
        yield from ("", "[attributes]", f"Factuality\tArg:<EVENT>, Value:{'|'.join(FACTUALITIES)}")


class _AnnFile:
    """An event, its attribute and its note have the number of its trigger's T line."""

    def __init__(self, text: str, scheme: _Scheme) -> None:
        self.text, self.scheme = text, scheme
        self.lines: list[str] = []
        self.numbers = count(1)
        self.ids: dict[tuple[int, int], str] = {}  # what an argument can point to, by its offsets

    def write(self, row: Record) -> list[str]:
        for entity in row.get("entities", ()):
            self.ids[_offsets(entity)] = self._entity(self.scheme.name(entity["label"]), entity)
        events = [(next(self.numbers), event) for event in row["spans"]]
        for number, event in events:
            self.ids.setdefault(_offsets(event), f"E{number}")
        for number, event in events:
            self._event(number, event)
        for span in row.get("skipped", ()):
            self._note(self._entity(SKIPPED, span), json.dumps([span["label"]]))
        if "complete_for" in row and (word := re.search(r"\S+", self.text)):
            id_ = self._entity(COMPLETE_FOR, {"start": word.start(), "end": word.end()})
            self._note(id_, json.dumps(row["complete_for"]))
        return self.lines

    def _event(self, number: int, event: Record) -> None:
        name, own_id = self.scheme.name(event["label"]), f"E{number}"
        parts = [f"{name}:{self._span(number, name, event)}"]
        used: Counter[str] = Counter()
        for argument in event.get("arguments", ()):
            role = self.scheme.name(argument["role"], is_role=True)
            used[role] += 1
            if self.ids.get(_offsets(argument), own_id) == own_id:
                self.ids[_offsets(argument)] = self._entity(FILLER, argument)
            repeat = used[role] if used[role] > 1 else ""
            parts.append(f"{role}{repeat}:{self.ids[_offsets(argument)]}")
        self.scheme.roles[name].update(used)
        self.lines.append(f"{own_id}\t{' '.join(parts)}")
        if event.get("factuality"):
            self.lines.append(f"A{number}\tFactuality {own_id} {event['factuality']}")
        if event.get("score") is not None:
            source = f", model {' '.join(event['model'].split())}" if "model" in event else ""
            self._note(own_id, f"score {event['score']}{source}")

    def _entity(self, name: str, span: Record) -> str:
        self.scheme.entities.add(name)
        return self._span(next(self.numbers), name, span)

    def _span(self, number: int, name: str, span: Record) -> str:
        start, end = _offsets(span)
        # A fragment cannot cross a line end.
        fragments = [found.span() for found in _WORDS.finditer(self.text, start, end)]
        if span.get("discontinuous"):
            words = [word.span() for word in re.compile(r"\S+").finditer(self.text, start, end)]
            fragments = [words[0], words[-1]] if words[2:] else [(start, start + 1), (end - 1, end)]
        offsets = ";".join(f"{first} {last}" for first, last in fragments)
        quote = " ".join(self.text[first:last] for first, last in fragments)
        self.lines.append(f"T{number}\t{name} {offsets}\t{quote}")
        return f"T{number}"

    def _note(self, id_: str, note: str) -> None:
        self.lines.append(f"#{id_[1:]}\tAnnotatorNotes {id_}\t{note}")


def _offsets(span: Record) -> tuple[int, int]:
    return span["start"], span["end"]


def _brat_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-") or "unnamed"
