import json
import re
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_eventdet.cli.options import parse_types
from spacy_eventdet.data.codec import get_triggers

BAD_FILES = Path(__file__).parents[1] / "data" / "bad-files"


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
    assert "ending in .spacy" in eventdet("convert a.jsonl a.csv").err
    assert "also an input" in eventdet("convert a.jsonl a.jsonl --overwrite").err
    save("b.jsonl", "by hand")
    assert "--overwrite" in eventdet("convert a.jsonl b.jsonl").err
    assert Path("b.jsonl").read_text() == "by hand"
    assert eventdet("convert a.jsonl b.jsonl --overwrite").code == 0
    save("brat/a.ann", "by hand")
    assert "new or empty folder" in eventdet("convert a.jsonl brat --to brat").err
    eventdet("convert a.jsonl a.spacy")
    assert "also an input" in eventdet("convert a.spacy a.spacy").err


def test_split_can_write_jsonl(eventdet, save):
    save("a.jsonl", *[{"id": name, "text": name, "spans": []} for name in "AB"])
    save("split.csv", "train,A", "dev,B")
    eventdet("convert a.jsonl parts --split split.csv --to jsonl")
    assert json.loads(Path("parts/dev.jsonl").read_text()) == {"id": "B", "text": "B", "spans": []}


OUR_LAYOUT = r'\{"text": "Police arrested him.", "spans": \['
REFUSALS = {
    "casie": f"'cyberevent'.*{OUR_LAYOUT}",
    "timeml": f"<\\?xml.*{OUR_LAYOUT}",
    "inception-all-o": "no trigger at all",
    "prodigy-choice": "'choice' view",
}


@pytest.mark.parametrize("name", sorted(case.name for case in BAD_FILES.iterdir()))
def test_awkward_files_are_read_rightly_or_refused(eventdet, monkeypatch, tmp_path, name):
    monkeypatch.chdir(BAD_FILES / name)
    command = f"convert {next(Path().glob('input*'))} {tmp_path / 'out.jsonl'}"
    run = eventdet(command)
    if name in REFUSALS:
        for extra in ("", "--empty negative", "--skip-bad"):
            assert re.search(REFUSALS[name], eventdet(f"{command} {extra}").err)
        assert eventdet(f"{command} --text-field content --empty negative").code == 1
        assert (run.code, list(tmp_path.iterdir())) == (1, [])
        return
    if name == "entities-only":
        run = eventdet(f"{command} {re.search('--types [A-Za-z,]+', run.err)[0]}")
    assert run.code == 0
    records = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [
        {"text": r["text"], "triggers": [[s["start"], s["end"], s["label"]] for s in r["spans"]]}
        for r in records
    ] == json.loads(Path("expected.json").read_text("utf-8"))


SANK = {"start": 2, "end": 6, "label": "Sink"}


@pytest.mark.parametrize(
    ("records", "advice", "trigger"),
    [
        ([{"text": "A sank", "spans": [SANK, {**SANK, "end": 99}]}], "--skip-bad", "sank"),
        ([{"text": "A sank", "spans": [SANK]}, "{oops"], "--skip-bad", "sank"),
        ([{"text": "A sank", "spans": [SANK]}, {"text": "B"}], "--empty negative", "sank"),
        ([["A sank", {"entities": [[2, 6, "Sink"]]}]], "--types Sink", "sank"),
        ([{"text": "🔥🔥🔥🔥 hit the", "label": [[9, 12, "X"]]}], "--offsets utf-16", "hit"),
        ([{"text": "🔥🔥🔥🔥 hit the", "label": [[9, 12, "X"]]}], "--offsets characters", "the"),
        ([{"tokens": ["A", "sank"], "tags": [0, 1]}], "--tag-names O,B-Arrest,I-Arrest", "sank"),
    ],
)
def test_advice_works(eventdet, save, records, advice, trigger):
    save("a.jsonl", *records)
    assert advice in eventdet("convert a.jsonl a.spacy").err
    assert eventdet(f"convert a.jsonl a.spacy {advice}").code == 0
    (doc, *_) = read("a.spacy")
    assert [span.text for span in doc.spans["events"]] == [trigger]


def test_the_layout_that_a_refusal_shows_is_read(eventdet, save):
    save("a.jsonl", {"doc_key": "D", "sentences": [["Go"]], "evt_triggers": [[0, 0, [["x", 1]]]]})
    refusal = eventdet("convert a.jsonl a.spacy --empty negative").err
    assert "'evt_triggers'" in refusal
    save("a.jsonl", refusal[refusal.index('{"text"') :])
    eventdet("convert a.jsonl a.spacy")
    (doc, *_) = read("a.spacy")
    assert [span.text for span in doc.spans["events"]] == ["arrested"]


def test_a_corpus_with_no_trigger_has_to_say_so_itself(eventdet, save):
    save("a.jsonl", {"text": "Calm."})
    assert "--empty" not in eventdet("convert a.jsonl a.spacy").err
    assert "no trigger at all" in eventdet("convert a.jsonl a.spacy --empty negative").err
    save("a.jsonl", {"text": "Calm.", "spans": [{**SANK, "end": 99}]})
    assert "no trigger at all" in eventdet("convert a.jsonl a.spacy --skip-bad").err
    save("a.jsonl", {"text": "A sank", "spans": [], "gold": [SANK]})
    assert "'gold' not read" in eventdet("convert a.jsonl a.spacy").err
    save("a.jsonl", {"text": "A sank", "spans": [], "entities": [SANK]})
    assert eventdet("convert a.jsonl a.spacy").code == 0


def test_a_type_with_a_comma_can_be_named_as_advised(eventdet, save):
    save("a.jsonl", '{"text": "He was held.", "entities": [[7, 11, "Arrest, jail"]]}')
    assert """--types '"Arrest, jail"';""" in eventdet("convert a.jsonl a.spacy").err
    assert parse_types(['"Arrest, jail", Fine', "Ban"]) == {"Arrest, jail", "Fine", "Ban"}
