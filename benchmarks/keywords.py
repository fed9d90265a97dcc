"""`eventdet train --keywords` with no labels, beside a stem matcher with the same words.

A type's keywords are its three commonest triggers in the training set. One that several types
have stays with the type that has it most. The training set's text is the raw text. Figures are
overlap F1 on the dev set, on which the rules for adding words were checked. Finished runs are kept
in FOLDER, so the command can be stopped and run again.
"""

import re
from collections import Counter
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any

import spacy
import srsly
import typer
from nltk.stem import PorterStemmer
from runs import kept, percent, score_finder
from spacy.tokens import Doc

from spacy_eventdet.data.codec import get_triggers
from spacy_eventdet.data.document import Extent
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.keywords import KeywordMatcher, Schema
from spacy_eventdet.scoring.lookup import PhraseLookup, trigger_text
from spacy_eventdet.training.recipe import Recipe

N_KEYWORDS = 3
CORPORA = {
    "casie": ("train.jsonl.gz", "dev.jsonl.gz"),
    "phee": ("train.jsonl", "dev.jsonl"),
    "cancer-genetics": ("train", "devel"),
}
COLUMNS = ("Stem matcher", "Our matcher", "Model")

stem = cache(PorterStemmer().stem)


def commonest_triggers(docs: list[Doc]) -> Schema:
    counts = Counter[tuple[str, str]]()
    for doc in docs:
        text = doc.text
        counts.update((trigger_text(text, t), t.label) for t in sorted(get_triggers(doc)))
    schema: Schema = {}
    n_listed, taken = Counter[str](), set()
    for (word, label), _ in counts.most_common():
        n_listed[label] += 1
        if n_listed[label] <= N_KEYWORDS and word not in taken:
            schema.setdefault(label, []).append(word)
            taken.add(word)
    return schema


def stemmed(doc: Doc) -> Doc:
    return Doc(doc.vocab, [stem(token.lower_) for token in doc])


def find_stems(lookup: PhraseLookup, doc: Doc) -> set[Extent]:
    stems = stemmed(doc)
    spans = (stems.char_span(*found) for found in lookup.find(stems))
    return {Extent(doc[s.start].idx, doc[s.start : s.end].end_char, s.label_) for s in spans}


def run(train: Path, dev: Path, raw: Path, seed: int) -> dict[str, Any]:
    nlp = spacy.blank("en")
    docs, gold = list(read_labelled(train, nlp)), list(read_labelled(dev, nlp))
    schema = commonest_triggers(docs)
    raw.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(raw, ({"text": doc.text} for doc in docs))
    model = Recipe(schema=schema, raw=[raw], overrides={"system.seed": seed}).run().nlp
    by_stem: dict[str, str] = {}
    for label, words in schema.items():
        for word in words:
            by_stem.setdefault(stemmed(nlp(word)).text.strip(), label)
    matcher = KeywordMatcher(schema)
    finders = (
        partial(find_stems, PhraseLookup(by_stem)),
        lambda doc: {match.trigger for match in matcher.find(doc.text)},
        lambda doc: get_triggers(model(doc.text)),
    )
    return {name: score_finder(find, gold) for name, find in zip(COLUMNS, finders, strict=True)}


def main(corpora: Path, folder: Path, seeds: int = 1, only: str = "") -> None:
    """--only is a regular expression that picks corpora by their names."""
    print(f"| | {' | '.join(COLUMNS)} |\n|---|---|---|---|")
    rows = []
    for name in (name for name in CORPORA if re.search(only, name)):
        train, dev = (corpora / name / part for part in CORPORA[name])
        one = partial(run, train, dev, folder / f"{name}.jsonl")
        runs = [kept(folder / f"{name}, seed {n}.json", partial(one, n)) for n in range(seeds)]
        rows.append([[own[column]["overlap_f"] for own in runs] for column in COLUMNS])
        print(f"| {name} | {' | '.join(map(percent, rows[-1]))} |", flush=True)
    means = (percent([mean(map(mean, column))]) for column in zip(*rows, strict=True))
    print(f"| mean | {' | '.join(means)} |")


if __name__ == "__main__":
    typer.run(main)
