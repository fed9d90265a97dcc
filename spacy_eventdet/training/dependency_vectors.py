"""Dependency-based word vectors (Levy and Goldberg, 2014): skip-gram on typed parse neighbours."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from ..encoders.wang.word_table import WordTable
from ..errors import EventDetError, require

# No word has this in it, so words and contexts can share gensim's one vocabulary.
_CONTEXT = "\x00"
_PREPOSITIONS = ("prep", "agent", "dative")
_OBJECTS = ("pobj", "pcomp")
_PASSAGES_PER_BATCH = 64


def parse_contexts(doc: Doc) -> Iterator[tuple[str, str]]:
    """(word, context) for both ends of each arc: ("inhibits", "growth/dobj") and its inverse.

    A preposition is folded into the label, whether the parser makes it a head or a `case` marker.
    """
    for token in doc:
        if token.head == token or token.is_punct or _is_folded(token):
            continue
        head, label = token.head, token.dep_
        if label in _OBJECTS and _is_folded(head):
            head, label = head.head, f"prep_{head.lower_}"
        elif marker := next((child for child in token.children if child.dep_ == "case"), None):
            label = f"{label}_{marker.lower_}"
        if not (token.is_space or head.is_space):
            yield head.lower_, f"{token.lower_}/{label}"
            yield token.lower_, f"{head.lower_}/{label}-1"


def load_parser(name: str) -> Language:
    """The pipeline, without the components that come after its parser."""
    try:
        nlp = spacy.load(name)
    except OSError as error:
        raise EventDetError(
            f"There is no pipeline {name!r}: give a folder, or run python -m spacy download {name}"
        ) from error
    parsers = [
        i for i, c in enumerate(nlp.pipe_names) if "token.dep" in nlp.get_pipe_meta(c).assigns
    ]
    if not parsers:
        raise EventDetError(f"{name} has no parser: name a pipeline such as en_core_web_sm.")
    nlp.select_pipes(enable=nlp.pipe_names[: parsers[-1] + 1])
    return nlp


def train_vectors(
    nlp: Language, passages: Iterable[str], *, width: int, epochs: int, min_count: int, seed: int
) -> WordTable:
    """The text is parsed once, into a file of pairs that each epoch streams."""
    require("gensim", extra="knowledge")
    with TemporaryDirectory() as folder:
        pairs = Path(folder, "pairs")
        _write_pairs(nlp.pipe(passages, batch_size=_PASSAGES_PER_BATCH), pairs)
        return _fit_pairs(pairs, width=width, epochs=epochs, min_count=min_count, seed=seed)


def _write_pairs(docs: Iterable[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for doc in docs:
            file.writelines(f"{word} {_CONTEXT}{other}\n" for word, other in parse_contexts(doc))


def _fit_pairs(path: Path, *, width: int, epochs: int, min_count: int, seed: int) -> WordTable:
    """To gensim, each pair is a sentence of two words, so a window of one sees just the other."""
    gensim = require("gensim", extra="knowledge")
    model = gensim.models.Word2Vec(
        vector_size=width, window=1, sg=1, negative=10, min_count=min_count, seed=seed, workers=1
    )
    model.build_vocab(corpus_file=str(path))
    words = [key for key in model.wv.index_to_key if not key.startswith(_CONTEXT)]
    if not words:
        raise EventDetError(f"No word occurs {min_count} times: give more text.")
    model.train(corpus_file=str(path), total_words=model.corpus_total_words, epochs=epochs)
    return WordTable(words, model.wv[words])


def _is_folded(token: Token) -> bool:
    has_object = any(child.dep_ in _OBJECTS for child in token.children)
    return token.dep_ == "case" or (token.dep_ in _PREPOSITIONS and has_object)
