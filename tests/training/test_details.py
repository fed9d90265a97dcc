"""Arguments and factuality in `eventdet train`, `spacy train` and `eventdet distill`."""

import pytest
import spacy
import srsly
from thinc.api import Adam

from spacy_eventdet.data.codec import get_records
from spacy_eventdet.training import details
from spacy_eventdet.training.config import find_config

QUICK = ["--training.max_steps", "60", "--training.eval_frequency", "60"]
TEXT = "Rebels did not bomb a bridge."
EXPECTED = [("bomb", "negated", [("who", "Rebels"), ("what", "a bridge")])]


def described(folder, text=TEXT):
    return [
        (e.trigger.text, e.factuality, [(a.role, a.span.text) for a in e.arguments])
        for e in spacy.load(folder)(text)._.events
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory, make_described):
    records = [
        {"text": eg.text, "spans": [event.to_dict() for event in get_records(eg.y)]}
        for eg in make_described(spacy.blank("en"))
    ]
    srsly.write_jsonl(file := tmp_path_factory.mktemp("details") / "data.jsonl", records)
    return file


@pytest.fixture(scope="module")
def trained(eventdet, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    assert eventdet("train", data, "--dev", data, "-o", folder, "--no-negatives", *QUICK) == 0
    return folder


def test_train_learns_the_datas_own_roles(trained):
    assert described(trained) == EXPECTED
    assert spacy.load(trained).meta["performance"]["arguments_f"] == 1


def test_no_details_trains_only_the_detector(eventdet, data, tmp_path):
    options = ["--dev", data, "--no-details", "--no-negatives", "--training.max_steps", 1]
    assert eventdet("train", data, "-o", tmp_path, *options) == 0
    assert spacy.load(tmp_path).pipe_names == ["event_detector"]


def test_without_dev_data_the_details_are_scored_on_a_fold(
    eventdet, data, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(details, "_TUNED_FOR_EVENTS", 10**6)
    monkeypatch.setattr(details, "_MIN_SCALE", 0.02)
    steps = ["--training.max_steps", "2"]
    assert eventdet("train", data, "-o", tmp_path, "--no-negatives", *steps) == 0
    output = capsys.readouterr().out
    assert "on gold triggers: arguments F1" in output and "--details" in output
    assert spacy.load(tmp_path).get_pipe("event_details").labels == ("what", "who")


def test_spacy_train_adds_the_component_only_for_data_with_details(
    run_module, data, files, tmp_path
):
    for file, name, steps in (data, "with", "60"), (files[0], "without", "1"):
        options = ["--paths.train", str(file), "--paths.dev", str(file), "-o", str(tmp_path / name)]
        options += ["--training.max_steps", steps, "--training.eval_frequency", steps]
        run_module("spacy", "train", str(find_config("fast")), *options)
    assert described(tmp_path / "with" / "model-best") == EXPECTED
    assert spacy.load(tmp_path / "without" / "model-best").pipe_names == ["event_detector"]


def test_distill_copies_fast_details(eventdet, trained, files, tmp_path):
    assert eventdet("distill", trained, files[1], "-o", tmp_path / "out", "--epochs", 1) == 0
    copy, original = (folder / "event_details" / "model" for folder in (tmp_path / "out", trained))
    assert copy.read_bytes() == original.read_bytes()


def test_distill_makes_a_transformers_details_fast(
    eventdet, trained, make_described, tiny_bert, tmp_path
):
    nlp = spacy.load(trained, exclude=["event_details"])
    encoder = {"@architectures": "spacy_eventdet.TransformerEncoder.v1", "name": tiny_bert}
    config = {"pretrained": None, "model": {"width": 32, "encoder": encoder}}
    slow, examples = nlp.add_pipe("event_details", config=config), make_described(nlp)
    slow.initialize(lambda: examples)
    optimizer = Adam(0.01)
    for _ in range(60):
        slow.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path / "slow")
    (tmp_path / "raw.txt").write_text("\n\n".join(eg.text for eg in examples))
    options = ["-o", tmp_path / "fast", "--epochs", 60]
    assert eventdet("distill", tmp_path / "slow", tmp_path / "raw.txt", *options) == 0
    assert described(tmp_path / "fast") == EXPECTED
    assert "Transformer" not in (tmp_path / "fast" / "config.cfg").read_text()
