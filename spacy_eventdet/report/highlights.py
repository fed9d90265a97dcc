"""Documents with their events highlighted by displaCy."""

import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from html import escape
from pathlib import Path

from spacy.displacy.render import EntityRenderer
from spacy.tokens import Doc

from ..data.document import Record
from .pages import write_page

# displaCy escapes the text, but not the label.
_MARK = '<mark style="--hue: {hue}" title="score {score}">{text}<small>{label}</small></mark>'


def to_rows(record: Record, doc: Doc) -> list[Record]:
    spans = [
        {
            **span,
            "label": escape(span["label"]),
            "params": {"hue": _hue(span["label"]), "score": span["score"]},
        }
        for span in record["spans"]
    ]
    markup = _renderer().render_ents(record["text"], spans, title=None)
    return [{"id": record["id"], "markup": markup, "types": [s["label"] for s in record["spans"]]}]


def export(rows: Iterable[Record], path: Path) -> None:
    """`rows` is read twice: for the counts at the top of the page, and for the documents."""
    counts: Counter[str] = Counter()
    n_documents = 0
    for row in rows:
        counts.update(row["types"])
        n_documents += 1
    write_page("highlights.html", path, rows=rows, n_documents=n_documents, counts=counts, hue=_hue)


def _hue(label: str) -> int:
    return zlib.crc32(label.encode()) % 360


@cache
def _renderer() -> EntityRenderer:
    return EntityRenderer({"template": _MARK})
