"""Build the shipped lexicon and weights: python -m spacy_eventdet.knowledge.build --help"""

from pathlib import Path
from typing import Any

import typer

from ..errors import EventDetError, require
from .analysis import Analyzer
from .archive import FILE_NAME, pack
from .lexicon import Lexicon
from .semcor import read_semcor
from .train import train
from .wordnet import compile_lexicon


def open_corpus(nltk_data: Path, name: str) -> Any:
    """nltk's reader for a corpus in the folder."""
    nltk = require("nltk", extra="knowledge")
    if not any((nltk_data / "corpora" / file).exists() for file in (name, f"{name}.zip")):
        raise EventDetError(
            f"{nltk_data} has no corpora/{name}. "
            f"Run: python -m nltk.downloader -d {nltk_data} {name}"
        )
    nltk.data.path.insert(0, str(nltk_data.resolve()))
    return getattr(nltk.corpus, name)


def build(nltk_data: Path, output_dir: Path, seed: int = 0) -> None:
    """Compile WordNet, train the classifiers on SemCor, and write them to OUTPUT_DIR."""
    wordnet, semcor = open_corpus(nltk_data, "wordnet"), open_corpus(nltk_data, "semcor")
    arrays = dict(compile_lexicon(wordnet))
    analyzer = Analyzer(Lexicon(arrays))
    train(analyzer, list(read_semcor(semcor, analyzer.lexicon, held_out=False)), seed)
    for classifier in analyzer.classifiers:
        arrays |= classifier.to_arrays()
    output_dir.mkdir(parents=True, exist_ok=True)
    (output_dir / FILE_NAME).write_bytes(pack(arrays))


if __name__ == "__main__":
    try:
        typer.run(build)
    except EventDetError as error:
        raise SystemExit(str(error)) from None
