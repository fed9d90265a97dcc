"""A text with no entities differs from one whose entities nobody looked for."""

import pytest
import spacy

from spacy_eventdet.data.codec import get_entities, has_entities, to_doc
from spacy_eventdet.formats import ReadOptions, docbin, read_gold, read_labelled
from spacy_eventdet.formats.reading import read_documents

NLP = spacy.blank("en")
TEXT = {"a.txt": "VEGF grows"}
EVENT = "T9\tGrowth 5 10\tgrows\nE1\tGrowth:T9\n"
RECORD = '{"text": "VEGF grows", "spans": []%s}'


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({**TEXT, "a.a2": EVENT, "a.a1": ""}, []),
        ({**TEXT, "a.a2": EVENT, "a.a1": "T1\tGene 0 4\tVEGF\n"}, [(0, 4, "Gene")]),
        ({**TEXT, "a.a2": EVENT}, None),
        ({**TEXT, "a.a2": EVENT + "T1\tGene 0 4\tVEGF\n", "a.a1": ""}, []),
        ({**TEXT, "a.a2": EVENT + "T1\tGene 0 4\tVEGF\n"}, None),
        ({"a.jsonl": RECORD % ', "entities": []'}, []),
        (
            {"a.jsonl": RECORD % ', "entities": [{"start": 0, "end": 4, "label": "G"}]'},
            [(0, 4, "G")],
        ),
        ({"a.jsonl": RECORD % ', "entities": {"hashtags": []}'}, None),
        ({"a.jsonl": RECORD % ""}, None),
    ],
)
def test_whether_entities_were_given_is_kept(tmp_path, files, expected, labelled):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    read = read_gold if labelled else read_documents
    (document,) = read(tmp_path, ReadOptions())
    docbin.write([to_doc(document, NLP, "events")], tmp_path / "b.spacy")
    (again,) = read(tmp_path / "b.spacy", ReadOptions())
    for doc in to_doc(document, NLP), to_doc(again, NLP):
        assert (get_entities(doc) if has_entities(doc) else None) == expected


def test_a_corpus_with_entities_has_them_for_every_document(tmp_path):
    for name, entity in ("a", "T1\tGene 0 4\tVEGF\n"), ("b", ""):
        (tmp_path / f"{name}.txt").write_text("VEGF grows")
        (tmp_path / f"{name}.ann").write_text(EVENT + entity)
    assert [len(doc.spans["entities"]) for doc in read_labelled(tmp_path, NLP)] == [1, 0]


def test_a_record_that_lacks_its_entities_is_not_taken_to_have_none(tmp_path):
    given = ', "entities": [{"start": 0, "end": 4, "label": "G"}]'
    (tmp_path / "a.jsonl").write_text(f"{RECORD % given}\n{RECORD % ''}")
    assert [has_entities(doc) for doc in read_labelled(tmp_path, NLP)] == [True, False]


def test_entities_that_do_not_fit_are_reported_and_carried_through(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text(
        RECORD % ', "entities": [{"start": 0, "end": 99, "label": "G"}]'
    )
    (document,) = read_documents(tmp_path, ReadOptions())
    assert (document.has_entities, document.fields["entities"][0]["end"]) == (False, 99)
    assert "a.jsonl:1" in caplog.text
