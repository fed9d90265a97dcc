"""Running a pipeline without adding to its vocabulary, which would grow without end."""

from copy import copy
from typing import NamedTuple
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import create_vocab

from .event_detector import EventDetector
from .trigger_knowledge import TriggerKnowledge

# A vocabulary with more words than this is thrown away.
_MAX_WORDS = 100_000
_SETTINGS = (
    "rules",
    "prefix_search",
    "suffix_search",
    "infix_finditer",
    "token_match",
    "url_match",
)


class _Copy(NamedTuple):
    settings: dict[str, object]
    tokenizer: Tokenizer


_copies: WeakKeyDictionary[Language, _Copy] = WeakKeyDictionary()


def with_own_vocabulary(nlp: Language) -> Language | None:
    """The same components after a copy of the tokeniser, whose vocabulary is replaced when full.

    That is safe in any number of threads. It is None unless every component is ours, as spaCy's
    own need the vocabulary that they were loaded with.
    """
    ours = all(isinstance(pipe, EventDetector | TriggerKnowledge) for _, pipe in nlp.pipeline)
    if not ours or nlp.tokenizer.__class__ is not Tokenizer:
        return None
    settings = {name: getattr(nlp.tokenizer, name) for name in _SETTINGS}
    own = _copies.get(nlp)
    if own is None or own.settings != settings or len(own.tokenizer.vocab) > _MAX_WORDS:
        settings["rules"] = copy(settings["rules"])
        vocab = create_vocab(nlp.lang, nlp.Defaults)
        own = _copies[nlp] = _Copy(
            settings, Tokenizer(vocab, **settings, max_cache_size=_MAX_WORDS)
        )
    view = copy(nlp)
    view.tokenizer, view.vocab = own.tokenizer, own.tokenizer.vocab
    return view
