import numpy
import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import NumpyOps

from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import EventRecord, Extent
from spacy_eventdet.encoders.reading import read_words
from spacy_eventdet.heads.triggers.decoding import decode_tags
from spacy_eventdet.heads.triggers.tags import translate_tags
from spacy_eventdet.heads.triggers.targets import allowed_tags, gold_tags
from spacy_eventdet.scoring.calibration import Tuning, best_threshold, fit_calibration

NLP = spacy.blank("en")


def decode(texts, *rows):
    """Each row is {tag: probability}; the rest is "no event"."""
    probabilities = numpy.full((len(rows), 5), 1e-9, dtype="float32")
    for word, row in zip(probabilities, rows, strict=True):
        word[list(row)] = list(row.values())
        word[0] = 1 - sum(row.values())
    docs = list(spacy.blank("en").pipe(texts))
    found = decode_tags(
        NumpyOps(), numpy.array_split(numpy.log(probabilities), 2), read_words(docs)
    )
    return [
        (docs[i].text[a:b], t, round(float(p), 3)) for i, a, b, t, p in zip(*found, strict=True)
    ]


def allowed(events, **coverage):
    """For each word of "It took place and ended", the tags of A and B that it may have."""
    gold = NLP("It took\nplace and ended")
    set_events(gold, [EventRecord(*event) for event in events], **coverage)
    rows = allowed_tags([Example(NLP(gold.text), gold)], "events", ["A", "B"])
    return ["".join(map(str, row.nonzero()[0])) for row in rows]


def test_targets_skip_whitespace_and_keep_the_longest_span():
    assert allowed([(3, 7, "A"), (3, 13, "B"), (18, 23, "A")]) == ["0", "3", "4", "0", "1"]


def test_a_label_that_cannot_be_learnt_teaches_nothing_false():
    assert allowed([(0, 7, "A"), (3, 17, "B")]) == ["012", "3", "4", "4", "0"]
    assert allowed([(0, 2, "A"), (0, 2, "B")]) == ["13", "0", "0", "0", "0"]
    assert allowed([(3, 13, "B", None, None, None, True)]) == ["0", "034", "034", "0", "0"]
    skipped = [Extent(0, 7, "B"), Extent(18, 23, "")]
    assert allowed([(0, 2, "A")], skipped=skipped) == ["1", "034", "0", "0", "01234"]


def test_a_document_says_nothing_of_the_types_that_it_is_not_complete_for():
    assert allowed([(18, 23, "A")], complete_for=["A"]) == ["034"] * 4 + ["1"]


@pytest.mark.parametrize("space", [True, False])
def test_gold_on_other_tokens_is_widened_not_dropped(space):
    gold = Doc(NLP.vocab, ["an", "anti", "angiogenic", "drug"], [True, space, True, False])
    gold.spans["events"] = [Span(gold, 2, 3, "A")]
    example = Example(Doc(NLP.vocab, ["an", "antiangiogenic", "drug"]), gold)
    assert gold_tags([example], "events", ["A"]).tolist() == [0, 1, 0]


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
    overconfident = Tuning((2.0, 1.0)).calibrate(truth)
    fitted = fit_calibration(overconfident, rng.random(len(truth)) < truth)
    assert fitted == pytest.approx((0.5, -0.5), abs=0.04)


def test_the_threshold_is_half_the_best_f1():
    # The first two candidates give F1 = 2 * 1.7 / (2 + 2).
    assert best_threshold(numpy.array([0.1, 0.9, 0.8]), n_gold=2) == 0.425
