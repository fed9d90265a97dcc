"""One of several annotators' copies is used, but a corpus may repeat a sentence."""

import pytest
from spacy.tokens import DocBin

TEXT = "Rebels attacked the depot."
ATTACK, DEPOT = ({"start": a, "end": b, "label": "E"} for a, b in ((7, 15), (20, 25)))


@pytest.mark.parametrize(
    "copies",
    [[{"id": 1}] * 3, [{"_annotator_id": name} for name in "abc"]],
    ids=["id", "annotator"],
)
def test_the_copy_that_agrees_most_is_used(write, gold, account, copies):
    spans = [ATTACK, DEPOT], [ATTACK], [ATTACK]
    records = [{"text": TEXT, "spans": s, **copy} for s, copy in zip(spans, copies, strict=True)]
    assert gold(write("a.jsonl", records)) == [[("attacked", "E")]]
    assert account.summary()[1:] == [
        "1 copies of a text left out (with other triggers)",
        "1 copies of a text left out (with the same triggers)",
    ]


def test_a_folder_for_each_annotator(write, gold, tmp_path):
    for name, lines in ("a", ""), ("b", "T1\tE 7 15\tdepot"), ("c", "T1\tE 7 15\tattacked"):
        write(f"{name}/news.txt", TEXT)
        write(f"{name}/news.ann", lines)
    assert gold(tmp_path) == [[("attacked", "E")]]


def test_a_file_for_each_annotator(write, gold, tmp_path):
    for name, tag in ("a", "O"), ("b", "B-E"):
        write(f"{name}.conll", f"Yes O\n\nGo {tag}\n\nYes O\n")
    assert gold(tmp_path) == [[], [("Go", "E")], []]


@pytest.mark.parametrize(
    "repeats",
    [
        [{}, {}],
        [{"id": 1}, {"id": 2}],
        [{"annotator": "a"}] * 2,
        [{"user": "a"}, {"user": "b"}],
        [{"id": 1, "complete_for": ["E"]}, {"id": 1, "complete_for": ["F"]}],
    ],
)
def test_a_repeated_sentence_is_no_copy(write, gold, repeats):
    path = write("a.jsonl", [{"text": TEXT, "spans": [ATTACK], **more} for more in repeats])
    assert gold(path) == [[("attacked", "E")]] * 2


def test_a_docbin_is_read_doc_for_doc(blank, write, gold):
    doc = blank(TEXT)
    doc.spans["events"], doc.user_data["id"] = [], 1
    path = write("a.spacy", DocBin(docs=[doc, doc], store_user_data=True).to_bytes())
    assert gold(path) == [[], []]


def test_a_repeat_with_other_triggers_is_pointed_out(write, gold, account):
    gold(write("a.jsonl", [{"text": TEXT, "spans": [span]} for span in (ATTACK, DEPOT)]))
    assert account.summary()[1].startswith("1 documents that repeat a text with other triggers")
