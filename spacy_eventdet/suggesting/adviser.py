"""From the labels so far to a model, and from that to the next sentences."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest

from spacy.language import Language

from ..data.codec import get_records
from ..data.document import Document, EventRecord
from ..keywords import KeywordMatcher, Schema
from ..keywords.schema import STRUCK_OUT
from ..loading import get_detector
from ..pipeline.vocabulary import fill_tokeniser_cache, with_own_vocabulary
from ..training.unlabelled import count_words
from .archive import Archive, Passage, Sentence, to_sentences
from .choosing import Candidate, Chooser, Covered, Suggestion
from .models import Trainer
from .seen import Seen

# A model reads this much of the archive in a round, and another part in the next.
WORDS_PER_ROUND = 150_000
# Asked for many sentences, it reads more, so that there is still a choice.
_WORDS_PER_SUGGESTION = 500
# A span is suggested if it is likelier right than wrong.
_SUGGESTED_SCORE = 0.5


class Adviser:
    """Without a trainer it goes by the keywords alone, which takes no time."""

    def __init__(self, archive: Archive, trainer: Trainer | None, seed: int = 0) -> None:
        self.archive, self.trainer, self.seed = archive, trainer, seed
        self.nlp: Language | None = None  # until there are enough labels
        self.n_learnt = 0
        self._indexed: Schema = {}
        self._passages_with: dict[tuple[str, str], list[Passage]] = {}

    def learn(self, documents: Sequence[Document]) -> None:
        self.nlp = self.trainer.train_quickly(documents) if self.trainer else None
        self.n_learnt = len(documents) if self.nlp else 0

    def suggest(
        self, schema: Schema, labelled: Sequence[Document], count: int, passed: Iterable[str] = ()
    ) -> list[Suggestion]:
        """The best first. None is a near copy of another, a labelled text or a `passed` one."""
        matcher, rng = KeywordMatcher(schema), random.Random(f"{self.seed} {len(labelled)}")
        seen = Seen(chain((document.text for document in labelled), passed))
        covered = Covered.by(labelled, matcher)
        threshold = _SUGGESTED_SCORE if self.nlp else None
        n_words = max(WORDS_PER_ROUND, count * _WORDS_PER_SUGGESTION)
        chosen: list[Suggestion] = []
        # There is a second round only if the first had too few sentences that are new.
        for passages in self._rounds(schema, n_words, rng):
            sentences = list({s.text: s for s in to_sentences(passages)}.values())
            rng.shuffle(sentences)
            chooser = Chooser(self._read(sentences, matcher), covered, seen, threshold)
            chosen += islice(chooser, count - len(chosen))
            if len(chosen) == count:
                break
        return chosen

    def missing_keywords(self, schema: Schema) -> list[str]:
        """Those that the archive does not have."""
        found = self._index(schema)
        return [
            keyword
            for label, keywords in schema.items()
            for keyword in keywords
            if (label, keyword) not in found and not keyword.startswith(STRUCK_OUT)
        ]

    def _rounds(self, schema: Schema, n_words: int, rng: random.Random) -> Iterator[list[Passage]]:
        """Half of the first is passages with keywords, taken for each keyword in turn."""
        by_keyword = (rng.sample(own, len(own)) for own in self._index(schema).values())
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_keyword)))
        passages = _take(in_turn, n_words // 2)
        others = iter(rng.sample(self.archive.sample, len(self.archive.sample)))
        passages += _take(others, n_words - sum(count_words(p.text) for p in passages))
        while passages:
            yield list(dict.fromkeys(passages))
            passages = _take(others, n_words)

    def _index(self, schema: Schema) -> dict[tuple[str, str], list[Passage]]:
        if schema != self._indexed:
            matcher, found = KeywordMatcher(schema), defaultdict(list)
            for passage in self.archive.sample + self.archive.spare:
                for key in dict.fromkeys((m.label, m.keyword) for m in matcher.find(passage.text)):
                    found[key].append(passage)
            self._indexed = {label: list(keywords) for label, keywords in schema.items()}
            self._passages_with = dict(found)
        return self._passages_with

    def _read(self, sentences: list[Sentence], matcher: KeywordMatcher) -> list[Candidate]:
        matches = {sentence.text: matcher.find(sentence.text) for sentence in sentences}
        if self.nlp:
            guesses = _guess(self.nlp, list(matches))
        else:
            matched = [text for text, found in matches.items() if found]
            guesses = _guess(self._base, matched) if self._base else {}
        return [Candidate(s, matches[s.text], guesses.get(s.text, [])) for s in sentences]

    @cached_property
    def _base(self) -> Language | None:
        return self.trainer.load_base() if self.trainer else None


def with_labelled_types(schema: Schema, labels: Iterable[str]) -> Schema:
    """Types are spelt as in the labels. One that only the labels have gets no keywords."""
    spellings = {label.casefold(): label for label in sorted(labels)}
    respelt = {spellings.pop(name.casefold(), name): own for name, own in schema.items()}
    return respelt | {label: [] for label in spellings.values()}


def _guess(nlp: Language, texts: list[str]) -> dict[str, list[EventRecord]]:
    detector, nlp = get_detector(nlp), with_own_vocabulary(nlp) or nlp
    fill_tokeniser_cache(nlp, texts)
    docs = nlp.pipe(texts, component_cfg={detector.name: {"threshold": 0.0}})
    return {
        text: get_records(doc, detector.spans_key) for text, doc in zip(texts, docs, strict=True)
    }


def _take(passages: Iterator[Passage], n_words: int) -> list[Passage]:
    taken = []
    while n_words > 0 and (passage := next(passages, None)):
        taken.append(passage)
        n_words -= count_words(passage.text)
    return taken
