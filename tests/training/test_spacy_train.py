"""The component in spaCy's own commands."""

import filecmp
import io
import pickle

import numpy
import pytest
import spacy
import srsly
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.evaluate import evaluate
from spacy.cli.package import package
from spacy.tokens import Span
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_eventdet import EventDetError
from spacy_eventdet.data.codec import from_doc, get_triggers, set_events
from spacy_eventdet.data.document import ArgumentRecord, EventRecord, Extent
from spacy_eventdet.formats import docbin
from spacy_eventdet.training.config import find_config
from spacy_eventdet.training.corpus import create_corpus
from spacy_eventdet.training.ekd.relatives import RelatedWords
from spacy_eventdet.training.sentences import split_sentences

TEXT = "Troops attacked the town."
TOK2VEC = {
    "factory": "tok2vec",
    "model": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        **{"width": 32, "depth": 1, "embed_size": 200, "window_size": 1, "maxout_pieces": 2},
        **{"subword_features": True, "pretrained_vectors": None},
    },
}


@pytest.fixture
def make_config(files):
    def make(name="fast", steps=60, ekd=True, **overrides):
        overrides = {
            "paths.train": str(files[0]),
            "paths.dev": str(files[0]),
            "paths.unlabelled": str(files[1]) if ekd else None,
            "training.max_steps": steps,
            "training.eval_frequency": steps or 1,
            **{name.replace("__", "."): value for name, value in overrides.items()},
        }
        return spacy.util.load_config(find_config(name), overrides=overrides)

    return make


def run(config, output=None):
    log = io.StringIO()
    nlp, _ = train(init_nlp(config), output, stdout=log)
    return nlp, log.getvalue()


def found(doc):
    return [(event.trigger.text, event.type) for event in doc._.events]


def test_train_evaluate_and_package(make_config, make_examples, tmp_path):
    nlp, log = run(make_config(steps=40), tmp_path)
    header, _, last = [line.split() for line in log.splitlines()[2:5]]
    assert header[3:7] == ["LOSS", "EVENT_DETECTOR", "LOSS", "EVENT_DETECTOR_KL"]
    assert float(last[3]) > 0 and float(last[4]) > 0

    docbin.write([eg.y for eg in make_examples(nlp)], tmp_path / "dev.spacy")
    scores = evaluate(str(tmp_path / "model-best"), tmp_path / "dev.spacy", spans_key="events")
    assert scores["spans_events_f"] == 1
    assert scores["events_f"] == scores["events_per_type"]["Escape"]["f"] == 1

    package(tmp_path / "model-best", tmp_path, name="mine", version="1", create_sdist=False)
    loaded = spacy.load(tmp_path / "en_mine-1" / "en_mine" / "en_mine-1")
    meta = srsly.read_json(tmp_path / "en_mine-1" / "meta.json")
    assert any(name.replace("_", "-").startswith("spacy-eventdet") for name in meta["requirements"])
    assert meta["license"] == "WordNet 3.0 License AND CC BY-SA 4.0 AND Apache 2.0"
    assert (loaded.pipe_names, loaded.disabled) == (["event_detector"], ["trigger_knowledge"])
    assert loaded.get_pipe("event_detector").cfg["calibration"] != [1, 0]
    assert found(loaded(TEXT)) == [("attacked", "Attack")]
    assert loaded.resume_training().learn_rate > 0


def test_when_ekd_does_harm_model_best_is_that_of_the_labels_alone(
    make_config, tmp_path, monkeypatch
):
    def wrong(self, docs, probabilities):
        return 100 * numpy.roll(probabilities, 1, axis=1)

    monkeypatch.setattr(RelatedWords, "advise", wrong)
    monkeypatch.setattr(RelatedWords, "is_reliable", lambda self: True)
    settings = {"training__eval_frequency": 15, "training__optimizer__learn_rate__warmup_steps": 3}
    settings |= {"training__before_update__supervised_share": 0.0}
    settings |= {"training__optimizer__learn_rate__peak": 0.03}
    for name in "labels", "ekd":
        (tmp_path / name).mkdir()
        run(make_config(steps=30, ekd=name == "ekd", **settings), tmp_path / name)
    for part in "model", "cfg":
        labels, ekd = (tmp_path / n / "model-best/event_detector" / part for n in ("labels", "ekd"))
        assert filecmp.cmp(labels, ekd, shallow=False)
    best, last = (spacy.load(tmp_path / "ekd" / name) for name in ("model-best", "model-last"))
    assert best.meta["performance"]["events_f"] > last.meta["performance"]["events_f"]
    assert best.config["training"]["before_update"]["labels_first"]


