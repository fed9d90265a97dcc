"""Choose the sentences that a slow teacher labels."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path

from spacy.language import Language
from spacy.util import minibatch

from ...encoders.reading import sentence_starts
from ...formats import ReadOptions
from ...pipeline.trigger_knowledge import TriggerKnowledge
from ..unlabelled import sample_passages

# Choose from a random sample this many times the budget.
_POOL_FACTOR = 5
# A student has learnt what it can about a word from about this many sentences.
_ENOUGH_USES = 12
# Taken at random, so that the student also sees text with nothing rare in it.
_RANDOM_SHARE = 0.1
_PASSAGES_PER_CALL = 20


def select_sentences(
    nlp: Language,
    paths: list[Path],
    *,
    max_words: int,
    seed: int,
    options: ReadOptions | None = None,
) -> list[str]:
    """Up to `max_words`, with sentences taken from each input in turn.

    A random sample would spend the teacher's time on "said", and never show it "besieging".
    """
    pools = (
        sample_passages([path], max_words=max_words * _POOL_FACTOR, seed=seed, options=options)
        for path in paths
    )
    rankings = [_rank(nlp, pool, seed) for pool in pools]
    chosen: dict[str, None] = {}
    for turn in zip_longest(*rankings):
        for sentence in turn:
            if sentence and sentence not in chosen:
                if max_words <= 0:
                    return list(chosen)
                chosen[sentence] = None
                max_words -= len(sentence.split())
    return list(chosen)


def _rank(nlp: Language, passages: list[str], seed: int) -> Iterator[str]:
    """Sentences, those with most rare WordNet triggers for their length first."""
    knowledge, rng = TriggerKnowledge(nlp.vocab), random.Random(seed)
    sentences, uses = [], Counter[str]()
    # Most of the component's time goes on each call, so it reads many passages at once.
    for batch in minibatch(passages, _PASSAGES_PER_CALL):
        doc = nlp.make_doc("\n\n".join(batch))
        marks = [mark.trigger for mark in knowledge.predict(doc)]
        starts = [mark.start for mark in marks]
        for start, end in pairwise([*sentence_starts(doc).tolist(), len(doc)]):
            own = marks[bisect_left(starts, start) : bisect_left(starts, end)]
            triggers = sorted(filter(str.islower, {mark.text for mark in own}))
            uses.update(triggers)
            sentences.append((doc[start:end].text.strip(), end - start, triggers))

    def worth(length: int, triggers: list[str]) -> float:
        # Adding to the length keeps headings and list items from winning.
        return sum(min(1, _ENOUGH_USES / uses[word]) for word in triggers) / (length + 10)

    at_random = rng.sample(sentences, len(sentences))
    for sentence in sorted(sentences, key=lambda sentence: -worth(*sentence[1:])):
        yield sentence[0]
        if rng.random() < _RANDOM_SHARE:
            yield at_random.pop()[0]
