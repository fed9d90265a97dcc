"""What `eventdet suggest` gains over random sentences, and how quick `eventdet teach` is.

accuracy: A corpus's training sentences are the pool, and its gold labels stand in for the user. The
keywords are each type's three commonest triggers. In a diluted pool, nine tenths of the words are
from Wikipedia and have no events. The curves are of the quick models that choose the sentences; the
table is of `eventdet train`'s defaults. Finished runs are kept in FOLDER, so it can be resumed.

timings: The real command on 100,000 sentences, answered over HTTP. It needs Linux.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice, product
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.request import Request, urlopen

import numpy
import srsly
import typer
from matplotlib import pyplot
from runs import kept, percent
from spacy.cli._util import parse_config_overrides
from spacy.language import Language

from spacy_eventdet.data.codec import EVENTS_KEY, from_doc
from spacy_eventdet.data.document import Document
from spacy_eventdet.formats import read_gold, read_labelled, read_texts
from spacy_eventdet.keywords import KeywordMatcher, Schema
from spacy_eventdet.scoring.lookup import trigger_text
from spacy_eventdet.scoring.scores import score_triggers
from spacy_eventdet.suggesting.adviser import Adviser
from spacy_eventdet.suggesting.archive import Archive, Sentence, english, to_passages
from spacy_eventdet.suggesting.models import Trainer, compare, compare_keywords
from spacy_eventdet.teaching.session import CHANGES_PER_MODEL
from spacy_eventdet.training.sentences import split_sentences
from spacy_eventdet.training.unlabelled import count_words

# The training, dev and test sets. Cancer Genetics' test labels are not public.
CORPORA = {
    "casie": ("train.jsonl.gz", "dev.jsonl.gz", "test.jsonl.gz"),
    "phee": ("train.jsonl", "dev.jsonl", "test.jsonl"),
    "cancer-genetics": ("train", "devel", "devel"),
}
POOLS, ARMS = ("plain", "diluted"), ("random", "suggested")
OTHER_TEXT = "unlabelled/wikipedia.jsonl.gz"
SIZES = (40, 80, 120, 160, 200)
N_RAW_SENTENCES = 100_000

app = typer.Typer(add_completion=False)


@app.command()
def accuracy(
    corpora: Path, folder: Path, runs: str = "", n_seeds: int = 3, test: bool = False
) -> None:
    """--runs is a regular expression that picks runs by their names, such as phee/plain."""
    folder /= "test" if test else "dev"
    results: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for name, pool, arm, seed in product(CORPORA, POOLS, ARMS, range(n_seeds)):
        if re.search(runs, run := f"{name}/{pool}/{arm}-{seed}"):
            job = partial(simulate, corpora, name, pool, arm, seed, test=test)
            results[name, pool][arm].append(kept(folder / f"{run}.json", job))
    print("| Overlap F1 | Keywords | Look-up, from 200 suggested | 200 random | 200 suggested |")
    print("|---" * 5 + "|")
    for (name, pool), arms in results.items():
        columns = [("suggested", "keywords"), ("suggested", "lookup"), *product(ARMS, ["trained"])]
        cells = (
            percent([run[key] for run in arms[arm]]) if arms[arm] else "" for arm, key in columns
        )
        print(f"| {name}, {pool} | {' | '.join(cells)} |")
    draw_curves(results, folder / "curves.png")


def simulate(corpora: Path, name: str, pool: str, arm: str, seed: int, *, test: bool) -> Any:
    gold = read_sentences(corpora / name / CORPORA[name][0])
    scored = read_gold(corpora / name / CORPORA[name][2 if test else 1])
    schema = commonest_triggers(gold)
    passages = list(to_passages(Document(own.text, id=n) for n, own in enumerate(gold)))
    if pool == "diluted":
        others = other_text(corpora, 9 * sum(count_words(own.text) for own in gold))
        passages += to_passages(Document(text, id="") for text in others)
    random.Random(seed).shuffle(passages)
    overrides = {"system.seed": seed, **parse_config_overrides([])}  # SPACY_CONFIG_OVERRIDES
    trainer, archive = Trainer(overrides=overrides), Archive(passages, [])
    adviser, at_random = Adviser(archive, trainer, seed), archive.draw(random.Random(seed))
    if arm == "random":  # not neighbours from a few passages
        at_random = iter(random.Random(seed).sample(list(islice(at_random, 5000)), SIZES[-1]))
    labelled: list[Document] = []
    curve = []
    for size in SIZES:
        count = size - len(labelled)
        if arm == "random":
            sentences = list(islice(at_random, count))
        else:
            sentences = [own.sentence for own in adviser.suggest(schema, labelled, count)]
        labelled += [label(sentence, gold) for sentence in sentences]
        adviser.learn(labelled)
        curve.append(overlap_f(adviser.nlp, scored))
    reported = compare(trainer.train_fully(labelled), scored)
    return {
        "curve": curve,
        "trained": score_triggers(reported)["overlap_f"],
        "lookup": score_triggers(own.baseline() for own in reported)["overlap_f"],
        "keywords": score_triggers(compare_keywords(KeywordMatcher(schema), scored))["overlap_f"],
        "without_events": sum(not document.events for document in labelled),
    }


@cache
def read_sentences(path: Path) -> list[Document]:
    docs = read_labelled(path, english())
    return [from_doc(sentence) for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)]


def commonest_triggers(gold: list[Document]) -> Schema:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for document in gold:
        for event in document.events:
            counts[event.label][trigger_text(document.text, event.trigger)] += 1
    return {name: [text for text, _ in counts[name].most_common(3)] for name in sorted(counts)}


def other_text(corpora: Path, n_words: int) -> Iterator[str]:
    for text in read_texts(corpora / OTHER_TEXT):
        yield text
        if (n_words := n_words - count_words(text)) <= 0:
            return


def label(sentence: Sentence, gold: list[Document]) -> Document:
    """A sentence's `doc_id` is its place in the gold list, or empty for other text."""
    events = []
    if sentence.doc_id:
        source = gold[int(sentence.doc_id)]
        shifted = (event.shift(-source.text.index(sentence.text)) for event in source.events)
        inside = (e for e in shifted if e.start >= 0 and e.end <= len(sentence.text))
        events = [event._replace(arguments=None) for event in inside]
    return Document(sentence.text, id=sentence.id, events=events)


