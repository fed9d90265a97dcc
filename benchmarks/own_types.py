"""`eventdet train` with its defaults on three public corpora, beside the look-up and stock ner.

A model learns from 200 random training sentences, or from all of them, and never sees the dev set.
Stock ner picks its best checkpoint on dev. Finished runs are kept in FOLDER, so the command can be
stopped and run again.
"""

import random
import re
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import srsly
import stock
import typer
from runs import kept, percent, score_lookup

from spacy_eventdet.formats import docbin, read_gold, read_labelled
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.training.sentences import split_sentences

N_SENTENCES = 200
STOCK_STEPS = {"200": 1000, "all": 3000}


class Corpus(NamedTuple):
    train: str
    dev: str
    test: str
    # For the whole training set. With 200 sentences, the others are the raw text.
    raw: str
    transformer_steps: int | None = None


CORPORA = {
    "phee": Corpus("train.jsonl", "dev.jsonl", "test.jsonl", "pubmed", 400),
    "litbank": Corpus("train", "dev", "test", "wikipedia", 650),
    # Its test set's labels are not public.
    "cancer-genetics": Corpus("train", "devel", "devel", "pubmed"),
}
STEP_SETTINGS = ("--training.max_steps", "--training.eval_frequency")
ROBERTA = {
    "--config": "transformer",
    "--paths.transformer": "FacebookAI/roberta-base",
    "--components.event_detector.model.encoder.learn_rate_scale": 0.008,
}


def prepare(source: Path, folder: Path) -> None:
    docs = list(read_labelled(source, spacy.blank("en")))
    sentences = [sentence for doc in docs for sentence in split_sentences(doc, "events")]
    random.Random(0).shuffle(sentences)
    docbin.write(docs, folder / "all" / "train.spacy")
    docbin.write(sentences[:N_SENTENCES], folder / "200" / "train.spacy")
    raw = ({"text": sentence.text} for sentence in sentences[N_SENTENCES:])
    srsly.write_jsonl(folder / "200" / "raw.jsonl", raw)


def run_ours(train: Path, test: Path, output: Path, options: dict[str, Any]) -> dict[str, Any]:
    command = [sys.executable, "-m", "spacy_eventdet.cli", "train", train, "--output", output]
    command += ["--overwrite", *(str(part) for option in options.items() for part in option)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    nlp = spacy.load(output)
    scores = Evaluation(nlp, read_gold(test)).scores()
    return {**scores, "seconds": sum(after[:2]) - sum(before[:2])}


def run_stock(train: Path, dev: Path, test: Path, output: Path, steps: int) -> dict[str, Any]:
    if not (output / "model-last").exists():
        stock.main(train, dev, output, max_steps=steps)
    return stock.score(output / "model-best", test)


def main(corpora: Path, folder: Path, runs: str = "", gpu_id: int = -1) -> None:
    """--runs is a regular expression that picks runs by their names, such as phee/200/ekd."""
    lines = ["| | Look-up | Stock ner | Ours | With raw text | RoBERTa-base |", "|---" * 6 + "|"]
    for name, corpus in CORPORA.items():
        source, dev, test = (corpora / name / part for part in corpus[:3])
        prepare(source, folder / name)
        for size, stock_steps in STOCK_STEPS.items():
            own = folder / name / size
            train = own / "train.spacy"
            raw = corpora / "unlabelled" / f"{corpus.raw}.jsonl.gz"
            variants: dict[str, dict[str, Any]] = {
                "ours": {},
                "ekd": {"--unlabelled": raw if size == "all" else own / "raw.jsonl"},
            }
            if size == "all" and corpus.transformer_steps:
                steps = dict.fromkeys(STEP_SETTINGS, corpus.transformer_steps)
                variants["roberta"] = {**ROBERTA, **steps, "--dev": dev, "--gpu-id": gpu_id}
            jobs = {
                "lookup": partial(score_lookup, train, test),
                "stock": partial(run_stock, train, dev, test, own / "stock", stock_steps),
                **{v: partial(run_ours, train, test, own / v, o) for v, o in variants.items()},
            }
            cells = [
                cell(kept(own / f"{run}.json", job))
                if re.search(runs, f"{name}/{size}/{run}")
                else ""
                for run, job in jobs.items()
            ]
            lines.append(f"| {name}, {size} | {' | '.join(cells)} |")
    print(*lines, sep="\n")


def cell(scores: dict[str, Any]) -> str:
    return percent([scores["f"]]) + (f" ({scores['seconds']:.0f} s)" if "seconds" in scores else "")


if __name__ == "__main__":
    typer.run(main)
