"""brat and BioNLP standoff: NAME.txt, annotated by NAME.ann, or by NAME.a1 and NAME.a2."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ...errors import EventDetError
from ..files import escape_undecoded, name_of, numbered_lines, read_verbatim, siblings
from ..gold.draft import Draft, Kind, Link, Mention, missing
from ..gold.factuality import marks_only_exceptions
from ..gold.refusals import ask_for_types
from ..items import Item, attempt
from ..options import ReadOptions

ANNOTATION_SUFFIXES = (".a1", ".a2", ".ann")
SUFFIXES = (".txt", *ANNOTATION_SUFFIXES)
CONFIG = "annotation.conf"
# What our writer adds, for things that brat has no form for. The last two have JSON in a note.
FILLER, SKIPPED, COMPLETE_FOR = "eventdet-argument", "eventdet-skipped", "eventdet-complete-for"
ALL_LABELLED = "# A text with no annotation has no events."

_T_LINE = re.compile(r"(T\S*)\s+(\S+) (\d{1,15} \d{1,15}(?:;\d{1,15} \d{1,15})*)(?:\s(.*))?")
_E_LINE = re.compile(r"(E\S*)\s+(\S+):(T\S*)((?:\s+\S+:\S+)*)\s*")
_R_LINE = re.compile(r"R\S*\s+(\S+)\s+\S+:(\S+)\s+\S+:(\S+)\s*")
_A_LINE = re.compile(r"[AM]\S*\s+(\S+)\s+(\S+)\s*(.*)")
_NOTE_LINE = re.compile(r"#\S*\s+\S+ (\S+)\t(.*)")
_UNREAD = {"#": "notes", "*": "equivalences", "N": "normalisations", "R": "relations"}
_RENAMED = re.compile(r'# (\S+) stands for (".*")')


@dataclass
class _Annotations:
    """The lines of one document. Spans and events are by their ids."""

    spans: dict[str, Mention] = field(default_factory=dict)
    events: dict[str, Mention] = field(default_factory=dict)
    suffixes: dict[str, str] = field(default_factory=dict)  # of the file that has each span
    triggers: set[str] = field(default_factory=set)  # the spans that events point to
    links: list[Link] = field(default_factory=list)
    bad: list[Mention] = field(default_factory=list)
    complete_for: frozenset[str] | None = None
    unread: Counter[str] = field(default_factory=Counter)

    def find(self, id_: str, place: str) -> Mention:
        return self.events.get(id_) or self.spans.get(id_) or missing(id_, place)


@dataclass
class _Corpus:
    """What is decided once, for all of a corpus's documents."""

    event_types: Collection[str] = ()  # of the E lines. With none, T lines are the triggers.
    has_arguments: bool = False
    unmarked_factuality: str | None = None


def read(files: list[Path], options: ReadOptions) -> Iterator[Item]:
    texts = _text_files(files)
    read_config = cache(_read_config)
    corpus = _Corpus()
    if options.labelled:
        # One file is read as it would be with the rest of its folder.
        surveyed = _text_files(texts[0].parent.iterdir()) if len(texts) == 1 else texts
        parsed = (_parse(text, read_config(text.parent)[0], options) for text in surveyed)
        corpus = _survey(parsed, texts, options)
    for text in texts:
        yield attempt(_draft, text, corpus, *read_config(text.parent), options)


def _text_files(files: Iterable[Path]) -> list[Path]:
    texts = {file.with_suffix(".txt") for file in files if file.suffix.lower() in SUFFIXES}
    return sorted(next(iter(siblings(text, ".txt")), text) for text in texts)


def _read_config(folder: Path) -> tuple[dict[str, str], bool]:
    """From a folder that we wrote: the names that were respelt, and whether all is labelled."""
    config = folder / CONFIG
    text = config.read_text("utf-8", errors="replace") if config.exists() else ""
    return {name: json.loads(label) for name, label in _RENAMED.findall(text)}, ALL_LABELLED in text


