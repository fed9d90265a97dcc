"""Gold Docs from any annotation format."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..data.codec import EVENTS_KEY, to_doc
from ..data.document import Document
from ..errors import EventDetError
from .account import Account
from .items import stop_at_error
from .options import ReadOptions
from .reading import read_documents

# Up to this share of documents with no annotation at all is taken to have no events.
MAX_EMPTY_SHARE = 0.1

_SAY_WHICH = (
    "give --empty negative (such documents have no events) or --empty unlabelled (leave them out)"
)


def read_labelled(
    path: Path,
    nlp: Language,
    *,
    spans_key: str = EVENTS_KEY,
    options: ReadOptions | None = None,
    account: Account | None = None,
) -> Iterator[Doc]:
    """The labelled documents of a file or folder, with their triggers in `doc.spans[spans_key]`.

    Overlapping triggers are all there, for evaluation. `doc.user_data` has the "id" and, where a
    record is part of a longer document, its "doc_id". `account` is told what became of each
    annotation.
    """
    options = replace(options or ReadOptions(), labelled=True, spans_key=spans_key)
    account = account or Account()
    documents = list(stop_at_error(read_documents(Path(path), options)))
    documents = _labelled_only(documents, options, account)
    if not documents:
        raise EventDetError(f"{path} has no labelled documents. Check the path and the format.")
    if options.types:
        _select_types(documents, options.types, account)
    corpus_has_entities = any(document.entities for document in documents)
    for document in documents:
        if document.has_entities is None:
            document.has_entities = corpus_has_entities
        doc = to_doc(document, nlp, spans_key)
        account.add(document, doc, spans_key)
        yield doc


def _labelled_only(
    documents: list[Document], options: ReadOptions, account: Account
) -> list[Document]:
    doubtful = [document for document in documents if document.maybe_unlabelled]
    if not options.empty and len(doubtful) > MAX_EMPTY_SHARE * len(documents):
        raise EventDetError(
            f"{len(doubtful)} of {len(documents)} documents have no annotation at all, such as "
            f"{doubtful[0].place}. To say what they are, {_SAY_WHICH}."
        )
    labelled = []
    for document in documents:
        if document.rejected:
            account.remark("left out (rejected or ignored in Prodigy)", document)
        elif document.events is not None and not document.maybe_unlabelled:
            labelled.append(document)
        elif options.empty == "unlabelled":
            account.remark("left out (no annotation)", document)
        elif options.empty == "negative" or document.maybe_unlabelled:
            account.remark("with no annotation, taken to have no events", document)
            labelled.append(replace(document, events=[]))
        else:
            raise EventDetError(
                f'{document.place} is unlabelled: it has no "spans" field, annotation file or '
                f"{options.spans_key!r} span group. Label it, or {_SAY_WHICH}."
            )
    return labelled


def _select_types(documents: list[Document], types: frozenset[str], account: Account) -> None:
    labels: set[str] = set()
    for document in documents:
        labels.update(span.label for span in document.entities)
        events = document.events or []
        labels.update(event.label for event in events)
        for trigger in sorted({event.trigger for event in events if event.label not in types}):
            account.remark("left out (not in --types)", document, trigger)
        events[:] = [event for event in events if event.label in types]
    # A rare type can be missing from one split, so only a likely slip is an error.
    respelt = {name.lower() for name in types - labels} & {name.lower() for name in labels}
    if respelt or not labels & types:
        raise EventDetError(
            f"Nothing is labelled {', '.join(sorted(types - labels))}. "
            f"Choose --types from: {', '.join(sorted(labels))}."
        )
    for type_ in sorted(types - labels):
        account.remarks["of --types not in the data"].append(type_)
