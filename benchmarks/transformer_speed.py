"""Our transformer encoder beside a stock spacy-transformers pipeline, on the same model."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")

import random
import time
from itertools import islice
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.training import Example
from spacy.training.batchers import minibatch_by_padded_size
from stock import untrained_pipeline

from spacy_eventdet.formats import read_texts
from spacy_eventdet.training.config import find_config
from spacy_eventdet.training.corpus import create_corpus


def training_rate(nlp: Language, examples: list[Example], n_sentences: int) -> float:
    """Both pipelines get the same batches, sorted by length as both configs would."""
    sample = random.Random(0).sample(examples, n_sentences)
    first, *batches = minibatch_by_padded_size(sample, size=900)
    optimizer = nlp.create_optimizer()
    nlp.update(first, sgd=optimizer)
    start = time.perf_counter()
    for batch in batches:
        nlp.update(batch, drop=0.1, sgd=optimizer)
    return sum(len(eg) for batch in batches for eg in batch) / (time.perf_counter() - start)


def inference_rate(nlp: Language, texts: list[str]) -> float:
    nlp("A first call.")
    start = time.perf_counter()
    return sum(map(len, nlp.pipe(texts))) / (time.perf_counter() - start)


def main(
    corpora: Path, model: str = "sentence-transformers/all-MiniLM-L6-v2", sentences: int = 400
) -> None:
    data = corpora / "maven" / "dev.jsonl"
    config = spacy.util.load_config(find_config("transformer"), {"paths.transformer": model})
    ours = spacy.util.load_model_from_config(config, auto_fill=True)
    examples = list(create_corpus(data)(ours))
    ours.initialize(lambda: examples)
    news = read_texts(corpora / "unlabelled" / "wikinews.jsonl.gz")
    inputs = [eg.text for eg in examples[:sentences]], list(islice(news, sentences // 30))
    rates = [
        [training_rate(nlp, own, sentences), *(inference_rate(nlp, texts) for texts in inputs)]
        for nlp, own in (untrained_pipeline(model, data), (ours, examples))
    ]
    print(f"| {model}, tokens/s | Stock | Ours | |\n|---|---|---|---|")
    for name, stock, own in zip(("Training", "Sentences", "Articles"), *rates, strict=True):
        print(f"| {name} | {stock:,.0f} | {own:,.0f} | {own / stock:.1f}× |")


if __name__ == "__main__":
    typer.run(main)
