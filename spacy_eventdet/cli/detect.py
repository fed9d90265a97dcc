"""`eventdet detect`"""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..data.document import Document, Record
from ..errors import EventDetError
from ..formats.files import STDIN, escape_undecoded, find_files, name_of
from ..formats.items import Item
from ..formats.options import InputFormat, ReadOptions
from ..formats.reading import read_documents
from ..formats.writers.journal import Journal
from ..models import Request
from ..records import batch_items
from . import options as shared
from . import outputs, terminal
from .cells import harmless
from .outputs import OutputFormat, Write, is_stream, is_terminal
from .progress import Progress
from .workers import Job, run_batches


def detect(
    inputs: Annotated[
        list[Path] | None,
        Argument(help="Text, JSONL, CSV, Parquet or DocBin files, or folders. [default: stdin]"),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help=f"{shared.MODEL_HELP} May be repeated. [default: general]"),
    ] = None,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help="A .jsonl, .csv, .tsv, .parquet, .html or .spacy file.",
            show_default=False,
        ),
    ] = STDIN,
    format_: Annotated[
        OutputFormat | None, Option("--format", help="The output's format. [default: by suffix]")
    ] = None,
    threshold: shared.Threshold = None,
    types: Annotated[list[str] | None, Option(metavar="A,B", help="Only these types.")] = None,
    other: Annotated[
        bool, Option("--other", help="Also report events of none of the model's types, as Other.")
    ] = False,
    details: Annotated[
        bool, Option("--details", help="Add each event's participants and factuality.")
    ] = False,
    factuality: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Only events that are actual, planned, possible or negated. Implies --details.",
        ),
    ] = None,
    only_events: Annotated[
        bool, Option("--only-events", help="Leave out documents with no events.")
    ] = False,
    input_format: Annotated[
        InputFormat | None,
        Option(metavar="NAME", help="Such as text, lines, jsonl or csv. [default: from the files]"),
    ] = None,
    text_field: shared.TextField = "text",
    id_field: Annotated[
        str | None, Option(help="The field or column that holds the id. [default: id]")
    ] = None,
    encoding: shared.Encoding = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Report and count bad records instead of stopping.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Take up an unfinished run to the same --output.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an --output that was edited, or is another file.")
    ] = False,
    n_process: Annotated[int, Option(min=1, help="The number of processes.")] = 1,
) -> None:
    """Find the events in documents. Prints a table on a terminal, and JSONL into a pipe."""
    if not inputs and sys.stdin.isatty():
        raise EventDetError("There is no input. Name files or folders, or pipe text in.")
    if resume and is_stream(output):
        raise EventDetError("--resume needs a file to take up. Give --output.")
    inputs = inputs or [STDIN]
    files = [file for path in inputs for file in find_files(path)[0]]
    output_format = outputs.choose_format(output, format_)
    outputs.check_usable(output, output_format)
    outputs.check_apart(output, files if input_format else inputs, files)
    options = ReadOptions(
        format=input_format, encoding=encoding, text_field=text_field, id_field=id_field
    )
    request = Request(
        tuple(models or ["general"]),
        threshold=threshold,
        types=_parse_names(types, "--types"),
        other_events=other or None,
        details=details,
        factuality=_parse_names(factuality, "--factuality"),
    )
    as_table = format_ is None and is_terminal(output)
    job = Job(
        request, terminal.to_rows if as_table else outputs.FORMATS[output_format], only_events
    )
    export = outputs.choose_export(output_format, job, inputs, files, options)

    # Lines printed to the same terminal would tear the bar.
    progress = Progress(files, show=sys.stderr.isatty() and not is_terminal(output))
    items = _read(inputs, replace(options, on_open=progress.on_open))
    with progress.bar:
        if is_stream(output):
            with (
                terminal.write_table(has_details=request.has_details)
                if as_table
                else outputs.write_to_stream(output, export)
            ) as write:
                skipped = _run(job, items, write, progress, n_process, skip_bad)
        else:
            run = {"format": output_format, "only_events": only_events, **_settings(job)}
            journal = Journal(outputs.resolve(output), run, overwrite=overwrite)
            with journal.claim():
                if resume:
                    journal.resume()
                journal.skip_done(items)
                progress.advance(journal.state.items)
                _run(job, items, journal.append, progress, n_process, skip_bad)
                journal.finish(export)
            skipped = journal.state.skipped
    if not is_stream(output):
        read = progress.documents - skipped
        print(f"Wrote {name_of(output)}. Documents read: {read:,}", file=sys.stderr)
    if skipped:
        print(f"Bad records skipped: {skipped:,}", file=sys.stderr)


def _parse_names(values: list[str] | None, option: str) -> tuple[str, ...] | None:
    names = shared.parse_types(values, option)
    return None if names is None else tuple(sorted(names))


def _settings(job: Job) -> Record:
    """What a resumed run must share with the one that it takes up, as JSON gives it back."""
    request = job.request
    return {
        "threshold": request.threshold,
        "types": request.types and list(request.types),
        "other_events": request.other_events,
        "details": request.has_details,
        "factuality": request.factuality and list(request.factuality),
        # One model's name is not in the rows, so it may be moved.
        "list of models": request.names if "model" in request.event_fields else None,
        "model": job.model_checksum(),
    }


def _read(inputs: list[Path], options: ReadOptions) -> Iterator[Item]:
    for path in inputs:
        for item in read_documents(path, options):
            if isinstance(item, Document) and isinstance(item.id, str):
                item.id = escape_undecoded(item.id)  # it may be a file's name
            yield item


def _run(
    job: Job,
    items: Iterator[Item],
    write: Write,
    progress: Progress,
    n_process: int,
    skip_bad: bool,
) -> int:
    """Returns how many bad records were skipped."""
    skipped = 0
    # The empty batch loads the model, so that a wrong setting is found before any input is read.
    batches = chain([[]], batch_items(items))
    with closing(run_batches(job, batches, n_process)) as finished:
        for batch, results in finished:
            errors = [result for result in results if isinstance(result, EventDetError)]
            count = results.index(errors[0]) if errors and not skip_bad else len(batch)
            lines = b"".join(result for result in results[:count] if isinstance(result, bytes))
            if count:
                write(batch[:count], lines, len(errors) if skip_bad else 0)
            for error in errors:
                message = harmless(escape_undecoded(str(error)))
                if not skip_bad:
                    raise EventDetError(f"{message} To pass over bad records, give --skip-bad.")
                progress.bar.write(f"Skipped {message}", file=sys.stderr)
            skipped += len(errors)
            progress.advance(count)
    return skipped
