import logging
import pickle
import shutil
import subprocess
import sys

import numpy
import pytest
import spacy
import srsly
from spacy.training import Example
from thinc.api import SGD

from spacy_eventdet import EventDetError, get_events, shipped
from spacy_eventdet.formats import read_gold
from spacy_eventdet.report.evaluation import Evaluation

TEXT = "Police arrested two men after a bomb exploded."


def general(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("event_detector", config=config)
    return nlp


def found(doc):
    return [(event.trigger.text, event.type) for event in doc._.events]


def scored(doc):
    return [(event.trigger.text, event.type, event.score) for event in doc._.events]


def test_it_works_with_no_import_and_no_training():
    script = (
        "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('event_detector');"
        f"print(nlp({TEXT!r})._.events[0].type)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "Arrest\n"


@pytest.mark.parametrize("change", [str, str.upper, str.lower, str.title])
def test_general_reads_a_headline_in_any_case(change):
    doc = general()(change("Troops attack border town, dozens killed"))
    assert [(e.trigger.text.lower(), e.type) for e in doc._.events] == [
        ("attack", "Attack"),
        ("killed", "Killing"),
    ]


def test_inside_a_full_pipeline_it_leaves_entities_alone(english):
    nlp, text = english(), "Police in Paris arrested two men on Monday."
    entities = [(ent.text, ent.label_) for ent in nlp(text).ents]
    nlp.add_pipe("event_detector")
    doc = nlp(text)
    assert [(ent.text, ent.label_) for ent in doc.ents] == entities != []
    assert scored(doc) == scored(general()(text)) != []


def test_initialize_keeps_the_shipped_model():
    nlp = general()
    nlp.initialize()
    assert scored(nlp(TEXT)) == scored(general()(TEXT))


def test_other_types_replace_the_head_and_keep_the_encoder(make_examples, caplog):
    nlp = general()
    detector = nlp.get_pipe("event_detector")
    nlp(TEXT)
    docs = [nlp("Zorps attacked and fled.")]
    before = detector.model.get_ref("tok2vec").predict(docs)
    with caplog.at_level(logging.WARNING):
        nlp.initialize(lambda: make_examples(nlp))
    assert "replaces its head of 168 types by a new one of 2" in caplog.text
    assert detector.labels == ("Attack", "Escape")
    assert detector.trigger_counts["broke out"] == {"Escape": 1}
    numpy.testing.assert_array_equal(detector.model.get_ref("tok2vec").predict(docs), before)


@pytest.mark.parametrize("how", ["add_label", "complete_for", "resume_training"])
def test_an_added_type_is_learnt_and_the_old_ones_stay(make_examples, root, how):
    nlp, news = general(), read_gold(root / "assets" / "news_style" / "dev.jsonl")
    before, detector = Evaluation(nlp, news).scores()["f"], nlp.get_pipe("event_detector")
    n_triggers = len(detector.trigger_counts)
    # It has an arrest too, which is not labelled.
    story = "The firm went [bankrupt|Bankruptcy] and police arrested its owner."
    examples = make_examples(
        nlp, [story], complete_for=["Bankruptcy"] if how == "complete_for" else None
    )
    if how != "complete_for":
        assert (detector.add_label("Bankruptcy"), detector.add_label("Arrest")) == (1, 0)
    optimizer = (
        nlp.resume_training() if how == "resume_training" else nlp.initialize(lambda: examples)
    )
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert found(nlp(examples[0].text)) == [("bankrupt", "Bankruptcy"), ("arrested", "Arrest")]
    assert Evaluation(nlp, news).scores()["f"] > before - 0.005
    assert len(detector.trigger_counts) >= n_triggers
    assert nlp.evaluate(examples)["events_f"] == 1


def test_examples_that_have_an_old_type_train_it_too(make_examples):
    nlp = general()
    nlp.get_pipe("event_detector").add_label("Bankruptcy")
    stories = ["It went [bankrupt|Bankruptcy].", "He was [held|Arrest].", "Frost arrested growth."]
    examples = make_examples(nlp, stories)
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert [found(nlp(eg.text)) for eg in examples[:2]] == [
        [("bankrupt", "Bankruptcy")],
        [("held", "Arrest")],
    ]
    assert ("arrested", "Arrest") not in found(nlp(examples[2].text))


def test_a_saved_pipeline_needs_nothing_that_is_shipped(tmp_path, monkeypatch):
    general().to_disk(tmp_path / "saved")
    expected = scored(general()(TEXT))
    monkeypatch.setattr(shipped, "FOLDER", tmp_path / "gone")
    monkeypatch.setattr("spacy_eventdet.encoders.fast.embed.shipped_table", None)
    assert scored(spacy.load(tmp_path / "saved")(TEXT)) == expected


def test_settings_given_on_loading_win(tmp_path):
    general(threshold=1.0).to_disk(tmp_path)
    assert found(spacy.load(tmp_path)(TEXT)) == []
    settings = {"threshold": None, "types": ["Arrest"], "spans_key": "mine"}
    doc = spacy.load(tmp_path, config={"components": {"event_detector": settings}})(TEXT)
    assert [event.type for event in get_events(doc, "mine")] == ["Arrest"]
    assert list(doc.spans) == ["mine"]


def test_the_threshold_only_filters():
    every = scored(general(threshold=0.0)(TEXT))
    kept = scored(general(threshold=0.6)(TEXT))
    assert kept == [event for event in every if event[2] >= 0.6]
    assert 0 < len(kept) < len(every)


def test_a_model_with_other_types_loads_over_one_in_use(make_examples):
    used, other = general(), general()
    used(TEXT)
    other.initialize(lambda: make_examples(other))
    used.from_bytes(other.to_bytes())
    assert used.get_pipe("event_detector").labels == ("Attack", "Escape")
    assert scored(used(TEXT)) == scored(other(TEXT))


def test_it_can_be_sourced():
    nlp = spacy.blank("en")
    nlp.add_pipe("event_detector", source=general())
    assert scored(nlp(TEXT)) == scored(general()(TEXT))


def test_pipe_keeps_order_around_a_long_document():
    texts = ["Troops attacked.", "They fled. " * 4000, "Police arrested them."]
    assert [doc.text for doc in general().pipe(texts)] == texts


def test_it_works_in_and_after_a_memory_zone():
    nlp = general()
    with nlp.memory_zone():
        inside = scored(nlp(TEXT))
    assert scored(nlp(TEXT)) == inside != []


def test_other_events_are_untyped_wordnet_triggers(tmp_path):
    text = "Police arrested him after the bankruptcy."
    nlp = general(other_events=True)
    nlp.to_disk(tmp_path)
    for pipeline in nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp)):
        doc = pipeline(text)
        assert found(doc) == [("arrested", "Arrest"), ("bankruptcy", "Other")]
        assert 0.5 < doc._.events[1].score <= 1
    assert found(general()(text)) == [("arrested", "Arrest")]
    # A type that is filtered out does not come back as "Other".
    assert found(general(other_events=True, types=["Attack"])(text)) == [("bankruptcy", "Other")]


