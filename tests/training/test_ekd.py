"""EKD's mathematics against a naive version."""

from dataclasses import replace

import numpy
import pytest
import spacy
from spacy.tokens import Doc
from thinc.api import Linear, fix_random_seed, set_dropout_rate

from spacy_eventdet.encoders.fast import embed, remembered
from spacy_eventdet.encoders.layers import find_layers
from spacy_eventdet.encoders.reading import read_words
from spacy_eventdet.encoders.rewriting import marked_view, masked_view, word_rows
from spacy_eventdet.encoders.words import BEGIN_MARKER, END_MARKER, MASK
from spacy_eventdet.heads.losses import annealing_ceiling, kl_divergence
from spacy_eventdet.heads.triggers.targets import gold_tags, make_targets
from spacy_eventdet.pipeline.trigger_knowledge import TriggerKnowledge
from spacy_eventdet.training.distill.corpus import Votes
from spacy_eventdet.training.ekd.marker_warmup import warm_up_markers
from spacy_eventdet.training.ekd.relatives import RelatedWords
from spacy_eventdet.training.ekd.steps import EKD, EKDSettings

PAPER = EKDSettings(
    kl_weight=0.7,
    unlabelled_ratio=1,
    supervised_share=0.5,
    markers=True,
    mask_rate=1.0,
    annealing=False,
    marker_warmup_steps=0,
    temperature=1.0,
    relatives=False,
)
B, E = BEGIN_MARKER, END_MARKER


def mark(docs):
    words = ["attacked", "broke out", "fled"]
    return list(TriggerKnowledge(docs[0].vocab, add=words, sources=[]).pipe(docs))


def softmax(logits):
    odds = numpy.exp(numpy.asarray(logits, dtype="float64"))
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.fixture
def model(request, make_detector, monkeypatch):
    """A detector with a random head and nothing random in its passes."""
    monkeypatch.setattr(embed, "_HIDE_CASE", 0.0)
    nlp, detector, _ = make_detector(getattr(request, "param", "fast"))
    set_dropout_rate(detector.model, 0.0)
    weights = detector.model.get_ref("head").get_param("W")
    weights[:] = numpy.random.normal(0, 0.3, weights.shape)
    # At their initial zeros, a masked word would sit exactly on ReLU's kink.
    for node in filter(lambda node: node.has_param("b"), detector.model.walk()):
        node.get_param("b")[:] += numpy.random.normal(0, 0.1, node.get_param("b").shape)
    return nlp, detector.model


@pytest.fixture
def learn(make_examples):
    """The losses of one step on a story, with the gradients left in the model."""

    def learn(nlp, ekd, step, story):
        detector = nlp.get_pipe("event_detector")
        detector.next_step = ekd.plan(step)
        return detector.update(make_examples(nlp, [story]))

    return learn


def test_views():
    (doc,) = mark([spacy.blank("en")("Men broke out and\nfled.")])
    marked = marked_view(doc)
    assert marked.text == f"Men {B} broke out {E} and\n{B} fled{E}."
    assert word_rows([marked, marked]).tolist() == [0, 2, 3, 5, 8, 10, 11, 13, 14, 16, 19, 21]
    assert masked_view(doc, 1.0).text == f"Men {MASK} {MASK} and\n{MASK}."
    assert masked_view(doc, 0.0).text == doc.text == "Men broke out and\nfled."


def test_no_text_is_taken_for_a_marker():
    assert not {B, E, MASK} & {t.text for t in spacy.blank("en")(f"{B} {E} {MASK}")}


@pytest.mark.parametrize("weight", [0.7, 100])
@pytest.mark.parametrize("model", ["fast", "bert", "roberta"], indirect=True)
def test_loss_and_gradient_match_a_naive_version_with_a_constant_teacher(model, learn, weight):
    nlp, tagger = model

    def probabilities(*words):
        return softmax(tagger.predict([Doc(nlp.vocab, list(words))]))

    def teach():
        return probabilities("Troops", B, "attacked", E, "Zyx")[[0, 2, 4]]

    gold = numpy.array([0, 3, 4, 0])

    def naive(teacher):
        plain = probabilities("Men", "broke", "out", "today")
        marked = probabilities("Men", B, "broke", "out", E, "today")[[0, 2, 3, 5]]
        labelled = -numpy.mean([numpy.log(p[range(4), gold]) for p in (plain, marked)])
        student = probabilities("Troops", MASK, "Zyx")
        return labelled, weight * (teacher * numpy.log(teacher / student)).sum(axis=1).mean()

    unlabelled = mark([nlp.make_doc("Troops attacked Zyx")])
    ekd = EKD(tagger, replace(PAPER, kl_weight=weight), 10, mark, lambda n: unlabelled)
    losses = learn(nlp, ekd, 5, "Men [broke out|Escape] today")
    teacher = teach()
    assert tuple(losses.values()) == pytest.approx(naive(teacher), rel=1e-4)

    # The tolerance allows for float32 and for the kinks of ReLU.
    differs_with_a_live_teacher = []
    for node in tagger.walk():
        for name in filter(node.has_grad, node.param_names):
            weights, gradient = node.get_param(name), node.get_grad(name)
            start, size = weights.copy(), numpy.linalg.norm(gradient)
            step = 3e-4
            constant, live = [], []
            for sign in 1, -1:
                weights[:] = start + sign * step * gradient / size
                remembered._memories.clear()  # a real step would change the bias too
                constant.append(sum(naive(teacher)))
                live.append(sum(naive(teach())))
            weights[:] = start
            assert (constant[0] - constant[1]) / (2 * step) == pytest.approx(size, rel=0.05), name
            differs_with_a_live_teacher.append(
                (live[0] - live[1]) / (2 * step) != pytest.approx(size, rel=0.05)
            )
    if weight == 100:  # The KL dominates, so a gradient through the teacher would show.
        assert any(differs_with_a_live_teacher)


