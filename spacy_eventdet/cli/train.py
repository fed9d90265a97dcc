"""`eventdet train`"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import spacy
from spacy.cli._util import parse_config_overrides, show_validation_error
from spacy.tokens import Doc
from typer import Argument, Context, Option
from typer.core import TyperCommand

from ..data.codec import COMPLETE_FOR, EVENTS_KEY
from ..data.limits import MAX_LENGTH
from ..errors import EventDetError
from ..formats import Account, ReadOptions, check_has_triggers, read_labelled
from ..formats.files import numbered_lines, walk
from ..keywords import read_schema
from ..loading import find_details
from ..training.config import find_config
from ..training.details import DetailsResult
from ..training.keywords.labelling import KeywordLabels
from ..training.output import check_output, save_pipeline
from ..training.recipe import Recipe
from ..training.validation import Report, Result
from . import options as shared
from .tables import print_table

_OVERRIDES = "spacy_eventdet.overrides"
_OVERRIDE = re.compile(r"--\w+\.")


class TrainCommand(TyperCommand):
    """Typer has no option with an optional value, and would take an override for DATA."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own, overrides, rest = [], ctx.meta.setdefault(_OVERRIDES, []), list(args)
        while rest:
            arg = rest.pop(0)
            has_value = bool(rest) and not re.match(r"--|-o$", rest[0])
            if _OVERRIDE.match(arg):
                overrides += [arg, rest.pop(0)] if has_value and "=" not in arg else [arg]
            else:
                own += [arg, ""] if arg == "--teacher" and not has_value else [arg]
        return super().parse_args(ctx, own)


def train(
    context: Context,
    output: shared.ModelOutput,
    data: Annotated[
        Path | None,
        Argument(help="Labelled documents: a file or a folder. Optional with --keywords."),
    ] = None,
    dev: Annotated[
        Path | None, Option(help="Labelled data to tune on. [default: held out from DATA]")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="Raw text of your domain. Turns on EKD. Repeatable.")
    ] = None,
    keywords: Annotated[
        Path | None,
        Option(
            metavar="SCHEMA", help="YAML or JSON with each type's keywords, to label raw text by."
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        Option(
            metavar="[NAME]",
            help="Train a transformer, and a fast model from it. Run it again to resume. "
            "[default NAME: the config's, all-MiniLM-L6-v2]",
        ),
    ] = None,
    config: Annotated[
        str | None,
        Option(
            help="fast, transformer, paper, wang, wang-transformer, or a file. "
            "[default: fast; with --teacher, transformer]"
        ),
    ] = None,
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
    negatives: Annotated[
        bool, Option(help="If every labelled sentence has an event, add some that have none.")
    ] = True,
    details: Annotated[
        bool, Option(help="If the labels have arguments or factuality, learn those too.")
    ] = True,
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
    overrides = parse_config_overrides(context.meta[_OVERRIDES])
    if seed is not None:
        overrides["system.seed"] = seed
    check_output(output, overwrite=overwrite)
    find_config(config := config or ("fast" if teacher is None else "transformer"))
    for path in unlabelled or ():
        walk(path)
    _check_inputs(data, unlabelled, keywords, teacher, trigger_words)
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
    schema = read_schema(keywords) if keywords else None
    docs = _read(data, options) if data else []
    if keep_types is None:
        is_partial = all(COMPLETE_FOR in doc.spans[EVENTS_KEY].attrs for doc in docs)
        keep_types = bool(base and docs) and is_partial and teacher is None
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)  # type: ignore[attr-defined]
    recipe = Recipe(
        docs=docs,
        dev=_read(dev, options) if dev else None,
        raw=unlabelled or [],
        options=ReadOptions(text_field=text_field, encoding=encoding),
        schema=schema,
        config=config,
        overrides=overrides,
        base=base,
        keep_types=keep_types,
        trigger_words=_read_words(trigger_words, options) if trigger_words else None,
        adds_negatives=negatives,
        teacher=teacher,
        cache=Path(f"{output.resolve()}-cache"),
        gpu_id=gpu_id,
    )
    if recipe.keyword_labels:
        _print_keywords(recipe.keyword_labels)
    with show_validation_error(hint_fill=False):
        result = recipe.run()
        described = recipe.add_details(result.nlp) if details else None
    result.nlp.config["paths"].update(train=data and str(data), dev=dev and str(dev))
    save_pipeline(result.nlp, output)
    _print_result(result)
    if described:
        _print_details(described)
    flag = " --details" if find_details(result.nlp) else ""
    print(f"Saved to {output}. To use it: eventdet detect FILE --model {output}{flag}")


