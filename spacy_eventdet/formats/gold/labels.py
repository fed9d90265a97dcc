"""What a corpus's labels mean: which are triggers, how each is spelt, and what relations say."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from .draft import Draft, Mention
from .refusals import ask_for_types


def normalise(label: str) -> str:
    return unicodedata.normalize("NFC", label)


def take_entities_as_spans(drafts: Sequence[Draft], types: Collection[str] | None) -> None:
    """In a file that has only entities, as spaCy's NER data does, --types names the triggers."""
    labels = {normalise(mention.label) for draft in drafts for mention in draft.mentions}
    if types and labels.intersection(types) and all(draft.events is None for draft in drafts):
        for draft in drafts:
            if draft.has_entities:
                draft.events, draft.has_entities = [], False
                for mention in draft.mentions:
                    mention.kind = "span"


def unify_spellings(drafts: Sequence[Draft], types: Collection[str] | None) -> None:
    """Labels that differ only in case or Unicode form are one: as in --types, or the commonest."""
    labelled = [(d, m) for d in drafts for m in d.mentions if m.kind not in ("entity", "filler")]
    labels = [mention.label for _, mention in labelled]
    listed = (label for draft in drafts for label in sorted(draft.complete_for or ()))
    spellings = _choose_spellings([*labels, *dict.fromkeys(listed)], types or ())
    for draft, mention in labelled:
        mention.label = _respell(mention.label, spellings, draft)
    for draft in drafts:
        if draft.complete_for:
            draft.complete_for = frozenset(spellings[label] for label in draft.complete_for)


def choose_triggers(drafts: Sequence[Draft], types: Collection[str] | None) -> None:
    """Decide which spans are triggers, where a format marks them and entities alike."""
    if not types:
        _check_all_are_triggers(drafts)
    spans = [mention for draft in drafts for mention in draft.mentions if mention.kind == "span"]
    trigger_layers = {"", *(span.layer for span in spans if not types or span.label in types)}
    for span in spans:
        # One with no label may be of any type, unless its layer has no triggers.
        if span.layer not in trigger_layers:
            span.label = span.label or span.layer
        span.kind = "trigger" if not types or not span.label or span.label in types else "entity"
    # Where people marked entities with the triggers, a text with none marked has none.
    if any(span.kind == "entity" for span in spans):
        for draft in drafts:
            draft.has_entities |= not draft.is_docbin


def attach_arguments(drafts: Sequence[Draft]) -> None:
    """Turn relations into arguments. If a corpus has any, its other events have none."""
    linked = [draft for draft in drafts if draft.links is not None]
    any_argument = False
    for draft in linked:
        for source, target, role in draft.links or ():
            event, filler = (source, target) if source.kind == "trigger" else (target, source)
            if event.kind == "trigger":
                argument = str(role or "").strip() or filler.label or "argument", filler
                event.arguments, any_argument = [*(event.arguments or ()), argument], True
            else:
                draft.unread["relations that join no trigger"] += 1
    for draft in linked if any_argument else ():
        for mention in draft.mentions:
            mention.arguments = mention.arguments or []
    events = [(draft, m) for draft in drafts for m in draft.mentions if m.arguments]
    spellings = _choose_spellings((role for _, m in events for role, _ in m.arguments or ()), ())
    for draft, mention in events:
        mention.arguments = [
            (_respell(role, spellings, draft), filler) for role, filler in mention.arguments or ()
        ]


def _check_all_are_triggers(drafts: Sequence[Draft]) -> None:
    spans: dict[Mention, Draft] = {
        mention: draft for draft in drafts for mention in draft.mentions if mention.kind == "span"
    }
    labels = {mention.label or mention.layer for mention in spans}
    layers = {mention.layer: draft for mention, draft in spans.items() if mention.layer}
    if len(layers) > 1:
        why = f"the spans are in {len(layers)} layers ({', '.join(layers)})"
        raise ask_for_types(list(layers.values())[-1].place, why, labels)
    for draft in drafts:
        for source, target, _ in draft.links or ():
            if source in spans and target in spans and source.label != target.label:
                why = (
                    f"a relation joins {source.label} to {target.label}, so one may be an argument"
                )
                raise ask_for_types(draft.place, why, labels)


def _choose_spellings(labels: Iterable[str], preferred: Collection[str]) -> dict[str, str]:
    counts = Counter(labels)
    chosen: dict[str, str] = {}
    for label in sorted(counts, key=lambda x: (normalise(x) not in preferred, -counts[x], x)):
        chosen.setdefault(normalise(label).casefold(), normalise(label))
    return {label: chosen[normalise(label).casefold()] for label in counts}


def _respell(label: str, spellings: dict[str, str], draft: Draft) -> str:
    if (spelling := spellings[label]) != label:
        what = "labels respelt (they differ from another only in case or Unicode form)"
        draft.notes.append((what, f"{draft.place} {label!a} as {spelling!a}"))
    return spelling
