from pathlib import Path

import spacy
from spacy.tokens import DocBin, Span

from spacy_eventdet.data.codec import get_triggers


def read(name):
    return list(DocBin().from_disk(name).get_docs(spacy.blank("en").vocab))


def test_it_prints_the_account_and_keeps_original_offsets(eventdet, save):
    save("in/a.txt", "They counterattacked and blew it up.")
    save("in/a.ann", "T1\tAttack 12 20\tattacked", "T2\tAttack 25 29;33 35\tblew up")
    first = eventdet("convert in a.spacy")
    assert "a.txt 12-20 Attack 'attacked'" in first.out
    assert "a.txt 25-35 Attack 'blew it up'" in first.out
    (doc,) = read("a.spacy")
    assert (doc.user_data["id"], get_triggers(doc)) == ("a", {(12, 20, "Attack")})
    again = eventdet("convert a.spacy b.spacy")
    assert again.out.splitlines()[-4:-1] == first.out.splitlines()[-4:-1]


def test_another_span_group_becomes_events(eventdet):
    doc = spacy.blank("en")("Two died.")
    doc.spans["sc"] = [Span(doc, 1, 2, "Die")]
    DocBin(docs=[doc]).to_disk("a.spacy")
    assert eventdet("convert a.spacy b.spacy").code == 1
    assert not Path("b.spacy").exists()
    eventdet("convert a.spacy b.spacy --spans-key sc")
    assert get_triggers(read("b.spacy")[0]) == {(4, 8, "Die")}


def test_split_writes_each_part_and_reports_the_rest(eventdet, save):
    save("a.jsonl", *[{"doc_id": name, "text": "Calm.", "spans": []} for name in "AABC"])
    save("split.csv", "\ufefftype,path\rtrain,nw/timex2norm/A\rdev,nw/timex2norm/B\rtest,D")
    out = eventdet("convert a.jsonl parts --split split.csv").out
    assert {path.name: len(read(path)) for path in Path("parts").iterdir()} == {
        "train.spacy": 2,
        "dev.spacy": 1,
    }
    assert "(not in --split):\n  C\n" in out
    assert "not in the data:\n  D\n" in out


def test_it_does_not_overwrite_annotations(eventdet, save):
    save("a.jsonl", {"text": "Calm.", "spans": []})
    assert "ending in .spacy" in eventdet("convert a.jsonl a.jsonl").err
    eventdet("convert a.jsonl a.spacy")
    assert "also an input" in eventdet("convert a.spacy a.spacy").err
