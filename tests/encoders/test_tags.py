import numpy
import pytest
import spacy
from spacy.tokens import Span
from thinc.api import NumpyOps

from spacy_eventdet.heads.triggers import decode_tags, encode_tags, translate_tags
from spacy_eventdet.scoring.calibration import best_threshold, calibrate, fit_calibration


def decode(texts, *rows):
    """Each row is {tag: probability}; the rest is "no event"."""
    probabilities = numpy.full((len(rows), 5), 1e-9, dtype="float32")
    for word, row in zip(probabilities, rows, strict=True):
        word[list(row)] = list(row.values())
        word[0] = 1 - sum(row.values())
    docs = list(spacy.blank("en").pipe(texts))
    found = decode_tags(NumpyOps(), numpy.array_split(numpy.log(probabilities), 2), docs)
    return [
        (docs[i][a:b].text, t, round(float(p), 3)) for i, a, b, t, p in zip(*found, strict=True)
    ]


def test_encoding_skips_whitespace_and_keeps_the_longest_span():
    doc = spacy.blank("en")("It took\nplace and ended")
    spans = [Span(doc, 1, 2, "A"), Span(doc, 1, 4, "B"), Span(doc, 5, 6, "A")]
    assert encode_tags(doc, spans, ["A", "B"]).tolist() == [0, 3, 4, 0, 1]


def test_a_trigger_goes_on_over_a_line_break():
    assert decode(["It took\nplace"], {}, {3: 0.8}, {4: 0.6}) == [("took\nplace", 1, 0.7)]


def test_a_weak_tail_is_dropped():
    assert decode(["broke out"], {1: 0.9}, {2: 0.4}) == [("broke", 0, 0.9)]


def test_no_trigger_spans_two_docs_or_two_types():
    assert decode(["a", "", "b c"], {1: 0.9}, {2: 0.8}, {4: 0.7}) == [
        ("a", 0, 0.9),
        ("b", 0, 0.8),
        ("c", 1, 0.7),
    ]


def test_a_type_below_no_event_is_still_a_candidate():
    assert decode(["a b"], {1: 0.3, 3: 0.2}, {1: 0.01}) == [("a", 0, 0.3)]


def test_translating_tags():
    assert translate_tags(["B", "A"], ["A", "B"]).tolist() == [0, 3, 4, 1, 2]


def test_calibration_undoes_overconfidence():
    rng = numpy.random.default_rng(0)
    truth = rng.uniform(0.02, 0.98, 20_000)
    overconfident = calibrate(truth, (2.0, 1.0))
    fitted = fit_calibration(overconfident, rng.random(len(truth)) < truth)
    assert fitted == pytest.approx((0.5, -0.5), abs=0.04)


def test_the_threshold_is_half_the_best_f1():
    # The first two candidates give F1 = 2 * 1.7 / (2 + 2).
    assert best_threshold(numpy.array([0.1, 0.9, 0.8]), n_gold=2) == 0.425
