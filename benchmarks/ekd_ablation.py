"""What EKD adds to supervised training, and what each of its parts adds.

Of MAVEN's training sentences, 2,000 are set aside for scoring. Each of three samples has labels for
1,000 of the others, and the rest as unlabelled text. A run is scored at its last step, with its
threshold tuned on dev. Finished runs are kept in FOLDER, so the command can be resumed.
"""

import random
import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
import srsly
import typer
from runs import kept, percent, train_to_last_step

from spacy_eventdet.formats import read_gold
from spacy_eventdet.loading import get_detector
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.training.config import find_config
from spacy_eventdet.training.corpus import create_corpus
from spacy_eventdet.training.tuning import tune

N_LABELLED, N_SCORED = 1000, 2000
BANDS = ("unseen", "sparse")
# Name: (number of samples, changes to the config's EKD settings).
ROWS: dict[str, tuple[int, dict[str, Any] | None]] = {
    "Supervised": (3, None),
    "EKD": (3, {}),
    "one phase": (1, {"labels_first": False}),
    "no relatives": (1, {"relatives": False}),
    "no markers": (1, {"markers": False}),
    "no masking": (1, {"mask_rate": 0.0}),
    "none of those three": (1, {"relatives": False, "markers": False, "mask_rate": 0.0}),
    "with TSA": (1, {"annealing": True}),
    "no marker warm-up": (1, {"marker_warmup_steps": 0}),
}


def run(config: str, maven: Path, ekd: dict | None, sample: int) -> dict[str, Any]:
    records = list(srsly.read_jsonl(maven / "train.jsonl"))
    random.Random(0).shuffle(records)
    scored, records = records[:N_SCORED], records[N_SCORED:]
    random.Random(sample).shuffle(records)
    parts = {
        "train": records[:N_LABELLED],
        "unlabelled": [{"text": record["text"]} for record in records[N_LABELLED:]],
        "scored": scored,
    }
    with TemporaryDirectory() as folder:
        paths = {name: f"{folder}/{name}.jsonl" for name in parts}
        for name, part in parts.items():
            srsly.write_jsonl(paths[name], part)
        overrides = {
            "paths.train": paths["train"],
            "paths.dev": str(maven / "dev.jsonl"),
            "paths.unlabelled": None if ekd is None else paths["unlabelled"],
            "system.seed": sample,
            # The shipped model has seen these labels.
            "components.event_detector.pretrained": None,
            **{f"training.before_update.{name}": value for name, value in (ekd or {}).items()},
        }
        nlp = train_to_last_step(spacy.util.load_config(find_config(config), overrides=overrides))
        tune(nlp, get_detector(nlp), create_corpus(maven / "dev.jsonl")(nlp))
        return Evaluation(nlp, read_gold(Path(paths["scored"]))).scores()


def print_row(name: str, runs: list[dict[str, Any]]) -> None:
    columns = [[s["f"] for s in runs], *([s["per_frequency"][b]["f"] for s in runs] for b in BANDS)]
    print(f"| {name} | {' | '.join(map(percent, columns))} |", flush=True)


def main(maven: Path, folder: Path, config: str = "fast", rows: str = "") -> None:
    """--rows is a regular expression that picks rows by their names."""
    defaults = spacy.util.load_config(find_config(config))["training"]["before_update"]
    print(f"| {config} | F1 | {' | '.join(BANDS)} |\n|---|---|---|---|")
    for name, (n_samples, ekd) in ROWS.items():
        if (ekd and ekd.items() <= defaults.items()) or not re.search(rows, name):
            continue
        runs = [
            kept(folder / config / f"{name}, sample {n}.json", partial(run, config, maven, ekd, n))
            for n in range(n_samples)
        ]
        if ekd is None:
            print_row("Look-up", [own["lookup"] for own in runs])
        print_row(name, runs)
        if ekd == {}:
            print_row("EKD, first sample", runs[:1])


if __name__ == "__main__":
    typer.run(main)