@pytest.mark.parametrize("name", ["transformer", "paper"])
def test_the_transformer_configs_train_with_ekd(make_config, tiny_roberta, tmp_path, name):
    settings = {
        "training__before_update__marker_warmup_steps": 2,
        "training__before_update__temperature": 0.5,
    }
    _, log = run(make_config(name, steps=4, paths__transformer=tiny_roberta, **settings), tmp_path)
    assert float(log.splitlines()[4].split()[4]) > 0
    assert spacy.load(tmp_path / "model-last")(TEXT).spans["events"] is not None


def test_the_users_words_and_rules_mark_labelled_and_unlabelled_text(make_config, tmp_path):
    config = make_config(steps=1)
    config["nlp"]["pipeline"].insert(0, "rules")
    config["components"]["rules"] = {"factory": "entity_ruler"}
    config["components"]["trigger_knowledge"].update(add=["zorp"], sources=["ents"])
    nlp = init_nlp(config)
    nlp.get_pipe("rules").add_patterns([{"label": "X", "pattern": "port"}])
    callback = spacy.registry.resolve(
        {"ekd": nlp.config.interpolate()["training"]["before_update"]}
    )
    ekd = callback["ekd"].prepare(nlp, nlp.get_pipe("event_detector"))
    for docs in ekd.draw_unlabelled(40), ekd.mark([nlp.make_doc("Zorp attacked the port")]):
        assert {s.text for doc in docs for s in doc.spans["trigger_knowledge"]} == {"Zorp", "port"}


def test_a_shipped_config_initialises_from_python(make_config):
    nlp = spacy.util.load_model_from_config(make_config(), auto_fill=True)
    assert nlp.initialize().learn_rate == pytest.approx(0.008 / 40)


def test_ekd_needs_trigger_knowledge(make_config):
    config = make_config()
    config["nlp"].update(pipeline=["event_detector"], disabled=[])
    del config["components"]["trigger_knowledge"]
    with pytest.raises(EventDetError, match="EKD needs a trigger_knowledge"):
        run(config)


def test_ekd_needs_the_length_of_training(make_config):
    with pytest.raises(EventDetError, match="max_steps"):
        run(make_config(steps=0))


@pytest.mark.parametrize("shared", ["tok2vec", "transformer"])
def test_a_listener_learns_from_labels_but_is_refused_ekd(make_config, request, tmp_path, shared):
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
    component = TOK2VEC
    if shared == "transformer":
        component = {"factory": shared, "model": {"name": request.getfixturevalue("tiny_bert")}}
        listener = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }

    def listening(ekd):
        config = make_config(steps=150, ekd=ekd, training__dropout=0.0)
        config["nlp"]["pipeline"].insert(0, shared)
        config["components"][shared] = component
        config["components"]["event_detector"]["pretrained"] = None
        config["components"]["event_detector"]["model"]["encoder"] = listener
        return config

    run(listening(ekd=False), tmp_path)
    docs = spacy.load(tmp_path / "model-last").pipe(["", TEXT])
    assert [found(doc) for doc in docs] == [[], [("attacked", "Attack")]]
    with pytest.raises(EventDetError, match="through a listener"):
        run(listening(ekd=True))


def test_a_sourced_and_frozen_detector_stays_as_it_is(make_config, tmp_path):
    general = spacy.blank("en")
    before = general.add_pipe("event_detector", config={"spans_key": "general"}).to_bytes()
    general.to_disk(tmp_path / "general")
    config = make_config()
    config["nlp"]["pipeline"].append("old")
    config["components"]["old"] = {
        "source": str(tmp_path / "general"),
        "component": "event_detector",
    }
    config["training"]["frozen_components"] = ["old"]
    run(config, tmp_path)
    nlp = spacy.load(tmp_path / "model-last")
    assert nlp.get_pipe("old").to_bytes() == before
    doc = nlp("Police arrested them and the guards fled.")
    assert ("fled", "Escape") in found(doc)
    assert doc.spans["general"][0].label_ == "Arrest"


