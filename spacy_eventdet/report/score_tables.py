"""The rows of the score tables, for the terminal and the page alike."""

from typing import Any

from ..scoring.scores import DENSE_ABOVE, SPARSE_BELOW

_BANDS = {
    "unseen": "Unseen in training",
    "sparse": f"Sparse (under {SPARSE_BELOW})",
    "dense": f"Dense (over {DENSE_ABOVE})",
}


def overall_rows(scores: dict[str, Any]) -> list[list[str]]:
    """Name, gold count, precision, recall, F1 and the look-up's F1."""
    lookup = scores["lookup"]

    def measure(prefix: str) -> dict[str, Any]:
        return {"gold": scores["gold"], **{name: scores[f"{prefix}_{name}"] for name in "prf"}}

    rows = [
        ("Classification", scores, lookup["f"]),
        ("Identification", measure("id"), lookup["id_f"]),
        ("Overlap", measure("overlap"), lookup["overlap_f"]),
        *(
            (title, scores["per_frequency"][band], lookup["per_frequency"][band]["f"])
            for band, title in _BANDS.items()
        ),
    ]
    return [[*_row(name, own), _percent(baseline)] for name, own, baseline in rows]


def type_rows(scores: dict[str, Any]) -> list[list[str]]:
    """Type, gold count, precision, recall and F1, commonest first."""
    by_count = sorted(scores["per_type"].items(), key=lambda item: -item[1]["gold"])
    return [_row(label, own) for label, own in by_count]


def _row(name: str, scores: dict[str, Any]) -> list[str]:
    return [name, f"{scores['gold']:,}", *(_percent(scores[measure]) for measure in "prf")]


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"
