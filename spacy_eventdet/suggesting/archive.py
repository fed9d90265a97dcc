"""The raw text that sentences are chosen from: a sample of any archive, in bounded memory."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.util import minibatch

from ..data.document import Document
from ..errors import EventDetError
from ..formats import ReadOptions
from ..formats.files import name_of
from ..formats.items import stop_at_error
from ..formats.reading import read_documents
from ..formats.sentences import Sentences
from ..keywords import KeywordMatcher, Schema
from ..pipeline.vocabulary import fill_tokeniser_cache
from ..training.unlabelled import find_passages, sample_texts

MAX_WORDS = 2_500_000
# Of the passages that miss the sample, this many are kept for each keyword.
_SPARE_PASSAGES = 20
_CONTEXT = 240  # characters on each side
_PASSAGES_PER_SHUFFLE = 100
_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s.*?[^\W\d_]", re.DOTALL)


class Sentence(NamedTuple):
    """Verbatim, with its document's id and the text on either side."""

    text: str
    doc_id: str = ""
    before: str = ""
    after: str = ""

    @property
    def id(self) -> str:
        return blake2b(self.text.encode(), digest_size=6).hexdigest()


class Passage(NamedTuple):
    """A few sentences. They are split only when needed, since tokenising is slow."""

    text: str
    doc_id: str
    before: str
    after: str

    def sentences(self) -> Iterator[Sentence]:
        edges = Sentences(english().make_doc(self.text), self.text).edges
        for start, end in pairwise(edges):
            if _TWO_WORDS.search(text := self.text[start:end].rstrip()):
                before, after = self.before + self.text[:start], self.text[end:] + self.after
                yield Sentence(text, self.doc_id, *_shorten(before, after))


@dataclass
class Archive:
    # In random order.
    sample: list[Passage]
    # Further passages with keywords, so that a rare one is found however large the archive is.
    spare: list[Passage]

    @classmethod
    def read(
        cls,
        path: Path,
        schema: Schema,
        options: ReadOptions | None = None,
        *,
        seed: int = 0,
        max_words: int = MAX_WORDS,
    ) -> "Archive":
        matcher, counts, spare = KeywordMatcher(schema), Counter[tuple[str, str]](), []

        def keep_if_rare(passage: Passage) -> None:
            keywords = {(match.label, match.keyword) for match in matcher.find(passage.text)}
            if any(counts[keyword] < _SPARE_PASSAGES for keyword in keywords):
                counts.update(keywords)
                spare.append(passage)

        options = replace(options or ReadOptions(), split_text_files=True)
        passages = to_passages(stop_at_error(read_documents(path, options)))
        sample = sample_texts(
            passages, attrgetter("text"), max_words=max_words, seed=seed, on_drop=keep_if_rare
        )
        if not any(_TWO_WORDS.search(passage.text) for passage in sample):
            raise EventDetError(f"{name_of(path)} holds no sentences: give raw English text.")
        return cls(sample, spare)

    def draw(self, rng: random.Random) -> Iterator[Sentence]:
        """The sample's sentences, each as likely as any other to come first."""
        for passages in minibatch(self.sample, _PASSAGES_PER_SHUFFLE):
            sentences = to_sentences(passages)
            rng.shuffle(sentences)
            yield from sentences


@cache
def english() -> Language:
    return spacy.blank("en")


def to_passages(documents: Iterable[Document]) -> Iterator[Passage]:
    for document in documents:
        text, doc_id = document.text, str(document.fields.get("doc_id", document.id))
        for start, end in find_passages(text):
            # One character more than is shown, which tells that the context goes on.
            before, after = (
                text[max(start - _CONTEXT - 1, 0) : start],
                text[end : end + _CONTEXT + 1],
            )
            yield Passage(text[start:end], doc_id, before, after)


def to_sentences(passages: Sequence[Passage]) -> list[Sentence]:
    fill_tokeniser_cache(english(), (passage.text for passage in passages))
    return [sentence for passage in passages for sentence in passage.sentences()]


def _shorten(before: str, after: str) -> tuple[str, str]:
    if len(before) > _CONTEXT:
        before = f"… {before[-_CONTEXT:].partition(' ')[2]}"
    if len(after) > _CONTEXT:
        after = f"{after[:_CONTEXT].rpartition(' ')[0]} …"
    return before.strip(), after.strip()
