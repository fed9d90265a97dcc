"""`eventdet train` with its defaults on public corpora, beside the look-up and stock ner.

A model learns from one of three samples of 200 training sentences, or from all of them, and never
sees the dev set. Stock ner picks its best checkpoint on dev. Finished runs are kept in FOLDER, so
the command can be stopped and run again.
"""

import random
import re
import resource
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import spacy
import srsly
import stock
import typer
from runs import kept, percent, score_lookup

from spacy_eventdet.formats import docbin, read_gold, read_labelled
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.training.sentences import split_sentences

N_SENTENCES, N_SAMPLES = 200, 3
STOCK_STEPS = {"200": 1000, "all": 3000}
COLUMNS = {
    "lookup": "Look-up",
    "stock": "Stock `ner`",
    "ours": "Ours",
    "ekd": "With raw text",
    "teacher": "With `--teacher`",
}
# The training, dev and test sets. Cancer Genetics' test labels are not public.
CORPORA = {
    "phee": ("train.jsonl", "dev.jsonl", "test.jsonl"),
    "litbank": ("train", "dev", "test"),
    "cancer-genetics": ("train", "devel", "devel"),
    "casie": ("train.jsonl.gz", "dev.jsonl.gz", "test.jsonl.gz"),
}


def prepare(source: Path, folder: Path) -> None:
    """A sample's raw text is the other training sentences."""
    docs = list(read_labelled(source, spacy.blank("en")))
    sentences = [sentence for doc in docs for sentence in split_sentences(doc, "events")]
    for sample in range(N_SAMPLES):
        random.Random(sample).shuffle(shuffled := sentences[:])
        docbin.write(shuffled[:N_SENTENCES], folder / f"200-{sample}" / "train.spacy")
        raw = ({"text": sentence.text} for sentence in shuffled[N_SENTENCES:])
        srsly.write_jsonl(folder / f"200-{sample}" / "raw.jsonl", raw)
    docbin.write(docs, folder / "all-0" / "train.spacy")


def run_ours(train: Path, test: Path, output: Path, *options: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "spacy_eventdet.cli", "train", train, "--output", output]
    command += ["--overwrite", "--no-details", *map(str, options)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    scores = Evaluation(spacy.load(output), read_gold(test)).scores()
    return {**scores, "seconds": sum(after[:2]) - sum(before[:2])}


def run_stock(train: Path, dev: Path, test: Path, output: Path, steps: int) -> dict[str, Any]:
    if not (output / "model-last").exists():
        stock.main(train, dev, output, max_steps=steps)
    return stock.score(output / "model-best", test)


def make_jobs(own: Path, dev: Path, test: Path) -> dict[str, Callable[[], dict[str, Any]]]:
    size, sample = own.name.split("-")
    train, raw = own / "train.spacy", ("--unlabelled", own / "raw.jsonl")
    options = {"ours": ()} | ({"ekd": raw} if size == "200" else {})
    if own.name == "200-0":
        options["teacher"] = (*raw, "--teacher")
    jobs = {
        run: partial(run_ours, train, test, own / run, "--seed", sample, *own_options)
        for run, own_options in options.items()
    }
    jobs["lookup"] = partial(score_lookup, train, test)
    if sample == "0":
        jobs["stock"] = partial(run_stock, train, dev, test, own / "stock", STOCK_STEPS[size])
    return jobs


def main(corpora: Path, folder: Path, runs: str = "") -> None:
    """--runs is a regular expression that picks runs by their names, such as phee/200-0/ekd."""
    lines = [f"| | {' | '.join(COLUMNS.values())} |", "|---" * (len(COLUMNS) + 1) + "|"]
    for name, parts in CORPORA.items():
        source, dev, test = (corpora / name / part for part in parts)
        if not (folder / name / "all-0" / "train.spacy").exists():
            prepare(source, folder / name)
        for size in STOCK_STEPS:
            results = defaultdict(list)
            for own in sorted((folder / name).glob(f"{size}-*")):
                for run, job in make_jobs(own, dev, test).items():
                    if re.search(runs, f"{name}/{own.name}/{run}"):
                        results[run].append(kept(own / f"{run}.json", job))
            cells = (cell(results[run]) if results[run] else "" for run in COLUMNS)
            lines.append(f"| {name}, {size} | {' | '.join(cells)} |")
    print(*lines, sep="\n")


def cell(runs: list[dict[str, Any]]) -> str:
    seconds = [scores["seconds"] for scores in runs if "seconds" in scores]
    return percent([scores["f"] for scores in runs]) + (
        f" ({mean(seconds):.0f} s)" if seconds else ""
    )


if __name__ == "__main__":
    typer.run(main)