def _check_inputs(
    data: Path | None,
    unlabelled: list[Path] | None,
    keywords: Path | None,
    teacher: str | None,
    trigger_words: Path | None,
) -> None:
    if not data and teacher is not None:
        raise EventDetError("--teacher needs labelled data: give DATA, before --teacher.")
    if not data and not keywords:
        raise EventDetError("Give labelled DATA, or --keywords SCHEMA and --unlabelled RAW.")
    given = {"--keywords": keywords, "--teacher": teacher, "--trigger-words": trigger_words}
    for option, value in given.items():
        if value is not None and not unlabelled:
            raise EventDetError(f"{option} needs raw text: give --unlabelled too, or leave it out.")
    if trigger_words and keywords and teacher is None:
        raise EventDetError(
            "--trigger-words is for EKD, which --keywords replaces: put those words in the schema."
        )


def _read_words(path: Path, options: ReadOptions) -> list[str]:
    return [line.strip() for _, line in numbered_lines(path, options) if line.strip()]


def _read(path: Path, options: ReadOptions) -> list[Doc]:
    nlp, account = spacy.blank("en"), Account()
    nlp.max_length = MAX_LENGTH
    docs = list(read_labelled(path, nlp, options=options, account=account))
    check_has_triggers(path, account)
    print(f"{path}:", *account.summary(), sep="\n  ", file=sys.stderr)
    return docs


def _print_keywords(labels: KeywordLabels) -> None:
    added = {label: words for label, words in labels.added.items() if words}
    print("Words added to the keywords:" + ("" if added else " none"))
    for label, words in added.items():
        print(f"  {label}: {', '.join(words)}")
    if added:
        example = next(iter(added.values()))[-1]
        print(f"To strike one out, put it in its type's list with a minus sign: -{example}")
    if labels.unseen:
        print(f"Not in the raw text, so learnt from invented sentences: {', '.join(labels.unseen)}")


def _print_result(result: Result) -> None:
    if report := result.report:
        _print_scores(report)
    for note in result.notes:
        print(note)
    if report:
        f_score, low, high = (100 * x for x in (report.scores["f"], *report.interval))
        print(f"F1 {f_score:.1f} (95% interval {low:.1f} to {high:.1f}) {report.method}.")


def _print_details(details: DetailsResult) -> None:
    names = {
        "arguments_f": "arguments F1",
        "arguments_overlap_f": "by overlap",
        "factuality_f": "factuality F1",
    }
    scores = {name: details.scores.get(key) for key, name in names.items()}
    if shown := [f"{name} {100 * x:.1f}" for name, x in scores.items() if x is not None]:
        print(f"event_details, on gold triggers: {', '.join(shown)}, {details.method}.")
    else:
        print("event_details is trained, but not scored: no held-out event has its labels.")


def _print_scores(report: Report) -> None:
    def row(name: str, own: dict[str, Any], lookup: dict[str, Any]) -> list[str]:
        return [
            name,
            *(f"{100 * x:.1f}" for x in (own["p"], own["r"], own["f"], lookup.get("f", 0))),
        ]

    by_type = report.lookup_scores["per_type"]
    rows = [
        row(name, own, by_type.get(name, {})) for name, own in report.scores["per_type"].items()
    ]
    rows.append(row("All types", report.scores, report.lookup_scores))
    print_table(("Type", "P", "R", "F1", "Look-up F1"), rows, aligns="lrrrr")
