"""Documents with their events highlighted by displaCy."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

from spacy.displacy.render import EntityRenderer
from spacy.tokens import Doc

from ..data.document import Record
from ..formats.writers.rows import details
from .pages import Html, render_fragment, write_page

# displaCy escapes the text, and nothing else.
_MARK = '<mark style="--hue: {hue}" title="{title}">{text}{label}</mark>'


def to_rows(record: Record, doc: Doc) -> list[Record]:
    types = [span["label"] for span in record["spans"]]
    return [{"id": record["id"], "markup": _markup(record), "types": types}]


def export(rows: Iterable[Record], path: Path) -> None:
    """`rows` is read twice: for the counts at the top of the page, and for the documents."""
    counts: Counter[str] = Counter()
    n_documents = 0
    for row in rows:
        counts.update(row["types"])
        n_documents += 1
    write_page("highlights.html", path, rows=rows, n_documents=n_documents, counts=counts, hue=_hue)


def embed(records: Iterable[tuple[Any, Record]]) -> Html:
    """HTML for another page, whose styles it leaves alone. Each record has a heading, or None."""
    documents = ((heading, _markup(record)) for heading, record in records)
    return render_fragment("embedded.html", documents=documents)


def _markup(record: Record) -> str:
    text = record["text"]
    marks = [
        {
            "start": start,
            "end": end,
            "label": "".join(_label(event, events) for event in events if event["end"] == end),
            "params": {
                "hue": _hue(events[-1]["label"]),
                "title": escape("\n".join(_title(event, text, events) for event in events)),
            },
        }
        for start, end, events in _stretches(record["spans"])
    ]
    return _renderer().render_ents(text, marks, title=None)


def _stretches(events: list[Record]) -> Iterator[tuple[int, int, list[Record]]]:
    """Marks cannot overlap, so triggers are cut at each other's edges: each piece's events."""
    starting = defaultdict(list)
    for event in events:
        starting[event["start"]].append(event)
    covering: list[Record] = []
    for start, end in pairwise(sorted({*starting, *(event["end"] for event in events)})):
        covering = [event for event in covering + starting[start] if event["end"] > start]
        if covering:
            yield start, end, covering


def _label(event: Record, covering: list[Record]) -> str:
    factuality = event.get("factuality", "actual")
    label = event["label"] if factuality == "actual" else f"{event['label']} ({factuality})"
    # The mark has the last event's colour, and the others keep theirs in their labels.
    style = "" if event is covering[-1] else f' style="--hue: {_hue(event["label"])}"'
    return f"<small{style}>{escape(label)}</small>"


def _title(event: Record, text: str, covering: list[Record]) -> str:
    """What pointing at a trigger shows."""
    parts = [event["label"]] if len(covering) > 1 else []
    if "score" in event:
        parts.append(f"score {event['score']}")
    parts += (f"{role}: {words}" for role, words in details(event, text).get("roles", {}).items())
    return ", ".join(parts)


def _hue(label: str) -> int:
    return zlib.crc32(label.encode()) % 360


@cache
def _renderer() -> EntityRenderer:
    return EntityRenderer({"template": _MARK})
