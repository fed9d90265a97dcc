"""`eventdet train`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import spacy
from spacy.cli._util import parse_config_overrides, show_validation_error
from spacy.tokens import Doc
from typer import Context, Option

from ..data.codec import COMPLETE_FOR, EVENTS_KEY
from ..data.limits import MAX_LENGTH
from ..errors import EventDetError
from ..formats import Account, ReadOptions, check_has_triggers, read_labelled
from ..formats.files import numbered_lines, walk
from ..training.config import find_config, make_config
from ..training.output import check_output, save_pipeline
from ..training.validation import Result, train_best
from . import options as shared
from .tables import print_table


def train(
    context: Context,
    data: shared.Labelled,
    output: shared.ModelOutput,
    dev: Annotated[
        Path | None, Option(help="Labelled data to tune on. [default: held out from DATA]")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="Raw text of your domain. Turns on EKD. Repeatable.")
    ] = None,
    config: Annotated[
        str, Option(help="fast, transformer, paper, wang, wang-transformer, or a file.")
    ] = "fast",
    base: Annotated[
        str | None, Option(help='The model to start from, or "none". [default: the config\'s]')
    ] = None,
    keep_types: Annotated[
        bool | None,
        Option(
            help="Add the data's types to the base's, instead of replacing those. "
            "[default: if --base is given and every document has complete_for]",
            show_default=False,
        ),
    ] = None,
    trigger_words: Annotated[
        Path | None, Option(help="Words and phrases for EKD to mark besides WordNet's, one a line.")
    ] = None,
    seed: Annotated[int | None, Option(help="[default: the config's]")] = None,
    gpu_id: shared.GpuId = -1,
    overwrite: shared.Overwrite = False,
    format_: shared.LabelledFormat = None,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
    skip_bad: shared.SkipBad = False,
    offsets: shared.OffsetCounting = None,
    tag_names: shared.TagNames = None,
) -> None:
    """Train a model on your own event types. Also takes overrides like --training.dropout 0.2."""
    overrides = parse_config_overrides(context.args)
    check_output(output, overwrite=overwrite)
    find_config(config)
    for path in unlabelled or ():
        walk(path)
    if trigger_words and not unlabelled:
        raise EventDetError("--trigger-words is for EKD: give --unlabelled too, or leave it out.")
    if seed is not None:
        overrides["system.seed"] = seed
    options = shared.read_options(
        format_,
        types,
        empty,
        text_field,
        encoding,
        skip_bad=skip_bad,
        offsets=offsets,
        tag_names=tag_names,
    )
    words = None
    if trigger_words:
        lines = numbered_lines(trigger_words, options)
        words = [line.strip() for _, line in lines if line.strip()]
    docs, dev_docs = _read(data, options), _read(dev, options) if dev else None
    if keep_types is None:
        keep_types = bool(base) and all(COMPLETE_FOR in d.spans[EVENTS_KEY].attrs for d in docs)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)  # type: ignore[attr-defined]
    with show_validation_error(hint_fill=False):
        n_words = sum(map(len, docs))
        settings = make_config(
            config,
            overrides,
            n_words=n_words,
            base=base,
            keep_types=keep_types,
            trigger_words=words,
            unlabelled=unlabelled,
            text_field=text_field,
            encoding=encoding,
        )
        result = train_best(settings, docs, dev_docs, gpu_id=gpu_id)
    result.nlp.config["paths"].update(train=str(data), dev=dev and str(dev))
    save_pipeline(result.nlp, output)
    _print_result(result)
    print(f"Saved to {output}. To use it: eventdet detect FILE --model {output}")


def _read(path: Path, options: ReadOptions) -> list[Doc]:
    nlp, account = spacy.blank("en"), Account()
    nlp.max_length = MAX_LENGTH
    docs = list(read_labelled(path, nlp, options=options, account=account))
    check_has_triggers(path, account)
    print(f"{path}:", *account.summary(), sep="\n  ", file=sys.stderr)
    return docs


def _print_result(result: Result) -> None:
    def row(name: str, own: dict[str, Any], lookup: dict[str, Any]) -> list[str]:
        return [
            name,
            *(f"{100 * x:.1f}" for x in (own["p"], own["r"], own["f"], lookup.get("f", 0))),
        ]

    by_type = result.lookup_scores["per_type"]
    rows = [
        row(name, own, by_type.get(name, {})) for name, own in result.scores["per_type"].items()
    ]
    rows.append(row("All types", result.scores, result.lookup_scores))
    print_table(("Type", "P", "R", "F1", "Look-up F1"), rows, aligns="lrrrr")
    if result.note:
        print(result.note)
    low, high = (100 * bound for bound in result.interval)
    print(
        f"F1 {100 * result.scores['f']:.1f} (95% interval {low:.1f} to {high:.1f}) {result.method}."
    )
