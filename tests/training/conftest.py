import pytest
import spacy
import srsly

from spacy_eventdet.cli import main
from spacy_eventdet.data.codec import get_triggers


@pytest.fixture(scope="session")
def eventdet():
    """Runs a command in this process, and gives its exit status."""

    def run(*args):
        with pytest.raises(SystemExit) as exit_:
            main([str(arg) for arg in args])
        return exit_.value.code

    return run


@pytest.fixture(scope="session")
def files(tmp_path_factory, make_examples):
    """The stories as a labelled file, and some raw text."""
    folder = tmp_path_factory.mktemp("data")
    records = [
        {"text": eg.text, "spans": [t._asdict() for t in get_triggers(eg.y)]}
        for eg in make_examples(spacy.blank("en"))
    ]
    srsly.write_jsonl(folder / "labelled.jsonl", records)
    (folder / "raw.txt").write_text("Rebels are attacking the port. Zorp came.\n\nThe crew flees.")
    return folder / "labelled.jsonl", folder / "raw.txt"
