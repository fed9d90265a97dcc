"""Tokenising any amount of text, quickly and without the vocabulary growing without end."""

from collections.abc import Iterable
from copy import copy
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import create_vocab

from .trigger_knowledge import TriggerKnowledge
from .tuned import TunedPipe

# A vocabulary with more words than this is thrown away.
_MAX_WORDS = 100_000
_CACHED_WORDS, _LONGEST_CACHED_WORD = 50_000, 30
_CACHED = "spacy_eventdet.cached_words"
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
    ours = all(isinstance(pipe, TunedPipe | TriggerKnowledge) for _, pipe in nlp.pipeline)
    is_plain = bool(type(nlp.tokenizer) is Tokenizer)  # a subclass may do more than its settings
    if not ours or not is_plain:
        return None
    settings = {name: getattr(nlp.tokenizer, name) for name in _SETTINGS}
    own = _copies.get(nlp)
    if own is None or own.settings != settings or len(own.tokenizer.vocab) > _MAX_WORDS:
        settings["rules"] = copy(settings["rules"])
        vocab = create_vocab(nlp.lang, nlp.Defaults)
        own = _copies[nlp] = _Copy(settings, Tokenizer(vocab, **settings))
    view = copy(nlp)
    view.tokenizer, view.vocab = own.tokenizer, own.tokenizer.vocab
    return view


def fill_tokeniser_cache(nlp: Language, texts: Iterable[str]) -> None:
    """Tokenise new words one by one, which about halves the time that their texts take.

    In a longer text spaCy stops caching at the first special case, and in a memory zone altogether.
    """
    if not isinstance(tokenizer := nlp.tokenizer, Tokenizer):
        return
    cached = tokenizer.vocab.cfg.setdefault(_CACHED, set())
    if (room := _CACHED_WORDS - len(cached)) > 0:
        tokenizer.max_cache_size = max(tokenizer.max_cache_size, _CACHED_WORDS)
        new = set(" ".join(texts).split()) - cached
        for word in islice((word for word in new if len(word) <= _LONGEST_CACHED_WORD), room):
            tokenizer(word)
            cached.add(word)
