import pytest
import spacy
from spacy.training import Example

from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import Document, EventRecord, Extent
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.scoring.lookup import PhraseLookup
from spacy_eventdet.scoring.scores import frequency_band, score_events, score_triggers

GOLD = [EventRecord(0, 3, "A"), EventRecord(4, 7, "B"), EventRecord(8, 11, "B")]


def compare(*predicted, **coverage):
    document = Document("hit ran met won", events=GOLD, **coverage)
    return [Comparison.of(document, {Extent(*trigger): 1.0 for trigger in predicted})]


def test_scores_by_hand():
    scores = score_triggers(compare((0, 3, "A"), (4, 7, "A")), {"hit": {"A": 31}, "ran": {"B": 4}})
    assert [scores[name] for name in ("p", "r", "f", "id_p", "id_r")] == pytest.approx(
        [1 / 2, 1 / 3, 0.4, 1, 2 / 3]
    )
    assert scores["per_type"]["A"] == pytest.approx({"p": 0.5, "r": 1, "f": 2 / 3, "gold": 1})
    assert {band: prf["f"] for band, prf in scores["per_frequency"].items()} == pytest.approx(
        {"unseen": 0, "sparse": 0, "dense": 1}
    )


def test_overlap_needs_a_shared_character_and_the_type():
    scores = score_triggers(compare((6, 9, "B"), (0, 2, "B"), (3, 4, "A"), (12, 15, "B")))
    assert [scores[name] for name in ("f", "overlap_p", "overlap_r")] == pytest.approx(
        [0, 1 / 4, 2 / 3]
    )


def test_what_the_labels_leave_open_is_no_error():
    guesses = (0, 3, "A"), (12, 15, "B"), (12, 15, "A")
    only_a = score_triggers(compare(*guesses, complete_for=frozenset("A")))
    skipped = score_triggers(compare(*guesses, skipped=[Extent(0, 15, "A")]))
    assert [s[m] for s in (only_a, skipped) for m in "pr"] == pytest.approx([0.5, 1, 0.5, 1 / 3])


def test_bands():
    bands = [frequency_band(count) for count in (0, 1, 4, 5, 30, 31)]
    assert bands == ["unseen", "sparse", "sparse", None, None, "dense"]


def test_a_trigger_inside_a_token_is_a_miss_and_unlabelled_text_is_left_out():
    nlp = spacy.blank("en")
    predicted, gold = nlp("antiangiogenic grows"), nlp("antiangiogenic grows")
    set_events(predicted, [EventRecord(0, 14, "A"), EventRecord(15, 20, "A")])
    set_events(gold, [EventRecord(4, 14, "A"), EventRecord(15, 20, "A")])
    unlabelled = Example(predicted, nlp(predicted.text))
    scores = score_events([Example(predicted, gold), unlabelled])
    assert (scores["events_p"], scores["events_r"]) == pytest.approx((0.5, 0.5))
    assert score_events([unlabelled])["events_f"] is None


def test_a_discontinuous_trigger_is_always_a_miss():
    nlp = spacy.blank("en")
    predicted, gold = nlp("broke it up fled"), nlp("broke it up fled")
    set_events(predicted, [EventRecord(0, 11, "A"), EventRecord(12, 16, "A")])
    set_events(gold, [EventRecord(12, 16, "A"), EventRecord(0, 11, "A", has_gap=True)])
    scores = score_events([Example(predicted, gold)])
    assert (scores["events_p"], scores["events_r"]) == pytest.approx((0.5, 0.5))


def test_lookup_needs_two_uses_in_five(make_examples):
    nlp = spacy.blank("en")
    stories = ["[Fire|A] [fire|A] [fire|B] fire fire", "[war|A] war war"]
    lookup = PhraseLookup.train(eg.y for eg in make_examples(nlp, stories))
    assert lookup.find(nlp("war FIRE")) == {Extent(4, 8, "A")}


def test_lookup_takes_the_longest_phrase(make_examples):
    nlp = spacy.blank("en")
    stories = [
        "A [data breach|A], a [breach|B] and [data|B].",
        "[laid\noff|A]",
        "[set up|A] set up set up",
    ]
    lookup = PhraseLookup.train(eg.y for eg in make_examples(nlp, stories))
    assert lookup.find(nlp("Data  breach laid off breach set up laid")) == {
        *(Extent(0, 12, "A"), Extent(13, 21, "A"), Extent(22, 28, "B"))
    }
