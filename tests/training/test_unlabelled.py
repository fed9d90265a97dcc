import gzip

import pytest
import spacy

from spacy_eventdet import EventDetError
from spacy_eventdet.training.distill.selection import select_sentences
from spacy_eventdet.training.unlabelled import sample_passages, to_sentences


def test_the_sample_is_seeded_bounded_and_from_all_over(tmp_path):
    file = tmp_path / "raw.txt.gz"
    file.write_bytes(gzip.compress("\n\n".join(f"number {i}" for i in range(5000)).encode()))
    sample = sample_passages([file], max_words=400, seed=0)
    assert len(sample) == 200
    assert {int(passage.split()[1]) // 500 for passage in sample} == set(range(10))
    assert sample == sample_passages([file], max_words=400, seed=0)
    assert sample != sample_passages([file], max_words=400, seed=1)


@pytest.mark.parametrize("text", ["They fled. " * 500, "no stops " * 500, "x" * 5000])
def test_long_text_is_cut_without_loss(tmp_path, text):
    (tmp_path / "raw.txt").write_text(text)
    passages = sample_passages([tmp_path / "raw.txt"], max_words=10**6, seed=0)
    assert max(map(len, passages)) <= 1000
    sentences = to_sentences(spacy.blank("en"), passages)
    assert sorted("".join(t.text for s in sentences for t in s)) == sorted(text.replace(" ", ""))


def test_no_text_is_an_error(tmp_path):
    (tmp_path / "raw.txt").write_text("\n")
    with pytest.raises(EventDetError, match=r"raw\.txt holds no text"):
        sample_passages([tmp_path / "raw.txt"], max_words=10, seed=0)


def test_selection_prefers_rare_triggers_and_draws_on_every_input(tmp_path):
    common = [f"Group {i} said so." for i in range(40)]
    (tmp_path / "a.txt").write_text(" ".join([*common, "Troops are besieging it."]))
    (tmp_path / "b.txt").write_text("A quiet town.")
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    chosen = select_sentences(spacy.blank("en"), paths, max_words=40, seed=0)
    assert chosen[:2] == ["Troops are besieging it.", "A quiet town."]
    assert 40 <= len(" ".join(chosen).split()) < 44
