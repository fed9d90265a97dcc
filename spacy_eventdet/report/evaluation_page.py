"""The error report."""

from collections import Counter
from pathlib import Path

from .evaluation import Evaluation
from .pages import write_page
from .score_tables import overall_rows, type_rows

MAX_CONFUSIONS = 30
MAX_CURVE_POINTS = 400


def write_report(evaluation: Evaluation, path: Path, *, title: str, notes: list[str]) -> None:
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
    )
