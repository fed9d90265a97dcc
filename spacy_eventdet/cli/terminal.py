"""The table that `detect` prints on a terminal, as the events are found."""

import json
import os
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
from .cells import cut, harmless
from .layouts import ContextLayout, DetailsLayout
from .outputs import Write


def to_rows(record: Record, doc: Doc) -> list[Record]:
    """One row for a document that has events."""
    if not record["spans"]:
        return []
    sentences, events = Sentences(doc, record["text"]), []
    for span in record["spans"]:
        before, trigger, after = map(harmless, sentences.around(span["start"], span["end"]))
        cells = {"Trigger": trigger, "Type": harmless(span["label"])}
        cells["Score"] = f"{span['score']:5.2f}" if "score" in span else ""
        cells |= {n.title(): harmless(span[n]) for n in ("model", "factuality") if n in span}
        roles = details(span, record["text"]).get("roles", {}).items()
        roles = [(harmless(role), harmless(words)) for role, words in roles]
        events.append({"cells": cells, "context": (before, trigger, after), "roles": roles})
    return [{"id": harmless(str(record["id"])), "events": events}]


@contextmanager
def write_table(*, has_details: bool = False) -> Iterator[Write]:
    table = _Table(DetailsLayout() if has_details else ContextLayout())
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
    def __init__(self, layout: ContextLayout | DetailsLayout) -> None:
        self.n_documents = self.n_events = self.n_skipped = 0
        self.waiting: list[Record] = []
        self.layout, self.header = layout, ""

    def write(self, items: list[Item], lines: bytes, skipped: int) -> None:
        self.n_documents += len(items) - skipped
        self.n_skipped += skipped
        self.waiting += map(json.loads, lines.splitlines())
        # Whether the first document needs its name depends on there being a second.
        if self._has_several:
            self.flush()

    def flush(self) -> None:
        documents, self.waiting = self.waiting, []
        if not (events := [event for document in documents for event in document["events"]]):
            return
        self.n_events += len(events)
        # The last column stays free, since some terminals wrap a line that fills it.
        room = shutil.get_terminal_size().columns - 1
        self.layout.fit(events, room)
        if self.header != self.layout.header():
            self.header = self.layout.header()
            _print(style(cut(self.header, room), underline=True))
        for document in documents:
            if self._has_several:
                _print(style(cut(document["id"], room, keep_end=True), fg="cyan"))
            for event in document["events"]:
                _print("\n".join(self.layout.lines(event, room)))

    @property
    def _has_several(self) -> bool:
        return self.n_documents + self.n_skipped > 1


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _print(line: str) -> None:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    echo(line, sys.stdout, color=not is_plain)
