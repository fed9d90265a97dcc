"""What a user has said, on disk. Every change replaces a whole file, so a kill cannot tear one.

Answers are lines of our JSONL. Beside that file, NAME.teach has what is no label: the types and
keywords that were added, the sentences that were skipped, and the one that is being asked.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..data.document import Record
from ..errors import EventDetError
from ..formats import ReadOptions, read_gold
from ..formats.files import numbered_lines, replacing
from ..formats.gold.acceptance import UNCHECKED
from ..formats.writers import jsonl
from ..keywords import Schema
from ..suggesting.adviser import with_labelled_types

# Why a sentence was asked. Only answers given in the page have this field.
CHOSEN_BY = "chosen_by"


class _Line(NamedTuple):
    record: Record
    # Lines that we do not change are written back as they were.
    data: bytes

    @classmethod
    def of(cls, record: Record) -> "_Line":
        return cls(record, jsonl.dump([record]))


@contextmanager
def open_store(path: Path, schema: Schema) -> Iterator["Store"]:
    """For one run at a time. The system lets go of the lock if that run is killed."""
    if path.suffix.lower() != ".jsonl" or path.is_dir():
        raise EventDetError(
            f"--labels {path}: name a .jsonl file. To go on with labels in another format, turn "
            "them into one with `eventdet convert`."
        )
    path = path.resolve()  # a link must stay one
    path.parent.mkdir(parents=True, exist_ok=True)
    lock_file = path.with_name(f".{path.name}.lock")
    try:
        held = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise EventDetError(
            f"Another run is using {path}. Go on in its page, or stop it with Ctrl-C."
        ) from None
    with held:
        try:
            yield Store(path, schema)
        finally:
            with suppress(OSError):  # on Windows, releasing removes it
                lock_file.unlink()


class Store:
    def __init__(self, path: Path, schema: Schema) -> None:
        self.path, self._given = path, schema
        self._notes_path = path.with_suffix(".teach")
        self.notes = self._read_notes()
        self._lines: list[_Line] = []
        self._version: tuple[int, int] | None = None
        self._follow_file()

    @property
    def records(self) -> list[Record]:
        self._follow_file()
        return [line.record for line in self._lines]

    @property
    def answers(self) -> dict[str, Record]:
        """Those that were given in the page, by id and in order."""
        return {record["id"]: record for record in self.records if _is_answer(record)}

    @property
    def schema(self) -> Schema:
        schema = {name: list(keywords) for name, keywords in self._given.items()}
        for name, added in self.notes["keywords"].items():
            name = next((own for own in schema if own.casefold() == name.casefold()), name)
            schema[name] = list(dict.fromkeys([*schema.get(name, ()), *added]))
        return with_labelled_types(schema, self.count_triggers())

    def count_triggers(self) -> Counter[str]:
        return Counter(span["label"] for record in self.records for span in record["spans"])

    def snapshot(self) -> bytes:
        self._follow_file()
        return b"".join(line.data for line in self._lines)

    def put(self, id_: str, record: Record | None) -> None:
        """Add an answer, replace it or, with None, take it out."""
        ids = [own["id"] if _is_answer(own) else None for own in self.records]
        lines, place = list(self._lines), ids.index(id_) if id_ in ids else len(ids)
        lines[place : place + 1] = [_Line.of(record)] if record else []
        self._write(lines)

    def add_keywords(self, label: str, keywords: list[str]) -> None:
        """A new type may have no keyword. The labels from before it say nothing about it."""
        types = sorted(self.schema)
        if label not in types and any(own.get("complete_for") is None for own in self.records):
            self._write([_limit(line, types) for line in self._lines])
        added = self.notes["keywords"]
        self.note(keywords=added | {label: list(dict.fromkeys(added.get(label, []) + keywords))})

    def note(self, **changes: Any) -> None:
        if (notes := self.notes | changes) != self.notes:
            _replace(self._notes_path, json.dumps(notes, indent=1).encode())
            self.notes = notes

    def _write(self, lines: list[_Line]) -> None:
        _replace(self.path, b"".join(line.data for line in lines))
        self._lines, self._version = lines, _version(self.path)

    def _follow_file(self) -> None:
        """Someone may edit the file meanwhile, and we must not write over that."""
        if (version := _version(self.path)) not in (self._version, None):
            lines = numbered_lines(self.path, ReadOptions())
            parsed = [_parse(place, line) for place, line in lines if line.strip()]
            if parsed:
                read_gold(self.path)  # to refuse now what training would refuse later
            self._lines, self._version = parsed, version

    def _read_notes(self) -> Record:
        notes: Record = {"keywords": {}, "skipped": [], "asking": None}
        try:
            return notes | json.loads(self._notes_path.read_bytes())
        except FileNotFoundError:
            return notes
        except (ValueError, TypeError) as error:
            raise EventDetError(
                f"{self._notes_path} is damaged ({error}). Delete it: your labels are not in it."
            ) from error


def _parse(place: str, line: str) -> _Line:
    with suppress(ValueError):
        match json.loads(line):
            case {"text": str(), "spans": list(spans)} as record if (
                all(isinstance(span, dict) and isinstance(span.get("label"), str) for span in spans)
                and UNCHECKED not in record
                and record.get("answer", "accept") == "accept"
            ):
                return _Line(record, f"{line}\n".encode())
    raise EventDetError(
        f'{place} is not a labelled line like {{"text": "...", "spans": []}}. Correct it or, for '
        "suggestions or another tool's export, give --labels what `eventdet convert` makes of them."
    )


def _is_answer(record: Record) -> bool:
    return CHOSEN_BY in record and isinstance(record.get("id"), str)


def _limit(line: _Line, types: list[str]) -> _Line:
    is_limited = line.record.get("complete_for") is not None
    return line if is_limited else _Line.of(line.record | {"complete_for": types})


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        return (status := path.stat()).st_mtime_ns, status.st_size
    return None


def _replace(path: Path, data: bytes) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
