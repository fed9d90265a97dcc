"""`eventdet vectors` and `eventdet topics`"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import spacy
from tqdm import tqdm
from typer import Argument, Option

from ..encoders.wang.word_table import WordTable, is_binary
from ..errors import EventDetError
from ..formats import ReadOptions
from ..formats.files import replacing, walk
from ..training.dependency_vectors import load_parser, train_vectors
from ..training.topics import train_topics
from ..training.unlabelled import read_passages
from . import options as shared

Raw = Annotated[list[Path], Argument(help="Raw text: files or folders.")]
Output = Annotated[
    Path, Option("--output", "-o", help="A file in word2vec's format; binary if named *.bin.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file that is there.")]
MinCount = Annotated[int, Option(min=1, help="Leave out rarer words.")]


def vectors(
    raw: Raw,
    output: Output,
    parser: Annotated[str, Option(help="A spaCy pipeline with a parser.")] = "en_core_web_sm",
    width: Annotated[int, Option(min=1)] = 128,
    epochs: Annotated[int, Option(min=1)] = 10,
    min_count: MinCount = 2,
    seed: int = 0,
    overwrite: Overwrite = False,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
) -> None:
    """Train dependency-based word vectors, for the biomedical representation."""
    _check(raw, output, overwrite)
    nlp, passages = load_parser(parser), _read(raw, text_field, encoding)
    table = train_vectors(nlp, passages, width=width, epochs=epochs, min_count=min_count, seed=seed)
    _save(table, output)


def topics(
    raw: Raw,
    output: Output,
    n_topics: Annotated[int, Option(min=2)] = 50,
    epochs: Annotated[int, Option(min=1)] = 4,
    min_count: MinCount = 5,
    seed: int = 0,
    overwrite: Overwrite = False,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
) -> None:
    """Train each word's distribution over LDA topics, for the biomedical representation."""
    _check(raw, output, overwrite)
    nlp, passages = spacy.blank("en"), _read(raw, text_field, encoding)
    table = train_topics(
        nlp, passages, n_topics=n_topics, epochs=epochs, min_count=min_count, seed=seed
    )
    _save(table, output)


def _check(raw: list[Path], output: Path, overwrite: bool) -> None:
    shared.check_not_input(output, raw)
    for path in raw:
        walk(path)
    if output.is_dir() or (output.exists() and not overwrite):
        raise EventDetError(f"{output} exists. Choose another name, or --overwrite a file.")


def _read(raw: list[Path], text_field: str, encoding: str | None) -> Iterable[str]:
    passages = read_passages(raw, ReadOptions(text_field=text_field, encoding=encoding))
    return tqdm(passages, "Reading", unit=" passages", disable=None)


def _save(table: WordTable, output: Path) -> None:
    with replacing(output) as draft:
        table.write(draft, binary=is_binary(output))
    print(f"Saved {len(table.words):,} words of width {table.vectors.shape[1]} to {output}.")
