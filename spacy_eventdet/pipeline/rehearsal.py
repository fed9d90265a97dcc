"""Keeping a model's old types while it learns from text that is not labelled for them.

A copy of the model from before says what those types should be. The new labels may be a single
sentence, so the model also rehearses on copies of them that are filled with its old triggers.
"""

from collections.abc import Collection, Sequence
from copy import deepcopy

import numpy
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.tokens import Doc
from spacy.training import Example

from ..data.codec import set_events
from ..encoders.layers import on_device, softmax
from ..encoders.rewriting import replace_words
from ..encoders.types import Array
from ..heads.triggers.tagger import Tagger
from ..heads.triggers.tags import tags_of
from ..scoring.lookup import TriggerCounts

# Each step rehearses on about this many tokens.
_TOKENS_PER_STEP = 1000
# The shares of them that become an old trigger, and a function word.
_TRIGGER_SHARE, _FUNCTION_WORD_SHARE = 0.3, 0.3
_FUNCTION_WORDS = sorted(filter(str.isalpha, STOP_WORDS))


class Rehearsal:
    def __init__(self, tagger: Tagger, kept: Collection[str], counts: TriggerCounts) -> None:
        self.before = deepcopy(tagger)
        uses = {
            text: sum(by_type.values())
            for text, by_type in counts.items()
            if " " not in text and all(label in kept for label in by_type)
        }
        self._triggers = list(uses)
        self._odds = numpy.sqrt(list(uses.values()))

    def invent(self, docs: Sequence[Doc], key: str) -> list[Example]:
        """Examples that are labelled for no type."""
        examples, n_tokens = [], 0
        while self._triggers and n_tokens < _TOKENS_PER_STEP:
            doc = docs[numpy.random.randint(len(docs))]
            examples.append(unlabelled_example(doc, key, replace_words(doc, self._words(len(doc)))))
            n_tokens += len(doc) + 1
        return examples

    def _words(self, n_tokens: int) -> dict[int, str]:
        lots = numpy.random.random(n_tokens)
        triggers = numpy.random.choice(len(self._odds), n_tokens, p=self._odds / self._odds.sum())
        others = numpy.random.randint(len(_FUNCTION_WORDS), size=n_tokens)
        return {
            i: self._triggers[triggers[i]] if lot < _TRIGGER_SHARE else _FUNCTION_WORDS[others[i]]
            for i, lot in enumerate(lots)
            if lot < _TRIGGER_SHARE + _FUNCTION_WORD_SHARE
        }


def unlabelled_example(doc: Doc, key: str, view: Doc | None = None) -> Example:
    reference = Doc(doc.vocab, [t.text for t in doc], [bool(t.whitespace_) for t in doc])
    set_events(reference, [], key, complete_for=())
    return Example(doc if view is None else view, reference)


def remember(
    before: Tagger, docs: list[Doc], logits: Array, kept: Collection[str], labels: Sequence[str]
) -> Array:
    """Logits with the kept types' probabilities as they were. The rest is shared as it is now."""
    xp = before.ops.xp
    is_kept = on_device(before, tags_of(kept, labels))
    then = softmax(before, before.predict(docs))
    rest = softmax(before, xp.where(is_kept, -numpy.inf, logits))
    rest *= then[:, ~is_kept].sum(axis=1, keepdims=True)
    return xp.log(xp.where(is_kept, then, rest) + 1e-30)
