"""What must hold on any text, for every component and encoder."""

import multiprocessing
import signal
from itertools import pairwise

import numpy
import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_eventdet import get_events
from spacy_eventdet.encoders import windows
from spacy_eventdet.training.config import find_config

STORY = "Police arrested two men after the bankruptcy, and a bomb exploded."
ODD = ["", " ", "\n\n\t", "😀🎉", "東京で地震", "Ça brûle.", "x" * 50_000, STORY]
PIECES = st.sampled_from(
    [*STORY.split(), *".,!'-\n", " ", "\r\n\r\n", "😀", "[3]", "•", "²"]
) | st.text(max_size=3)
TEXTS = st.builds(str.join, st.sampled_from(["", " "]), st.lists(PIECES, max_size=40))
START_METHODS = sorted({*multiprocessing.get_all_start_methods()} - {"forkserver"})

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)


@pytest.fixture(scope="module")
def general():
    nlp = spacy.blank("en")
    nlp.add_pipe("trigger_knowledge")
    nlp.add_pipe("event_detector", config={"threshold": 0.0, "other_events": True})
    return nlp


@pytest.fixture(scope="module")
def markers():
    nlp = spacy.blank("en")
    nlp.add_pipe("event_detector", config={"threshold": 0.0, "use_markers": True})
    return nlp


@pytest.fixture(scope="module")
def transformer(make_detector):
    nlp, detector, _ = make_detector("bert", threshold=0.0)
    weights = detector.model.get_ref("head").get_param("W")
    weights[:] = numpy.random.default_rng(0).normal(size=weights.shape)
    return nlp


@pytest.fixture(scope="module")
def wang(english, word_tables, make_examples):
    config = spacy.util.load_config(find_config("wang"), overrides=word_tables, interpolate=True)
    settings = {"pretrained": None, "model": config["components"]["event_detector"]["model"]}
    nlp = english()
    detector = nlp.add_pipe("event_detector", config={**settings, "threshold": 0.0})
    detector.initialize(lambda: make_examples(nlp))
    weights = detector.model.get_ref("head").get_param("W")
    weights[:] = numpy.random.default_rng(0).normal(size=weights.shape)
    return nlp


@pytest.fixture(scope="module", params=["general", "markers", "transformer", "wang"])
def nlp(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def loaded(nlp, tmp_path_factory):
    nlp.to_disk(folder := tmp_path_factory.mktemp("saved"))
    return spacy.load(folder)


def plain(doc):
    return {
        key: [
            (span.start_char, span.end_char, span.kb_id_, label, score)
            for span, label, score, *_ in get_events(doc, key)
        ]
        for key in doc.spans
    }


def assert_alike(docs, expected):
    """The same events, with scores within the tolerance that the manual gives."""
    for ours, theirs in zip(map(plain, docs), map(plain, expected), strict=True):
        assert ours == {
            key: [(*event, pytest.approx(score, abs=1e-3)) for *event, score in events]
            for key, events in theirs.items()
        }


@seeded
@given(text=TEXTS)
@example(text=STORY)
def test_triggers_are_words_of_the_text_in_order(nlp, text):
    doc = nlp(text)
    assert doc.text == text
    for spans in plain(doc).values():
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
        for start, end, *_, score in spans:
            assert 0 <= start < end <= len(text)
            assert not text[start].isspace() and not text[end - 1].isspace()
            assert 0 <= score <= 1


@seeded
@given(text=TEXTS)
@example(text=STORY)
def test_saving_the_pipeline_or_the_doc_changes_nothing(nlp, loaded, text):
    doc = nlp(text)
    (stored,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(loaded.vocab)
    assert plain(loaded(text)) == plain(stored) == plain(doc)


@seeded
@given(texts=st.lists(TEXTS, max_size=6))
@example(texts=ODD)
@example(texts=ODD[:3])
def test_the_batch_changes_no_event(nlp, texts):
    assert_alike(nlp.pipe(texts), map(nlp, texts))


def test_a_document_gives_the_same_in_parts_as_whole(nlp, monkeypatch):
    text = f"{STORY}\n{'troops attacked and ' * 200}. {STORY} Rebels fled."
    whole = nlp(text)
    monkeypatch.setattr(windows, "_WORDS_PER_PART", 20)
    assert_alike([nlp(text)], [whole])
    assert whole._.events


@pytest.fixture
def after_threaded_torch():
    """A pool of threads in the parent is what makes torch hang after a fork."""
    torch = pytest.importorskip("torch")

    def give_up(*_):
        for worker in multiprocessing.active_children():
            worker.kill()
        pytest.fail("The workers hang.")

    threads, handler = torch.get_num_threads(), signal.signal(signal.SIGALRM, give_up)
    torch.set_num_threads(2)
    signal.alarm(300)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, handler)
    torch.set_num_threads(threads)


@pytest.mark.parametrize("method", START_METHODS)
@pytest.mark.parametrize("name", ["general", "transformer", "wang"])
def test_two_processes_give_what_one_does(request, monkeypatch, name, method):
    nlp, texts = request.getfixturevalue(name), [*ODD, f"{STORY} " * 50] * 2
    if (name, method) == ("transformer", "fork"):
        request.getfixturevalue("after_threaded_torch")
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    expected = list(nlp.pipe(texts))
    assert_alike(nlp.pipe(texts, n_process=2, batch_size=3), expected)
    assert expected[-1]._.events
