"""Parse the text that the fast encoder is pretrained on. It resumes where it stopped."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import spacy
import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.util import minibatch
from tqdm import tqdm

from spacy_eventdet.data.codec import to_doc
from spacy_eventdet.data.document import Document, EventRecord
from spacy_eventdet.formats.files import replacing
from spacy_eventdet.training.unlabelled import sample_passages, to_sentences

PARSER = "en_core_web_md"
FRAMES_KEY = "frames"

_SENTENCES_PER_FILE = 5000
_SHORTEST, _LONGEST = 4, 70
# FrameNet has hundreds of examples for some senses. Verbs are the most ambiguous triggers.
_EXAMPLES_PER_SENSE = {"v": 14, "n": 7}
_OTHER_EXAMPLES = 3


def main(corpora: Path, news: Path, output: Path) -> None:
    """NEWS is raw news without the articles that are set aside for dev and test."""
    nlp = spacy.load(PARSER, enable=["tok2vec", "tagger", "parser"])
    words = {
        news: 1_300_000,
        corpora / "unlabelled/wikipedia.jsonl.gz": 500_000,
        corpora / "unlabelled/maven-train-text.jsonl.gz": 250_000,
        corpora / "unlabelled/pubmed.jsonl.gz": 550_000,
    }
    docs = list(_framenet(nlp, corpora / "roles"))
    for path, max_words in words.items():
        docs += to_sentences(nlp, sample_passages([path], max_words=max_words, seed=0))
    docs = [doc for doc in docs if _SHORTEST <= len(doc) <= _LONGEST]
    random.Random(0).shuffle(docs)
    for number, part in enumerate(tqdm(list(minibatch(docs, _SENTENCES_PER_FILE)))):
        if not (file := output / f"{number:03}.spacy").exists():
            parsed = (_parse(nlp, batch) for batch in minibatch(part, 64))
            saved = DocBin(["TAG", "DEP", "HEAD"], docs=(doc for own in parsed for doc in own))
            with replacing(file) as draft:
                saved.to_disk(draft)


def _parse(nlp: Language, docs: list[Doc]) -> list[Doc]:
    """On copies, so that the parser's tensors do not stay in memory."""
    return list(nlp.pipe(doc.copy() for doc in docs))


def _framenet(nlp: Language, folder: Path) -> Iterator[Doc]:
    exemplars = list(srsly.read_gzip_jsonl(folder / "framenet-exemplars/train.jsonl.gz"))
    random.Random(0).shuffle(exemplars)
    seen, records = Counter[tuple[str, str]](), []
    for record in exemplars:
        frame, unit = record["spans"][0]["label"], record["spans"][0]["lu"]
        seen[frame, unit] += 1
        if seen[frame, unit] <= _EXAMPLES_PER_SENSE.get(unit.split(".")[-1], _OTHER_EXAMPLES):
            records.append(record)
    for record in [*records, *srsly.read_gzip_jsonl(folder / "framenet/train.jsonl.gz")]:
        frames = [EventRecord(s["start"], s["end"], s["label"]) for s in record["spans"]]
        yield to_doc(Document(record["text"], events=frames), nlp, FRAMES_KEY)


if __name__ == "__main__":
    typer.run(main)
