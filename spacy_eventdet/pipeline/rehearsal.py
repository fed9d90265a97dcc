"""Keeping a model's old types while it learns from text that is not labelled for them.

The weights that the old types use are frozen. A new type could still take their triggers, so the
model also rehearses on copies of the new sentences that are filled with those. A copy of the model
from before says what they should be.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain

import numpy
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ..data.codec import set_events
from ..encoders.fast.prefixes import WithPrefixes
from ..encoders.layers import find_layers, on_device, on_host, param, softmax
from ..encoders.types import Array
from ..encoders.words import prefix
from ..heads.triggers.tagger import Tagger, step_model
from ..heads.triggers.tags import tags_of
from ..scoring.lookup import TriggerCounts

# Frozen layers cannot adapt to more noise than this.
FROZEN_DROPOUT = 0.3
# The few weights that are not frozen must do all the learning, so they take larger steps.
_FROZEN_RATE = 3.0
# Each step rehearses on about this many tokens.
_TOKENS_PER_STEP = 1000
# The share of their other words that become an old trigger.
_TRIGGER_SHARE = 0.4
# Below 1, so that rare triggers come up too.
_COUNT_POWER = 0.75
# Half of the old triggers that are drawn are among this many that are most like the new ones.
_N_NEAREST = 120


class Rehearsal:
    def __init__(self, tagger: Tagger, kept: Collection[str], counts: TriggerCounts) -> None:
        self.before = deepcopy(tagger)
        uses = {
            text: sum(by_type.values())
            for text, by_type in counts.items()
            if all(label in kept for label in by_type)
        }
        self._triggers = list(uses)
        self._odds = numpy.array(list(uses.values())) ** _COUNT_POWER
        self._vectors = self._embed(self._triggers)

    def invent(self, examples: Sequence[Example], key: str) -> list[Example]:
        """Copies of some of the examples, with other words, that are labelled for no type."""
        invented, n_tokens = [], 0
        self._weigh_triggers([span.text for eg in examples for span in eg.y.spans.get(key, ())])
        while self._triggers and n_tokens < _TOKENS_PER_STEP:
            example = examples[numpy.random.randint(len(examples))]
            doc = Doc(example.x.vocab, words=list(self._rewrite(example.y, key)))
            invented.append(unlabelled_example(doc, key))
            n_tokens += len(doc) + 1
        return invented

    def _weigh_triggers(self, new: list[str]) -> None:
        """A new type is likeliest to take the old triggers that are like its own."""
        odds = self._odds / self._odds.sum()
        if new and self._triggers:
            likeness = (self._vectors @ self._embed(new).T).max(axis=1)
            nearest = numpy.argsort(-likeness)[:_N_NEAREST]
            odds[nearest] += 1 / len(nearest)
        self._shares = (odds / odds.sum()).cumsum()[:-1]

    def _embed(self, texts: list[str]) -> Array:
        """A unit vector for each text's first word."""
        vocab, encoder = Vocab(), self.before.get_ref("tok2vec")
        docs = [Doc(vocab, words=text.lower().split()[:1] or ["-"]) for text in texts or ["-"]]
        vectors = on_host(self.before, self.before.ops.xp.concatenate(encoder.predict(docs)))
        return vectors / (numpy.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    def _rewrite(self, gold: Doc, key: str) -> Iterator[str]:
        """An old trigger stands where each new one did, and here and there besides."""
        triggers = list(gold.spans.get(key, ()))
        starts, inside = {span.start for span in triggers}, {t.i for span in triggers for t in span}
        picks = self._shares.searchsorted(numpy.random.random(len(gold)))
        for token, lot, pick in zip(gold, numpy.random.random(len(gold)), picks, strict=True):
            if token.i in starts or lot < _TRIGGER_SHARE:
                yield from self._triggers[pick].split()
            elif token.i not in inside:
                yield token.text


def unused_words(words: Iterable[str], kept: Collection[str], counts: TriggerCounts) -> list[str]:
    """Those whose prefix vector would leave the kept types alone, unlike "out" or "take"."""
    old = (text for text, by_type in counts.items() if any(label in kept for label in by_type))
    used = {prefix(word) for text in chain(old, STOP_WORDS) for word in text.split()}
    return [word for word in words if prefix(word) not in used]


def step_new_types(
    tagger: Tagger, sgd: Optimizer, kept: Collection[str], labels: Sequence[str]
) -> None:
    """Apply the gradients only to the new types' rows of the head, and to prefix vectors."""
    rate, sgd.learn_rate = sgd.learn_rate, sgd.learn_rate * _FROZEN_RATE
    for layer in find_layers(tagger, WithPrefixes):
        if layer.has_grad("prefixes"):
            sgd((layer.id, "prefixes"), layer.get_param("prefixes"), layer.get_grad("prefixes"))
    head, rows = (
        tagger.get_ref("head"),
        on_device(tagger, ~tags_of(set(labels) - set(kept), labels)),
    )
    before = {name: param(head, name)[rows] for name in head.param_names}
    step_model(tagger, sgd, encoder_share=0.0)
    sgd.learn_rate = rate
    for name, values in before.items():
        param(head, name)[rows] = values


def unlabelled_example(doc: Doc, key: str) -> Example:
    reference = Doc(doc.vocab, [t.text for t in doc], [bool(t.whitespace_) for t in doc])
    set_events(reference, [], key, complete_for=())
    return Example(doc, reference)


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
