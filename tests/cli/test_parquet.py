import json
import math
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_eventdet.formats import arrow, parquet, read_texts

pytestmark = pytest.mark.usefixtures("fixed_model")

TEXT = "Two died."
SPANS = [{"start": 4, "end": 8, "label": "Life:Die", "score": 0.8}]
TYPED = {
    "small": (3, pa.uint8()),
    "single": (0.1, pa.float32()),
    "infinite": (math.inf, pa.float64()),
    "moment": (1_700_000_000_123_456_789, pa.timestamp("ns", "Europe/Paris")),
    "naive": (1_700_000_000_123, pa.timestamp("ms")),
    "day": (date(2024, 3, 1), pa.date32()),
    "time": (123_456_789, pa.time64("ns")),
    "duration": (5, pa.duration("ns")),
    "price": (Decimal("1.50"), pa.decimal128(9, 2)),
    "blob": (b"\xff\0", pa.binary()),
    "uuid": (UUID(int=7).bytes, pa.uuid()),
    "category": ("a", pa.dictionary(pa.int32(), pa.string())),
    "vector": ([1.0, 2.0], pa.list_(pa.float32())),
    "counts": ([(1, date(2024, 3, 1))], pa.map_(pa.int8(), pa.date32())),
    "parts": ([{"b": b"\xff"}, None], pa.large_list(pa.struct({"b": pa.binary()}))),
    "meta": ({"on": date(2024, 3, 1), "n": 1}, pa.struct({"on": pa.date32(), "n": pa.int16()})),
    "nothing": (None, pa.int16()),
}


@pytest.fixture
def typed(eventdet):
    columns = {name: pa.array([value, None], type_) for name, (value, type_) in TYPED.items()}
    pq.write_table(pa.table({"text": [TEXT, None], **columns}), "a.parquet")
    return pq.read_table("a.parquet")


def test_columns_keep_their_types_and_values(eventdet, typed):
    assert eventdet("detect a.parquet -o o.parquet").code == 0
    table = pq.read_table("o.parquet")
    assert table.select(["id", "text", "spans"]).to_pylist() == [
        {"id": "a.parquet#1", "text": TEXT, "spans": SPANS},
        {"id": "a.parquet#2", "text": "", "spans": []},
    ]
    assert [name for name in TYPED if not table[name].equals(typed[name])] == []


def test_every_output_takes_every_type(eventdet, typed):
    record = eventdet("detect a.parquet").records[0]
    assert [record[name] for name in ("moment", "day", "price", "blob", "uuid")] == [
        *("2023-11-14 23:13:20.123456789+0100", "2024-03-01", "1.50", "/wA=", str(UUID(int=7)))
    ]
    for name in ("o.csv", "o.html", "o.spacy"):
        assert eventdet(f"detect a.parquet -o {name}").code == 0


def test_nested_text_and_id_and_a_taken_name(eventdet):
    data = pa.struct({"text": pa.string(), "key": pa.int16(), "n": pa.int8()})
    columns = {"data": pa.array([{"text": TEXT, "key": 5, "n": 1}], data)}
    pq.write_table(pa.table({**columns, "spans": pa.array([2], pa.uint8())}), "a.parquet")
    assert "--text-field data.text" in eventdet("detect a.parquet").err
    eventdet("detect a.parquet --text-field data.text --id-field data.key -o o.parquet")
    table = pq.read_table("o.parquet")
    assert table.to_pylist() == [
        {"id": 5, "text": TEXT, "spans": SPANS, "data": {"n": 1}, "input_spans": 2}
    ]
    assert [table[name].type for name in ("id", "data", "input_spans")] == [
        *(pa.int16(), pa.struct({"n": pa.int8()}), pa.uint8())
    ]


