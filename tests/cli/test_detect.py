import csv
import gzip
import os
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_eventdet import records
from spacy_eventdet.cli.outputs import FORMATS
from spacy_eventdet.data.limits import MAX_LENGTH
from spacy_eventdet.encoders.wang.annotations import read_entities
from spacy_eventdet.loading import get_detector, load_pipeline

pytestmark = pytest.mark.usefixtures("fixed_model")

TEXT = "Rebels attacked. Two died."
SPANS = [
    {"start": 7, "end": 15, "label": "Attack", "score": 0.9},
    {"start": 21, "end": 25, "label": "Life:Die", "score": 0.8},
]
NAMES = ["o.jsonl", "o.jsonl.gz", "o.csv", "o.parquet", "o.html", "o.spacy"]


def read_csv(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_standard_input_may_be_text_lines_or_records(eventdet):
    assert eventdet("detect", TEXT).records == [{"id": "stdin", "text": TEXT, "spans": SPANS}]
    assert eventdet("detect", f'\n{{"text": "{TEXT}"}}').records[0]["spans"] == SPANS
    lines = eventdet("detect --input-format lines", f"Calm.\n\n{TEXT}\n").records
    assert [(r["id"], r["spans"]) for r in lines] == [("stdin:1", []), ("stdin:3", SPANS)]


def test_every_field_is_carried_even_if_its_name_is_taken(eventdet, save):
    save("a.jsonl", {"key": 2**70, "body": TEXT, "id": "x", "spans": [1], "meta": {"a": None}})
    assert eventdet("detect a.jsonl --text-field body --id-field key").records == [
        {"id": 2**70, "text": TEXT, "spans": SPANS}
        | {"input_id": "x", "input_spans": [1], "meta": {"a": None}}
    ]


def test_settings_and_only_events(eventdet, save):
    save("a.jsonl", {"text": "Two died."}, {"text": "It hit."}, {"text": ""})
    run = eventdet("detect a.jsonl --threshold 0.1 --types Attack --only-events")
    assert [record["id"] for record in run.records] == ["a.jsonl:2"]


def test_csv_has_a_row_an_event_and_no_formulas(eventdet, save):
    save("a.jsonl", {"id": "@a", "text": TEXT}, {"text": "=1+1 died", "type": "x", "n": "-3.5"})
    assert eventdet("detect a.jsonl -o out.csv").code == 0
    rows = read_csv("out.csv")
    assert [(row["id"], row["trigger"], row["sentence"]) for row in rows] == [
        ("'@a", "attacked", "Rebels attacked."),
        ("'@a", "died", "Two died."),
        ("a.jsonl:2", "died", "'=1+1 died"),
    ]
    assert (rows[2]["type"], rows[2]["input_type"], rows[2]["n"]) == ("Life:Die", "x", "-3.5")
    assert eventdet("detect a.jsonl --format csv").out.encode() == Path("out.csv").read_bytes()


def test_docbin_and_brat_keep_events_and_given_entities(eventdet, save):
    save("in/a.txt", TEXT)
    save("in/a.a1", "T1\tGroup 0 6\tRebels")
    (record,) = eventdet("detect in").records
    assert record["entities"] == [{"start": 0, "end": 6, "label": "Group"}]

    eventdet("detect in -o out.spacy")
    (doc,) = DocBin().from_disk("out.spacy").get_docs(spacy.blank("en").vocab)
    assert [(e.type, e.score) for e in doc._.events] == [("Attack", 0.9), ("Life:Die", 0.8)]
    assert eventdet("detect out.spacy").records == [record]

    eventdet("detect out.spacy --format brat -o out")
    assert Path("out/a.ann").read_text().splitlines()[:4] == [
        "T1\tGroup 0 6\tRebels",
        "T2\tAttack 7 15\tattacked",
        "E2\tAttack:T2",
        "#2\tAnnotatorNotes E2\tscore 0.9",
    ]
    assert "[events]\nAttack\nLife_Die\n" in Path("out/annotation.conf").read_text()
    assert "new or empty" in eventdet("detect in --format brat -o out").err


@pytest.mark.parametrize("name", NAMES)
def test_empty_input_gives_only_an_output(eventdet, save, name):
    save("a.jsonl")
    assert eventdet(f"detect a.jsonl -o new/{name}").code == 0
    assert [path.name for path in Path("new").iterdir()] == [name]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt nothing.txt", "nothing.txt: no such file"),
        ("a.txt -m nothing", "no model 'nothing'"),
        ("a.txt -o out.xlsx", "the suffix names no format"),
        ("a.txt -o a.txt --format csv", "is also an input"),
        ("a.txt --resume", "Give --output"),
        ("a.txt -o a.txt/out.jsonl", "cannot be written: Not a directory"),
        ("a.txt -o a.txt/in/out.csv", "cannot be written: Not a directory"),
        ("a.txt -o .", "is a folder"),
        ("a.txt -o out.gz --format brat", "Leave out the .gz"),
    ],
)
def test_a_mistake_gets_one_line(eventdet, save, arguments, message):
    save("a.txt", TEXT)
    run = eventdet(f"detect {arguments}")
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err


def test_a_bad_record_stops_the_run_or_is_counted(eventdet, save):
    save("a.jsonl", {"text": TEXT}, "{", {"text": "!" * 9000}, {"text": TEXT})
    run = eventdet("detect a.jsonl")
    assert (run.code, len(run.records)) == (1, 1)
    assert "a.jsonl:2: not valid JSON" in run.err
    run = eventdet("detect a.jsonl --skip-bad")
    assert (run.code, [record["id"] for record in run.records]) == (0, ["a.jsonl:1", "a.jsonl:4"])
    assert "a.jsonl:3: too much punctuation" in run.err
    assert run.err.endswith("Bad records skipped: 2\n")


