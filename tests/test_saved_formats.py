"""What a release has saved must open in every later one. Never rewrite the files in data/."""

from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

from spacy_eventdet import get_events
from spacy_eventdet.pipeline.state import FORMAT_VERSION


def details(event):
    return event.factuality, [(a.role, a.span.text, round(a.score, 2)) for a in event.arguments]


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("data/format-*")))
def test_a_saved_pipeline_still_gives_the_events_in_its_saved_docbin(folder):
    nlp = spacy.load(folder / "pipeline")
    (saved,) = DocBin().from_disk(folder / "docs.spacy").get_docs(nlp.vocab)
    bare = saved.copy()
    bare.spans.clear()
    doc = nlp(bare)
    assert set(doc.spans) == set(saved.spans)
    for key in (key for key in saved.spans if not key.endswith("_details")):
        then, now = get_events(saved, key), get_events(doc, key)
        assert (then[0].trigger.text, then[0].type) == ("attacked", "Attack")
        assert [(e.trigger.text, e.type) for e in now] == [(e.trigger.text, e.type) for e in then]
        assert [e.score for e in now] == pytest.approx([e.score for e in then], abs=1e-3)
        assert list(map(details, now)) == list(map(details, then))


def test_a_format_1_pipeline_trains_on_and_is_saved_in_the_current_one(make_examples, tmp_path):
    nlp = spacy.load(Path(__file__).parent / "data/format-1/pipeline")
    detector, examples = nlp.get_pipe("event_detector"), make_examples(nlp)
    detector.initialize(lambda: examples)
    nlp.update(examples)
    nlp.to_disk(tmp_path)
    assert srsly.read_json(tmp_path / "event_detector" / "cfg")["format"] == FORMAT_VERSION
    text = examples[0].text
    assert spacy.load(tmp_path)(text)._.events[0].score == nlp(text)._.events[0].score