@pytest.mark.parametrize("row_group", [1, 10_000])
def test_json_fields_get_a_type_or_become_text(eventdet, save, monkeypatch, row_group):
    monkeypatch.setattr(arrow, "_CHARACTERS_PER_ROW_GROUP", row_group)
    first = {"id": 1, "n": 1, "mixed": "a", "huge": 2**70, "empty": {}, "meta": {"a": 1}}
    second = {"n": 1.5, "mixed": [1], "late": True, "meta": {"b": "x"}}
    save("a.jsonl", {"text": TEXT, "exact": 2**60 + 1} | first, {"text": "", "exact": 0.5} | second)
    eventdet("detect a.jsonl -o o.parquet")
    assert pq.read_table("o.parquet").drop_columns(["text", "spans"]).to_pydict() == {
        "id": ["1", "a.jsonl:2"],
        "exact": [str(2**60 + 1), "0.5"],
        "n": [1.0, 1.5],
        "mixed": ["a", "[1]"],
        "huge": [str(2**70), None],
        "empty": ["{}", None],
        "meta": [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        "late": [None, True],
    }


def test_files_with_different_columns_lose_no_value(eventdet, save):
    pq.write_table(pa.table({"text": [TEXT], "n": pa.array([1], pa.int8())}), "a.parquet")
    pq.write_table(pa.table({"text": [TEXT], "n": [300], "more": [True]}), "b.parquet")
    save("c.jsonl", {"text": TEXT, "n": 1.5})
    eventdet("detect a.parquet b.parquet c.jsonl -o o.parquet")
    assert pq.read_table("o.parquet")["n"].to_pylist() == [1, 300, 1.5]
    eventdet("detect a.parquet b.parquet -o o.parquet")
    assert pq.read_table("o.parquet")["n"].to_pylist() == [1, 300]
    assert pq.read_table("o.parquet")["more"].to_pylist() == [None, True]


def test_events_keep_their_details(tmp_path):
    argument = {"start": 0, "end": 3, "role": "patient", "score": 0.7}
    spans = [SPANS[0] | {"factuality": "actual", "arguments": [argument]}]
    records = [{"id": 1, "text": "", "spans": []}, {"id": 2, "text": TEXT, "spans": spans}]
    parquet.export([{"json": json.dumps(record)} for record in records], tmp_path / "o.parquet")
    assert pq.read_table(tmp_path / "o.parquet").to_pylist() == records


def test_bad_rows_and_files_are_named_or_skipped(eventdet, save):
    texts = pa.array([TEXT.encode(), b"caf\xe9", b"!" * 9000, TEXT.encode()])
    Path("in").mkdir()
    pq.write_table(pa.table({"text": texts.view(pa.string())}), "in/a.parquet")
    Path("in/b.parquet").write_bytes(Path("in/a.parquet").read_bytes()[:-20])
    assert "a.parquet#2: a string in this row is not UTF-8" in eventdet("detect in").err
    run = eventdet("detect in --skip-bad -o o.parquet")
    assert "b.parquet is damaged" in run.err
    assert [id_[-2:] for id_ in pq.read_table("o.parquet")["id"].to_pylist()] == ["#1", "#4"]


def test_a_resumed_run_keeps_the_types(eventdet):
    days = pa.array([1, 2, 3], pa.date32())
    pq.write_table(pa.table({"text": [TEXT, "!" * 9000, TEXT], "day": days}), "a.parquet")
    assert eventdet("detect a.parquet -o o.parquet").code == 1
    assert eventdet("detect a.parquet -o o.parquet --resume --skip-bad").code == 0
    assert pq.read_table("o.parquet")["day"].chunk(0) == days.take([0, 2])


def test_it_is_raw_text_for_training(typed):
    assert list(read_texts(Path("a.parquet"))) == [TEXT]


@pytest.mark.parametrize("arguments", ["a.parquet", "-o o.parquet"])
def test_the_extra_is_named_before_any_work(eventdet, typed, monkeypatch, arguments):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert '".[parquet]"' in eventdet(f"detect {arguments}", TEXT).err
    assert [path.name for path in Path().iterdir()] == ["a.parquet"]