def overlap_f(nlp: Language | None, scored: list[Document]) -> float:
    return score_triggers(compare(nlp, scored))["overlap_f"] if nlp else 0.0


def draw_curves(results: dict[tuple[str, str], dict[str, list[Any]]], file: Path) -> None:
    names = list(dict.fromkeys(name for name, _ in results))
    figure, (plots,) = pyplot.subplots(
        1, len(names), figsize=(3.4 * len(names), 3.4), squeeze=False, layout="constrained"
    )
    for (name, pool), arms in results.items():
        plot = plots[names.index(name)]
        plot.set(title=name, xlabel="Labelled sentences", xticks=SIZES)
        for arm, colour in zip(ARMS, ("#8a93a3", "#1a5fc4"), strict=True):
            if arms[arm]:
                means = 100 * numpy.mean([run["curve"] for run in arms[arm]], axis=0)
                line = "-" if pool == "plain" else "--"
                plot.plot(SIZES, means, line, color=colour, label=f"{arm}, {pool} pool")
    plots[0].set_ylabel("Overlap F1")
    plots[0].legend(frameon=False, fontsize="small")
    figure.savefig(file, dpi=110)


@app.command()
def timings(corpora: Path, folder: Path, n_labelled: int = 200) -> None:
    """The new model is trained on N_LABELLED sentences of PHEE, and a round of answers."""
    gold = read_gold(corpora / "phee" / "train.jsonl")
    folder.mkdir(parents=True, exist_ok=True)
    srsly.write_json(folder / "schema.json", commonest_triggers(gold))
    texts = read_texts(corpora / OTHER_TEXT)
    others = (sentence for text in texts for sentence in re.split(r"(?<=[a-z]\.)\s+", text))
    raw = [*(own.text for own in gold), *islice(others, N_RAW_SENTENCES - len(gold))]
    srsly.write_jsonl(folder / "raw.jsonl", ({"text": text} for text in raw))
    labels = islice(srsly.read_jsonl(corpora / "phee" / "train.jsonl"), n_labelled)
    srsly.write_jsonl(folder / "labels.jsonl", labels)
    (folder / "labels.teach").unlink(missing_ok=True)
    command = [sys.executable, "-m", "spacy_eventdet.cli", "teach"]
    command += [folder / "schema.json", folder / "raw.jsonl", "--labels", folder / "labels.jsonl"]
    started = time.perf_counter()
    with subprocess.Popen([*command, "-o", folder / "model"], stdout=subprocess.PIPE) as server:
        try:
            measure(server, server.stdout.readline().split()[1].decode(), started)
        finally:
            server.send_signal(signal.SIGINT)


def measure(server: subprocess.Popen, url: str, started: float) -> None:
    def call(action: str, **fields: Any) -> Any:
        headers = {"Content-Type": "application/json", "Origin": url.rsplit("/", 2)[0]}
        with urlopen(Request(f"{url}api/{action}", json.dumps(fields).encode(), headers)) as reply:
            return json.load(reply)

    def now() -> numpy.ndarray:
        """The time on the clock, and the processor time of the server and of its children."""
        tasks = Path(f"/proc/{server.pid}/task").glob("*/children")
        children = (int(pid) for task in tasks for pid in task.read_text().split())
        own = processor_time(server.pid)
        return numpy.array([time.perf_counter(), own, sum(map(processor_time, children))])

    def wait_for_model() -> numpy.ndarray:
        while (progress := call("progress")["progress"])["is_busy"]:
            time.sleep(0.2)
        assert progress["n_learnt"] and not progress["error"]
        return now()

    reply = call("next")
    first = now() - [started, 0, 0]
    first_model = wait_for_model() - [started, 0, 0]
    types, steps = [own["name"] for own in reply["progress"]["types"]], []
    for _ in range(CHANGES_PER_MODEL):
        card, before = reply["card"], now()
        reply = call("answer", id=card["id"], spans=card["spans"], types=types, revision=None)
        steps.append(now() - before)
    model = wait_for_model() - before
    print(
        "| Seconds | On the clock | Processor, server | Processor, trainer |",
        "|---" * 4 + "|",
        sep="\n",
    )
    rows = {
        "The first sentence": first,
        "The next, on average": [mean(column) for column in zip(*steps, strict=True)],
        "The next, at worst": numpy.max(steps, axis=0),
        "The first model, from the start": first_model,
        "A new model, and its choice of sentences": model,
    }
    for name, seconds in rows.items():
        print(f"| {name} | {' | '.join(f'{own:.2f}' for own in seconds)} |")


def processor_time(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    app()