def test_a_word_of_several_pieces_is_their_mean(make_detector):
    torch = pytest.importorskip("torch")

    nlp, detector, _ = make_detector("bert")
    encoder = detector.model.get_ref("tok2vec")
    shim = encoder.layers[0].shims[0]
    (vectors,) = encoder.predict([nlp.make_doc("the attacked  zy")])
    with torch.no_grad():
        inputs = shim.tokenizer("the attacked zy", return_tensors="pt")
        rows = shim.transformer(**inputs)[0][0].numpy()  # [CLS] the attack ##ed z ##y [SEP]
    expected = [rows[1], rows[2:4].mean(axis=0), 0 * rows[0], rows[4:6].mean(axis=0)]
    numpy.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_no_unlabelled_text_is_drawn_during_the_supervised_warm_up(model, learn):
    nlp, tagger = model
    drawn = []

    def draw(n_tokens):
        drawn.append(n_tokens)
        return mark([nlp.make_doc("They fled")])

    for step in 4, 5:
        ekd = EKD(tagger, replace(PAPER, unlabelled_ratio=6), 10, mark, draw)
        learn(nlp, ekd, step, "Men [fled|Escape]")
    assert drawn == [12]


def test_annealing_leaves_out_words_that_are_already_known():
    assert [annealing_ceiling(t, 10, 5) for t in (0, 5, 10, 20)] == pytest.approx([0.2, 0.6, 1, 1])
    logits = numpy.log(numpy.array([[0.7, 0.3], [0.5, 0.5]], dtype="float32"))
    loss, gradient = kl_divergence(Linear(), numpy.array([[1.0, 0], [1, 0]]), logits, ceiling=0.6)
    assert loss == pytest.approx(numpy.log(2))
    numpy.testing.assert_allclose(gradient, [[0, 0], [-0.5, 0.5]])


def test_kl_runs_from_teacher_to_student():
    teacher, student = numpy.array([[1.0, 0.0]]), numpy.array([[0.25, 0.75]])
    loss, gradient = kl_divergence(Linear(), teacher, numpy.log(student))
    assert loss == pytest.approx(numpy.log(4))
    numpy.testing.assert_allclose(gradient, [[-0.75, 0.75]])


def test_partial_labels_push_only_on_the_tags_that_they_rule_out(model, make_examples):
    nlp, tagger = model
    (example,) = make_examples(nlp, ["fled"], complete_for=["Attack"])
    student = softmax(tagger.predict([example.x]))[0]
    loss = nlp.update([example], sgd=False)["event_detector"]
    is_allowed = numpy.array([1, 0, 0, 1, 1])
    assert loss == pytest.approx(-numpy.log(student @ is_allowed), rel=1e-4)
    expected = student - student * is_allowed / (student @ is_allowed)
    numpy.testing.assert_allclose(tagger.get_ref("head").get_grad("b"), expected, atol=1e-5)


def test_a_gold_vote_adds_its_weight_times_the_cross_entropy(model):
    nlp, tagger = model
    docs = [nlp.make_doc("fled")]
    student = softmax(tagger.predict(docs))[0]
    votes = Votes(["fled"], [0, 1], 5, numpy.array([[3, 3, 1]]), numpy.array([[0.5, 0.6, 0.4]]))
    nlp.update(list(votes.examples(nlp)), sgd=False)
    expected = (student - [0, 0.4, 0, 0.6, 0]) + 0.5 * (student - [0, 0, 0, 1, 0])
    numpy.testing.assert_allclose(tagger.get_ref("head").get_grad("b"), expected, atol=1e-5)


