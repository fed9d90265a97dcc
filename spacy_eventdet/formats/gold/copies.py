"""Keeping one of several annotators' copies of a text, but every sentence that a corpus repeats."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from .account import Account
from .draft import Draft

_Keyed = Iterator[tuple[Hashable, Draft]]


def drop_copies(drafts: Sequence[Draft], account: Account) -> list[Draft]:
    """Of each text's copies, keep the final one or else the one that agrees most with the rest."""
    # A DocBin is a finished corpus, and training reads its Docs one for one.
    candidates = [draft for draft in drafts if not draft.is_docbin]
    dropped: set[int] = set()
    order = {id(draft): index for index, draft in enumerate(drafts)}
    for rule in (_by_id, _by_annotator, _by_file):
        groups = defaultdict(list)
        for key, draft in rule(candidates):
            if id(draft) not in dropped:
                groups[key, draft.text, draft.complete_for].append(draft)
        for copies in (group for group in groups.values() if len(group) > 1):
            kept = max(copies, key=lambda draft: _merit(draft, copies))
            order[id(kept)] = min(order[id(draft)] for draft in copies)
            for draft in (draft for draft in copies if draft is not kept):
                dropped.add(id(draft))
                differs = "the same" if _triggers(draft) == _triggers(kept) else "other"
                what = f"copies of a text left out (with {differs} triggers)"
                account.remarks[what].append(f"{draft.place}, for {kept.place}")
    return sorted((d for d in drafts if id(d) not in dropped), key=lambda draft: order[id(draft)])


def note_conflicts(drafts: Sequence[Draft], account: Account) -> None:
    first: dict[Hashable, Draft] = {}
    for draft in drafts:
        earlier = first.setdefault((draft.text, draft.complete_for), draft)
        if earlier is not draft and _triggers(earlier) != _triggers(draft):
            what = "documents that repeat a text with other triggers (both are kept)"
            account.remarks[what].append(f"{draft.place}, as {earlier.place}")


def _by_id(drafts: Sequence[Draft]) -> _Keyed:
    return ((str(draft.id), draft) for draft in drafts)


def _by_annotator(drafts: Sequence[Draft]) -> _Keyed:
    """If one annotator has a text twice, so does the corpus."""
    seen: Counter[Hashable] = Counter()
    for draft in drafts:
        if draft.annotator:
            seen[draft.annotator, draft.text] += 1
            yield seen[draft.annotator, draft.text], draft


def _by_file(drafts: Sequence[Draft]) -> _Keyed:
    """Files that have the same texts in the same order."""
    numbers: dict[Hashable, int] = {}
    for _, group in groupby(drafts, key=lambda draft: draft.source):
        if len(file := list(group)) > 1:
            number = numbers.setdefault(tuple(draft.text for draft in file), len(numbers))
            yield from (((number, index), draft) for index, draft in enumerate(file))


def _merit(draft: Draft, copies: Sequence[Draft]) -> tuple[bool, bool, bool, float, int]:
    own = _triggers(draft)
    others = (_triggers(other) for other in copies if other is not draft and _is_annotated(other))
    agreement = sum(len(own & other) / len(own | other) if own | other else 1 for other in others)
    return draft.is_final, _is_annotated(draft), not draft.problems, round(agreement, 6), len(own)


def _is_annotated(draft: Draft) -> bool:
    return draft.events is not None and not draft.maybe_unlabelled


def _triggers(draft: Draft) -> set[Hashable]:
    return {event.trigger for event in draft.events or ()}
