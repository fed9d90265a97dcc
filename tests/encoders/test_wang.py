"""Wang et al.'s features, each against its definition."""

import random

import numpy
import pytest
import spacy
from spacy.tokens import Doc, Span

from spacy_eventdet import EventDetError
from spacy_eventdet.encoders.rewriting import marked_view, masked_view, word_rows
from spacy_eventdet.encoders.wang.context import build_context_window
from spacy_eventdet.encoders.wang.representation import build_representation
from spacy_eventdet.encoders.wang.syntax import (
    build_entity_distance,
    build_pos_embed,
    nearest_entities,
)
from spacy_eventdet.encoders.wang.topic import build_topic_product
from spacy_eventdet.encoders.wang.word_table import WordTable

NLP = spacy.blank("en")


def parsed(**changes):
    annotations = {
        "words": ["VEGF", "induces", "growth", "of", "tumor", "cells", ".", "It", "works"],
        "tags": ["NN", "VBZ", "NN", "IN", "NN", "NNS", ".", "PRP", "VBZ"],
        "heads": [1, 1, 1, 2, 5, 3, 1, 8, 8],
        "deps": ["nsubj", "ROOT", "dobj", "prep", "compound", "pobj", "punct", "nsubj", "ROOT"],
        "ents": ["B-Gene_product", "O", "O", "O", "B-Cell", "I-Cell", "O", "O", "O"],
    }
    return Doc(NLP.vocab, **{**annotations, **changes})


def classes(vectors):
    """For each row, the first row that equals it."""
    return [next(j for j, other in enumerate(vectors) if (other == row).all()) for row in vectors]


def test_the_context_is_the_window_within_the_sentence(word_tables):
    layer = build_context_window(word_tables["paths.word_vectors"], window=1).initialize()
    (vectors,) = layer.predict([NLP("Attacked  the zyx. the")])
    assert not vectors[1].any()  # whitespace
    windows = vectors[[0, 2, 3, 4, 5]].reshape(15, 4)
    edge, attacked, the, zyx, stop = 0, 1, 2, 5, 8
    assert classes(windows) == [
        *(edge, attacked, the, attacked, the, zyx, the, zyx, stop, zyx, stop, edge, edge, the, edge)
    ]
    table = layer.layers[0].attrs["table"].vectors
    numpy.testing.assert_allclose(windows[[attacked, the]], table[:2], atol=0.08)
    assert 0 < numpy.abs(windows[zyx]).max() < 0.08


@pytest.mark.parametrize(
    ("window", "expected"),
    [(None, [0.75, 0.75, 0.75, 0.75, 0.25]), (1, [0.9, 0.75, 0.25, 0.25, 0.25])],
)
def test_the_topic_is_the_normalised_product(word_tables, window, expected):
    layer = build_topic_product(word_tables["paths.topics"], window=window).initialize()
    (vectors,) = layer.predict([NLP("attacked zyx Town. town")])
    numpy.testing.assert_allclose(vectors, [[p, 1 - p] for p in expected], atol=0.005)


def test_a_long_product_does_not_underflow(word_tables):
    layer = build_topic_product(word_tables["paths.topics"]).initialize()
    (vectors,) = layer.predict([NLP("attacked town " * 120)])
    numpy.testing.assert_allclose(vectors, [[1, 0]] * 240, atol=1e-6)


def test_pos_and_distance_embed_their_values():
    assert classes(build_pos_embed().initialize().predict([parsed()])[0]) == [
        *(0, 1, 0, 3, 0, 5, 6, 7, 1)
    ]
    # Arcs: 0, 1, 2, 1, 0, 0, 2, and no entity in the second sentence.
    assert classes(build_entity_distance().initialize().predict([parsed()])[0]) == [
        *(0, 1, 2, 1, 0, 0, 2, 7, 7)
    ]
    typed = build_entity_distance(entity_types=True).initialize()
    assert classes(typed.predict([parsed()])[0]) == [0, 1, 2, 3, 4, 4, 6, 7, 7]


@pytest.mark.parametrize("seed", range(20))
def test_distances_match_a_naive_search(seed):
    rng = random.Random(seed)
    n = rng.randint(1, 25)
    heads = [rng.randint(0, i) for i in range(n)]
    entities = [i for i in range(n) if rng.random() < 0.15]

    def path(i):
        return {i} | (path(heads[i]) if heads[i] != i else set())

    for below in False, True:
        expected = [
            min(
                (
                    (len(path(i) ^ path(j)), j)
                    for j in entities
                    if (i in path(j) if below else path(i) & path(j))
                ),
                default=(-1, -1),
            )
            for i in range(n)
        ]
        found = nearest_entities(numpy.array(heads), numpy.isin(range(n), entities), below=below)
        assert list(zip(*found, strict=True)) == expected


