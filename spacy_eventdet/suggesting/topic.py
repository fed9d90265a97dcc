"""Which sentences are on the same subjects as those that have events.

A model has no doubt about a trigger word that it has never met, so doubt alone would never find it.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from math import log

import numpy

# A sentence is on topic if it is more so than this share of the examples.
_LEAST_TYPICAL = 0.25
_WORD = re.compile(r"[^\W\d]+")


def on_topic(
    texts: Sequence[str], examples: Sequence[str], triggers: Collection[str]
) -> list[bool]:
    """By how much likelier a text's words are in `examples` than in `texts`, `triggers` aside."""
    if not (texts and examples):
        return [True] * len(texts)
    ignored = _words(" ".join(triggers))
    bags, known = ([_words(text) - ignored for text in own] for own in (texts, examples))
    in_all, in_known = (Counter(word for bag in own for word in bag) for own in (bags, known))
    scale = max(in_all.total(), 1) / max(in_known.total(), 1)

    def score(bag: set[str], own_uses: int) -> float:
        # An example is scored as if it were one of the texts, and no example.
        odds = (scale * (in_known[w] - own_uses) / (in_all[w] + own_uses or 1) for w in bag)
        return sum(log((1 + ratio) / 2) for ratio in odds) / len(bag) if bag else log(1 / 2)

    lowest = float(numpy.quantile([score(bag, 1) for bag in known], _LEAST_TYPICAL))
    return [score(bag, 0) >= lowest for bag in bags]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