def test_a_full_width_sign_starts_no_formula(eventdet, save):
    save("a.jsonl", *({"text": f"{sign}1 died"} for sign in "＝＋－＠"))
    eventdet("detect a.jsonl -o out.csv")
    assert [row["sentence"][:2] for row in read_csv("out.csv")] == ["'＝", "'＋", "'－", "'＠"]


def test_a_gzipped_output_unpacks_to_its_own_name(eventdet):
    eventdet("detect -o out.csv.gz", TEXT)
    assert Path("out.csv.gz").read_bytes()[10:].startswith(b"out.csv\0")


@pytest.mark.parametrize("inputs", ["in", "in/a.txt in/b.txt in/c.csv in/d in/e.txt"])
def test_files_that_cannot_be_read_are_bad_records(eventdet, save, inputs):
    save("in/a.txt", TEXT)
    save("in/e.txt", TEXT)
    Path("in/b.txt").symlink_to("gone.txt")
    Path("in/c.csv").write_bytes(gzip.compress(b"text"))
    Path("in/d").symlink_to("d")
    assert "b.txt is a broken link" in eventdet(f"detect {inputs}").err
    run = eventdet(f"detect {inputs} --skip-bad")
    assert [Path(record["id"]).name for record in run.records] == ["a.txt", "e.txt"]
    assert (run.code, run.err.splitlines()[-1]) == (0, "Bad records skipped: 3")


def test_a_link_to_a_folder_above_repeats_nothing(eventdet, save):
    save("in/a.txt", TEXT)
    Path("in/again").symlink_to(".")
    assert len(eventdet("detect in --skip-bad").records) == 1


def test_a_record_that_a_component_refuses_is_a_bad_record(eventdet, save, monkeypatch):
    detector = type(get_detector(load_pipeline("general")))
    detect = detector.__call__

    def detect_with_entities(self, doc):
        read_entities(doc, "entities")
        return detect(self, doc)

    monkeypatch.setattr(detector, "__call__", detect_with_entities)
    good = {"text": TEXT, "entities": []}
    save("a.jsonl", good, "{", {"text": TEXT}, good)
    run = eventdet("detect a.jsonl --skip-bad")
    assert [(r["id"], r["spans"]) for r in run.records] == [(f"a.jsonl:{n}", SPANS) for n in (1, 4)]
    assert "Skipped a.jsonl:3: This model needs entities" in run.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
@pytest.mark.parametrize("format_", FORMATS)
def test_a_name_that_is_not_utf8_is_spelt_out(eventdet, save, format_):
    name = os.fsdecode(b"caf\xe9")
    save(f"{name}/{name}.txt", TEXT)
    save(f"{name}/{name}.ann")
    save(f"{name}/{name}.jsonl", {"text": TEXT}, "{")
    run = eventdet(f"detect {name} --skip-bad --format {format_} -o {name}.out")
    assert run.code == 0
    assert "caf\\udce9.jsonl:2: not valid JSON" in run.err
    if format_ in ("jsonl", "parquet", "docbin"):
        first, second = eventdet(f"detect {name}.out --input-format {format_}").records
        assert (first["id"], second["id"]) == ("caf\\udce9", "caf\\udce9/caf\\udce9.jsonl:1")


def test_length_limit_is_above_spacys(eventdet):
    assert eventdet("detect", "a" * 10**6 + " died").records[0]["spans"][0]["start"] == 10**6 + 1
    assert "over the limit of 10,000,000" in eventdet("detect", "a " * MAX_LENGTH).err


@pytest.mark.parametrize("name", NAMES)
def test_a_resumed_run_equals_an_unbroken_one(eventdet, save, monkeypatch, name):
    monkeypatch.setattr(records, "CHARACTERS_PER_BATCH", 200)
    good = [{"id": number, "text": TEXT} for number in range(9)]
    save("a.jsonl", *good[:5], "{", *good[6:])
    assert eventdet(f"detect a.jsonl -o {name}").code == 1
    assert not Path(name).exists()
    with open(f"{name}.partial", "ab") as file:
        file.write(b'{"half a li')

    save("a.jsonl", *good[1:])
    assert "first 5 records have changed" in eventdet(f"detect a.jsonl -o {name} --resume").err
    save("a.jsonl", *good)
    assert "threshold was None" in eventdet(f"detect a.jsonl -o {name} --resume --threshold 1").err
    assert "Documents read: 9" in eventdet(f"detect a.jsonl -o {name} --resume").err

    eventdet(f"detect a.jsonl -o whole/{name}")
    read = gzip.decompress if name.endswith(".gz") else bytes
    assert read(Path(name).read_bytes()) == read(Path("whole", name).read_bytes())
    assert {path.name for path in Path().iterdir()} == {"a.jsonl", name, "whole"}


def test_strings_stop_piling_up(monkeypatch):
    monkeypatch.setattr("spacy_eventdet.pipeline.vocabulary._CACHED_WORDS", 10)
    nlp, sizes = load_pipeline("general"), []
    for prefix in "abc":
        texts = [f"{prefix}{number} died" for number in range(50)]
        found = records.detect_records(nlp, texts, is_shared=False)
        assert [row["text"] for (row,) in found] == texts
        sizes.append(len(nlp.vocab.strings))
    assert sizes[0] == sizes[2]


def test_types_lists_typical_triggers(eventdet):
    assert "Attack 42 attacked, fired" in " ".join(eventdet("types").out.split())
