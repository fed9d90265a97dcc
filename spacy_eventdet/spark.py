"""Events from a Spark DataFrame. It needs pyspark, which is imported only when it is used."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from spacy.util import is_package
from threadpoolctl import threadpool_limits

from .data.document import Document, Record
from .errors import EventDetError, require
from .formats.fields import find_field, no_such_field
from .models import Models, Request
from .records import detect_records, load_models
from .shipped import shipped_models

if TYPE_CHECKING:
    from pyarrow import DataType, RecordBatch
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class _Job:
    request: Request
    # Workers outlive a job, and a folder may have been saved again since they loaded it.
    saved_at: tuple[int, ...]


def detect_events(
    frame: "DataFrame",
    model: str | Path | Iterable[str | Path] = "general",
    *,
    text_column: str = "text",
    threshold: float | None = None,
    types: Iterable[str] | None = None,
    other_events: bool | None = None,
    details: bool = False,
    factuality: Iterable[str] | None = None,
    skip_bad: bool = False,
) -> "DataFrame":
    """One row an event: the frame's other columns, then type, trigger, start, end and score.

    model: A shipped model, an installed pipeline, or a folder that every machine has at that path.
        A list of several adds the column `model`.
    threshold, types, other_events: The detector's settings. None leaves the model's own.
    details: Add `factuality`, and `arguments`: a list of role, text, start, end and score.
    factuality: Keep only the events that have one of these values. It implies `details`.
    skip_bad: A text past the limits gives a row with the reason in an `error` column, and no
        event, instead of failing the job.
    """
    functions = require("pyspark.sql.functions", extra="spark")
    require("pyarrow", extra="spark")
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StructType

    text_index = _find_text_column(frame, text_column)
    located = list(map(_locate, [model] if isinstance(model, str | Path) else model))
    request = Request(
        tuple(name for name, _ in located),
        threshold=threshold,
        types=_as_tuple(types),
        other_events=other_events,
        details=details,
        factuality=_as_tuple(factuality),
    )
    job = _Job(request, tuple(saved_at for _, saved_at in located))
    _load(job)  # so that a wrong name or setting is found before the job starts

    # Columns go by position, since their own names may repeat or hold dots.
    carried = [f"column_{index}" for index in range(len(frame.columns))]
    numbered = frame.toDF(*carried)
    text = functions.make_valid_utf8(carried.pop(text_index))
    schema = StructType([numbered.schema[name] for name in carried])
    events_type = _events_type(request, skip_bad)
    per_text = numbered.select(*carried, text.alias("text")).mapInArrow(
        partial(_detect_batches, job, skip_bad),
        schema.add("events", from_arrow_type(events_type)),
    )
    names = [name for index, name in enumerate(frame.columns) if index != text_index]
    names = _avoid_clashes(names, events_type.value_type.names)
    columns = [functions.col(old).alias(new) for old, new in zip(carried, names, strict=True)]
    # Spark makes the rows, so a wide column is not copied here for each of its events.
    return per_text.select(*columns, functions.inline("events"))


def _find_text_column(frame: "DataFrame", wanted: str) -> int:
    if (name := find_field(frame.columns, wanted)) is None:
        raise no_such_field("The DataFrame", wanted, frame.columns, "text_column")
    if frame.columns.count(name) > 1:
        raise EventDetError(f"The DataFrame has several {name!r} columns. Rename all but one.")
    if (kind := frame.schema[name].dataType.typeName()) != "string":
        raise EventDetError(f"The column {name!r} holds {kind}, not text. Cast it to string.")
    return frame.columns.index(name)


def _avoid_clashes(names: list[str], ours: list[str]) -> list[str]:
    """As for the command's fields, a taken name becomes input_NAME; but Spark ignores case."""
    taken, renamed = set(ours), []
    for name in names:
        while name.lower() in taken:
            name = f"input_{name}"
        taken.add(name.lower())
        renamed.append(name)
    return renamed


def _locate(model: str | Path) -> tuple[str, int]:
    """A name that holds in any working directory and, for a folder, when it was last saved."""
    name, folder = str(model), Path(model).absolute()
    if name in shipped_models() or is_package(name) or not (folder / "config.cfg").exists():
        return name, 0
    return str(folder), max(file.stat().st_mtime_ns for file in folder.rglob("*"))


@lru_cache(1)
def _load(job: _Job) -> Models:
    return load_models(job.request)


def _as_tuple(names: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if names is None else (names,) if isinstance(names, str) else tuple(names)


def _events_type(request: Request, skip_bad: bool) -> "DataType":
    """It depends on the call alone, and not on the model's roles."""
    import pyarrow

    text, offset = pyarrow.string(), pyarrow.int32()
    scored = {"start": offset, "end": offset, "score": pyarrow.float64()}
    arguments = pyarrow.list_(pyarrow.struct({"role": text, "text": text, **scored}))
    fields = {"type": text, "trigger": text, **scored}
    fields |= {name: arguments if name == "arguments" else text for name in request.event_fields}
    return pyarrow.list_(pyarrow.struct(fields | ({"error": text} if skip_bad else {})))


def _detect_batches(
    job: _Job, skip_bad: bool, batches: Iterable["RecordBatch"]
) -> Iterator["RecordBatch"]:
    """On a worker: replace each batch's last column, the texts, by lists of their events."""
    import pyarrow
    from pyspark import TaskContext

    models, task, events_type = _load(job), TaskContext.get(), _events_type(job.request, skip_bad)
    for batch in batches:
        last = batch.num_columns - 1
        texts = (cell.as_py() or "" for cell in batch.column(last))
        documents = (Document(text, f"The text that starts {text[:40]!r}") for text in texts)
        with threadpool_limits(task.cpus() if task else 1):
            events = [
                _events(result, skip_bad)
                for result in detect_records(models, documents, is_shared=False)
            ]
        yield batch.set_column(last, "events", pyarrow.array(events, events_type))


def _events(result: list[Record] | EventDetError, skip_bad: bool) -> list[Record]:
    if isinstance(result, EventDetError):
        if skip_bad:
            return [{"error": str(result)}]
        raise EventDetError(f"{result} To pass over such texts, give skip_bad=True.")
    (record,) = result
    text = record["text"]
    for span in record["spans"]:
        span.update(type=span["label"], trigger=text[span["start"] : span["end"]])
        for argument in span.get("arguments", ()):
            argument["text"] = text[argument["start"] : argument["end"]]
    return record["spans"]
