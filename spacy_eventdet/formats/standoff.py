"""brat and BioNLP standoff: NAME.txt, annotated by NAME.ann, or by NAME.a1 and NAME.a2."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..data.document import Document, EventRecord
from ..errors import EventDetError
from .files import numbered_lines, read_verbatim, siblings
from .items import Item, attempt
from .offsets import Mention, locate
from .options import ReadOptions

ANNOTATION_SUFFIXES = (".a1", ".a2", ".ann")
SUFFIXES = (".txt", *ANNOTATION_SUFFIXES)
CONFIG = "annotation.conf"

_T_LINE = re.compile(r"(T\S*)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_E_LINE = re.compile(r"E\S*\s+(\S+):(T\S*)(?:\s.*)?")
_OTHER_LINE = re.compile(r"[RAMN]\S*\s.*|[*#].*|\s*")
_RENAMED = re.compile(r'# (\S+) stands for (".*")')


@dataclass
class _Annotations:
    """The T and E lines of one document."""

    mentions: dict[str, Mention] = field(default_factory=dict)
    given: set[str] = field(default_factory=set)  # the ids in the .a1 file: always entities
    event_types: dict[str, set[str]] = field(default_factory=dict)  # by their trigger's id


def read(files: list[Path], options: ReadOptions) -> Iterator[Item]:
    """Read a corpus. Whether T lines are triggers is decided once, for all of it."""
    texts = _text_files(files)
    event_types = _survey(texts, options) if options.labelled else set()
    for text in texts:
        yield attempt(_document, text, event_types, options)


def _text_files(files: Iterable[Path]) -> list[Path]:
    texts = {file.with_suffix(".txt") for file in files if file.suffix.lower() in SUFFIXES}
    return sorted(next(iter(siblings(text, ".txt")), text) for text in texts)


def _survey(texts: list[Path], options: ReadOptions) -> set[str]:
    """The types that the corpus's E lines use. If there are none, T lines are the triggers."""
    if len(texts) == 1:  # one file is read as it would be with the rest of its folder
        texts = _text_files(texts[0].parent.iterdir())
    event_types: set[str] = set()
    labels: set[str] = set()
    for text in texts:
        found = _parse(text, options)
        event_types.update(*found.event_types.values())
        labels.update(m.label for id_, m in found.mentions.items() if id_ not in found.given)
    if not event_types and len(labels) > 1 and not options.types:
        raise EventDetError(
            f"{texts[0].parent}: no E line says which T lines are triggers. Keep the event types "
            f"in --types {','.join(sorted(labels))}; labels that you leave out are entities."
        )
    return event_types


def _parse(text: Path, options: ReadOptions) -> _Annotations:
    found, events = _Annotations(), []
    renamed = _renamed_labels(text.with_name(CONFIG))
    for path in siblings(text, *ANNOTATION_SUFFIXES):
        for place, line in numbered_lines(path, options):
            if match := _T_LINE.fullmatch(line):
                id_, label, offsets, quote = match.groups()
                fragments = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
                mention = Mention(fragments, renamed.get(label, label), quote or None, place)
                if found.mentions.setdefault(id_, mention)[:2] != mention[:2]:
                    raise EventDetError(f"{place}: {id_} is defined twice. Renumber one of them.")
                if path.suffix.lower() == ".a1":
                    found.given.add(id_)
            elif match := _E_LINE.fullmatch(line):
                events.append((place, *match.groups()))
            elif not _OTHER_LINE.fullmatch(line):
                raise EventDetError(
                    f"{place}: {line!r:.60} is not a standoff line. Write it like "
                    "'T1<tab>Arrest 7 15<tab>arrested' or 'E1<tab>Arrest:T1'."
                )
    for place, label, id_ in events:
        if id_ not in found.mentions:
            raise EventDetError(f"{place}: the event's trigger {id_} has no T line. Add it.")
        found.event_types.setdefault(id_, set()).add(renamed.get(label, label))
    return found


def _renamed_labels(config: Path) -> dict[str, str]:
    """The labels that `detect` had to respell for brat."""
    text = config.read_text("utf-8", errors="replace") if config.exists() else ""
    return {name: json.loads(label) for name, label in _RENAMED.findall(text)}


def _document(path: Path, event_types: set[str], options: ReadOptions) -> Document:
    if not path.exists():
        raise EventDetError(f"{path} is missing. Put the text beside its annotations.")
    document = Document(read_verbatim(path, options), str(path), path.stem)
    found = _parse(path, options)
    events: list[EventRecord] = []
    located = locate(document.text, list(found.mentions.values()))
    for id_, (span, has_gap) in zip(found.mentions, located, strict=True):
        labels = found.event_types.get(id_)
        is_trigger = span.label in options.types if options.types else not event_types
        if not labels and options.labelled and is_trigger and id_ not in found.given:
            labels = {span.label}
        for label in sorted(labels or ()):
            events.append(EventRecord(span.start, span.end, label, has_gap=has_gap))
        if not labels:
            document.entities.append(span)
            if span.label in event_types:
                document.notes.append(("read as entities, since no E line points to them", span))
    if siblings(path, ".a1"):
        document.has_entities = True
    elif siblings(path, ".ann"):
        # In labelled data, such a file may hold triggers alone.
        document.has_entities = None if options.labelled else True
    if siblings(path, ".ann", ".a2"):
        document.events = events
        # brat makes an empty .ann file for each text; a shared task's .a2 file is deliberate.
        document.maybe_unlabelled = not found.mentions and bool(siblings(path, ".ann"))
    return document
