"""From keywords and raw text to training data, and to a model."""

import pytest
import spacy
import srsly

from spacy_eventdet import EventDetError
from spacy_eventdet.data.codec import from_doc
from spacy_eventdet.keywords.kinship import Family, Kinship
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.training.keywords.deferring import defer_to_labels
from spacy_eventdet.training.keywords.growth import grow
from spacy_eventdet.training.keywords.labelling import label_by_keywords

QUICK = ["--training.max_steps", 30, "--training.optimizer.learn_rate.warmup_steps", 3]


@pytest.fixture(scope="module")
def label():
    general = load_pipeline("general")
    return lambda schema, texts: label_by_keywords(schema, texts, general)


def triggers(docs):
    return {(span.text, span.label_) for doc in docs for span in doc.spans["events"]}


@pytest.mark.parametrize(
    ("word", "keyword", "kinship"),
    [
        ("payments", "paid", Kinship.DERIVED),
        ("purchased", "buy", Kinship.SYNONYM),
        ("furlough", "laid off", Kinship.SYNONYM),
        ("sang", "buy", None),
    ],
)
def test_kinship(word, keyword, kinship):
    assert Family.of(word).kinship(Family.of(keyword)) == kinship


@pytest.mark.parametrize(
    ("struck_out", "added"), [([], {"purchased": "Deal"}), (["-purchase"], {})]
)
def test_a_word_is_added_if_it_is_both_related_and_used_alike(struck_out, added):
    words = {f"word{n}": [0.0] for n in range(200)}
    words |= {"sang": [1.0], "purchased": [0.9], "bribe": [-1.0]}
    assert Family.of("bribe").kinship(Family.of("buy"))
    growth = grow({"Deal": ["buy", *struck_out]}, {"Deal": [1.0]}, words)
    assert growth.added == added
    assert "sang" in growth.lookalikes and "bribe" not in growth.lookalikes


def test_a_use_that_is_no_event_and_unlike_the_others_is_not_labelled(label):
    texts = [f"The court fined {n} of the men heavily." for n in range(20)]
    docs = label({"Fine": ["fine"]}, [*texts, "It was a very fine day."]).docs
    assert ("fined", "Fine") in triggers(docs)
    assert [len(doc.spans["events"]) for doc in docs if "fine day" in doc.text] == [0]


def test_a_keyword_of_two_types_goes_to_one(label):
    schema = {"Attack": ["bomb", "strike"], "Protest": ["march", "strike"]}
    docs = label(schema, ["Jets bombed it.", "Crowds marched.", "Jets struck it."]).docs
    assert [len(doc.spans["events"]) for doc in docs if "struck" in doc.text] == [1]


def test_a_keyword_that_the_text_lacks_takes_the_place_of_another(label):
    labels = label({"A": ["flee"], "B": ["run away"]}, ["They fled and then fled."])
    assert labels.unseen == ["run away"]
    assert triggers(labels.docs) == {("fled", "A"), ("flee", "A"), ("run away", "B")}
    assert {len(doc.spans["events"]) for doc in labels.docs} == {2}


def test_text_with_no_keyword_is_refused(label):
    with pytest.raises(EventDetError, match="No keyword occurs"):
        label({"A": ["flee"]}, ["They stayed."])


def test_keywords_leave_open_what_the_labels_dispute(make_examples):
    nlp = spacy.blank("en")
    (matched,) = make_examples(nlp, ["[said|A] [hit|A] ran"], complete_for=["A"])
    labelled = [eg.y for eg in make_examples(nlp, ["He said it.", "He [ran|A]."])]
    (document,) = map(from_doc, defer_to_labels([matched.y], labelled))
    assert [event.trigger for event in document.events] == [(5, 8, "A")]
    assert sorted(document.skipped) == [(0, 4, ""), (9, 12, "A")]
    assert len(matched.y.spans["events"]) == 2


def test_a_model_from_keywords_alone(files, eventdet, tmp_path, capsys):
    (schema := tmp_path / "schema.yml").write_text("Attack: [attack]\nEscape: [flee, bolt]")
    options = ["--keywords", schema, "--unlabelled", files[1], "-o", tmp_path / "m"]
    assert eventdet("train", *QUICK, *options) == 0
    output = capsys.readouterr().out
    assert "Words added" in output and "invented sentences: bolt" in output and "F1" not in output
    nlp = spacy.load(tmp_path / "m")
    assert triggers([nlp("The crew flees.")]) == {("flees", "Escape")}
    assert nlp.config["paths"]["train"] is None and not nlp.meta["performance"]


@pytest.mark.parametrize(
    ("schema", "types"),
    [
        ({"attack": ["attack"]}, ("Attack", "Escape")),
        ({"Arrival": ["come"]}, ("Arrival", "Attack", "Escape")),
    ],
)
def test_keywords_with_labels(files, eventdet, tmp_path, capsys, schema, types):
    srsly.write_json(file := tmp_path / "schema.json", schema)
    options = ["--dev", files[0], "--keywords", file, "--unlabelled", files[1], *QUICK]
    assert eventdet("train", files[0], *options, "-o", tmp_path / "m") == 0
    assert get_detector(spacy.load(tmp_path / "m")).labels == types
    # The labels alone would lose the new type.
    assert ("with the keyword list" in capsys.readouterr().out) == (len(types) == 2)