def test_unlabelled_records_are_not_taken_for_negatives(tmp_path):
    srsly.write_jsonl(tmp_path / "raw.jsonl", [{"text": TEXT}])
    with pytest.raises(EventDetError, match="is unlabelled"):
        list(create_corpus(tmp_path / "raw.jsonl")(spacy.blank("en")))


def test_a_docbins_other_annotations_reach_the_examples(make_examples, tmp_path):
    nlp = spacy.blank("en")
    (example,) = make_examples(nlp, ["Rome [fell|A]. Nero [fled|B]."])
    doc = example.y
    doc[3].tag_, doc.ents, doc.spans["sc"] = "NNP", [Span(doc, 3, 4, "P")], [Span(doc, 3, 5, "S")]
    docbin.write([doc], tmp_path / "a.spacy")
    _, second = create_corpus(tmp_path / "a.spacy", sentences=True)(nlp)
    gold = second.y
    assert (gold[0].tag_, gold.ents[0].text, gold.spans["sc"][0].text) == (
        "NNP",
        "Nero",
        "Nero fled",
    )
    assert not second.x.ents and list(second.x.spans) == ["entities"]


def test_sentences_keep_every_trigger(make_examples):
    story = "  It is anti[angiogenic|A]. They [fled. Then|B] ran.\n\nQuiet"
    (example,) = make_examples(spacy.blank("en"), [story])
    assert [(s.text, get_triggers(s)) for s in split_sentences(example.y, "events")] == [
        ("  It is antiangiogenic. ", {Extent(12, 22, "A")}),
        ("They fled. Then ran.\n\n", {Extent(5, 15, "B")}),
        ("Quiet", set()),
    ]


def test_a_pipeline_can_be_pickled_after_training_and_is_left_supervised(
    make_config, make_examples
):
    nlp, _ = run(make_config(steps=3))
    nlp.resume_training()
    twin = pickle.loads(pickle.dumps(nlp))
    assert list(twin.update(make_examples(twin))) == ["event_detector"]


@pytest.mark.parametrize(
    "name", ["fast", "transformer", "paper", "teacher", "wang", "wang-transformer"]
)
def test_spacys_debug_commands_take_the_shipped_configs(
    name, files, tiny_bert, word_tables, tmp_path, capsys
):
    records = [{**record, "entities": []} for record in srsly.read_jsonl(files[0])]
    srsly.write_jsonl(data := tmp_path / "data.jsonl", records)
    given = {"paths.train": str(data), "paths.dev": str(data), "paths.transformer": tiny_bert}
    overrides = {**given, **word_tables}
    if name == "teacher":
        overrides["components.event_detector.model.encoder.name"] = tiny_bert
    debug_config(find_config(name), overrides=overrides)
    # It exits with an error for so few examples.
    with pytest.raises(SystemExit):
        debug_data(find_config(name), config_overrides=overrides, silent=False)
    output = capsys.readouterr().out
    assert "Config is valid" in output and "6 training docs" in output


def test_sentences_keep_arguments_and_what_the_labels_leave_open():
    doc = spacy.blank("en")("Men came. They fled. Dogs ran. Cats hid.")
    fled = EventRecord(15, 19, "A", factuality="actual", arguments=(ArgumentRecord(0, 3, "agent"),))
    set_events(
        doc, [fled, EventRecord(26, 29, "A")], complete_for=["A"], skipped=[Extent(0, 40, "A")]
    )
    parts = [from_doc(sentence) for sentence in split_sentences(doc, "events")]
    assert [(part.events, part.skipped) for part in parts] == [
        ([fled], [(0, 20, "A")]),
        ([EventRecord(5, 8, "A")], [(0, 9, "A")]),
        ([], [(0, 9, "A")]),
    ]
    assert {part.complete_for for part in parts} == {frozenset("A")}
