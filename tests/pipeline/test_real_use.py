"""The detector among threads, other vocabularies, other components and text from the web."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from thinc.api import NumpyOps, use_ops

from spacy_eventdet import EventDetError
from spacy_eventdet.encoders.fast import pieces
from spacy_eventdet.formats import docbin
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.pipeline import vocabulary
from spacy_eventdet.records import detect_records

TEXT = "Police arrested two men after a bomb exploded."


def scored(doc):
    return [(event.trigger.text, event.type, event.score) for event in doc._.events]


def found(doc):
    return [(event.trigger.text, event.type) for event in doc._.events]


@pytest.fixture(scope="module")
def general():
    return load_pipeline("general")


@pytest.mark.parametrize("with_spacys_own", [False, True])
def test_eight_threads_on_a_fresh_pipeline_give_what_one_does(monkeypatch, with_spacys_own):
    def make():
        nlp = load_pipeline("general", other_events=True)
        if with_spacys_own:
            nlp.add_pipe("sentencizer")
        return nlp

    def work(nlp, thread):
        texts = [f"{TEXT} Zorp{thread}x{n} fled w{n}y{thread}." for n in range(30)]
        if thread % 2:
            return [list(detect_records(nlp, [text])) for text in texts]
        return [(doc.text, scored(doc)) for doc in list(map(nlp, texts))]

    def work_together(thread):
        barrier.wait()
        return work(shared, thread)

    alone, shared, barrier = make(), make(), Barrier(8)
    expected = [work(alone, thread) for thread in range(8)]
    monkeypatch.setattr(pieces, "CACHED_WORDS", 3)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work_together, range(8))) == expected
    finally:
        sys.setswitchinterval(interval)


def test_records_leave_the_vocabulary_alone_and_follow_the_tokeniser(monkeypatch):
    monkeypatch.setattr(vocabulary, "_MAX_WORDS", 0)
    nlp = load_pipeline("general")
    list(detect_records(nlp, ["Ready"]))
    size = len(nlp.vocab.strings)
    ((record,),) = detect_records(nlp, ["Police zorparrested him"])
    assert len(nlp.vocab.strings) == size
    assert "zorparrested" not in vocabulary.with_own_vocabulary(nlp).vocab.strings
    monkeypatch.setattr(vocabulary, "_MAX_WORDS", 10**6)
    nlp.tokenizer.add_special_case("zorparrested", [{"ORTH": "zorp"}, {"ORTH": "arrested"}])
    ((record,),) = detect_records(nlp, ["Police zorparrested him"])
    assert [span["start"] for span in record["spans"]] == [11]


@pytest.mark.parametrize("settings", [{}, {"use_markers": True, "other_events": True}])
def test_docs_from_other_vocabularies(settings):
    nlp, texts = load_pipeline("general", **settings), [f"News\n\n{TEXT}", "  Zorps  fled"]
    foreign = [next(DocBin(docs=[nlp.make_doc(text)]).get_docs(Vocab())) for text in texts]
    assert list(map(scored, nlp.pipe(foreign))) == list(map(scored, nlp.pipe(texts)))
    assert found(foreign[0])[0] == ("arrested", "Arrest")


def test_a_later_merge_leaves_nothing_stale_to_write(english, tmp_path):
    nlp = english()
    nlp.add_pipe("event_detector")
    nlp.add_pipe("merge_entities")
    docbin.write([nlp("The New York Police Department arrested him")], tmp_path / "a.spacy")
    assert [found(doc) for doc in docbin.load(tmp_path / "a.spacy", Vocab())] == [
        [("arrested", "Arrest")]
    ]


def test_a_raised_threshold_makes_no_event_other():
    doc = load_pipeline("general", threshold=0.99, other_events=True)(TEXT)
    assert found(doc) == [("arrested", "Arrest")]


def test_what_is_set_on_the_component_is_saved(tmp_path):
    nlp = load_pipeline("general")
    detector = nlp.get_pipe("event_detector")
    detector.cfg["threshold"] = 1.01
    assert found(nlp(TEXT)) == []
    detector.threshold, detector.types = 0.2, ["Arrest"]
    nlp.to_disk(tmp_path / "a")
    spacy.load(tmp_path / "a").to_disk(tmp_path / "b")
    assert found(spacy.load(tmp_path / "b")(TEXT)) == [("arrested", "Arrest")]
    assert load_pipeline(str(tmp_path / "b"), threshold=0.7).pipeline[0][1].threshold == 0.7


@pytest.mark.parametrize(
    "text",
    [
        "Six were killed.[3] Police arrested[4][5] two men.",
        "Six were killed [3]. Police arrested two men.[citation needed]",
        "• Six were killed.\n• Police arrested two men.",
    ],
)
def test_footnote_marks_and_bullets_change_nothing(general, text):
    doc, clean = general(text), general("Six were killed. Police arrested two men.")
    assert doc.text == text
    assert found(doc) == found(clean) == [("killed", "Killing"), ("arrested", "Arrest")]
    assert [e.score for e in doc._.events] == pytest.approx([e.score for e in clean._.events])


def test_splitting_off_a_footnote_keeps_the_other_annotations(english):
    nlp, text = english(), "Six were killed.[3] Police in Paris arrested two men."
    before = nlp(text)
    nlp.add_pipe("trigger_knowledge")
    nlp.add_pipe("event_detector")
    doc = nlp(text)
    assert found(doc)[0] == ("killed", "Killing") and len(doc.tensor) == len(doc)
    for part in "ents", "sents":
        assert [s.text for s in getattr(doc, part)] == [s.text for s in getattr(before, part)]
    twin = doc.copy()
    assert twin.spans["trigger_knowledge"][-1].text == "arrested"


def test_a_new_head_has_the_ops_of_the_old_whatever_the_thread_has():
    with use_ops("numpy"):
        detector = load_pipeline("general").get_pipe("event_detector")
    detector.model.get_ref("head").ops = ops = NumpyOps()
    detector.from_bytes(detector.to_bytes()).add_label("Zorp")
    assert detector.model.get_ref("head").ops is ops


def test_a_half_precision_checkpoint_trains_in_full(tiny_bert, make_examples, tmp_path):
    import torch
    from transformers import AutoModel, AutoTokenizer

    AutoModel.from_pretrained(tiny_bert).half().save_pretrained(tmp_path / "half")
    AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path / "half")
    encoder = {
        "@architectures": "spacy_eventdet.TransformerEncoder.v1",
        "name": str(tmp_path / "half"),
    }
    nlp = spacy.blank("en")
    config = {"pretrained": None, "use_markers": True, "model": {"encoder": encoder}}
    nlp.add_pipe("event_detector", config=config)
    nlp.update(make_examples(nlp), sgd=nlp.initialize(lambda: make_examples(nlp)))
    nlp.to_disk(tmp_path / "saved")
    for own in nlp, spacy.load(tmp_path / "saved"):
        (shim,) = (shim for node in own.pipeline[0][1].model.walk() for shim in node.shims)
        assert {weights.dtype for weights in shim.transformer.parameters()} == {torch.float32}
    assert "torch>=2.6" in srsly.read_json(tmp_path / "saved" / "meta.json")["requirements"]

    (tmp_path / "half" / "model.safetensors").write_bytes(b"")
    with pytest.raises(EventDetError, match="Cannot load the transformer"):
        spacy.blank("en").add_pipe("event_detector", config=config).initialize(
            lambda: make_examples(nlp)
        )


def test_a_saved_pipeline_names_its_licences(general, tmp_path):
    nlp = spacy.blank("en")
    nlp.meta["license"] = "MIT"
    nlp.add_pipe("event_detector", source=general)
    nlp.add_pipe("trigger_knowledge")
    nlp.to_disk(tmp_path / "a")
    spacy.load(tmp_path / "a").to_disk(tmp_path / "b")
    meta = srsly.read_json(tmp_path / "b" / "meta.json")
    assert meta["license"] == "MIT AND CC BY-SA 4.0 AND Apache 2.0 AND WordNet 3.0 License"
    assert len(meta["sources"]) == 3
    notice = (tmp_path / "b" / "event_detector" / "NOTICE.md").read_text("utf-8")
    assert "MAVEN" in notice and "all-mpnet-base-v2" in notice


@pytest.mark.parametrize(
    "part", ["event_detector/model", "event_detector/cfg", "tokenizer", "config.cfg", "meta.json"]
)
def test_a_file_that_is_cut_short_is_reported(general, tmp_path, part):
    general.to_disk(tmp_path)
    (tmp_path / part).write_bytes((tmp_path / part).read_bytes()[:100])
    with pytest.raises(EventDetError, match="damaged, cut short"):
        load_pipeline(str(tmp_path))


def test_rehearsing_pulls_the_model_back(make_examples):
    nlp = load_pipeline("general")
    optimizer, raw = nlp.resume_training(), make_examples(nlp, [TEXT])
    before = found(nlp(TEXT))
    for _ in range(20):
        nlp.update(raw, sgd=optimizer)
    assert found(nlp(TEXT)) == []
    for _ in range(60):
        nlp.rehearse(raw, sgd=optimizer)
    assert found(nlp(TEXT)) == before
    for twin in copy.deepcopy(nlp), pickle.loads(pickle.dumps(nlp)):
        assert scored(twin(Doc(twin.vocab, TEXT[:-1].split()))) == scored(nlp(TEXT[:-1]))