def test_a_span_group_comes_before_ents_and_may_be_empty():
    layer, doc = build_entity_distance().initialize(), parsed()
    doc.spans["entities"] = []
    assert set(classes(layer.predict([doc])[0])) == {0}
    doc.spans["entities"] = [Span(doc, 7, 8, "X")]
    assert classes(layer.predict([doc])[0]) == [0] * 7 + [7, 8]


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ({"tags": None}, "needs a tagger"),
        ({"heads": None, "deps": None}, "needs a parser"),
        ({"ents": None}, "needs entities.*entity_ruler"),
    ],
)
def test_a_missing_annotation_is_named(missing, message):
    model = build_representation(None, None, build_pos_embed(), build_entity_distance())
    with pytest.raises(EventDetError, match=message):
        model.initialize().predict([parsed(), parsed(**missing)])


def test_the_context_can_be_switched_off(make_examples):
    features = {"context": None, "pos": {"@architectures": "spacy_eventdet.POSEmbed.v1"}}
    encoder = {"@architectures": "spacy_eventdet.MultipleRepresentation.v1", **features}
    nlp = spacy.blank("en")
    detector = nlp.add_pipe(
        "event_detector", config={"pretrained": None, "model": {"encoder": encoder}}
    )
    nlp.initialize(lambda: make_examples(nlp))
    assert detector.model.predict([parsed()]).shape == (9, 5)


def test_ekds_views_keep_the_annotations():
    doc = parsed()
    doc.spans["trigger_knowledge"] = [doc[1:2], doc[2:3], doc[4:5]]
    marked = marked_view(doc)
    for layer in build_pos_embed(), build_entity_distance(entity_types=True):
        (expected,) = layer.initialize().predict([doc])
        assert (layer.predict([marked])[0][word_rows([marked])] == expected).all()
        assert (layer.predict([masked_view(doc, 1.0)])[0] == expected).all()


@pytest.mark.parametrize("keep_context", [False, True])
def test_every_gradient_matches_a_finite_difference(word_tables, keep_context):
    model = build_representation(
        build_context_window(word_tables["paths.word_vectors"], tuned_rows=50),
        build_topic_product(word_tables["paths.topics"]),
        build_pos_embed(4),
        build_entity_distance(4, entity_types=True),
        width=8,
        keep_context=keep_context,
    ).initialize()
    docs = [parsed(), NLP(""), parsed(words=["The", " ", "town", "attacked", *"abcde"])]
    outputs, backprop = model.begin_update(docs)
    directions = [numpy.random.normal(size=output.shape).astype("f") for output in outputs]
    backprop(directions)
    parameters = [(node, name) for node in model.walk() for name in node.param_names]
    assert len(parameters) == 12
    for node, name in parameters:
        weights, gradient = node.get_param(name), node.get_grad(name)
        start, size, losses = weights.copy(), numpy.linalg.norm(gradient), []
        for step in 3e-4, -3e-4:
            weights[:] = start + step * gradient / size
            losses.append((numpy.vstack(model.predict(docs)) * numpy.vstack(directions)).sum())
        weights[:] = start
        assert (losses[0] - losses[1]) / 6e-4 == pytest.approx(size, rel=0.05), node.name


@pytest.mark.parametrize(
    "data", [b"2 2\r\nb 1 2\r\nA 3 4\r\n", b"\xef\xbb\xbf2 2\nb 1 2 \nA 3 4 \n"]
)
def test_a_users_vectors_as_they_are_saved(word_tables, tmp_path, data):
    (tmp_path / "own.txt").write_bytes(data)
    table = WordTable.read(tmp_path / "own.txt", "vectors")
    assert table.look_up(["A", "B", "a"]).tolist() == [[3, 4], [1, 2], [0, 0]]


def test_bad_tables_are_refused(word_tables, tmp_path):
    (tmp_path / "glove.txt").write_text("the 0.1 0.2\n")
    (tmp_path / "signed.txt").write_text("1 2\nthe 0.1 -0.2\n")
    for path, message in [
        (None, "eventdet topics"),
        (tmp_path / "absent", "No such file"),
        (tmp_path / "glove.txt", "first line"),
        (tmp_path / "signed.txt", "holds no topics"),
    ]:
        with pytest.raises(EventDetError, match=message):
            build_topic_product(path).initialize()