def _survey(documents: Iterable[_Annotations], texts: list[Path], options: ReadOptions) -> _Corpus:
    events: list[Mention] = []
    spans: list[Mention] = []
    for found in documents:
        events += found.events.values()
        spans += (span for span in found.spans.values() if span.kind == "span")
    labels = {span.label for span in spans}
    if not events and len(labels) > 1 and not options.types:
        raise ask_for_types(
            str(texts[0].parent), "no E line says which T lines are triggers", labels
        )
    triggers = events or [s for s in spans if not options.types or s.label in options.types]
    return _Corpus(
        {event.label for event in events},
        any(event.arguments for event in events),
        "actual" if marks_only_exceptions(trigger.attributes for trigger in triggers) else None,
    )


def _parse(text: Path, renamed: dict[str, str], options: ReadOptions) -> _Annotations:
    found, rest = _Annotations(), []
    for path in siblings(text, *ANNOTATION_SUFFIXES):
        for place, line in numbered_lines(path, options):
            if match := _T_LINE.fullmatch(line):
                _add_span(found, match, path.suffix.lower(), place, renamed)
            elif line.strip():
                rest.append((place, line))
    # A line may point to one that comes after it.
    events = [(place, match) for place, line in rest if (match := _E_LINE.fullmatch(line))]
    added = [_add_event(found, match, place, renamed) for place, match in events]
    for event, (place, match) in zip(added, events, strict=True):
        pairs = [pair.rsplit(":", 1) for pair in match[4].split()]
        roles = _unnumbered([role for role, _ in pairs])
        event.arguments = [
            (renamed.get(role, role), found.find(id_, place))
            for role, (_, id_) in zip(roles, pairs, strict=True)
        ]
    for place, line in rest:
        if not _E_LINE.fullmatch(line):
            _add_other(found, line, place)
    return found


def _add_span(
    found: _Annotations, match: re.Match[str], suffix: str, place: str, renamed: dict[str, str]
) -> None:
    id_, label, offsets, quote = match.groups()
    fragments = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
    own_kinds: dict[str, Kind] = {FILLER: "filler", COMPLETE_FOR: "filler", SKIPPED: "skipped"}
    kind = own_kinds.get(label, "entity" if suffix == ".a1" else "span")
    label = "" if label == SKIPPED else renamed.get(label, label)
    span = Mention(fragments, label, kind, quote or None, place)
    first = found.spans.setdefault(id_, span)
    found.suffixes.setdefault(id_, suffix)
    if (first.fragments, first.label) != (fragments, label):
        # Whatever points to it may mean either.
        span.problem = first.problem = f"{id_} is defined twice. Renumber one of them."
        first.place = place
        found.bad.append(replace(span, kind="skipped"))


def _add_event(
    found: _Annotations, match: re.Match[str], place: str, renamed: dict[str, str]
) -> Mention:
    id_, label, trigger, _ = match.groups()
    problem = f"the event's trigger {trigger} has no T line. Add it."
    span = found.spans.get(trigger) or Mention([], "", place=place, problem=problem)
    event = replace(span, label=renamed.get(label, label), kind="trigger", attributes={})
    found.triggers.add(trigger)
    found.events[f"{id_} {place}" if id_ in found.events else id_] = event
    return event


def _unnumbered(roles: list[str]) -> list[str]:
    """A repeated role is numbered: Theme, Theme2. But ARG0 and ARG1 are two roles."""
    bases = (role.rstrip("0123456789") for role in roles)
    return [base if base in roles else role for base, role in zip(bases, roles, strict=True)]


