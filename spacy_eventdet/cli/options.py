"""Arguments and options that several commands share."""

import csv
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from ..errors import EventDetError
from ..formats.options import Empty, InputFormat, Offsets, ReadOptions

MODEL_HELP = "A shipped model, a pipeline folder or an installed pipeline."


def _check_encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise BadParameter(f"{name!r} is unknown. Try utf-8, utf-16 or cp1252.") from None
    return name


Model = Annotated[str, Argument(help=MODEL_HELP)]
Labelled = Annotated[Path, Argument(help="Labelled documents: a file or a folder.")]
Threshold = Annotated[
    float | None, Option(min=0, max=1, help="The lowest score to report. [default: the model's]")
]
Encoding = Annotated[
    str | None,
    Option(callback=_check_encoding, help="For files that are not Unicode, such as cp1252."),
]
TextField = Annotated[str, Option(help="The field or column that holds the text.")]
LabelledFormat = Annotated[
    InputFormat | None,
    Option("--format", metavar="NAME", help="The annotation format. [default: from the files]"),
]
TriggerTypes = Annotated[
    list[str] | None,
    Option("--types", metavar="A,B", help="The labels that mark triggers. [default: all]"),
]
EmptyDocuments = Annotated[
    Empty | None,
    Option(
        "--empty", help="Whether documents with no annotation have no events or are unlabelled."
    ),
]
SkipBad = Annotated[
    bool, Option("--skip-bad", help="Go on without bad annotations. None is learnt as 'no event'.")
]
OffsetCounting = Annotated[
    Offsets | None,
    Option(
        "--offsets",
        metavar="NAME",
        help="How offsets count: characters or utf-16, with -lf or -crlf after it if line ends "
        "were converted. [default: from the files]",
    ),
]
TagNames = Annotated[
    str | None, Option(metavar="O,B-A,I-A", help="For tags that are numbers: their names, from 0.")
]
ModelOutput = Annotated[Path, Option("--output", "-o", help="The folder for the new pipeline.")]
SchemaFile = Annotated[
    Path, Argument(help="YAML or JSON with each type's keywords: 'Layoff: [lay off, job cuts]'.")
]
RawText = Annotated[Path, Argument(help="Raw text to choose from: a file, a folder or -.")]
RawFormat = Annotated[
    InputFormat | None, Option(metavar="NAME", help="The format of RAW. [default: from the files]")
]
Base = Annotated[str, Option(help="The model to start from.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a pipeline that is there.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]


def parse_types(values: list[str] | None, option: str = "--types") -> frozenset[str] | None:
    """`--types A,B`, which may be repeated. A name with a comma is in double quotes."""
    if values is None:
        return None
    rows = csv.reader("\n".join(values).splitlines(), skipinitialspace=True)
    names = frozenset(name.strip() for row in rows for name in row) - {""}
    if not names:
        raise EventDetError(f"{option} is empty. Give names with commas between, or leave it out.")
    return names


def read_options(
    format_: InputFormat | None,
    types: list[str] | None,
    empty: Empty | None,
    text_field: str,
    encoding: str | None,
    *,
    skip_bad: bool = False,
    offsets: Offsets | None = None,
    tag_names: str | None = None,
) -> ReadOptions:
    """How to read labelled data."""
    return ReadOptions(
        format=format_,
        types=parse_types(types),
        empty=empty,
        text_field=text_field,
        encoding=encoding,
        skip_bad=skip_bad,
        offsets=offsets,
        tag_names=tuple(name.strip(" []'\"") for name in tag_names.split(","))
        if tag_names
        else None,
    )


def check_not_input(output: Path | None, inputs: list[Path]) -> None:
    if output and output.exists() and any(p.exists() and p.samefile(output) for p in inputs):
        raise EventDetError(f"{output} is also an input. Choose another name for the output.")
