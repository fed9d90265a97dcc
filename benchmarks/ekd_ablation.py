"""What EKD adds to supervised training, and what each of its parts adds.

1,000 MAVEN sentences are labelled and the others are unlabelled text. Every run has the same
labelled steps, is scored at its last step, and has its threshold tuned on dev. Finished runs are
kept in FOLDER, so the command can be stopped and run again.
"""

import io
import random
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import spacy
import srsly
import typer
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_eventdet.formats import read_labelled
from spacy_eventdet.loading import get_detector
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.training.config import find_config
from spacy_eventdet.training.corpus import create_corpus
from spacy_eventdet.training.tuning import tune

N_LABELLED = 1000
BANDS = ("unseen", "sparse", "dense")
# Name: (number of seeds, changes to the config's EKD settings).
ROWS: dict[str, tuple[int, dict[str, Any] | None]] = {
    "Supervised": (3, None),
    "EKD": (3, {}),
    "no relatives": (1, {"relatives": False}),
    "no WordNet at all (self-training)": (
        1,
        {"relatives": False, "markers": False, "mask_rate": 0.0},
    ),
    "no masking": (1, {"mask_rate": 0.0}),
    "with TSA": (1, {"annealing": True}),
    "no marker warm-up": (1, {"marker_warmup_steps": 0}),
    "no markers": (1, {"markers": False}),
}


def run(config: str, folder: Path, dev: Path, seed: int, ekd: dict | None) -> dict[str, Any]:
    overrides = {
        "paths.train": str(folder / "labelled.jsonl"),
        "paths.dev": str(dev),
        "paths.unlabelled": None if ekd is None else str(folder / "unlabelled.jsonl"),
        "system.seed": seed,
        # The shipped model has seen these labels.
        "components.event_detector.pretrained": None,
        "training.patience": 0,
        "training.eval_frequency": 10**9,
        **{f"training.before_update.{name}": value for name, value in (ekd or {}).items()},
    }
    nlp = init_nlp(spacy.util.load_config(find_config(config), overrides=overrides))
    train(nlp, stdout=io.StringIO())
    tune(nlp, get_detector(nlp), create_corpus(dev)(nlp))
    return Evaluation(nlp, read_labelled(dev, nlp)).scores()


def print_row(name: str, runs: list[dict[str, Any]]) -> None:
    columns = [[s["f"] for s in runs], *([s["per_frequency"][b]["f"] for s in runs] for b in BANDS)]
    cells = [
        f"{100 * mean(values):.1f}" + (f" ± {100 * stdev(values):.1f}" if len(runs) > 1 else "")
        for values in columns
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(maven: Path, folder: Path, config: str = "fast") -> None:
    records = list(srsly.read_jsonl(maven / "train.jsonl"))
    random.Random(0).shuffle(records)
    folder = folder / config
    folder.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(folder / "labelled.jsonl", records[:N_LABELLED])
    unlabelled = ({"text": record["text"]} for record in records[N_LABELLED:])
    srsly.write_jsonl(folder / "unlabelled.jsonl", unlabelled)
    defaults = spacy.util.load_config(find_config(config))["training"]["before_update"]

    print(f"| {config} | F1 | {' | '.join(BANDS)} |\n|---|---|---|---|---|")
    for name, (n_seeds, ekd) in ROWS.items():
        if ekd and ekd.items() <= defaults.items():
            continue
        runs = []
        for seed in range(n_seeds):
            file = folder / f"{name}, seed {seed}.json"
            if not file.exists():
                srsly.write_json(file, run(config, folder, maven / "dev.jsonl", seed, ekd))
            runs.append(srsly.read_json(file))
        if ekd is None:
            print_row("Word look-up", [runs[0]["lookup"]])
        print_row(name, runs)
        if ekd == {}:
            print_row("EKD, first seed", runs[:1])


if __name__ == "__main__":
    typer.run(main)
