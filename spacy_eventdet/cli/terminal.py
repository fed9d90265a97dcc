"""The table that `detect` prints on a terminal, as the events are found."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from spacy.tokens import Doc
from typer import echo, style

from ..data.document import Record
from ..formats.items import Item
from ..formats.sentences import Sentences
from ..formats.writers.rows import details
from .outputs import Write

_GAP = "  "
_WIDEST = {"Trigger": 20, "Type": 28, "Score": 5, "Factuality": 10}
# Control characters, and those that reverse the direction of the rest of a line.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", re.sub(r"\s+", " ", text))


def to_rows(record: Record, doc: Doc) -> list[Record]:
    """One row for a document that has events."""
    if not record["spans"]:
        return []
    sentences, events = Sentences(doc, record["text"]), []
    for span in record["spans"]:
        before, trigger, after = map(harmless, sentences.around(span["start"], span["end"]))
        found = details(span, record["text"])
        cells = {"Trigger": trigger, "Type": harmless(span["label"])}
        cells["Score"] = f"{span['score']:5.2f}" if "score" in span else ""
        if "factuality" in found:
            cells["Factuality"] = harmless(found["factuality"])
        roles = [harmless(f"{role}: {words}") for role, words in found.get("roles", {}).items()]
        events.append({"cells": cells, "context": (before, trigger, after), "roles": roles})
    return [{"id": harmless(str(record["id"])), "events": events}]


@contextmanager
def write_table() -> Iterator[Write]:
    table = _Table()
    try:
        yield table.write
    finally:
        table.flush()
    if table.n_documents != 1 or not table.n_events:
        events = _count(table.n_events, "event") if table.n_events else "No events"
        _print(
            "\n" * bool(table.n_events) + f"{events} in {_count(table.n_documents, 'document')}."
        )


class _Table:
    def __init__(self) -> None:
        self.n_documents = self.n_events = self.n_skipped = 0
        self.waiting: list[Record] = []
        self.widths: dict[str, int] = {}

    def write(self, items: list[Item], lines: bytes, skipped: int) -> None:
        self.n_documents += len(items) - skipped
        self.n_skipped += skipped
        self.waiting += map(json.loads, lines.splitlines())
        # Whether the first document needs its name depends on there being a second.
        if self._has_several:
            self.flush()

    def flush(self) -> None:
        documents, self.waiting = self.waiting, []
        events = [event for document in documents for event in document["events"]]
        self.n_events += len(events)
        # The last column stays free, since some terminals wrap a line that fills it.
        room = shutil.get_terminal_size().columns - 1
        if self._widen(events, room):
            header = self._cells({name: name for name in self.widths}) + "Context"
            _print(style(_cut(header, room), underline=True))
        for document in documents:
            if self._has_several:
                _print(style(_cut(document["id"], room, keep_end=True), fg="cyan"))
            for event in document["events"]:
                cells = self._cells(event["cells"])
                _print(_cut(cells, room) + _fit(*event["context"], room=room - _width(cells)))
                for role in event["roles"]:
                    _print(_cut(f"{_GAP}{role}", room))

    @property
    def _has_several(self) -> bool:
        return self.n_documents + self.n_skipped > 1

    def _widen(self, events: list[Record], room: int) -> bool:
        """Make the columns hold these events too. Returns whether they have changed."""
        before = dict(self.widths)
        for event in events:
            for name, cell in event["cells"].items():
                needed = min(_width(cell), _WIDEST[name], room // 3)
                self.widths[name] = max(self.widths.get(name, len(name)), needed)
        return self.widths != before

    def _cells(self, cells: Record) -> str:
        fitted = ((_cut(cells.get(name, ""), width), width) for name, width in self.widths.items())
        return "".join(cell + " " * (width - _width(cell)) + _GAP for cell, width in fitted)


def _fit(before: str, trigger: str, after: str, *, room: int) -> str:
    """As much of a sentence as fits round its trigger."""
    trigger = _cut(trigger, room)
    room -= _width(trigger)
    before = _cut(before, max(room // 2, room - _width(after)), keep_end=True)
    before = re.sub(r"^…\S* ", "… ", before)  # half a word would only mislead
    after = re.sub(r" \S*…$", " …", _cut(after, room - _width(before)))
    return before + style(trigger, bold=True) + after


def _cut(text: str, room: int, *, keep_end: bool = False) -> str:
    if _width(text) <= room:
        return text
    if room < 1:
        return ""
    kept = text[len(text) - room + 1 :] if keep_end else text[: room - 1]
    while _width(kept) >= room:  # some letters take two columns
        kept = kept[1:] if keep_end else kept[:-1]
    return f"…{kept}" if keep_end else f"{kept}…"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables take a moment to load

    return wcswidth(text)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _print(line: str) -> None:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    echo(line, sys.stdout, color=not is_plain)
