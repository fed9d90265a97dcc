"""Every figure in docs/trigger_knowledge.md, as JSON."""

import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy
import spacy
import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc
from threadpoolctl import threadpool_limits

from spacy_eventdet.data.document import Document, Extent
from spacy_eventdet.formats import read_texts
from spacy_eventdet.knowledge.analysis import Analyzer
from spacy_eventdet.knowledge.build import open_corpus
from spacy_eventdet.knowledge.classifier import Floats, Keys
from spacy_eventdet.knowledge.phrases import Unit
from spacy_eventdet.knowledge.rules import find_triggers
from spacy_eventdet.knowledge.semcor import SemcorText, read_semcor
from spacy_eventdet.knowledge.senses import SenseChooser
from spacy_eventdet.knowledge.store import Knowledge
from spacy_eventdet.knowledge.tagger import Tag
from spacy_eventdet.knowledge.train import analyze, sense_examples
from spacy_eventdet.pipeline.trigger_knowledge import DEFAULTS
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.scoring.scores import score_triggers

# The SW100 domains whose errors were read while writing the rules.
DEVELOPMENT_DOMAINS = ("disaster", "economics")
START_UP = """
import time, spacy
nlp = spacy.blank("en")
start = time.process_time()
import spacy_eventdet.pipeline.trigger_knowledge
nlp.add_pipe("trigger_knowledge")
nlp("Troops attacked the town.")
print(time.process_time() - start)
"""


class FixedSense(SenseChooser):
    """The baselines: a word's commonest sense in `documents`, or else WordNet's first."""

    def __init__(self, analyzer: Analyzer, documents: Iterable[SemcorText]) -> None:
        super().__init__(analyzer.lexicon)
        self.counts: Counter[tuple[int, int]] = Counter()
        for document in documents:
            for unit in analyze(analyzer, document).units:
                if unit.entries and (synset := document.senses.get((unit.start, unit.end))):
                    self.counts[unit.entries[-1], synset] += 1

    def probabilities(self, units: Sequence[Unit], table: Keys, rows: Sequence[int]) -> Floats:
        chosen = []
        for row in rows:
            entries = units[row].entries
            candidates = self.candidates(*entries)
            counts = [self.counts[entries[-1], synset] for synset in candidates.synsets]
            *_, best = max(zip(counts, candidates.priors, candidates.synsets, strict=True))
            chosen += [synset == best for synset in candidates.synsets]
        return numpy.array(chosen, dtype="float32")


def get_baseline(documents: Iterable[SemcorText] = ()) -> Analyzer:
    analyzer = Knowledge().analyzer
    analyzer.senses = FixedSense(analyzer, documents)
    return analyzer


def get_analyzers() -> dict[str, Analyzer]:
    return {"classifier": Knowledge().analyzer, "first sense": get_baseline()}


def get_marks(analyzer: Analyzer, doc: Doc, threshold: float) -> set[Extent]:
    marks = (doc[start:end] for start, end, *_ in find_triggers(analyzer, doc, threshold))
    return {Extent(s.start_char, s.end_char, "") for s in spacy.util.filter_spans(marks)}


def read_sw100(folder: Path) -> Iterator[tuple[str, str, set[Extent]]]:
    """A discontinuous trigger stays in the gold data, from its first character to its last."""
    for path in sorted(folder.glob("*/*.ann")):
        gold = set()
        for line in path.read_text("utf8").splitlines():
            if line.startswith("T"):
                offsets = [int(n) for n in line.split("\t")[1].replace(";", " ").split()[1:]]
                gold.add(Extent(min(offsets), max(offsets), ""))
        yield path.parent.name, path.with_suffix(".txt").read_bytes().decode(), gold


def score_sw100(folder: Path, pipelines: dict[str, Language], threshold: float) -> dict[str, Any]:
    domains, texts, golds = zip(*read_sw100(folder), strict=True)
    analyzers = get_analyzers()
    casings: dict[str, Callable[[str], str]] = {
        "as written": str,
        "lower": str.lower,
        "upper": str.upper,
        "title": str.title,
    }
    parts = defaultdict(list)
    for pipeline, nlp in pipelines.items():
        for casing, recase in casings.items():
            # Letters such as "ß" would move the offsets.
            recased = (recase(text.replace("ß", "s").replace("İ", "I")) for text in texts)
            for domain, doc, gold in zip(domains, nlp.pipe(recased), golds, strict=True):
                part = "development" if domain in DEVELOPMENT_DOMAINS else "other domains"
                for method in analyzers if recase is str else ["classifier"]:
                    marks = dict.fromkeys(get_marks(analyzers[method], doc, threshold), 1.0)
                    row = Comparison(Document(doc.text), gold, set(), marks)
                    for name in ("all", part) if recase is str else ["all"]:
                        parts[f"{pipeline}, {method}, {casing}, {name}"].append(row)
    scores = {name: score_triggers(rows) for name, rows in sorted(parts.items())}
    return {name: {key: percent(own[key]) for key in "prf"} for name, own in scores.items()}


