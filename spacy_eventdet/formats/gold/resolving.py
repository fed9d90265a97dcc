"""From a draft's mentions to its events and entities, noting all that does not fit."""

from collections import defaultdict

from ...data.document import ArgumentRecord, Document, EventRecord, Extent, merge_events
from ...errors import EventDetError
from .account import describe
from .counting import Counting, choose_counting
from .draft import Draft, Mention
from .factuality import read_factuality
from .offsets import Located, extent, locate


def resolve(draft: Draft, counting: Counting) -> None:
    """Fill in the events, entities and skipped labels. Each mention's kind must be settled."""
    resolver = _Resolver(draft, counting)
    events: dict[Extent, list[EventRecord]] = defaultdict(list)
    for mention in draft.mentions:
        if found := resolver.find(mention):
            span = Extent(found.start, found.end, mention.label)
            if mention.kind == "trigger":
                events[span].append(resolver.event(mention, found))
                continue
            if mention.kind == "entity":
                draft.unread.update(f"attributes {name!r}" for name in mention.attributes)
                draft.unread["arguments of entities"] += len(mention.arguments or ())
                draft.entities.append(span)
            elif mention.kind == "skipped":
                draft.skipped.append(span)
    if draft.events is not None:
        draft.events = [
            event._replace(arguments=event.arguments and tuple(sorted(event.arguments)))
            for event in merge_events(event for alike in events.values() for event in alike)
        ]
    draft.skipped = sorted(set(draft.skipped))
    for span, alike in events.items():
        if len(alike) > 1:
            what = "triggers with several events of one type, merged into one"
            draft.notes.append((what, describe(draft, span)))


def with_entities(draft: Draft) -> Document:
    """The text and its given entities, for a model to read."""
    # A line that could not be read at all may have been an entity.
    draft.mentions = [
        m for m in draft.mentions if m.kind == "entity" or (m.kind == "skipped" and m.problem)
    ]
    draft.links = None
    if draft.mentions:
        resolve(draft, choose_counting([draft], None)[0])
    if draft.problems:
        raise EventDetError(draft.problems[0])
    document = Document(draft.text, draft.place, draft.id, draft.fields, entities=draft.entities)
    document.has_entities = draft.has_entities
    return document


class _Resolver:
    """Checks each mention once, however many arguments point to it."""

    def __init__(self, draft: Draft, counting: Counting) -> None:
        self.draft = draft
        self.move = counting.mover(draft.text)
        self.found: dict[Mention, Located | None] = {}
        self.bad: set[Mention] = set()

    def find(self, mention: Mention) -> Located | None:
        if mention not in self.found:
            self.found[mention] = self._check(mention)
        return self.found[mention]

    def event(self, mention: Mention, found: Located) -> EventRecord:
        factuality, unread = read_factuality(mention.attributes, mention.factuality)
        self.draft.unread.update(f"attributes {name!r}" for name in unread)
        return EventRecord(
            *(found.start, found.end, mention.label),
            factuality=factuality,
            arguments=self._arguments(mention),
            has_gap=found.has_gap,
        )

    def _arguments(self, mention: Mention) -> tuple[ArgumentRecord, ...] | None:
        if mention.arguments is None:
            return None
        arguments = {
            ArgumentRecord(found.start, found.end, role)
            for role, filler in mention.arguments
            if (found := self.find(filler))
        }
        for _, filler in mention.arguments:
            if filler.kind == "filler":
                self.draft.unread.update(f"attributes {name!r}" for name in filler.attributes)
        # A list that lacks one would teach that it is no argument.
        if any(filler in self.bad for _, filler in mention.arguments):
            self.draft.unread["arguments beside a bad one"] += len(arguments)
            return None
        return tuple(arguments)

    def _check(self, mention: Mention) -> Located | None:
        draft, place = self.draft, mention.place or self.draft.place
        try:
            found = locate(draft.text, mention, self.move(mention))
        except EventDetError as error:
            self._skip(mention, f"{place}: {error}", extent(draft.text, [(0, len(draft.text))]))
            return None
        if found is None:
            where = f"{place} {'-'.join(map(str, mention.fragments[0]))} {mention.label}"
            draft.notes.append(("selections of only white space, dropped", where))
            return None
        where = f"{found.start}-{found.end} {draft.text[found.start : found.end]!r:.60}"
        if not mention.label and mention.kind in ("trigger", "entity"):
            problem = f"{place}: the span at {where} has no label. Give it one."
            self._skip(mention, problem, (found.start, found.end))
            return None
        if found.is_misquoted:
            what = "annotations with a misspelt quote, read by their offsets"
            draft.notes.append((what, f"{place} {where}, quoted as {mention.quote!r:.60}"))
        return found

    def _skip(self, mention: Mention, problem: str, region: tuple[int, int] | None) -> None:
        self.bad.add(mention)
        if problem not in self.draft.problems:  # events that share a trigger share its problem
            self.draft.problems.append(problem)
        if region and mention.kind in ("trigger", "skipped"):
            self.draft.skipped.append(Extent(*region, mention.label))
