import json

import pytest
import spacy

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.formats import Account, ReadOptions, read_gold, read_labelled


@pytest.fixture(scope="session")
def blank():
    return spacy.blank("en")


@pytest.fixture
def write(tmp_path):
    """Write bytes, a string, or a list of records as JSON lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def account():
    return Account()


@pytest.fixture
def load(blank, account):
    def load(path, **options):
        return list(read_labelled(path, blank, options=ReadOptions(**options), account=account))

    return load


@pytest.fixture
def read(account):
    def read(path, types=None, **options):
        types = types and frozenset(types.split(","))
        return read_gold(path, ReadOptions(types=types, **options), account)

    return read


@pytest.fixture
def events(read):
    """Every event, as (text, type, factuality, arguments), with (role, text) for an argument."""

    def describe(text, event):
        arguments = event.arguments
        if arguments is not None:
            arguments = [(a.role, text[a.start : a.end]) for a in arguments]
        return text[event.start : event.end], event.label, event.factuality, arguments

    def events(path, **options):
        return [describe(d.text, event) for d in read(path, **options) for event in d.events]

    return events


@pytest.fixture
def gold(load):
    """Each document's triggers, as (text, type)."""

    def gold(path, **options):
        return [
            [(doc.text[start:end], label) for start, end, label in sorted(get_triggers(doc))]
            for doc in load(path, **options)
        ]

    return gold
