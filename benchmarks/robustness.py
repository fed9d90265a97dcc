"""A model on MAVEN dev as text really comes, how well its scores are calibrated, and the plot."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import numpy
import typer
from spacy.language import Language
from spacy.util import minibatch

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.data.document import Document, EventRecord, Extent
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.report.evaluation import Evaluation

Labelled = tuple[str, set[Extent]]


def each_character(change: Callable[[str], str]) -> Callable[[str], str]:
    """Offsets must hold, so "ß" does not become "SS"."""
    return lambda text: "".join(change(c) if len(change(c)) == 1 else c for c in text)


def curl_quotes(text: str) -> str:
    text = re.sub(r"(?<![^\s(])'", "‘", re.sub(r'(?<![^\s(])"', "“", text))
    return text.replace('"', "”").replace("'", "’")


CHANGES: dict[str, Callable[[str], str]] = {
    "As it is": str,
    "Upper case": each_character(str.upper),
    "Lower case": each_character(str.lower),
    "Title case": lambda text: re.sub(r"(?<![\w'])[a-z]", lambda m: m[0].upper(), text),
    "Wrapped at 40 columns": lambda text: re.sub(r"(.{1,40}) (?=.{10})", "\\1\n", text),
    "Curly quotes": curl_quotes,
}


def join(sentences: list[Labelled]) -> Labelled:
    offsets = accumulate((len(text) + 1 for text, _ in sentences), initial=0)
    return " ".join(text for text, _ in sentences), {
        Extent(t.start + offset, t.end + offset, t.label)
        for (_, triggers), offset in zip(sentences, offsets, strict=False)
        for t in triggers
    }


def insert(labelled: Labelled, pattern: str, addition: str) -> Labelled:
    """Put `addition` after each match."""
    text, triggers = labelled
    places = [match.end() for match in re.finditer(pattern, text)]

    def move(trigger: Extent) -> Extent:
        start = trigger.start + len(addition) * bisect_right(places, trigger.start)
        end = trigger.end + len(addition) * bisect_left(places, trigger.end)
        return Extent(start, end, trigger.label)

    return re.sub(pattern, lambda match: match[0] + addition, text), set(map(move, triggers))


def evaluate(nlp: Language, data: list[Labelled]) -> Evaluation:
    documents = (Document(text, events=[EventRecord(*t) for t in own]) for text, own in data)
    return Evaluation(nlp, documents)


def calibration_error(nlp: Language, data: list[Labelled]) -> float:
    """Over the reported events, in ten bins of equal width."""
    scores, is_right = numpy.array(
        [
            (score, Extent(span.start_char, span.end_char, label) in triggers)
            for doc, triggers in nlp.pipe(data, as_tuples=True)
            for span, label, score, *_ in doc._.events
        ]
    ).T
    gaps = numpy.bincount((scores * 10).astype(int).clip(max=9), weights=scores - is_right)
    return float(numpy.abs(gaps).sum() / len(scores))


def plot(evaluation: Evaluation, file: Path) -> None:
    from matplotlib.figure import Figure

    thresholds, precision, recall = numpy.array(evaluation.curve()[20:]).T
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    f_scores = 2 * precision * recall / (precision + recall)
    for name, values in ("Precision", precision), ("Recall", recall), ("F1", f_scores):
        axes.plot(thresholds, 100 * values, label=name)
    axes.axvline(evaluation.threshold, color="grey", linestyle=":", label="Default threshold")
    axes.set(xlabel="Threshold", ylabel="% on MAVEN dev", xlim=(0.05, 1), ylim=(0, 100))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(file, dpi=110)


def main(dev: Path, model: str = "general", picture: Path | None = None) -> None:
    nlp = load_pipeline(model)
    data = [(doc.text, get_triggers(doc)) for doc in read_labelled(dev, nlp)]
    variants = {
        name: [(change(text), triggers) for text, triggers in data]
        for name, change in CHANGES.items()
    }
    variants["Joined, 100 sentences a document"] = [join(part) for part in minibatch(data, 100)]
    cited = [insert(own, r"[.,](?= |$)", "[12]") for own in data]
    variants["The same, with footnote marks"] = [join(part) for part in minibatch(cited, 100)]
    items = [insert((text.removesuffix("."), own), "^", "\n- ") for text, own in data]
    variants["The same, as bullets with no full stops"] = [join(p) for p in minibatch(items, 100)]
    print("| Text | F1 | Look-up F1 |\n|---|---|---|")
    for name, variant in variants.items():
        scores = evaluate(nlp, variant).scores()
        print(f"| {name} | {100 * scores['f']:.1f} | {100 * scores['lookup']['f']:.1f} |")
    print(f"Expected calibration error: {calibration_error(nlp, data):.3f}")
    if picture:
        plot(evaluate(nlp, data), picture)


if __name__ == "__main__":
    typer.run(main)
