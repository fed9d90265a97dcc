"""Choose the sentences to label. Each command writes numbered batches into a work folder, and never
takes a sentence that the folder or the committed labels already have.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import srsly
import typer
from sources import (
    ASSETS,
    SOURCES,
    Sentence,
    checksum,
    read_articles,
    read_sentences,
    split_of,
    unit_of,
)

from spacy_eventdet.loading import load_pipeline
from spacy_eventdet.records import detect_records

SHARES = {"wcep": 0.5, "wikinews-2004-2018": 0.38, "wikinews": 0.06, "beige-book": 0.06}
HELD_OUT_SHARE = 0.06
BATCH_SIZE = 250
MAX_DOUBTS_A_WORD = 12
NEGATION = (
    r"\b(no|not|never|n't|without|fail\w*|refus\w*|den(y|ie[sd])|cancel\w*|call\w* off|foil\w*"
    r"|avert\w*|rule[sd] out|reject\w*|abandon\w*)\b( \S+){0,3} "
)

app = typer.Typer()


def fingerprint(text: str) -> str:
    """The same for copies of a sentence that differ only in numbers, punctuation or their end."""
    return " ".join(re.findall(r"[a-z]+", text.lower())[:12])


def candidates(corpora: Path, work: Path, split: str) -> list[Sentence]:
    """The split's sentences that are still free, shuffled."""
    taken = {r["checksum"] for f in ASSETS.glob("labels/*.jsonl") for r in srsly.read_jsonl(f)}
    taken |= {checksum(r["text"]) for f in work.glob("*.jsonl") for r in srsly.read_jsonl(f)}
    sentences = [s for source in SOURCES for s in read_sentences(corpora, source)]
    seen = {fingerprint(s.text) for s in sentences if checksum(s.text) in taken}
    # A story that is told twice must not be on both sides.
    seen |= {fingerprint(s.text) for s in sentences if split_of(*s[:2]) != split}
    random.Random(0).shuffle(sentences)
    free = []
    for sentence in sentences:
        if 5 <= len(sentence.text.split()) <= 60 and fingerprint(sentence.text) not in seen:
            seen.add(fingerprint(sentence.text))
            free.append(sentence)
    return free


def write_batches(work: Path, name: str, drawn: str, sentences: Iterable[Sentence]) -> None:
    sentences = list(sentences)
    random.Random(0).shuffle(sentences)
    work.mkdir(parents=True, exist_ok=True)
    for number, first in enumerate(range(0, len(sentences), BATCH_SIZE), 1):
        batch = sentences[first : first + BATCH_SIZE]
        file = work / f"{name}-{number:02}.jsonl"
        srsly.write_jsonl(file, ({**s.place(), "drawn": drawn, "text": s.text} for s in batch))
        numbered = (f"{i} {s.text}\n" for i, s in enumerate(batch, 1))
        file.with_suffix(".txt").write_text("".join(numbered), "utf8")
    print(f"{len(sentences)} sentences")


@app.command()
def set_aside(corpora: Path, avoid: list[Path]) -> None:
    """Choose the dev and test articles, among those that share no sentence with AVOID's files."""
    used = {fingerprint(r["text"]) for file in avoid for r in srsly.read_gzip_jsonl(file)}
    used = {words for words in used if words.count(" ") >= 7}
    held_out: dict[str, dict[str, list[str]]] = {"dev": {}, "test": {}}
    # `wikinews` is left whole: it is the text that speed is measured on, and is small.
    for source in ("wcep", "wikinews-2004-2018", "beige-book"):
        units = {unit_of(source, article) for article in read_articles(corpora, source)}
        count = round(HELD_OUT_SHARE * len(units))
        for sentence in read_sentences(corpora, source):
            if fingerprint(sentence.text) in used:
                units.discard(unit_of(source, sentence.article))
        chosen = random.Random(0).sample(sorted(units), 2 * count)
        held_out["dev"][source] = sorted(chosen[:count])
        held_out["test"][source] = sorted(chosen[count:])
    (ASSETS / "held_out.json").write_text(srsly.json_dumps(held_out) + "\n")


