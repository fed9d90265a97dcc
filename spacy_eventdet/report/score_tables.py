"""The rows of the score tables, for the terminal and the page alike."""

from typing import Any, NamedTuple

from ..scoring.scores import DENSE_ABOVE, SPARSE_BELOW

_BANDS = {
    "unseen": "Unseen in training",
    "sparse": f"Sparse (under {SPARSE_BELOW})",
    "dense": f"Dense (over {DENSE_ABOVE})",
}
_SETTINGS = {"gold_triggers": "On gold triggers", "end_to_end": "End to end"}


class DetailsTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[list[str]]
    note: str


def overall_rows(scores: dict[str, Any]) -> list[list[str]]:
    """Name, gold count, precision, recall, F1 and the look-up's F1."""
    lookup = scores["lookup"]
    rows = [
        ("Classification", scores, lookup["f"]),
        ("Identification", _measure(scores, "id"), lookup["id_f"]),
        ("Overlap", _measure(scores, "overlap"), lookup["overlap_f"]),
        *(
            (title, scores["per_frequency"][band], lookup["per_frequency"][band]["f"])
            for band, title in _BANDS.items()
        ),
    ]
    return [[*_row(name, own), _percent(baseline)] for name, own, baseline in rows]


def type_rows(scores: dict[str, Any]) -> list[list[str]]:
    """Type, gold count, precision, recall and F1, commonest first."""
    return [_row(label, own) for label, own in _commonest_first(scores["per_type"])]


def details_tables(scores: dict[str, Any]) -> list[DetailsTable]:
    """A table on gold triggers and one end to end, or none if nothing could be scored."""
    tables = []
    for setting, title in _SETTINGS.items():
        rows, note = [], ""
        if own := scores[setting]["arguments"]:
            rules = own["rules"]
            rows.append([*_row("Arguments", own), _percent(rules["f"])])
            rows += _part_rows(own["per_role"], rules["per_role"])
            overlap = _row("Arguments by overlap", _measure(own, "overlap"))
            rows.append([*overlap, _percent(rules["overlap_f"])])
        if own := scores[setting]["factuality"]:
            rules = own["rules"]
            rows.append(["Factuality", f"{own['gold']:,}", "", "", "", ""])
            rows += _part_rows(own["per_value"], rules["per_value"])
            if own["f"] is not None:
                means = _percent(own["f"]), _percent(rules["f"])
                rows.append(["  mean without actual", "", "", "", *means])
            note = (
                f"Factuality is right for {_percent(own['accuracy'])}% of the events"
                f"{' that were found' * (setting == 'end_to_end')} (rules: "
                f"{_percent(rules['accuracy'])}%)."
            )
        if rows:
            tables.append(DetailsTable((title, "Gold", "P", "R", "F1", "Rules F1"), rows, note))
    return tables


def _part_rows(parts: dict[str, Any], baseline: dict[str, Any]) -> list[list[str]]:
    return [
        [*_row(f"  {name}", own), _percent(baseline[name]["f"] if name in baseline else 0)]
        for name, own in _commonest_first(parts)
    ]


def _commonest_first(parts: dict[str, Any]) -> list[tuple[str, Any]]:
    return sorted(parts.items(), key=lambda item: -item[1]["gold"])


def _measure(scores: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {"gold": scores["gold"], **{name: scores[f"{prefix}_{name}"] for name in "prf"}}


def _row(name: str, scores: dict[str, Any]) -> list[str]:
    return [name, f"{scores['gold']:,}", *(_percent(scores[measure]) for measure in "prf")]


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"
