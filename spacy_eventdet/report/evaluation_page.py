"""The error report."""

from collections import Counter
from pathlib import Path

from ..scoring.details import LAYERS
from .details_evaluation import DetailsEvaluation
from .evaluation import Evaluation
from .pages import write_page
from .score_tables import details_tables, overall_rows, type_rows

MAX_CONFUSIONS = 30
MAX_CURVE_POINTS = 400
MAX_DETAILS_MISTAKES = 200


def write_report(
    evaluation: Evaluation,
    path: Path,
    *,
    title: str,
    notes: list[str],
    details: DetailsEvaluation | None = None,
) -> None:
    scores, curve, mistakes = evaluation.scores(), evaluation.curve(), evaluation.mistakes
    confusions = Counter((m.gold, m.predicted) for m in mistakes if m.kind == "mistyped")
    write_page(
        "evaluation.html",
        path,
        title=title,
        notes=notes,
        scores=scores,
        overall_rows=overall_rows(scores),
        type_rows=type_rows(scores),
        curve=[*curve[:: len(curve) // MAX_CURVE_POINTS + 1], *curve[-1:]],
        confusions=confusions.most_common(MAX_CONFUSIONS),
        mistakes=sorted(mistakes, key=lambda mistake: -(mistake.score or 0)),
        details_tables=details_tables(details.scores()) if details else [],
        details_mistakes=details
        and {name: details.mistakes(name, MAX_DETAILS_MISTAKES) for name in LAYERS},
    )