def test_other_events_follow_the_pipelines_word_lists():
    nlp = general(other_events=True, types=[])
    nlp.add_pipe("trigger_knowledge", config={"add": ["Zorp"], "exclude": ["bankruptcy"]})
    nlp.disable_pipe("trigger_knowledge")
    assert found(nlp("The bankruptcy of Zorp")) == [("Zorp", "Other")]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"types": ["Atack"]}, "no event type 'Atack' .did you mean 'Attack'"),
        ({"pretrained": None}, "has no trained model"),
        ({"pretrained": "genral"}, "No model named 'genral'.*general"),
        ({"threshold": 50.0}, "threshold is 50"),
        ({"model": {"encoder": {"width": 8}}}, "needs pretrained = null"),
        ({"model": {"encoder": {"dilations": [8, 8, 8, 8]}}}, "needs pretrained = null"),
    ],
)
def test_bad_settings_name_the_fix(config, message):
    with pytest.raises(EventDetError, match=message):
        general(**config)(TEXT)


def test_a_later_format_is_refused(tmp_path):
    shutil.copytree(shipped.FOLDER / "general", tmp_path, dirs_exist_ok=True)
    srsly.write_json(tmp_path / "cfg", {"format": 99})
    with pytest.raises(EventDetError, match=r"format 99.*upgrade"):
        general().get_pipe("event_detector").from_disk(tmp_path)


def test_update_refuses_what_it_would_have_to_drop(make_detector, make_examples):
    nlp, _, _ = make_detector()
    with pytest.raises(EventDetError, match="no event type 'Meet'"):
        nlp.update(make_examples(nlp, ["They [met|Meet]."]))
    with pytest.raises(EventDetError, match="unlabelled"):
        nlp.update([Example.from_dict(nlp.make_doc("They met."), {})])


def test_the_biomedical_model_needs_nothing_but_text():
    nlp = spacy.blank("en")
    detector = nlp.add_pipe("event_detector", config={"pretrained": "biomedical"})
    doc = nlp("VEGF induces phosphorylation of Akt and inhibits apoptosis in endothelial cells.")
    assert [(event.trigger.text, event.type) for event in doc._.events] == [
        ("induces", "Positive_regulation"),
        ("phosphorylation", "Phosphorylation"),
        ("inhibits", "Negative_regulation"),
        ("apoptosis", "Cell_death"),
    ]
    assert len(detector.labels) == 40


@pytest.mark.parametrize(("pretrained", "share"), [("biomedical", 0.25), (None, 1.0)])
def test_only_a_trained_encoder_gets_prefixes_and_smaller_steps(make_examples, pretrained, share):
    nlp = spacy.blank("en")
    config = {"pretrained": pretrained, "fine_tuning_rate": 0.25}
    detector, examples = nlp.add_pipe("event_detector", config=config), make_examples(nlp)
    detector.initialize(lambda: examples)
    (words,) = [node for node in detector.model.walk() if "cases" in node.param_names]
    assert ("attack" in words.attrs["prefix_rows"]) == bool(pretrained)
    parameters = [(detector.model.get_ref("head"), "b"), (words, "cases")]
    before = [node.get_param(name).copy() for node, name in parameters]
    for node, name in parameters:
        node.inc_grad(name, numpy.ones_like(node.get_param(name)))
    optimizer = SGD(0.1, grad_clip=0, use_averages=False)
    detector.finish_update(optimizer)
    steps = [
        (old - n.get_param(name)).mean() for old, (n, name) in zip(before, parameters, strict=True)
    ]
    assert [*steps, optimizer.learn_rate] == pytest.approx([0.1, 0.1 * share, 0.1], rel=1e-3)
