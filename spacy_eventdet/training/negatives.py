"""Sentences with no event, for data that has none.

From such data a model learns that every sentence has an event, and finds one in any text.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..data.codec import EVENTS_KEY, set_events
from ..data.document import Extent
from ..keywords import KeywordMatcher
from ..keywords.kinship import Family
from ..scoring.lookup import PhraseLookup
from .sentences import split_sentences
from .splits import collect_types
from .unlabelled import to_sentences

SAMPLE = Path(__file__).with_name("negatives.txt")

# Data lacks negatives if fewer of its sentences than this have no event.
_MIN_SHARE = 0.03
_PER_SENTENCE, _MAX_NEGATIVES = 8, 300
_SENTENCES_READ = 1000
# Raw text is not used if this share of its sentences with no known trigger may have another.
_MAX_HIDDEN_SHARE = 0.15


class Negatives(NamedTuple):
    docs: list[Doc]
    # For the user.
    note: str


def lacks_negatives(docs: list[Doc]) -> bool:
    has_events = [bool(sentence.spans[EVENTS_KEY]) for sentence in _sentences(docs)]
    return has_events.count(False) < _MIN_SHARE * len(has_events)


def find_negatives(docs: list[Doc], passages: list[str], nlp: Language, seed: int = 0) -> Negatives:
    """Sentences with none of the data's triggers, from raw `passages` or else from our sample."""
    triggers = [span for doc in docs for span in doc.spans[EVENTS_KEY]]
    # A word that is seldom a trigger, such as "after", says little about a sentence.
    known = [text for text in PhraseLookup.train(docs).types if any(map(str.isalnum, text))]
    matcher = KeywordMatcher({"": [text.strip("- ") for text in known]})
    wanted = min(_PER_SENTENCE * len(_sentences(docs)), _MAX_NEGATIVES)

    raw = list(islice(to_sentences(nlp, passages), _SENTENCES_READ))
    chosen = [doc for doc in raw if not matcher.find(doc.text)]
    # The share of triggers that are the only one of their kind is the chance of a new one.
    n_alone = list(Counter(span.text.lower() for span in triggers).values()).count(1)
    n_hidden = (len(raw) - len(chosen)) * (n_alone + 1) / (len(triggers) - n_alone + 1)
    source, why = "the raw text", ""
    if len(chosen) < wanted / 2 or n_hidden > _MAX_HIDDEN_SHARE * len(chosen):
        lines = [line for line in SAMPLE.read_text("utf-8").splitlines() if line[0] != "#"]
        Random(seed).shuffle(lines)
        chosen = [nlp.make_doc(line) for line in lines if not matcher.find(line)]
        source = "a built-in sample of model-written text"
        why = " The raw text has too few that are surely without one." if raw else ""
    chosen = chosen[:wanted]
    _label_as_negative(chosen, Family.of(*known), collect_types(docs))
    return Negatives(
        chosen,
        f"Nearly every labelled sentence has an event, so {len(chosen)} sentences from {source} "
        f"were added as having none.{why} Labelled sentences of your own with no event are "
        "better, and --no-negatives adds none.",
    )


def _label_as_negative(docs: Iterable[Doc], triggers: Family, types: set[str]) -> None:
    """A WordNet relative of a trigger may be one too, so it is left open."""
    is_related = cache(lambda word: Family.of(word).kinship(triggers) is not None)
    for doc in docs:
        related = (token for token in doc if token.is_alpha and is_related(token.lower_))
        skipped = [Extent(token.idx, token.idx + len(token), "") for token in related]
        set_events(doc, [], complete_for=types, skipped=skipped)


def _sentences(docs: list[Doc]) -> list[Doc]:
    return [sentence for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)]
