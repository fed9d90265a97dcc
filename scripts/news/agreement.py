"""How far two labellings of the same sentences agree.

python scripts/news/agreement.py FIRST.jsonl SECOND.jsonl
"""

from pathlib import Path

import srsly
import typer
from spacy.scorer import PRFScore


def agreement(first: list[dict], second: list[dict]) -> dict[str, float]:
    """F1 by exact span. Arguments and factuality are compared on the triggers that both have."""
    scores = {name: PRFScore() for name in ("triggers", "arguments", "factuality")}
    for pair in zip(first, second, strict=True):
        a, b = ({(e["start"], e["end"], e["label"]): e for e in r["spans"]} for r in pair)
        scores["triggers"].score_set(set(a), set(b))
        for both in ((a[trigger], b[trigger]) for trigger in a.keys() & b.keys()):
            scores["factuality"].score_set(*({event["factuality"]} for event in both))
            scores["arguments"].score_set(
                *({(x["start"], x["end"], x["role"]) for x in e["arguments"]} for e in both)
            )
    return {name: score.fscore for name, score in scores.items()}


def main(first: Path, second: Path) -> None:
    for name, f1 in agreement(*(list(srsly.read_jsonl(file)) for file in (first, second))).items():
        print(f"{name}: {100 * f1:.1f}")


if __name__ == "__main__":
    typer.run(main)