def _add_other(found: _Annotations, line: str, place: str) -> None:
    if match := _A_LINE.fullmatch(line):
        name, id_, value = match.groups()
        if id_ not in found.events and id_ not in found.spans:
            problem = f"{name} is said of {id_}, which is not there. Add it, or delete the line."
            found.bad.append(Mention([], "", "filler", place=place, problem=problem))
        found.find(id_, place).attributes[name] = value.strip() or True
    elif match := _R_LINE.fullmatch(line):
        found.links.append(Link(found.find(match[2], place), found.find(match[3], place), match[1]))
    elif (match := _NOTE_LINE.fullmatch(line)) and _read_own_note(found, *match.groups()):
        pass
    elif line[0] in _UNREAD:
        found.unread[_UNREAD[line[0]]] += 1
    else:
        problem = (
            f"{line!r:.60} is not a standoff line. Write it like 'T1<tab>Arrest 7 15<tab>arrested' "
            "or 'E1<tab>Arrest:T1'."
        )
        found.bad.append(Mention([], "", "skipped", place=place, problem=problem))


def _read_own_note(found: _Annotations, id_: str, note: str) -> bool:
    span = found.spans.get(id_)
    if span is None or not (span.kind == "skipped" or span.label == COMPLETE_FOR):
        return bool(re.fullmatch(r"score [\d.e-]+(, model .+)?", note))
    try:
        labels = list(map(str.strip, json.loads(note)))
    except (ValueError, TypeError):
        return False
    if span.kind == "skipped":
        span.label = "".join(labels[:1])
    else:
        found.complete_for = frozenset(labels)
    return True


def _draft(
    path: Path, corpus: _Corpus, renamed: dict[str, str], all_labelled: bool, options: ReadOptions
) -> Draft:
    if not path.exists():
        raise EventDetError(f"{path} is missing. Put the text beside its annotations.")
    draft = Draft(read_verbatim(path, options), name_of(path), escape_undecoded(path.stem))
    draft.offsets = ("characters",)
    found = _parse(path, renamed, options)
    draft.complete_for, draft.unread = found.complete_for, found.unread
    draft.mentions = [*found.events.values(), *found.bad]
    for id_, span in found.spans.items():
        if id_ in found.triggers:
            for event in found.events.values() if span.attributes else ():
                if event.fragments == span.fragments:
                    event.attributes = span.attributes | event.attributes
            continue
        if span.kind == "span":
            _settle_kind(span, found.suffixes[id_], corpus, draft, options)
        draft.mentions.append(span)
    for mention in draft.mentions:
        mention.factuality = corpus.unmarked_factuality
        mention.arguments = (mention.arguments or []) if corpus.has_arguments else None
    # Where events list their arguments, a relation is something else, such as coreference.
    if corpus.has_arguments:
        draft.unread["relations"] += len(found.links)
    else:
        draft.links = found.links
    has_ann = bool(siblings(path, ".ann"))
    # In labelled data, an .ann file may hold triggers alone.
    draft.has_entities = bool(siblings(path, ".a1")) or (has_ann and not options.labelled)
    draft.entities_follow_corpus = has_ann
    draft.events = [] if has_ann or siblings(path, ".a2") else None
    # brat makes an empty .ann file for each text; a shared task's .a2 file is deliberate.
    draft.maybe_unlabelled = has_ann and not draft.mentions and not all_labelled
    draft.is_ours = all_labelled
    return draft


def _settle_kind(
    span: Mention, suffix: str, corpus: _Corpus, draft: Draft, options: ReadOptions
) -> None:
    """What a T line is that no E line points to. It stays a "span" if --types has to tell."""
    is_trigger = span.label in options.types if options.types else not corpus.event_types
    if options.labelled and is_trigger:
        return
    if suffix == ".a2":
        # These are part of the answer, so a model must not be given them.
        span.kind = "filler"
        draft.unread["entities in .a2 files (they are not given with the text)"] += 1
    elif not (options.types and options.labelled):
        span.kind = "entity"
    if span.label in corpus.event_types:
        what = "triggers not read as events, since no E line points to them"
        draft.notes.append((what, f"{span.place} {span.label} {span.quote!r}"))
