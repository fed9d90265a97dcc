import json

import pytest
import spacy

from spacy_eventdet import EventDetError


def read(path, **settings):
    config = {"@readers": "spacy_eventdet.Corpus.v1", "path": str(path), **settings}
    corpus = spacy.registry.resolve({"corpus": config})["corpus"]
    return [[(e.trigger.text, e.type) for e in eg.y._.events] for eg in corpus(spacy.blank("en"))]


def test_the_options_of_convert_are_settings(tmp_path):
    path, names = tmp_path / "a.jsonl", ["O", "B-Ship", "B-Accident"]
    path.write_text(json.dumps({"tokens": ["Ferries", "sank"], "tags": [1, 2]}))
    with pytest.raises(EventDetError, match=r"has no name.*tag_names = "):
        read(path)
    assert read(path, tag_names=names, types=["Accident"]) == [[("sank", "Accident")]]


def test_skipping_is_reported(tmp_path):
    path = tmp_path / "a.conll"
    path.write_text("It O\nsank B-Accident\n\nCalm\n")
    with pytest.warns(UserWarning, match="1 bad records left out"):
        assert read(path, skip_bad=True) == [[("sank", "Accident")]]
