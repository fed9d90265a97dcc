import pytest
import spacy
from spacy.training import Example

from spacy_eventdet.data.codec import set_gold
from spacy_eventdet.data.document import Extent
from spacy_eventdet.scoring.lookup import WordLookup
from spacy_eventdet.scoring.scores import frequency_band, score_events, score_triggers


def test_scores_by_hand():
    text = "hit ran met won"
    gold = {Extent(0, 3, "A"), Extent(4, 7, "B"), Extent(8, 11, "B")}
    predicted = {Extent(0, 3, "A"), Extent(4, 7, "A")}
    scores = score_triggers([(text, predicted, gold, set())], {"hit": {"A": 31}, "ran": {"B": 4}})
    assert [scores[name] for name in ("p", "r", "f", "id_p", "id_r")] == pytest.approx(
        [1 / 2, 1 / 3, 0.4, 1, 2 / 3]
    )
    assert scores["per_type"]["A"] == pytest.approx({"p": 0.5, "r": 1, "f": 2 / 3})
    assert {band: prf["f"] for band, prf in scores["per_frequency"].items()} == pytest.approx(
        {"unseen": 0, "sparse": 0, "dense": 1}
    )


def test_bands():
    bands = [frequency_band(count) for count in (0, 1, 4, 5, 30, 31)]
    assert bands == ["unseen", "sparse", "sparse", None, None, "dense"]


def test_a_trigger_inside_a_token_is_a_miss_and_unlabelled_text_is_left_out():
    nlp = spacy.blank("en")
    predicted, gold = nlp("antiangiogenic grows"), nlp("antiangiogenic grows")
    set_gold(predicted, [Extent(0, 14, "A"), Extent(15, 20, "A")])
    set_gold(gold, [Extent(4, 14, "A"), Extent(15, 20, "A")])
    unlabelled = Example(predicted, nlp(predicted.text))
    scores = score_events([Example(predicted, gold), unlabelled])
    assert (scores["events_p"], scores["events_r"]) == pytest.approx((0.5, 0.5))
    assert score_events([unlabelled])["events_f"] is None


def test_a_discontinuous_trigger_is_always_a_miss():
    nlp = spacy.blank("en")
    predicted, gold = nlp("broke it up fled"), nlp("broke it up fled")
    set_gold(predicted, [Extent(0, 11, "A"), Extent(12, 16, "A")])
    set_gold(gold, [Extent(12, 16, "A")], discontinuous=[Extent(0, 11, "A")])
    scores = score_events([Example(predicted, gold)])
    assert (scores["events_p"], scores["events_r"]) == pytest.approx((0.5, 0.5))


def test_lookup_needs_two_uses_in_five(make_examples):
    nlp = spacy.blank("en")
    stories = ["[Fire|A] [fire|A] [fire|B] fire fire", "[war|A] war war"]
    lookup = WordLookup.train(eg.y for eg in make_examples(nlp, stories))
    assert lookup.find(nlp("war FIRE")) == {Extent(4, 8, "A")}
