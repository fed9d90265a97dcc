"""What a reader makes of an annotated text: its annotations as given, not yet checked."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...data.document import Document, Record
from ...errors import EventDetError
from ..options import Offsets

# A "span" is a trigger or an entity, as --types says. A "filler" is only ever an argument.
Kind = Literal["trigger", "entity", "span", "filler", "skipped"]

_WHOLE_NUMBER = re.compile(r"\d{1,15}(\.0)?")  # data frames turn 7 into 7.0 or "7"


@dataclass(eq=False, slots=True)
class Mention:
    """An annotation as its file gives it."""

    fragments: list[tuple[int, int]]
    label: str
    kind: Kind = "span"
    # The annotation's own copy of its text.
    quote: str | None = None
    # For messages, if the document's place and the fragments would not lead to it.
    place: str = ""
    at: str = ""
    # The column or layer that it is in. Of several, the user has to say which has the triggers.
    layer: str = ""
    # Whatever else the file says of it. Some attributes state the factuality.
    attributes: Record = field(default_factory=dict)
    # The factuality, if no attribute states one.
    factuality: str | None = None
    arguments: list[tuple[str, "Mention"]] | None = None
    has_gap: bool = False
    # Why it cannot be used, and the fix.
    problem: str = ""


class Link(NamedTuple):
    """A relation. If it joins a trigger to something, that is an argument."""

    source: Mention
    target: Mention
    role: str


@dataclass
class Draft(Document):
    """`events` is empty if the text is labelled, and is filled once the mentions are checked."""

    mentions: list[Mention] = field(default_factory=list)
    # None if the format has no relations.
    links: list[Link] | None = None
    # The file. A tool counts offsets, and uses attributes, in one way for all of it.
    source: str = ""
    # How the format counts. Empty if the reader worked the offsets out itself.
    offsets: tuple[Offsets, ...] = ()
    # Whether it is in our JSONL or a DocBin, where having no events is stated outright.
    is_ours: bool = False
    is_docbin: bool = False
    # Whether it has given entities exactly if other documents of the corpus do.
    entities_follow_corpus: bool = False
    # The tool saves the same for a document that nobody opened as for one with no events.
    maybe_unlabelled: bool = False
    # Why it is not gold.
    rejected: str = ""
    # For choosing among annotators' copies. A final one is curated, or marked as ground truth.
    annotator: str = ""
    is_final: bool = False
    # For the account: fields that look like annotations, what else was not read, and decisions.
    passed_over: list[str] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)
    notes: list[tuple[str, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def take_complete_for(self) -> None:
        """From the fields. A record that has it is labelled, even if it has no span."""
        if (types := self.fields.get("complete_for")) is not None:
            if not (
                isinstance(types, list) and all(isinstance(t, str) and t.strip() for t in types)
            ):
                raise EventDetError(
                    f'{self.place}: "complete_for" is {types!r:.60}. Write a list of types, like '
                    '["Arrest"].'
                )
            self.complete_for, self.maybe_unlabelled = frozenset(map(str.strip, types)), False
        self.fields = {name: own for name, own in self.fields.items() if name != "complete_for"}

    def all_mentions(self) -> list[Mention]:
        """With those that only an argument or a link points to."""
        fillers = [filler for mention in self.mentions for _, filler in mention.arguments or ()]
        ends = [end for link in self.links or () for end in (link.source, link.target)]
        return list(dict.fromkeys([*self.mentions, *fillers, *ends]))


def make_mention(start: Any, end: Any, label: Any, kind: Kind, quote: Any = None) -> Mention:
    """A mention from JSON values, which may be anything."""
    label = str(label).strip() if isinstance(label, str | int) else ""
    if not all(_WHOLE_NUMBER.fullmatch(str(at)) for at in (start, end)):
        offsets = f"{start!r:.30} and {end!r:.30}"
        problem = f"{label or 'a span'} has the offsets {offsets}. Give whole numbers from 0."
        return Mention([], label, kind, problem=problem)
    fragments = [(int(float(start)), int(float(end)))]
    return Mention(fragments, label, kind, quote if isinstance(quote, str) and quote else None)


def missing(id_: Any, place: str = "") -> Mention:
    """Stands for the annotation that an argument or a relation points to in vain."""
    problem = f"an argument or relation points to {id_}, which is not there. Add it."
    return Mention([], "", "filler", place=place, problem=problem)


def other_keys(record: Record, known: set[str]) -> Record:
    return {key: value for key, value in record.items() if key not in known and value is not None}
