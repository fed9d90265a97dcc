"""What a release has saved must open in every later one. Never rewrite the files in data/."""

from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("data/format-*")))
def test_a_saved_pipeline_still_gives_the_events_in_its_saved_docbin(folder):
    nlp = spacy.load(folder / "pipeline")
    (saved,) = DocBin().from_disk(folder / "docs.spacy").get_docs(nlp.vocab)
    then, now = saved._.events, nlp(saved.text)._.events
    assert (then[0].trigger.text, then[0].type) == ("attacked", "Attack")
    assert [(e.trigger.text, e.type) for e in now] == [(e.trigger.text, e.type) for e in then]
    assert [e.score for e in now] == pytest.approx([e.score for e in then], abs=1e-3)
