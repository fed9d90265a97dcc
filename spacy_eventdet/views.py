"""The events of Docs as a table or as highlighted text, as `eventdet detect` writes them."""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc

from .data.codec import EVENTS_KEY, get_records
from .data.document import Record
from .formats.writers import rows
from .report import highlights
from .report.pages import Html


def to_rows(
    docs: Doc | Iterable[Doc], spans_key: str = EVENTS_KEY, *, roles: Iterable[str] | None = None
) -> list[Record]:
    """One dict an event, with the columns of the CSV output. Every dict has the same keys.

    A Doc's id is `doc.user_data["id"]` or else its position among `docs`.

    roles: Those that get a column even if no event has them, such as `event_details`' labels.
    """
    events = [row for record, doc in _records(docs, spans_key) for row in rows.to_rows(record, doc)]
    layout = rows.Layout(events, roles=roles)
    return list(map(layout.flatten, events))


def render(docs: Doc | Iterable[Doc], spans_key: str = EVENTS_KEY) -> Html:
    """The text with its triggers highlighted: a string of HTML, which a notebook displays."""
    return highlights.embed(
        (doc.user_data.get("id"), record) for record, doc in _records(docs, spans_key)
    )


def _records(docs: Doc | Iterable[Doc], spans_key: str) -> Iterator[tuple[Record, Doc]]:
    for position, doc in enumerate([docs] if isinstance(docs, Doc) else docs):
        if not isinstance(doc, Doc):
            raise TypeError(
                f"Expected a Doc, not {type(doc).__name__}. Give nlp(text) or nlp.pipe(texts)."
            )
        spans = [event.to_dict() for event in get_records(doc, spans_key)]
        yield {"id": doc.user_data.get("id", position), "text": doc.text, "spans": spans}, doc
