"""Partial labels in MAVEN's types, for the senses and types that MAVEN lacks.

An example gives one word a type, or says that its sentence lacks the types that the word has in
other senses: no Use_firearm in "The CEO was fired".
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import srsly
import typer

from spacy_eventdet.data.document import Record

NEWS_TYPES = Path(__file__).with_name("news_types.yml")

_EXAMPLES_PER_SENSE = 5
# There are more of a sense that MAVEN would lead the model to mistake.
_EXAMPLES_PER_CONFLICT = 24
# A word has a type in MAVEN if it is given that this often.
_MIN_USES = 3
# A frame with more children than this is too broad to make them alike.
_MAX_CHILDREN = 15


def main(corpora: Path, output: Path, news: list[Path], framenet: bool = True) -> None:
    uses = Counter(
        (_word(record, span), span["label"])
        for record in srsly.read_jsonl(corpora / "maven/train.jsonl")
        for span in record["spans"]
    )
    types_of = defaultdict(set)
    for word, label in (pair for pair, count in uses.items() if count >= _MIN_USES):
        types_of[word].add(label)
    known = {label for _, label in uses}
    from_framenet = _from_framenet(corpora / "roles", known) if framenet else ()
    candidates = [*from_framenet, *_from_news(news, known)]
    random.Random(0).shuffle(candidates)

    seen, examples = Counter[tuple[str, str]](), []
    for record, span, fitting, unfitting in candidates:
        word = _word(record, span)
        wrong = sorted(types_of[word] & unfitting)
        seen[sense := (span["label"], span.get("lu", word))] += 1
        limit = _EXAMPLES_PER_CONFLICT if wrong else _EXAMPLES_PER_SENSE
        if (fitting or wrong) and word.isalpha() and seen[sense] <= limit:
            # Training may choose among the types of one span.
            spans = [{"start": span["start"], "end": span["end"], "label": t} for t in fitting]
            complete_for = [] if spans else wrong
            examples.append({"text": record["text"], "spans": spans, "complete_for": complete_for})
    srsly.write_jsonl(output, examples)


# A sentence, one of its triggers, the types that fit that, and those that cannot.
Candidate = tuple[Record, Record, list[str], set[str]]


def _from_framenet(roles: Path, known: set[str]) -> Iterator[Candidate]:
    mapping = srsly.read_json(roles / "geneva/frame_to_type.json")
    types = {frame: own["type"] for frame, own in mapping.items() if own["type"] in known}
    frames = srsly.read_gzip_json(roles / "framenet/frames.json.gz")
    parents = {
        name: {name, *(link[1] for role in own["roles"].values() for link in role["parents"])}
        for name, own in frames.items()
    }
    n_children = Counter(parent for own in parents.values() for parent in own)
    kin = {n: {p for p in own if n_children[p] <= _MAX_CHILDREN} for n, own in parents.items()}
    records = list(srsly.read_gzip_jsonl(roles / "framenet-exemplars/train.jsonl.gz"))
    senses = defaultdict(set)
    for span in (span for record in records for span in record["spans"]):
        senses[span["lu"]].add(span["label"])
    for record, span in ((record, record["spans"][0]) for record in records):
        if span["lu"].endswith((".v", ".n")):
            frame = span["label"]
            others = (f for f in senses[span["lu"]] - {frame} if not kin[f] & kin[frame])
            fitting = [types[frame]] if frame in types else []
            yield record, span, fitting, {types[f] for f in others if f in types}


def _from_news(files: list[Path], known: set[str]) -> Iterator[Candidate]:
    table = srsly.read_yaml(NEWS_TYPES)
    for record in (record for file in files for record in srsly.read_jsonl(file)):
        for span in record["spans"]:
            if (fitting := table.get(span["label"])) is not None:
                yield record, span, fitting, known - set(fitting)


def _word(record: Record, span: Record) -> str:
    return record["text"][span["start"] : span["end"]].lower()


if __name__ == "__main__":
    typer.run(main)
