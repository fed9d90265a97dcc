import itertools

import numpy
import pytest
import spacy

from spacy_eventdet.data.document import ArgumentRecord, EventRecord
from spacy_eventdet.heads.details.arguments import decode_phrases, gold_targets, marginals
from spacy_eventdet.heads.details.focus import REACH, focus_on
from spacy_eventdet.heads.details.targets import details_loss, make_targets


def labellings(n_words, first=0):
    """Every set of phrases that do not overlap."""
    yield []
    for start, end in itertools.combinations(range(first, n_words + 1), 2):
        yield from ([(start, end), *rest] for rest in labellings(n_words, end))


def indicators(phrases, n_words):
    parts = numpy.zeros((n_words, 3))
    for start, end in phrases:
        parts[start, 0] = parts[start:end, 1] = parts[end - 1, 2] = 1
    return parts


def test_marginals_are_those_of_a_softmax_over_all_sets_of_phrases():
    lengths = numpy.array([4, 1, 3])
    logits = numpy.random.normal(0, 2, (8, 6)).astype("float32")
    found, log_z = marginals(logits, lengths)
    for event, (end, n_words) in enumerate(zip(lengths.cumsum(), lengths, strict=True)):
        sets = numpy.array([indicators(phrases, n_words) for phrases in labellings(n_words)])
        for role in range(2):
            own = numpy.s_[end - n_words : end, 3 * role : 3 * role + 3]
            odds = numpy.exp((sets * logits[own]).sum(axis=(1, 2)))
            assert log_z[event, role] == pytest.approx(numpy.log(odds.sum()), abs=1e-4)
            expected = numpy.tensordot(odds / odds.sum(), sets, 1)
            numpy.testing.assert_allclose(found[own], expected, atol=1e-4)


def test_nested_adjacent_and_shared_phrases_come_back_from_their_targets():
    doc = spacy.blank("en")("First. Old men women met in Rome.")
    arguments = [(7, 14, "a"), (15, 20, "a"), (7, 10, "b"), (28, 32, "b"), (28, 32, "a")]
    event = EventRecord(21, 24, "", arguments=tuple(ArgumentRecord(*a) for a in arguments))
    focus = focus_on([doc], [[event]])
    logits = 20 * gold_targets(focus, "ab") - 10
    starts, ends = focus.reading.starts, focus.reading.ends
    found = [(starts[p.first], ends[p.last], "ab"[p.role]) for p in decode_phrases(logits, focus)]
    assert sorted(found) == sorted(arguments)


def test_an_event_reads_its_sentence_or_a_bounded_part_of_it():
    nlp = spacy.blank("en")
    docs = [nlp("One. Two died here. Three."), nlp("x " * 1000), nlp(" ")]
    events = [[EventRecord(9, 13, "")], [EventRecord(1000, 1001, "")], [EventRecord(0, 1, "")]]
    focus = focus_on(docs, events)
    assert focus.starts.tolist() == [2, 8 + 500 - REACH]
    assert focus.lengths.tolist() == [4, 2 * REACH + 1]


def test_every_gradient_matches_finite_differences(make_details):
    _, details, examples = make_details()
    model = details.model
    weights = [(node, name) for node in model.walk() for name in node.param_names]
    weights = [(node, name) for node, name in weights if node.has_param(name)]
    for node, name in weights:
        node.get_param(name)[:] += numpy.random.normal(0, 0.05, node.get_param(name).shape)
    focus, targets = make_targets(examples, "events", *details.outputs)

    def run():
        numpy.random.seed(0)  # training hides some types and some case
        logits, backprop = model.begin_update(focus)
        return (*details_loss(model, focus, logits, targets), backprop)

    _, d_logits, backprop = run()
    backprop(d_logits)
    for node, name in weights:
        gradient = node.get_grad(name)
        step = 2e-3 * gradient / numpy.linalg.norm(gradient)
        losses = []
        for sign in 1, -2, 1:
            node.get_param(name)[:] += sign * step
            losses.append(run()[0])
        assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * step).sum(), rel=0.05), name
