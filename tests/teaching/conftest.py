import pytest

from spacy_eventdet.keywords import read_schema
from spacy_eventdet.suggesting.adviser import Adviser
from spacy_eventdet.suggesting.archive import Archive
from spacy_eventdet.teaching.jobs import Output
from spacy_eventdet.teaching.session import Session
from spacy_eventdet.teaching.store import Store


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def start(root, tmp_path, labels):
    """A session whose jobs run in this process: by the keywords alone, unless given a trainer."""
    sessions = []

    def start(raw=root / "assets/company_news/unlabelled.jsonl", trainer=None, run=None):
        schema = read_schema(root / "assets/company_news/keywords.yml")
        archive = Archive.read(raw, schema)
        adviser = Adviser(archive, trainer)
        run = run or (lambda job: job(adviser))
        output = Output(tmp_path / "model", labels)
        sessions.append(Session(Store(labels, schema), archive, run, output))
        return sessions[-1]

    yield start
    for session in sessions:
        with session.lock:
            session.lock.wait_for(lambda own=session: not (own.is_busy or own.is_saving), 60)
