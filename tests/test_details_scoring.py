import pytest
import spacy
from spacy.training import Example

from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import ArgumentRecord, EventRecord

TEXT = "Police arrested two men in Paris after they fled."


def event(word, label, factuality=None, **roles):
    def find(words):
        return TEXT.index(words), TEXT.index(words) + len(words)

    arguments = tuple(ArgumentRecord(*find(words), role) for role, words in roles.items())
    return EventRecord(*find(word), label, factuality=factuality, arguments=arguments or None)


def arrest(factuality=None, **roles):
    return event("arrested", "Arrest", factuality, **roles)


def escape(factuality=None, **roles):
    return event("fled", "Escape", factuality, **roles)


@pytest.fixture(scope="module")
def score():
    nlp = spacy.blank("en")
    scorer = spacy.registry.scorers.get("spacy_eventdet.details_scorer.v1")()

    def score(*gold_and_predicted, **coverage):
        examples = []
        for gold, predicted in gold_and_predicted:
            examples.append(example := Example(nlp(TEXT), nlp(TEXT)))
            set_events(example.predicted, predicted)
            if gold is not None:
                set_events(example.reference, gold, **coverage)
        return scorer(examples)

    return score


def test_arguments_need_the_role_and_the_span_or_an_overlap(score):
    gold = arrest(agent="Police", patient="two men", place="Paris")
    scores = score(([gold], [arrest(agent="Police", patient="men", time="Paris", reason="fled")]))
    assert (scores["arguments_p"], scores["arguments_r"]) == pytest.approx((1 / 4, 1 / 3))
    assert scores["arguments_f"] == pytest.approx(2 / 7)
    assert scores["arguments_overlap_f"] == pytest.approx(4 / 7)
    per_role = {role: own["f"] for role, own in scores["arguments_per_role"].items()}
    assert per_role == {"agent": 1, "patient": 0, "place": 0, "reason": 0, "time": 0}
    assert scores["factuality_accuracy"] is scores["factuality_per_value"] is None


def test_the_details_of_missed_and_spurious_events_are_errors(score):
    gold = [arrest("negated", agent="Police"), escape("negated", agent="they")]
    mistyped = event("fled", "Travel", "negated", agent="they")
    scores = score((gold, [gold[0], mistyped]), ([], [gold[0]]))
    assert (scores["arguments_p"], scores["arguments_r"]) == pytest.approx((1 / 3, 1 / 2))
    assert scores["factuality_f"] == pytest.approx(2 / 5)
    assert scores["factuality_accuracy"] == 1


def test_what_was_not_annotated_is_left_out(score):
    predicted = [arrest("negated", agent="Police"), escape("possible", agent="they")]
    scores = score(
        ([arrest(agent="Police"), escape("possible")], predicted),
        ([arrest()], predicted),
        (None, predicted),
    )
    assert scores["arguments_f"] == scores["factuality_accuracy"] == 1
    assert list(scores["factuality_per_value"]) == ["possible"]
    assert score((predicted[:1], predicted), complete_for=["Arrest"])["arguments_f"] == 1


def test_an_event_that_is_known_to_have_no_arguments_counts(score):
    gold = [arrest(agent="Police"), escape()._replace(arguments=())]
    assert score((gold, [gold[0], escape(agent="they")]))["arguments_p"] == pytest.approx(1 / 2)


def test_a_layer_that_the_model_lacks_has_no_score(score):
    scores = score(([arrest("negated", agent="Police")], [arrest("negated")]))
    assert (scores["arguments_f"], scores["factuality_f"]) == (None, 1)
    assert score(([arrest(agent="Police")], []))["arguments_f"] == 0


def test_planned_is_possible_only_in_data_without_it(score):
    pair = [arrest("possible")], [arrest("planned")]
    assert score(pair)["factuality_accuracy"] == 1
    assert score(pair, ([escape("planned")], [escape("planned")]))["factuality_accuracy"] == 1 / 2


def test_factuality_f_averages_the_gold_values_other_than_actual(score):
    scores = score(
        ([arrest("negated"), escape("planned")], [arrest("negated"), escape("actual")]),
        ([arrest("actual"), escape("actual")], [arrest("actual"), escape("possible")]),
    )
    per_value = {value: own["f"] for value, own in scores["factuality_per_value"].items()}
    assert per_value == pytest.approx({"negated": 1, "possible": 0, "planned": 0, "actual": 0.5})
    assert scores["factuality_f"] == pytest.approx(0.5)
    assert score(([arrest("actual")], [arrest("actual")]))["factuality_f"] is None