def score_maven(path: Path, nlp: Language, threshold: float) -> dict[str, float]:
    records = list(srsly.read_jsonl(path))
    analyzer = Knowledge().analyzer
    found, counts = defaultdict(list), []
    for record, doc in zip(records, nlp.pipe(r["text"] for r in records), strict=True):
        marks = [mark[:2] for mark in get_marks(analyzer, doc, threshold)]
        counts.append(len(marks))
        for start, end in {(span["start"], span["end"]) for span in record["spans"]}:
            found["overlaps a mark"].append(any(a < end and start < b for a, b in marks))
            found["within a mark"].append(any(a <= start and end <= b for a, b in marks))
            found["equals a mark"].append((start, end) in marks)
    shares = {name: percent(numpy.mean(hits)) for name, hits in found.items()}
    return {**shares, "marks a sentence": round(sum(counts) / len(counts), 2)}


def score_semcor(nltk_data: Path) -> dict[str, Any]:
    """Accuracy on the held-out files, for the words that have a choice."""
    analyzers = get_analyzers()
    analyzer = analyzers["classifier"]
    semcor = open_corpus(nltk_data, "semcor")
    # WordNet's order of senses was counted on all of SemCor, the held-out files included.
    training = read_semcor(semcor, analyzer.lexicon, held_out=False)
    analyzers["commonest in training"] = get_baseline(training)
    right: dict[str, list[bool]] = defaultdict(list)
    for document in read_semcor(semcor, analyzer.lexicon, held_out=True):
        analysis = analyze(analyzer, document)
        tags = zip(analysis.tags, document.tags, strict=True)
        right["part of speech"] += [tag == gold for tag, gold in tags if gold is not None]
        examples = sense_examples(analyzer, document, analysis)
        for method, own in analyzers.items():
            remaining = own.senses.probabilities(analysis.units, analysis.table, list(examples))
            for row, answer in examples.items():
                unit = analysis.units[row]
                events = own.senses.candidates(*unit.entries).events
                senses, remaining = remaining[: len(events)], remaining[len(events) :]
                kind = "verb" if unit.tag == Tag.VERB else "noun"
                right[f"{kind} sense, {method}"].append(senses.argmax() == answer)
                if kind == "noun" and len(set(events)) == 2:
                    verdict = senses @ events >= 0.5
                    right[f"noun is an event, {method}"].append(verdict == events[answer])
    return {
        name: {"accuracy": percent(numpy.mean(hits)), "words": len(hits)}
        for name, hits in sorted(right.items())
    }


def measure_speed(raw_text: Path, documents: int = 100) -> dict[str, float]:
    """Tokens per CPU second from raw text, starting with empty caches."""
    texts = list(islice(read_texts(raw_text), documents))
    blank = spacy.blank("en")
    blank.add_pipe("trigger_knowledge")
    rates = {}
    for name, nlp in (("ours", blank), ("ner", spacy.load("en_core_web_sm", enable=["ner"]))):
        nlp("Load everything.")
        start = time.process_time()
        tokens = sum(map(len, nlp.pipe(texts, batch_size=8)))
        rates[name] = tokens / (time.process_time() - start)
    return {
        "trigger_knowledge": round(rates["ours"], -2),
        "en_core_web_sm ner": round(rates["ner"], -2),
        "ratio": round(rates["ours"] / rates["ner"], 1),
        "seconds until ready": round(
            float(subprocess.check_output([sys.executable, "-c", START_UP])), 2
        ),
    }


def percent(share: Any) -> float:
    return round(100 * float(share), 1)


def main(
    sw100: Path,
    maven_dev: Path,
    nltk_data: Path,
    raw_text: Path,
    threshold: float = DEFAULTS["threshold"],
) -> None:
    """Score trigger_knowledge on SW100, MAVEN and held-out SemCor, and time it on RAW_TEXT."""
    pipelines = {
        "blank": spacy.blank("en"),
        "en_core_web_sm": spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"]),
    }
    with threadpool_limits(1):
        results = {
            "speed": measure_speed(raw_text),
            "sw100": score_sw100(sw100, pipelines, threshold),
            "maven": {
                name: score_maven(maven_dev, nlp, threshold) for name, nlp in pipelines.items()
            },
            "semcor": score_semcor(nltk_data),
        }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    typer.run(main)
