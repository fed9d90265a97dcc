"""What EKD adds to supervised training, and what each of its parts adds.

1,000 MAVEN sentences are labelled and the others are unlabelled text. Every run has the same
labelled steps, is scored at its last step, and has its threshold tuned on dev. Finished runs are
kept in FOLDER, so the command can be stopped and run again.
"""

import random
from functools import partial
from pathlib import Path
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
        # So that EKD has no more labelled steps than the supervised run.
        "training.before_update.labels_first": False,
        **{f"training.before_update.{name}": value for name, value in (ekd or {}).items()},
    }
    nlp = train_to_last_step(spacy.util.load_config(find_config(config), overrides=overrides))
    tune(nlp, get_detector(nlp), create_corpus(dev)(nlp))
    return Evaluation(nlp, read_gold(dev)).scores()


def print_row(name: str, runs: list[dict[str, Any]]) -> None:
    columns = [[s["f"] for s in runs], *([s["per_frequency"][b]["f"] for s in runs] for b in BANDS)]
    print(f"| {name} | {' | '.join(map(percent, columns))} |", flush=True)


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
        one = partial(run, config, folder, maven / "dev.jsonl", ekd=ekd)
        runs = [kept(folder / f"{name}, seed {n}.json", partial(one, n)) for n in range(n_seeds)]
        if ekd is None:
            print_row("Look-up", [runs[0]["lookup"]])
        print_row(name, runs)
        if ekd == {}:
            print_row("EKD, first seed", runs[:1])


if __name__ == "__main__":
    typer.run(main)