def test_relatives_pass_on_their_type_the_closer_the_more(make_examples):
    nlp = spacy.blank("en")
    knowledge = TriggerKnowledge(nlp.vocab)
    (example,) = make_examples(nlp, ["Troops [destroyed|Ruin] the town."])
    gold = gold_tags([example], "events", ["Ruin"])
    related = RelatedWords(knowledge.relatives, [knowledge(example.x)], gold)
    texts = ["They  destroy towns", "The destruction", "They sang"]
    docs = list(knowledge.pipe(map(nlp.make_doc, texts)))
    no_event = numpy.tile(numpy.array([1, 0, 0], dtype="float32"), (7, 1))
    advised = related.advise(docs, no_event)
    assert advised[:, 1] == pytest.approx([0, 1.4 / 2.4, 0, 0, 0.7 / 1.7, 0, 0])
    assert advised.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("stories", "is_reliable"),
    [
        (["They [attack|A].", "They [attacked|A].", "They sing.", "They sang."], True),
        (["They attack.", "They [attacked|A].", "They sing.", "They [sang|A]."], False),
    ],
)
def test_relatives_are_unreliable_where_tense_decides(make_examples, stories, is_reliable):
    nlp = spacy.blank("en")
    knowledge, examples = TriggerKnowledge(nlp.vocab), make_examples(nlp, stories)
    gold = gold_tags(examples, "events", ["A"])
    related = RelatedWords(knowledge.relatives, [knowledge(eg.x) for eg in examples], gold)
    assert related.is_reliable() == is_reliable


@pytest.mark.parametrize("decay", [0.0, 0.75])
def test_the_teacher_can_be_a_moving_average(model, learn, decay):
    nlp, tagger = model
    docs, head = mark([nlp.make_doc("Zyx")]), tagger.get_ref("head")
    settings = replace(PAPER, kl_weight=1, teacher_decay=decay, markers=False, mask_rate=0.0)
    ekd = EKD(tagger, settings, 10, mark, lambda n: docs)
    learn(nlp, ekd, 9, "Zyx")
    before, change = tagger.predict(docs), numpy.arange(5, dtype="float32")
    head.get_param("b")[:] += change
    teacher, student = softmax(before + (1 - decay) * change), softmax(before + change)
    expected = (teacher * numpy.log(teacher / student)).sum()
    assert learn(nlp, ekd, 9, "Zyx")["event_detector_kl"] == pytest.approx(expected, abs=1e-4)
    numpy.testing.assert_allclose(tagger.predict(docs), before + change, atol=1e-5)


def test_words_of_which_the_teacher_is_unsure_teach_nothing(model):
    nlp, tagger = model
    docs = mark([nlp.make_doc("Troops saw the old town")])
    confidence = softmax(tagger.predict(docs)).max(axis=1)
    floor = numpy.sort(confidence)[1:3].mean()
    settings = replace(PAPER, markers=False, confidence_floor=floor)
    (example,) = EKD(tagger, settings, 10, mark, lambda n: docs).teach(1)
    weights = make_targets(tagger, [example], None, "events", []).sum(axis=1)
    assert weights == pytest.approx(PAPER.kl_weight * (confidence > floor))


def test_the_students_word_vectors_have_no_dropout(model, make_examples, monkeypatch):
    nlp, tagger = model
    (layer,) = find_layers(tagger, embed.WordEmbed)
    rates, forward = [], layer._func

    def spy(model, words, is_train):
        rates.extend([model.attrs["dropout_rate"]] * is_train)
        return forward(model, words, is_train)

    monkeypatch.setattr(layer, "_func", spy)
    detector = nlp.get_pipe("event_detector")
    for _ in range(2):
        detector.next_step = EKD(
            tagger, PAPER, 10, mark, lambda n: mark([nlp.make_doc("Zyx")])
        ).plan(9)
        detector.update(make_examples(nlp), drop=0.5)
    assert rates == [0.5, 0, 0.5, 0]


def test_the_marker_warm_up_trains_the_markers_alone(make_detector):
    _, detector, examples = make_detector("bert")
    encoder = detector.model.get_ref("tok2vec")
    network = encoder.layers[0]
    markers, weights = network.get_param("markers").copy(), network.shims[0].to_bytes()
    docs = mark([eg.x for eg in examples] * 4)

    def same_masks():
        for _ in range(30):
            fix_random_seed(0)
            yield docs

    losses = warm_up_markers(encoder, same_masks())
    assert losses[-1] < losses[0]
    assert (network.get_param("markers") != markers).any(axis=1).all()
    assert network.shims[0].to_bytes() == weights


def test_use_markers_predicts_on_the_marked_view(make_detector):
    nlp, detector, _ = make_detector(use_markers=True)
    weights = detector.model.get_ref("head").get_param("W")
    weights[:] = numpy.random.normal(0, 1, weights.shape)
    docs = [nlp.make_doc("Troops attacked towns")]
    (logits,) = detector.predict_logits(docs, read_words(docs))
    marked = Doc(nlp.vocab, ["Troops", B, "attacked", E, "towns"])
    numpy.testing.assert_allclose(logits, detector.model.predict([marked])[[0, 2, 4]], atol=1e-5)


def test_use_markers_trains_the_markers_without_ekd(make_detector):
    nlp, detector, examples = make_detector("bert", use_markers=True)
    network = detector.model.get_ref("tok2vec").layers[0]
    before = network.get_param("markers").copy()
    for _ in range(2):
        nlp.update(examples)
    assert (network.get_param("markers") != before).any()
