"""Accuracy on MAVEN dev and speed on Wikinews, on one core, beside the peers."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy
import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc
from stock import entities, untrained_pipeline

from spacy_eventdet.data.codec import from_doc, get_triggers
from spacy_eventdet.data.document import Extent
from spacy_eventdet.formats import read_labelled, read_texts
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.scoring.lookup import PhraseLookup
from spacy_eventdet.scoring.scores import score_triggers
from spacy_eventdet.training.unlabelled import to_sentences

SENTENCE = "Police arrested two men after a bomb exploded."
# Slow pipelines get only as much text as they can read in about this time.
SECONDS_PER_MEASURE = 5


@dataclass
class System:
    name: str
    nlp: Language
    read: Callable[[Doc], object]
    triggers: Callable[[Doc], set[Extent]] | None = None
    command: list[str] | None = None


def events(doc: Doc) -> object:
    return doc._.events


def accuracy(system: System, dev: list[Doc], counts: dict) -> list[str]:
    if not system.triggers:
        return ["", ""]
    docs = system.nlp.pipe(doc.text for doc in dev)
    scores = score_triggers(
        (
            Comparison.of(from_doc(gold), dict.fromkeys(system.triggers(doc), 1.0))
            for doc, gold in zip(docs, dev, strict=True)
        ),
        counts,
    )
    return [f"{100 * f:.1f}" for f in (scores["f"], scores["per_frequency"]["unseen"]["f"])]


def one_call(system: System) -> float:
    seconds: list[float] = []
    while len(seconds) < 500 and sum(seconds) < SECONDS_PER_MEASURE / 2:
        start = time.perf_counter()
        system.read(system.nlp(SENTENCE))
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def tokens_per_second(system: System, texts: list[str], characters_per_batch: int) -> float:
    """One pass, over text that the pipeline has not met, so no cache is warm for it."""
    batch_size = max(characters_per_batch * len(texts) // sum(map(len, texts)), 1)
    n_tokens, start = 0, time.perf_counter()
    for i, doc in enumerate(system.nlp.pipe(texts, batch_size=batch_size), 1):
        system.read(doc)
        n_tokens += len(doc)
        if i % batch_size == 0 and time.perf_counter() - start > SECONDS_PER_MEASURE:
            break
    return n_tokens / (time.perf_counter() - start)


def command_seconds(command: list[str], texts: Iterable[str]) -> float:
    with TemporaryDirectory() as folder:
        srsly.write_jsonl(Path(folder, "in.jsonl"), ({"text": text} for text in texts))
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def main(corpora: Path, stock_ner: Path | None = None, stock_roberta: Path | None = None) -> None:
    """With --stock-ner, RoBERTa is timed too: with an untrained head, unless it is given."""
    blank, maven = spacy.blank("en"), corpora / "maven"
    dev = list(read_labelled(maven / "dev.jsonl", blank))
    lookup = PhraseLookup.train(read_labelled(maven / "train.jsonl", blank))
    articles = list(read_texts(corpora / "unlabelled" / "wikinews.jsonl.gz"))
    half = len(articles) // 2
    sentences = [doc.text for doc in to_sentences(blank, articles[half:])]
    ours = load_pipeline("general")
    counts = ours.get_pipe("event_detector").trigger_counts
    detect = ["-m", "spacy_eventdet.cli", "detect", "in.jsonl", "--output", "out.jsonl"]
    with TemporaryDirectory() as folder:
        small = spacy.load("en_core_web_sm", enable=["ner"])
        small.to_disk(folder)
        apply = ["-m", "spacy", "apply", folder, "in.jsonl", "out.spacy", "--batch-size", "32"]
        systems = [
            System("en_core_web_sm, `ner` alone", small, entities, None, apply),
            System("`general`", ours, events, get_triggers, detect),
            System("`news`", load_pipeline("news"), events),
            System("`biomedical`", load_pipeline("biomedical"), events),
            System("en_core_web_sm, whole", spacy.load("en_core_web_sm"), entities),
            System("`news` with details", load_pipeline("news", details=True), events),
            System("Look-up", spacy.blank("en"), lookup.find, lookup.find),
        ]
        roberta = None
        if stock_ner:
            if stock_roberta:
                roberta = spacy.load(stock_roberta)
            else:
                roberta, _ = untrained_pipeline("FacebookAI/roberta-base", maven / "dev.jsonl")
            systems += [
                System("Stock `ner`, 168 types", spacy.load(stock_ner), entities, entities),
                System("Stock RoBERTa-base `ner`", roberta, entities, stock_roberta and entities),
            ]
        print("| | F1 | Unseen | Articles, tokens/s | Sentences, tokens/s | One call | Command |")
        print("|---|---|---|---|---|---|---|")
        for system in systems:
            latency = one_call(system)
            size = 4000 if system.nlp is roberta else 100_000
            rates = [
                tokens_per_second(system, texts, size) for texts in (articles[:half], sentences)
            ]
            if system.nlp is small:
                baseline = rates
            cells = [
                system.name,
                *accuracy(system, dev, counts),
                *(f"{a:,.0f} ({a / b:.2g}×)" for a, b in zip(rates, baseline, strict=True)),
                f"{1000 * latency:.2f} ms",
                f"{command_seconds(system.command, articles):.1f} s" if system.command else "",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
