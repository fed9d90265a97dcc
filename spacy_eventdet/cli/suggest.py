"""`eventdet suggest`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from spacy.cli._util import parse_config_overrides
from typer import Context, Option

from ..data.document import Document
from ..errors import EventDetError
from ..formats import Account, ReadOptions, read_gold
from ..formats.files import replacing, suffix, walk
from ..formats.gold.acceptance import MARKER, UNCHECKED
from ..formats.writers.stamp import is_stamped, stamp
from ..keywords import read_schema
from ..suggesting.adviser import Adviser, with_labelled_types
from ..suggesting.archive import Archive
from ..suggesting.exports import Tool, label_studio_config, write_suggestions
from ..suggesting.models import Trainer
from . import options as shared

MAX_COUNT = 10_000


def suggest(
    context: Context,
    schema: shared.SchemaFile,
    raw: shared.RawText,
    output: Annotated[
        Path, Option("--output", "-o", help="The file to write; for brat, a folder.")
    ],
    labels: Annotated[
        list[Path] | None, Option(help="What is labelled so far, in any format. Repeatable.")
    ] = None,
    count: Annotated[int, Option(min=1, max=MAX_COUNT, help="How many sentences.")] = 50,
    format_: Annotated[Tool, Option("--format", help="The tool to write for.")] = "jsonl",
    base: shared.Base = "general",
    seed: int = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an edited file.")] = False,
    input_format: shared.RawFormat = None,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    skip_bad: shared.SkipBad = False,
    offsets: shared.OffsetCounting = None,
) -> None:
    """Choose the sentences that are most worth labelling next, and suggest their triggers."""
    trainer = Trainer(base, {"system.seed": seed, **parse_config_overrides(context.args)})
    trainer.check()
    keywords = read_schema(schema)
    inputs = [schema, raw, *(labels or ())]
    shared.check_not_input(output, [file for path in inputs for file in walk(path)])
    _check_free(output, format_, overwrite)
    options = shared.read_options(
        None, types, empty, "text", encoding, skip_bad=skip_bad, offsets=offsets
    )
    labelled = [document for path in labels or () for document in _read(path, options)]
    keywords = with_labelled_types(keywords, {e.label for d in labelled for e in d.events or ()})
    options = ReadOptions(format=input_format, text_field=text_field, encoding=encoding)
    adviser = Adviser(Archive.read(raw, keywords, options, seed=seed), trainer, seed)
    if missing := adviser.missing_keywords(keywords):
        print(f"{raw} does not have these keywords: {', '.join(missing)}.", file=sys.stderr)
    adviser.learn(labelled)
    if not (suggestions := adviser.suggest(keywords, labelled, count)):
        raise EventDetError(f"Every sentence of {raw} is labelled already. Give more raw text.")
    with replacing(output) as draft:
        write_suggestions(suggestions, list(keywords), draft, format_)
    if output.is_file():
        stamp(output)
    how = "a model of the labels" if adviser.nlp else "the keywords"
    print(f"Wrote {len(suggestions):,} sentences to {output}, chosen by {how}.")
    if len(suggestions) < count:
        print(f"{raw} has no others that are new.")
    print(_next_step(format_, list(keywords), output))


def _check_free(output: Path, tool: Tool, overwrite: bool) -> None:
    """People label in these files, so what is there may be the only copy."""
    ending = ".json" if tool == "label-studio" else ".jsonl"
    if tool == "brat":
        if output.is_file() or any(output.glob("*")):
            raise EventDetError(f"{output} is in use. Give a new or empty folder for brat.")
    elif output.is_dir() or suffix(output) != ending:
        raise EventDetError(f"{output}: for --format {tool}, name a file that ends in {ending}.")
    elif output.exists() and output.stat().st_size and not (overwrite or is_stamped(output)):
        raise EventDetError(f"{output} may hold labels. Choose another name, or give --overwrite.")


def _read(path: Path, options: ReadOptions) -> list[Document]:
    documents = read_gold(path, options, account := Account())
    print(f"{path}:", *account.summary(), sep="\n  ", file=sys.stderr)
    return documents


def _next_step(tool: Tool, types: list[str], output: Path) -> str:
    if tool == "label-studio":
        return f"Import it into a project with this interface:\n{label_studio_config(types)}"
    if tool == "prodigy":
        command = ["prodigy", "spans.manual", "events", "blank:en", str(output)]
        return f"To label it: {shlex.join([*command, '--label', ','.join(types)])}"
    if tool == "jsonl":
        return f'A line counts as labelled once you change its spans or delete "{UNCHECKED}".'
    return f"A sentence counts as labelled once you delete its {MARKER} span."
