"""What the fast encoder is pretrained to say about each word, as arrays over all the text."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy
import spacy
from parse import FRAMES_KEY
from spacy.attrs import DEP, HEAD, TAG
from spacy.tokens import Doc, DocBin
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_eventdet.encoders.reading import read_words
from spacy_eventdet.encoders.types import Array
from spacy_eventdet.encoders.words import Words
from spacy_eventdet.knowledge.semcor import QUOTES

# A head further away than this counts as this far.
_MAX_DISTANCE = 12
# Keys of classes are hashes, and this one stands for a word that has none.
_UNKNOWN = 0


@dataclass
class Tasks:
    words: Words
    # For each task, each word's class, or -1.
    classes: dict[str, Array]
    # A transformer's output for the first words of the text.
    states: Array


def read_tasks(folder: Path, semcor: Path) -> Tasks:
    vocab = spacy.blank("en").vocab
    parts = [
        _parsed(list(DocBin().from_disk(file).get_docs(vocab)))
        for file in sorted((folder / "parsed").glob("*.spacy"))
    ]
    parts += map(_sensed, minibatch(_read_semcor(semcor, vocab), 5000))
    numbers: dict[str, int] = {}
    ids = [
        numpy.array([numbers.setdefault(form, len(numbers)) for form in words.forms])[words.ids]
        for words, _ in parts
    ]
    spaced, lengths = zip(*((words.spaced, words.lengths) for words, _ in parts), strict=True)
    classes = {}
    for task in dict.fromkeys(task for _, keys in parts for task in keys):
        columns = [keys.get(task, numpy.zeros(len(words.ids), "uint64")) for words, keys in parts]
        classes[task] = numpy.unique(numpy.concatenate(columns), return_inverse=True)[1] - 1
    states = [numpy.load(file) for file in sorted((folder / "states").glob("*.npy"))]
    words = Words(list(numbers), *map(numpy.concatenate, (ids, spaced, lengths)))
    return Tasks(words, classes, numpy.concatenate(states))


def _parsed(docs: list[Doc]) -> tuple[Words, dict[str, Array]]:
    tags, relations, offsets = numpy.concatenate([d.to_array([TAG, DEP, HEAD]) for d in docs]).T
    offsets = offsets.astype("int64")
    heads = numpy.arange(len(tags)) + offsets
    keys = {
        "tag": tags,
        "relation": relations,
        "head_tag": tags[heads],
        # A subject has to know that its verb is in a relative clause.
        "head_relation": relations[heads],
        "distance": (offsets.clip(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE + 1),
        "frame": _span_labels(docs, FRAMES_KEY),
    }
    # A verb has to know whether it is negated, passive or transitive.
    keys["dependants"] = numpy.ones(len(tags), "uint64")
    for bit, names in enumerate(
        [["neg"], ["auxpass"], ["dobj"], ["nsubj", "nsubjpass"], ["ccomp", "xcomp"]]
    ):
        is_such = numpy.isin(
            relations, numpy.array([docs[0].vocab.strings[n] for n in names], "uint64")
        )
        keys["dependants"][heads[is_such]] |= numpy.uint64(2 << bit)
    words, tokens, *_ = read_words(docs)
    return words, {task: own[tokens].astype("uint64") for task, own in keys.items()}


def _sensed(docs: list[Doc]) -> tuple[Words, dict[str, Array]]:
    words, tokens, *_ = read_words(docs)
    return words, {"sense": _span_labels(docs, "senses")[tokens]}


def _span_labels(docs: list[Doc], key: str) -> Array:
    """For each token, the label of the span that starts there."""
    labels = [numpy.full(len(doc), _UNKNOWN, "uint64") for doc in docs]
    for doc, own in zip(docs, labels, strict=True):
        for span in doc.spans.get(key, ()):
            own[span.start] = span.label
    return numpy.concatenate(labels)


def _read_semcor(file: Path, vocab: Vocab) -> Iterator[Doc]:
    """Sentences whose nouns and verbs have one of WordNet's 41 broad classes, such as "group"."""
    with zipfile.ZipFile(file) as archive:
        for name in (name for name in archive.namelist() if "/tagfiles/br-" in name):
            for sentence in ElementTree.fromstring(archive.read(name)).iter("s"):
                words, senses = [], []
                for element in sentence:
                    parts = [QUOTES.get(w, w) for w in (element.text or "").split("_") if w]
                    part_of_speech, _, rest = element.get("lexsn", "").partition(":")
                    if parts and part_of_speech in ("1", "2"):
                        head = len(parts) - 1 if part_of_speech == "1" else 0
                        senses.append((len(words) + head, f"class {rest[:2]}"))
                    words += parts
                if senses:
                    doc = Doc(vocab, words)
                    doc.spans["senses"] = [spacy.tokens.Span(doc, i, i + 1, s) for i, s in senses]
                    yield doc
