"""Documents with their events highlighted, as a page or as a part of one."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..data.document import FACTUALITIES, Record
from .markup import hue, mark_up
from .pages import Html, render_fragment, write_page


def to_rows(record: Record, doc: Doc) -> list[Record]:
    kinds = [(span["label"], span.get("factuality")) for span in record["spans"]]
    return [{"id": record["id"], "kinds": kinds, **mark_up(record)._asdict()}]


def export(rows: Iterable[Record], path: Path) -> None:
    """`rows` is read twice: for the counts at the top of the page, and for the documents."""
    counts: Counter[str] = Counter()
    factualities: Counter[str | None] = Counter()
    n_documents = n_numbers = 0
    for row in rows:
        counts.update(label for label, _ in row["kinds"])
        factualities.update(factuality for _, factuality in row["kinds"])
        n_documents += 1
        n_numbers = max(n_numbers, row["n_numbers"])
    write_page(
        "highlights.html",
        path,
        rows=rows,
        n_documents=n_documents,
        counts=counts,
        factualities=[(f, factualities[f]) for f in reversed(FACTUALITIES) if factualities[f]],
        n_numbers=n_numbers,
        hue=hue,
    )


def embed(records: Iterable[tuple[Any, Record]]) -> Html:
    """HTML for another page, whose styles it leaves alone. Each record has a heading, or None."""
    documents = [(heading, mark_up(record)) for heading, record in records]
    n_numbers = max((markup.n_numbers for _, markup in documents), default=0)
    return render_fragment("embedded.html", documents=documents, n_numbers=n_numbers)
