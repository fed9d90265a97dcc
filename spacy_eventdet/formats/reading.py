"""Choosing a reader for each file."""

import json
from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import EventDetError
from ..events import Trigger, get_triggers
from .document import Document, get_entities
from .files import open_text, suffix, walk


def _documents(path: Path, key: str) -> Iterator[Document]:
    for file in walk(path):
        if suffix(file) == ".spacy":
            for n, doc in enumerate(DocBin().from_disk(file).get_docs(Vocab()), 1):
                gold = sorted(get_triggers(doc, key)) if key in doc.spans else None
                yield Document(doc.text, f"{file}:{n}", triggers=gold, entities=get_entities(doc))
            continue
        with open_text(file) as lines:
            for n, line in enumerate(lines, 1):
                if line.strip() and suffix(file) == ".jsonl":
                    row = json.loads(line)
                    document = Document(row["text"], f"{file}:{n}", row.get("id"))
                    if "spans" in row:
                        document.triggers = [
                            Trigger(s["start"], s["end"], s["label"]) for s in row["spans"]
                        ]
                    yield document
                elif line.strip():
                    yield Document(line.strip(), f"{file}:{n}")


def read_texts(path: Path) -> Iterator[str]:
    return (document.text for document in _documents(Path(path), "events"))


def read_labelled(path: Path, nlp: Language, *, spans_key: str = "events") -> Iterator[Doc]:
    for document in _documents(Path(path), spans_key):
        if document.triggers is None:
            raise EventDetError(f'{document.place} is unlabelled. Give it "spans".')
        yield document.to_doc(nlp, spans_key)
