"""Memory and time on very long documents and very many, and speed through each interface.

Memory is read from /proc, so `long` and `many` need Linux.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")

import json
import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import srsly
import typer
from spacy.tokens import Doc

from spacy_eventdet.formats import read_texts
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.records import detect_records, prepare
from spacy_eventdet.spark import detect_events

DETECT = [sys.executable, "-m", "spacy_eventdet.cli", "detect"]
SHAPES: dict[str, Callable[[str], str]] = {
    "prose": str,
    "one line": lambda text: " ".join(text.split()),
    "no punctuation": lambda text: " ".join(re.findall(r"\w+", text)),
    "a letter a line": lambda text: "\n".join(re.findall(r"\w", text)),
}

app = typer.Typer(help=__doc__, add_completion=False)


def megabytes(field: str, process: int | str = "self") -> float:
    """VmRSS is the memory in use, and VmHWM its peak."""
    return (
        int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024
    )


def in_new_process(function: Callable, *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def first_texts(corpus: Path, total: int, size: Callable[[str], int]) -> Iterator[str]:
    for text in read_texts(corpus):
        yield text
        if (total := total - size(text)) <= 0:
            return
    raise typer.BadParameter(f"{corpus} has too little text.")


@app.command()
def long(
    corpus: Path,
    model: str = "general",
    characters: list[int] = [1_000_000, 10_000_000],  # noqa: B006
    shape: list[str] = [*SHAPES],  # noqa: B006
) -> None:
    """One document: the memory that it adds, and the processor time."""
    source = "\n\n".join(first_texts(corpus, 2 * max(characters), len))
    print("| Text | Characters | Tokens | Events | Added MB | Tokeniser, s | The rest, s |")
    for name in shape:
        text = SHAPES[name](source)
        for length in characters:
            print(f"| {name} | {length:,} |", in_new_process(measure_long, model, text[:length]))


def measure_long(model: str, text: str) -> str:
    nlp = load_pipeline(model)
    prepare(nlp)
    tokenised = []

    def timed_make_doc(text: str) -> Doc:
        start = time.process_time()
        doc = nlp.tokenizer(text)
        tokenised.append((len(doc), time.process_time() - start))
        return doc

    nlp.make_doc = timed_make_doc
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak of loading
    before, start = megabytes("VmRSS"), time.process_time()
    ((record,),) = detect_records(nlp, [text])
    seconds, added = time.process_time() - start, megabytes("VmHWM") - before
    ((tokens, tokeniser),) = tokenised
    events = len(record["spans"])
    return f"{tokens:,} | {events:,} | {added:.0f} | {tokeniser:.1f} | {seconds - tokeniser:.1f} |"


@app.command()
def many(documents: int = 1_000_000, model: str = "general") -> None:
    """Short documents, each with two words never seen before: the command's memory as it goes."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*DETECT, "--model", model], **pipes) as process:

        def feed() -> None:
            # The extra ones keep the process alive for the last reading.
            with process.stdin as stdin:
                for n in range(documents + max(documents // 100, 5000)):
                    print(json.dumps({"text": f"Unit{n:x} attacked Town{n:x}."}), file=stdin)

        Thread(target=feed, daemon=True).start()
        print("| Documents | MB in use | Peak MB |")
        for done, _ in enumerate(process.stdout, 1):
            if done <= documents and done % (documents // 10) == 0:
                now, peak = (megabytes(field, process.pid) for field in ("VmRSS", "VmHWM"))
                print(f"| {done:,} | {now:.0f} | {peak:.0f} |", flush=True)
    raise typer.Exit(process.returncode)


@app.command()
def speed(
    corpus: Path, model: str = "general", small: int = 10_000, large: int = 2_000_000
) -> None:
    """Wall-clock time for a small and a large number of words. It needs two idle cores."""
    runs = {
        "nlp.pipe": partial(in_new_process, time_python),
        "eventdet detect": partial(time_command, 1),
        "eventdet detect --n-process 2": partial(time_command, 2),
        "Spark, local[1]": partial(time_spark, 1),
        "Spark, local[2]": partial(time_spark, 2),
    }
    print("| Interface | Words | Events | Seconds | Words/s |")
    for wanted in small, large:
        texts = list(first_texts(corpus, wanted, count_words))
        words = sum(map(count_words, texts))
        with TemporaryDirectory() as folder:
            path = Path(folder, "texts.jsonl")
            srsly.write_jsonl(path, ({"id": n, "text": text} for n, text in enumerate(texts)))
            for name, run in runs.items():
                events, seconds = run(model, path)
                print(
                    f"| {name} | {words:,} | {events:,} | {seconds:.1f} | {words / seconds:,.0f} |",
                    flush=True,
                )


def count_words(text: str) -> int:
    return len(text.split())


def time_python(model: str, path: Path) -> tuple[int, float]:
    """Includes loading the model, but not importing spaCy."""
    start = time.perf_counter()
    events = sum(len(doc._.events) for doc in load_pipeline(model).pipe(read_texts(path)))
    return events, time.perf_counter() - start


def time_command(n_process: int, model: str, path: Path) -> tuple[int, float]:
    """The whole command, from a file to a file."""
    output, start = path.with_name("events.jsonl"), time.perf_counter()
    options = ["--model", model, "--output", output, "--n-process", str(n_process)]
    subprocess.run([*DETECT, path, *options], check=True, stderr=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    return sum(len(record["spans"]) for record in srsly.read_jsonl(output)), seconds


def time_spark(cores: int, model: str, path: Path) -> tuple[int, float]:
    """From JSONL to Parquet. Includes starting the Python workers, but not the session."""
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        # By default a file this small is one partition, and so one core's work.
        "spark.sql.files.openCostInBytes": 0,
    }
    with SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate() as spark:
        output, start = path.with_name("events").as_uri(), time.perf_counter()
        frame = spark.read.json(path.as_uri(), "id long, text string")
        detect_events(frame, model).write.parquet(output, "overwrite")
        seconds = time.perf_counter() - start
        return spark.read.parquet(output).count(), seconds


if __name__ == "__main__":
    app()
