"""`eventdet evaluate`"""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from ..data.document import Record
from ..errors import EventDetError
from ..formats import Account, check_has_triggers, read_gold
from ..formats.files import replacing, walk
from ..loading import find_details, get_detector, load_pipeline
from ..records import prepare
from ..report.details_evaluation import DetailsEvaluation
from ..report.evaluation import Evaluation, Kind
from ..report.evaluation_page import write_report
from ..report.score_tables import details_tables, overall_rows, type_rows
from ..scoring.comparison import unlabelled_types
from ..scoring.details import annotated_layers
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
    details: Annotated[
        bool,
        Option("--details", help="Score arguments and factuality too, as `detect` would add them."),
    ] = False,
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
    nlp = load_pipeline(model, details=details or None, threshold=threshold, other_events=False)
    account = Account()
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
    layers = annotated_layers(event for document in documents for event in document.events or ())
    if details and not layers:
        raise EventDetError(f"{data} has no arguments or factuality to score. Leave out --details.")
    evaluation = Evaluation(nlp, documents, types=options.types)
    errors = Counter(mistake.kind for mistake in evaluation.mistakes)
    scores = {**evaluation.scores(), "errors": {kind: errors[kind] for kind in get_args(Kind)}}
    notes = account.summary()
    notes.append("Errors: " + ", ".join(f"{n:,} {kind}" for kind, n in scores["errors"].items()))
    if unknown := sorted(account.triggers.keys() - set(detector.labels)):
        notes.append(f"Types that the model does not have, and so misses: {', '.join(unknown)}")
    if unlabelled_types(documents, detector.kept_labels):
        notes.append("The data has only types that were added to the model, so only they count.")
    described = None
    if layers and (component := find_details(nlp)):
        described = DetailsEvaluation(nlp, component, documents, types=options.types)
        scores["details"] = described.scores()
        notes += _details_notes(scores["details"]["gold_triggers"], layers, component.labels)
    elif layers:
        notes.append(f"The data also has {' and '.join(sorted(layers))}, which --details scores.")
    print_table(("Type", "Gold", "P", "R", "F1"), type_rows(scores), aligns="lrrrr")
    print_scores(scores)
    for table in details_tables(scores["details"]) if described else ():
        print_table(table.header, table.rows, aligns="lrrrrr")
        if table.note:
            print(table.note, end="\n\n")
    print(*notes, f"Threshold {evaluation.threshold:g}", sep="\n")
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps(scores, indent=2) + "\n", "utf-8")
    if report:
        with replacing(report) as draft:
            write_report(
                evaluation, draft, title=f"{model} on {data}", notes=notes, details=described
            )


def _details_notes(scores: Record, layers: Collection[str], roles: Collection[str]) -> list[str]:
    notes = [f"The model has learnt no {layer}." for layer in sorted(layers) if not scores[layer]]
    if scores["arguments"] and (unknown := scores["arguments"]["per_role"].keys() - set(roles)):
        notes.append(
            f"Roles that the model does not have, and so misses: {', '.join(sorted(unknown))}"
        )
    return notes


def print_scores(scores: dict[str, Any]) -> None:
    print_table(("", "Gold", "P", "R", "F1", "Look-up F1"), overall_rows(scores), aligns="lrrrrr")