@app.command()
def at_random(corpora: Path, work: Path, name: str, count: int, split: str = "train") -> None:
    free = candidates(corpora, work, split)
    sources = {source: [s for s in free if s.source == source] for source in SOURCES}
    total = sum(SHARES[source] for source, own in sources.items() if own)
    chosen = [
        sentence
        for source, own in sources.items()
        for sentence in own[: int(count * SHARES[source] / total) + 1]
    ]
    write_batches(work, name, "random", chosen[:count])


@app.command()
def by_keyword(corpora: Path, work: Path, name: str, count: int, negated: int = 0) -> None:
    """Share COUNT sentences among the types, with most for those that have the fewest labels."""
    keywords = srsly.read_yaml(ASSETS / "keywords.yml")
    labels = count_labels()
    needs = {label: max(150 - labels[label], 15) for label in keywords}
    free = candidates(corpora, work, "train")
    chosen: set[Sentence] = set()

    def take(patterns: list[str], count: float) -> None:
        """Each pattern in turn, so that rare words get their share."""
        searches = [re.compile(rf"\b(?:{p})", re.IGNORECASE).search for p in patterns]
        streams = [filter(lambda s, f=f: s not in chosen and f(s.text), free) for f in searches]
        target = len(chosen) + count
        while streams and len(chosen) < target:
            stream = streams.pop(0)
            if sentence := next(stream, None):
                chosen.add(sentence)
                streams.append(stream)

    for label, patterns in keywords.items():
        take(patterns, (count - negated) * needs[label] / sum(needs.values()))
    take([f"{NEGATION}({'|'.join(own)})" for own in keywords.values()], count - len(chosen))
    write_batches(work, name, "keyword", sorted(chosen))


@app.command()
def by_doubt(
    corpora: Path,
    work: Path,
    name: str,
    count: int,
    teacher: Path,
    second: Path,
    pool: int = 12_000,
) -> None:
    """Take the sentences on which TEACHER is unsure or differs most from SECOND.

    The faster SECOND reads all the text. It chooses the POOL that TEACHER reads, and more
    sentences for the types that have under 130 labels.
    """
    free = candidates(corpora, work, "train")
    fast = dict(zip(free, predictions(second, free), strict=True))
    chosen: set[Sentence] = set()
    for label, n_labels in count_labels().items():
        likely = (s for s in free if any(t[2] == label and p > 0.3 for t, p in fast[s].items()))
        chosen.update(islice(likely, max(int(1.6 * (130 - n_labels)), 0)))

    unsure = sorted(free, key=lambda sentence: -doubt(fast[sentence], fast[sentence])[0])
    # A third is random, since SECOND can be sure and wrong.
    read = list(dict.fromkeys([*unsure[: 2 * pool // 3], *free[: pool // 3]]))
    doubts = [doubt(own, fast[s]) for s, own in zip(read, predictions(teacher, read), strict=True)]
    uses = Counter[str]()
    for (_, word), sentence in sorted(zip(doubts, read, strict=True), reverse=True):
        if len(chosen) < count and uses[word] < MAX_DOUBTS_A_WORD:
            uses[word] += 1
            chosen.add(sentence)
    write_batches(work, name, "doubt", sorted(chosen))


def predictions(model: Path, sentences: list[Sentence]) -> list[dict[tuple, float]]:
    """For each sentence, the score of each candidate: its start, its words and its type."""
    results = detect_records(load_pipeline(str(model), threshold=0.05), (s.text for s in sentences))
    return [
        {
            (e["start"], r["text"][e["start"] : e["end"]].lower(), e["label"]): e["score"]
            for e in r["spans"]
        }
        for (r,) in results
    ]


def doubt(first: dict[tuple, float], second: dict[tuple, float]) -> tuple[float, str]:
    """The most that a candidate is in doubt or in dispute, and its words."""
    scores = ((first.get(t, 0), second.get(t, 0), t[1]) for t in first.keys() | second.keys())
    return max(((abs(a - b) + min(a, 1 - a), words) for a, b, words in scores), default=(0, ""))


def count_labels() -> Counter[str]:
    records = srsly.read_jsonl(ASSETS / "labels" / "train.jsonl")
    return Counter(event["label"] for record in records for event in record["spans"])


if __name__ == "__main__":
    app()
