import pytest
import spacy
import srsly

from spacy_eventdet.data.codec import from_doc
from spacy_eventdet.training import validation
from spacy_eventdet.training.negatives import find_negatives, lacks_negatives
from spacy_eventdet.training.splits import plan_validation

POSITIVES = [f"{n} men [bought|Deal] it." for n in range(4)]


@pytest.fixture
def gold(make_examples):
    return lambda stories: [eg.y for eg in make_examples(spacy.blank("en"), stories)]


def test_a_sentence_with_no_event_counts_inside_a_document_too(gold):
    assert lacks_negatives(gold(POSITIVES))
    assert not lacks_negatives(gold([*POSITIVES, "He [bought|Deal] it. It was red."]))


def test_raw_text_gives_negatives_that_deny_no_likely_trigger(gold):
    raw = ["She buys it.", "He purchased it.", *(f"It weighs {n} kilos." for n in range(20))]
    docs, note = find_negatives(gold(POSITIVES), raw, spacy.blank("en"))
    assert [doc.text for doc in docs] == raw[1:] and "21 sentences from the raw text" in note
    first = from_doc(docs[0])
    assert (first.events, first.skipped, first.complete_for) == ([], [(3, 12, "")], {"Deal"})


def test_raw_text_that_is_full_of_events_gives_none(gold):
    raw = [f"{n} men {verb} it." for n in range(30) for verb in ("bought", "snapped up")]
    docs, note = find_negatives(gold([*POSITIVES, "He [got|Deal] it."]), raw, spacy.blank("en"))
    assert len(docs) == 40 and not {doc.text for doc in docs} & set(raw)
    assert "model-written" in note and "The raw text has too few" in note


def test_negatives_are_held_out_as_the_data_is_but_never_join_the_users_dev(gold):
    docs, negatives = gold(POSITIVES), gold([f"Plain {n}." for n in range(8)])
    plan = plan_validation(docs, None, 0, negatives)
    assert [(len(training), len(dev)) for training, dev in plan.splits] == [(9, 3)] * 4
    assert plan_validation(docs, docs[:1], 0, negatives).splits == [(docs + negatives, docs[:1])]


@pytest.mark.parametrize(("options", "n_docs"), [([], 9), (["--no-negatives"], 1)])
def test_train_adds_negatives_and_says_so(eventdet, tmp_path, monkeypatch, capsys, options, n_docs):
    record = {"text": "They fled.", "spans": [{"start": 5, "end": 9, "label": "Escape"}]}
    srsly.write_jsonl(data := tmp_path / "data.jsonl", [record])
    sizes, fit = [], validation.fit
    monkeypatch.setattr(validation, "fit", lambda *own: sizes.append(len(own[1])) or fit(*own))
    options = [*options, "--dev", data, "--training.max_steps", 1]
    assert eventdet("train", data, "-o", tmp_path / "m", *options) == 0
    assert sizes == [n_docs]
    assert ("8 sentences from a built-in sample" in capsys.readouterr().out) == (n_docs > 1)
