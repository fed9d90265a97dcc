"""What `general` loses on MAVEN when types are added to it, and how well it learns them."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_eventdet.data.document import Document, Extent
from spacy_eventdet.formats import read_gold
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.report.evaluation import Evaluation

COMPANY_NEWS = Path(__file__).parents[1] / "assets" / "company_news"


def one_sentence(text: str, trigger: str, label: str) -> Language:
    fix_random_seed(0)
    nlp, start = load_pipeline("general"), text.index(trigger)
    get_detector(nlp).add_label(label)
    spans = {"spans": {"events": [(start, start + len(trigger), label)]}}
    examples = [Example.from_dict(nlp.make_doc(text), spans)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer, drop=0.2)
    assert label in [event.type for event in nlp(text)._.events]
    return nlp


def company_news(output: Path, *options: str) -> Language:
    command = ["train", COMPANY_NEWS / "train.jsonl", "--dev", COMPANY_NEWS / "dev.jsonl"]
    command += ["--output", output, "--overwrite", *options]
    subprocess.run(
        [sys.executable, "-m", "spacy_eventdet.cli", *command], check=True, stdout=sys.stderr
    )
    return spacy.load(output)


def without_words(document: Document, words: set[str]) -> Document:
    """Neither gold nor predictions count on these words."""
    places = (match for match in re.finditer(r"\w+", document.text) if match[0].lower() in words)
    events = [e for e in document.events if document.text[e.start : e.end].lower() not in words]
    return replace(document, events=events, skipped=[Extent(*m.span(), "") for m in places])


def main(maven_dev: Path, folder: Path) -> None:
    general, dev = load_pipeline("general"), read_gold(maven_dev)
    old = get_detector(general).labels

    def change(nlp: Language, documents: list[Document]) -> str:
        before, after = (Evaluation(n, documents, types=old).scores()["f"] for n in (general, nlp))
        return f"{100 * (after - before):+.2f}"

    runs = {
        "Bankruptcy, one sentence": one_sentence(
            "The firm went bankrupt.", "bankrupt", "Bankruptcy"
        ),
        "Layoff, one sentence": one_sentence(
            "It laid off 900 workers after sales fell.", "laid off", "Layoff"
        ),
        "company_news": company_news(folder / "kept", "--keep-types"),
    }
    print("| Added | Old types | Old types, on words that were not relabelled |\n|---|---|---|")
    for name, nlp in runs.items():
        counts = get_detector(nlp).trigger_counts
        relabelled = {text for text, by_type in counts.items() if set(by_type) - set(old)}
        others = [without_words(document, relabelled) for document in dev]
        print(f"| {name} | {change(nlp, dev)} | {change(nlp, others)} |")
    for name, nlp in ("added", runs["company_news"]), ("alone", company_news(folder / "alone")):
        scores = Evaluation(nlp, read_gold(COMPANY_NEWS / "dev.jsonl")).scores()
        own, baseline = 100 * scores["f"], 100 * scores["lookup"]["f"]
        print(f"company_news types, {name}: F1 {own:.1f}, look-up {baseline:.1f}")


if __name__ == "__main__":
    typer.run(main)
