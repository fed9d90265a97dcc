"""Which labelled documents to hold out, so that a model is scored on text that it never saw."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from spacy.tokens import Doc

from ..data.codec import EVENTS_KEY
from ..errors import EventDetError
from .sentences import split_sentences

_MIN_COPY_WORDS = 6
_FOLDS = 4
# Bounds the time: a corpus of over a quarter as many words has only some of its folds held out.
_WORDS_IN_ALL_FOLDS = 100_000


@dataclass
class Plan:
    # Training documents, and held-out ones.
    splits: list[tuple[list[Doc], list[Doc]]]
    is_cross_validation: bool
    method: str


def plan_validation(
    docs: list[Doc], dev: list[Doc] | None, seed: int, negatives: Sequence[Doc] = ()
) -> Plan:
    """`negatives` are shared out as `docs` are. The user's `dev` gets none."""
    if not collect_types(docs):
        raise EventDetError("The data has no triggers to learn from: check its labels and --types.")
    if dev:
        method = f"on {len(dev):,} dev documents, which also chose the checkpoint and threshold"
        in_training = set(map(_words, docs))
        if n_copies := sum(_words(doc) in in_training for doc in dev):
            method += f". {n_copies:,} of them are also training texts, which flatters the scores"
        return Plan([([*docs, *negatives], dev)], False, method)
    groups = _shuffled_groups(docs, seed)
    if len(groups) < _FOLDS:
        raise EventDetError(f"The data has under {_FOLDS} sentences: label more, or give --dev.")
    n_folds = min(max(_WORDS_IN_ALL_FOLDS // sum(map(len, docs)), 1), _FOLDS)
    groups += [[doc] for doc in negatives]
    splits = [
        (
            _flatten(group for i, group in enumerate(groups) if i % _FOLDS != fold),
            _flatten(groups[fold::_FOLDS]),
        )
        for fold in range(n_folds)
    ]
    how = (
        f"by {_FOLDS}-fold cross-validation"
        if n_folds == _FOLDS
        else f"on {n_folds} of {_FOLDS} folds"
    )
    return Plan(splits, True, f"{how}; the saved model has learnt from all folds")


def split_once(docs: list[Doc], share: float, seed: int) -> tuple[list[Doc], list[Doc]]:
    """Training and dev documents, for a model that is too slow to train twice.

    No document is held out if the model would lose a type by it.
    """
    groups = _shuffled_groups(docs, seed)
    n_dev = max(round(share * len(groups)), 1)
    docs = _flatten(groups[n_dev:])
    dev: list[Doc] = []
    known = collect_types(docs)
    for group in groups[:n_dev]:
        (dev if collect_types(group) <= known else docs).extend(group)
        known |= collect_types(group)
    if not collect_types(dev):
        raise EventDetError("The data is too small to hold some out: label more, or give --dev.")
    return docs, dev


def collect_types(docs: list[Doc]) -> set[str]:
    return {span.label_ for doc in docs for span in doc.spans[EVENTS_KEY]}


def _shuffled_groups(docs: list[Doc], seed: int) -> list[list[Doc]]:
    groups = _group_by_document(docs)
    random.Random(seed).shuffle(groups)
    return groups


def _group_by_document(docs: list[Doc]) -> list[list[Doc]]:
    """Sentences of one document stay together, unless there are too few documents to split."""
    groups = _group(docs, [_document_id(doc) for doc in docs])
    if len(groups) >= _FOLDS:
        return groups
    sentences = [sentence for doc in docs for sentence in split_sentences(doc, EVENTS_KEY)]
    return _group(sentences, range(len(sentences)))


def _group(docs: list[Doc], ids: Iterable[Hashable]) -> list[list[Doc]]:
    """Docs that share an id are in one group, and so are copies of a text.

    A few words that many documents repeat, such as a byline, would join them all, so only a whole
    document or a text of some length counts as a copy.
    """
    ids = list(ids)
    sizes, leaders = Counter(ids), dict[Hashable, Hashable]()

    def leader(key: Hashable) -> Hashable:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key], key = leaders[above], above
        return key

    for doc, id_ in zip(docs, ids, strict=True):
        if len(words := _words(doc)) >= _MIN_COPY_WORDS or sizes[id_] == 1:
            leaders[leader(id_)] = leader(words)
    groups = defaultdict(list)
    for doc, id_ in zip(docs, ids, strict=True):
        groups[leader(id_)].append(doc)
    return list(groups.values())


def _words(doc: Doc) -> tuple[str, ...]:
    """The same for texts that differ only in case, spacing or punctuation."""
    return tuple(re.findall(r"\w+", doc.text.casefold()))


def _document_id(doc: Doc) -> str:
    return str(doc.user_data.get("doc_id", doc.user_data.get("id", id(doc))))


def _flatten(groups: Iterable[list[Doc]]) -> list[Doc]:
    return [doc for group in groups for doc in group]
