"""Gold documents from any annotation format, with every check that the formats share."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ...data.codec import EVENTS_KEY, to_doc
from ...data.document import Document
from ...errors import EventDetError
from ..options import ReadOptions
from ..reading import read_documents
from . import labels
from .acceptance import still_marked
from .account import Account
from .copies import drop_copies, note_conflicts
from .counting import choose_counting
from .draft import Draft
from .factuality import marks_only_exceptions
from .refusals import REWRITE, ask_for_types, unknown_fields
from .resolving import resolve

logger = logging.getLogger(__name__)

# Up to this share of documents with no annotation at all is taken to have no events.
MAX_EMPTY_SHARE = 0.1

_SAY_WHICH = (
    "give --empty negative (such documents have no events) or --empty unlabelled (leave them out)"
)


def read_labelled(
    path: Path,
    nlp: Language,
    *,
    spans_key: str = EVENTS_KEY,
    options: ReadOptions | None = None,
    account: Account | None = None,
) -> Iterator[Doc]:
    """The labelled documents of a file or folder, with their triggers in `doc.spans[spans_key]`.

    Overlapping triggers are all there, for evaluation. `doc.user_data` has the "id" and, where a
    record is part of a longer document, its "doc_id". `account` is told what became of each
    annotation.
    """
    account = account or Account()
    for document in read_gold(
        path, replace(options or ReadOptions(), spans_key=spans_key), account
    ):
        doc = to_doc(document, nlp, spans_key)
        account.check_tokens(document, doc, spans_key)
        yield doc


def read_gold(
    path: Path, options: ReadOptions | None = None, account: Account | None = None
) -> list[Document]:
    """The labelled documents of a file or folder, in character offsets."""
    options, account = options or ReadOptions(), account or Account()
    types = options.types and frozenset(map(labels.normalise, options.types))
    options = replace(options, labelled=True, types=types)
    drafts, bad_records = _read_drafts(Path(path), options, account)
    _resolve_all(drafts, options, account)
    drafts = drop_copies(drafts, account)
    _report_problems(drafts, bad_records, options, account)
    drafts = _labelled_only(drafts, options, account)
    if not drafts:
        why = _findings(account) or " Check the path."
        raise EventDetError(f"{path} has no labelled documents.{why}")
    if types:
        _select_types(drafts, types, account)
    note_conflicts(drafts, account)
    corpus_has_entities = any(draft.entities for draft in drafts)
    for draft in drafts:
        draft.has_entities |= draft.entities_follow_corpus and corpus_has_entities
        account.count(draft)
        account.stated_negatives += _is_stated_negative(draft)
        account.unread.update(draft.unread)
        account.unread.update(f"fields or span groups {name!r}" for name in draft.passed_over)
        for what, where in draft.notes:
            account.remarks[what].append(where)
    names = [field.name for field in fields(Document)]
    return [Document(**{name: getattr(draft, name) for name in names}) for draft in drafts]


def check_has_triggers(path: Path, account: Account) -> None:
    """Refuse a corpus with no trigger, unless each document says outright that it has none."""
    if not account.triggers and account.stated_negatives < account.documents:
        raise EventDetError(
            f"{path} has no trigger at all.{_findings(account)} Export it again with the layer "
            f"that has the events, or rewrite it as {REWRITE}"
        )


def _read_drafts(
    path: Path, options: ReadOptions, account: Account
) -> tuple[list[Draft], list[EventDetError]]:
    drafts, errors = [], []
    for item in read_documents(path, options):
        if isinstance(item, EventDetError):
            errors.append(item)
        elif not isinstance(item, Draft):
            drafts.append(Draft(**vars(item)))
        elif reason := item.rejected or still_marked(item):
            account.remark(f"left out ({reason})", item)
            account.unread.update(item.unread)
        else:
            drafts.append(item)
    # Standoff has no source. An .a1 file on its own lacks its .a2 file, and holds no triggers.
    records = [draft for draft in drafts if draft.source]
    for file in _group(records, lambda draft: draft.source):
        labels.take_entities_as_spans(file, options.types)
    labelled = [draft for draft in drafts if draft.events is not None]
    entities = [mention.label for draft in records for mention in draft.mentions]
    if entities and not labelled and not any(draft.passed_over for draft in drafts):
        why = 'there are "entities" but no "spans", and no entity is named as a trigger'
        raise ask_for_types(str(path), why, entities)
    # A field that labelled documents have too is not where this one's events are.
    harmless = {name for draft in labelled for name in draft.passed_over}
    known = []
    for draft in drafts:
        if names := [name for name in draft.passed_over if name not in harmless]:
            errors.append(_passed_over(draft, names, options))
        else:
            known.append(draft)
    return known, errors


def _passed_over(draft: Draft, names: list[str], options: ReadOptions) -> EventDetError:
    if not draft.is_docbin:
        return unknown_fields(draft.place, names)
    groups = ", ".join(map(repr, names))
    return EventDetError(
        f"{draft.place} has no span group {options.spans_key!r}, only {groups}. Take the "
        f"events from one with `eventdet convert --spans-key {names[0]}`."
    )


def _resolve_all(drafts: list[Draft], options: ReadOptions, account: Account) -> None:
    labels.unify_spellings(drafts, options.types)
    labels.choose_triggers(drafts, options.types)
    labels.attach_arguments(drafts)
    for file in _group(drafts, lambda draft: (draft.source or draft.place, draft.offsets)):
        triggers = [m for draft in file for m in draft.mentions if m.kind == "trigger"]
        if marks_only_exceptions(trigger.attributes for trigger in triggers):
            for trigger in triggers:
                trigger.factuality = trigger.factuality or "actual"
        counting, reason = choose_counting(file, options.offsets)
        if reason:
            account.remarks[f"files that count offsets in {counting}, {reason}"].append(
                file[0].source or file[0].place
            )
        for draft in file:
            resolve(draft, counting)


def _report_problems(
    drafts: list[Draft], bad_records: list[EventDetError], options: ReadOptions, account: Account
) -> None:
    records = list(map(str, bad_records))
    annotations = [problem for draft in drafts for problem in draft.problems]
    problems = records + annotations
    if records and all(draft.events is None for draft in drafts):
        more = f" None of the {len(records):,} records can be read." if records[1:] else ""
        raise EventDetError(records[0] + more)
    if problems and not options.skip_bad:
        fix = "To go on without it, give --skip-bad."
        if len(problems) > 1:
            logger.warning("%s", "\n".join(problems))
            fix = (
                f"That is the first of {len(problems):,} bad annotations or records, which are "
                "listed above. To go on without them, give --skip-bad."
            )
        raise EventDetError(f"{problems[0]} {fix}")
    for what, found in ("bad records left out", records), ("bad annotations skipped", annotations):
        if found:
            account.remarks[what] += found


def _labelled_only(drafts: list[Draft], options: ReadOptions, account: Account) -> list[Draft]:
    why = f'it has no "spans" field, annotation file or {options.spans_key!r} span group'
    if drafts and options.empty != "negative" and all(draft.events is None for draft in drafts):
        raise EventDetError(
            f"{drafts[0].place} is unlabelled, as is every other document: {why}. Label it in "
            f"{REWRITE}"
        )
    doubtful = [draft for draft in drafts if draft.maybe_unlabelled]
    if not options.empty and len(doubtful) > MAX_EMPTY_SHARE * len(drafts):
        raise EventDetError(
            f"{len(doubtful)} of {len(drafts)} documents have no annotation at all, such as "
            f"{doubtful[0].place}. To say what they are, {_SAY_WHICH}."
        )
    labelled = []
    for draft in drafts:
        if draft.events is not None and not draft.maybe_unlabelled:
            labelled.append(draft)
        elif options.empty == "unlabelled":
            account.remark("left out (no annotation)", draft)
        elif options.empty == "negative" or draft.maybe_unlabelled:
            account.remark("with no annotation, taken to have no events", draft)
            labelled.append(replace(draft, events=[], is_ours=False))
        else:
            raise EventDetError(f"{draft.place} is unlabelled: {why}. Label it, or {_SAY_WHICH}.")
    return labelled


def _select_types(drafts: list[Draft], types: frozenset[str], account: Account) -> None:
    found = {mention.label for draft in drafts for mention in draft.mentions} - {""}
    for draft in drafts:
        events = draft.events or []
        for trigger in sorted({event.trigger for event in events if event.label not in types}):
            account.remark("left out (not in --types)", draft, trigger)
        events[:] = [event for event in events if event.label in types]
        draft.skipped = [span for span in draft.skipped if span.label in types or not span.label]
        draft.complete_for = draft.complete_for and draft.complete_for & types
    # A rare type can be missing from one split, so only a likely slip is an error.
    respelt = {name.lower() for name in types - found} & {name.lower() for name in found}
    if respelt or not found & types:
        raise EventDetError(
            f"Nothing is labelled {', '.join(sorted(types - found))}. "
            f"Choose --types from: {', '.join(sorted(found))}."
        )
    for type_ in sorted(types - found):
        account.remarks["of --types not in the data"].append(type_)


def _is_stated_negative(draft: Draft) -> bool:
    only_entities = all(mention.kind == "entity" for mention in draft.mentions)
    return draft.is_ours and only_entities and not draft.passed_over


def _findings(account: Account) -> str:
    return "".join(f" It has {line}." for line in account.summary()[1:])


def _group(drafts: Sequence[Draft], key: Callable[[Draft], Hashable]) -> Iterable[list[Draft]]:
    groups = defaultdict(list)
    for draft in drafts:
        groups[key(draft)].append(draft)
    return groups.values()
