"""Between Arrow's typed columns and the plain values of JSON. Importing this needs pyarrow."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet
from pyarrow import types as kinds

from ..batching import batch_by_length
from ..data.document import Record

_CHARACTERS_PER_ROW_GROUP = 2**23
# Objects whose keys are data, such as word counts, would make a struct that grows without end.
_LONGEST_TYPE = 10_000
_MISFIT = (pa.ArrowException, OverflowError, TypeError, ValueError)

_EXTENT = {"start": pa.int32(), "end": pa.int32()}
_EVENT = {**_EXTENT, "label": pa.string(), "score": pa.float64()}
_ARGUMENT = {**_EXTENT, "role": pa.string(), "score": pa.float64()}
_OPTIONAL = {
    "model": pa.string(),
    "factuality": pa.string(),
    "arguments": pa.list_(pa.struct(_ARGUMENT)),
}

# For each column, its type; or None if its values share none, and are written as text.
Columns = dict[str, pa.DataType | None]


def to_records(batch: pa.RecordBatch) -> list[Record | None]:
    """The rows, with dates and times as text. A row with a string that is not UTF-8 is None."""
    columns = [column.cast(_readable(column.type)) for column in batch.columns]
    try:
        return pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()
    except UnicodeDecodeError:
        if len(batch) == 1:
            return [None]
        return [row for index in range(len(batch)) for row in to_records(batch.slice(index, 1))]


def to_plain(value: Any) -> Any:
    """What every output can hold: bytes become base64, and decimals and UUIDs become text."""

    def spell(other: Any) -> str:
        return b64encode(other).decode() if isinstance(other, bytes) else str(other)

    return json.loads(json.dumps(value, default=spell))


def unpack_structs(types: Record) -> Record:
    """With each struct as a dict of its fields' types, the types have the shape of a record."""
    return {
        name: unpack_structs({f.name: f.type for f in type_}) if kinds.is_struct(type_) else type_
        for name, type_ in types.items()
    }


def write(
    lines: Callable[[], Iterable[str]],
    path: Path,
    declared: Iterable[Record],
    event_fields: Iterable[str],
) -> None:
    """Write the records that `lines` gives as JSON, each time it is called, to a Parquet file."""

    def batches() -> Iterator[list[Record]]:
        for batch in batch_by_length(lines(), _CHARACTERS_PER_ROW_GROUP):
            yield list(map(json.loads, batch))

    columns = _choose_types(batches(), declared, set(event_fields))
    while (misfit := _write(batches(), path, columns)) is not None:
        columns[misfit] = None


def _choose_types(
    batches: Iterable[list[Record]], declared: Iterable[Record], event_fields: set[str]
) -> Columns:
    columns: Columns = {"id": pa.null(), "text": pa.string(), "spans": None}
    known = {"text", "spans"}
    for types in declared:
        for name, type_ in types.items():
            if type_ is not None:
                _widen(columns, name, _pack_struct(type_))
                known.add(name)
    for batch in batches:
        event_fields.update(name for record in batch for span in record["spans"] for name in span)
        for name in {name: None for record in batch for name in record if name not in known}:
            _widen(columns, name, _infer([record.get(name) for record in batch]))
    optional = {name: type_ for name, type_ in _OPTIONAL.items() if name in event_fields}
    columns["spans"] = pa.list_(pa.struct(_EVENT | optional))
    if columns["id"] == pa.null():
        columns["id"] = pa.string()
    return columns


def _infer(values: list[Any]) -> pa.DataType | None:
    try:
        return pa.array(values).type
    except _MISFIT:
        return None


def _widen(columns: Columns, name: str, type_: pa.DataType | None) -> None:
    """Make a column's type hold this one's values too, if any type does."""
    so_far, columns[name] = columns.get(name, pa.null()), None
    if so_far is not None and type_ is not None and len(str(so_far)) < _LONGEST_TYPE:
        schemas = [pa.schema({name: so_far}), pa.schema({name: type_})]
        with suppress(*_MISFIT):
            columns[name] = pa.unify_schemas(schemas, promote_options="permissive").types[0]


def _write(batches: Iterable[list[Record]], path: Path, columns: Columns) -> str | None:
    """Stops at a column whose values do not fit its type, and returns its name."""
    for name, type_ in columns.items():
        # Parquet has no struct without fields, which is the type of {}.
        if "struct<>" in str(type_) or len(str(type_)) > _LONGEST_TYPE:
            return name
    schema = pa.schema({n: pa.string() if t is None else t for n, t in columns.items()})
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in batches:
            arrays = []
            for name, type_ in columns.items():
                try:
                    arrays.append(_to_array([record.get(name) for record in batch], type_))
                except _MISFIT:
                    if type_ is None:
                        raise
                    return name
            writer.write_table(pa.table(arrays, schema=schema))
    return None


def _to_array(values: list[Any], type_: pa.DataType | None) -> pa.Array:
    if type_ is None:
        texts = (
            v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values
        )
        return pa.array(texts, pa.string())
    restore = _restorer(type_)
    return pa.array(map(restore, values) if restore else values, type_)


def _pack_struct(type_: Any) -> pa.DataType:
    if isinstance(type_, dict):
        return pa.struct({name: _pack_struct(inner) for name, inner in type_.items()})
    # Each row group numbers its own categories, so they keep no order, and may be many.
    return pa.dictionary(pa.int32(), type_.value_type) if kinds.is_dictionary(type_) else type_


def _is_list(type_: pa.DataType) -> bool:
    return kinds.is_list(type_) or kinds.is_large_list(type_) or kinds.is_fixed_size_list(type_)


def _readable(type_: pa.DataType) -> pa.DataType:
    """Python's own dates and times have no nanoseconds, so Arrow spells them."""
    if kinds.is_struct(type_):
        return pa.struct([field.with_type(_readable(field.type)) for field in type_])
    if kinds.is_map(type_):
        return pa.map_(_readable(type_.key_type), _readable(type_.item_type))
    if _is_list(type_):
        return pa.list_(_readable(type_.value_type))
    if kinds.is_duration(type_):
        return pa.int64()
    return pa.string() if kinds.is_temporal(type_) else type_


def _restorer(type_: pa.DataType) -> Callable[[Any], Any] | None:
    """What undoes `to_records` and `to_plain` for a value of this type; None if nothing need."""
    restore = _restorer_of_present(type_)
    return restore and (lambda value: None if value is None else restore(value))


def _restorer_of_present(type_: pa.DataType) -> Callable[[Any], Any] | None:
    if kinds.is_struct(type_):
        inner = {field.name: restore for field in type_ if (restore := _restorer(field.type))}
        return (lambda v: v | {n: f(v.get(n)) for n, f in inner.items()}) if inner else None
    if kinds.is_map(type_):
        key, item = (_restorer(t) or (lambda v: v) for t in (type_.key_type, type_.item_type))
        return lambda pairs: [(key(k), item(v)) for k, v in pairs]
    if _is_list(type_):
        each = _restorer(type_.value_type)
        return each and (lambda values: list(map(each, values)))
    if kinds.is_dictionary(type_):
        return _restorer(type_.value_type)
    if kinds.is_timestamp(type_) or kinds.is_date(type_):
        return lambda text: pa.scalar(text).cast(type_)
    if kinds.is_time(type_):  # Arrow parses a time only as part of a timestamp
        return lambda text: pa.scalar(f"1970-01-01 {text}").cast("timestamp[ns]").cast(type_)
    if kinds.is_decimal(type_):
        return Decimal
    if type_ == pa.uuid():
        return lambda text: UUID(text).bytes
    return b64decode if "binary" in str(type_) else None
