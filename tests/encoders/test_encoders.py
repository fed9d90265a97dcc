"""One harness for every encoder."""

import pickle

import numpy
import pytest
import spacy
from thinc.api import Adam

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.encoders.fast.encoder import build_fast_encoder
from spacy_eventdet.encoders.fast.pieces import SHIPPED_TABLE, PieceTable

ODD_TEXTS = [
    "",
    " ",
    "\n\n",
    "😀😀",
    "東京で地震",
    "\u200b",
    "x" * 50_000,
    "[MASK] <s> [SEP]",
    "Troops attacked.",
]


@pytest.fixture(scope="module", params=["fast", "bert", "roberta"])
def trained(request, make_detector):
    nlp, detector, examples = make_detector(request.param)
    optimizer = Adam(0.01)
    for _ in range(150):
        nlp.update(examples, sgd=optimizer)
    return nlp, detector, examples


def plain(doc):
    return [(e.trigger.start_char, e.trigger.text, e.type, e.score) for e in doc._.events]


def test_it_learns_the_stories(trained):
    nlp, _, examples = trained
    for example in examples:
        assert get_triggers(nlp(example.text)) == get_triggers(example.y)


def test_saving_changes_nothing(trained, tmp_path):
    nlp, _, examples = trained
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp)):
        assert [plain(loaded(eg.text)) for eg in examples] == [
            plain(nlp(eg.text)) for eg in examples
        ]


def test_batched_is_single_also_on_odd_text(trained):
    nlp, detector, examples = trained
    docs = [nlp.make_doc(text) for text in ODD_TEXTS + [eg.text for eg in examples]]
    single = numpy.concatenate([detector.model.predict([doc]) for doc in docs])
    assert len(single) == sum(not token.is_space for doc in docs for token in doc)
    numpy.testing.assert_allclose(detector.model.predict(docs), single, atol=1e-3)
    assert [get_triggers(doc) for doc in nlp.pipe(ODD_TEXTS)] == [
        get_triggers(nlp(text)) for text in ODD_TEXTS
    ]


def test_a_document_is_its_sentences_however_it_is_wrapped(trained):
    nlp, detector, examples = trained
    sentences = [eg.x for eg in examples] * 100
    joined = nlp.make_doc(" ".join(doc.text for doc in sentences).replace(" the ", " the\r\n"))
    expected = detector.model.predict(sentences)
    numpy.testing.assert_allclose(detector.model.predict([joined]), expected, atol=1e-3)


def test_nothing_is_cut_from_a_sentence_longer_than_any_window(trained):
    nlp, detector, _ = trained
    (vectors,) = detector.model.get_ref("tok2vec").predict([nlp.make_doc("troops attacked " * 700)])
    assert len(vectors) == 1400
    assert numpy.abs(vectors).sum(axis=1).min() > 0


def test_training_takes_empty_examples(trained, make_examples):
    nlp, _, _ = trained
    copy = pickle.loads(pickle.dumps(nlp))
    assert copy.update(make_examples(copy, ["", " "])) == {"event_detector": 0}
    losses = copy.update(make_examples(copy, ["", "The [town|Attack].", " "]))
    assert losses["event_detector"] > 0.1


def test_windows_do_not_change_the_fast_encoders_convolutions():
    nlp, encoder = spacy.blank("en"), build_fast_encoder(32, dilations=[1, 1, 2, 4]).initialize()
    (mean,) = [node.layers[0] for node in encoder.walk() if node.name == "add_sentence_mean"]
    mean.get_param("W").fill(0)
    (vectors,) = encoder.predict([nlp.make_doc("one two three " * 300)])
    numpy.testing.assert_allclose(vectors[30:-33], vectors[33:-30], atol=1e-4)


@pytest.mark.parametrize(
    ("form", "stem", "last"),
    [
        ("Attacked", "attacked", "<NONE>"),
        ("evacuating", "evacuated", "##ating"),
        ("Café", "cafe", "<NONE>"),
        ("κB", "kappa", "##b"),
        ("μg", "mug", "<NONE>"),
        ("Ørsted", "or", "##sted"),
        ("東attack", "attack", "attack"),
        ("東京", "<UNKNOWN>", "<UNKNOWN>"),
    ],
)
def test_word_pieces(form, stem, last):
    table = PieceTable.from_bytes(SHIPPED_TABLE.read_bytes())
    assert [table.pieces[row] for row in table.features([form])[0, :2]] == [stem, last]


def test_remembered_word_vectors_follow_the_weights_and_not_the_history(make_detector):
    nlp, detector, examples = make_detector()
    encoder, docs = detector.model.get_ref("tok2vec"), [examples[0].x]
    (before,) = encoder.predict(docs)
    nlp.update(examples, sgd=Adam(0.01))  # the head starts at zero, and passes nothing back
    nlp.update(examples, sgd=Adam(0.01))
    encoder.predict([eg.x for eg in examples])
    (after,) = encoder.predict(docs)
    assert numpy.abs(after - before).max() > 0.01
    assert (after == pickle.loads(pickle.dumps(encoder)).predict(docs)[0]).all()
