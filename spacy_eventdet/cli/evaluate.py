"""`eventdet evaluate`"""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from ..formats import Account, check_has_triggers, read_gold
from ..formats.files import replacing, walk
from ..loading import get_detector, load_pipeline
from ..records import prepare
from ..report.evaluation import Evaluation, Kind
from ..report.evaluation_page import write_report
from ..report.score_tables import overall_rows, type_rows
from ..scoring.comparison import unlabelled_types
from . import options as shared
from .tables import print_table


def evaluate(
    model: shared.Model,
    data: shared.Labelled,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the scores as JSON.")
    ] = None,
    report: Annotated[Path | None, Option(help="Write the errors as one HTML page.")] = None,
    threshold: shared.Threshold = None,
    format_: shared.LabelledFormat = None,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    spans_key: Annotated[
        str | None, Option(help="The gold span group in a DocBin. [default: the model's]")
    ] = None,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
    skip_bad: shared.SkipBad = False,
    offsets: shared.OffsetCounting = None,
    tag_names: shared.TagNames = None,
) -> None:
    """Score a model on labelled documents, beside a phrase look-up."""
    for path in (output, report):
        shared.check_not_input(path, walk(data))
    nlp, account = load_pipeline(model, threshold=threshold, other_events=False), Account()
    prepare(nlp)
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
    detector = get_detector(nlp)
    wanted = options.types and frozenset(detector.expand_groups(options.types))
    options = replace(options, spans_key=spans_key or detector.spans_key, types=wanted)
    documents = read_gold(data, options, account)
    check_has_triggers(data, account)
    evaluation = Evaluation(nlp, documents, types=options.types)
    errors = Counter(mistake.kind for mistake in evaluation.mistakes)
    scores = {**evaluation.scores(), "errors": {kind: errors[kind] for kind in get_args(Kind)}}
    notes = account.summary()
    notes.append("Errors: " + ", ".join(f"{n:,} {kind}" for kind, n in scores["errors"].items()))
    if unknown := sorted(account.triggers.keys() - set(detector.labels)):
        notes.append(f"Types that the model does not have, and so misses: {', '.join(unknown)}")
    if unlabelled_types(documents, detector.kept_labels):
        notes.append("The data has only types that were added to the model, so only they count.")
    print_table(("Type", "Gold", "P", "R", "F1"), type_rows(scores), aligns="lrrrr")
    print_scores(scores)
    print(*notes, f"Threshold {evaluation.threshold:g}", sep="\n")
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps(scores, indent=2) + "\n", "utf-8")
    if report:
        with replacing(report) as draft:
            write_report(evaluation, draft, title=f"{model} on {data}", notes=notes)


def print_scores(scores: dict[str, Any]) -> None:
    print_table(("", "Gold", "P", "R", "F1", "Look-up F1"), overall_rows(scores), aligns="lrrrrr")
