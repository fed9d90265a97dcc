"""The `trigger_knowledge` component, and `doc._.marked_text`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.util import filter_spans
from spacy.vocab import Vocab

from ..data.codec import KNOWLEDGE_KEY, set_triggers
from ..data.document import Extent
from ..data.events import Event
from ..data.spans import make_span
from ..errors import EventDetError
from ..knowledge.archive import FILE_NAME, check_version, damaged
from ..knowledge.rules import find_triggers
from ..knowledge.store import Knowledge
from ..knowledge.word_lists import WordList
from .notices import WORDNET, shipped_source, write_notice

LABEL = "TRIGGER"
BEGIN_MARKER, END_MARKER = "B-TRI", "E-TRI"
DEFAULTS: dict[str, Any] = {"threshold": 0.45, "add": [], "exclude": [], "sources": ["wordnet"]}
SETTINGS_FILE = "settings.json"


@Language.factory(
    "trigger_knowledge", assigns=["doc.spans"], default_config=dict.fromkeys(DEFAULTS)
)
def make_trigger_knowledge(
    nlp: Language,
    name: str,
    threshold: float | None,
    add: list[str] | None,
    exclude: list[str] | None,
    sources: list[str] | None,
) -> "TriggerKnowledge":
    return TriggerKnowledge(
        nlp.vocab, name, threshold=threshold, add=add, exclude=exclude, sources=sources
    )


class TriggerKnowledge(Pipe):
    """Mark the English words and phrases whose WordNet sense, in context, is an event.

    It gives no event types, does not say whether an event really happened, and knows no word
    that WordNet 3.0 lacks unless it is in `add`.

    threshold: The event score, from 0 to 1, that a word needs. Lower marks more.
    add: Words and phrases that are always marked.
    exclude: Words and phrases that are never marked.
    sources: Where the other marks come from: "wordnet", "ents" or keys of `doc.spans`.

    A setting left at None takes the saved value, if the component is loaded, or its default.
    """

    def __init__(
        self,
        vocab: Vocab,
        name: str = "trigger_knowledge",
        *,
        threshold: float | None = None,
        add: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        sources: Sequence[str] | None = None,
    ) -> None:
        self.vocab = vocab
        self.name = name
        given = {"threshold": threshold, "add": add, "exclude": exclude, "sources": sources}
        self._given: dict[str, Any] = {
            key: value for key, value in given.items() if value is not None
        }
        self._knowledge = Knowledge()
        self._configure(DEFAULTS)

    def __call__(self, doc: Doc) -> Doc:
        self.set_annotations(doc, self.predict(doc))
        return doc

    def predict(self, doc: Doc) -> list[Event]:
        """Sorted marks that do not overlap: `add` comes before `sources`, in their order."""
        taken = {token for span in self._exclude(doc) for token in range(span.start, span.end)}
        sources = (self._read_source(doc, source) for source in self.settings["sources"])
        marks = []
        for candidates in (_given_marks(doc, self._add(doc)), *sources):
            # Of a source's marks that overlap, the longest and then the first is kept.
            for mark in sorted(candidates, key=lambda m: (-len(m.trigger), m.trigger.start)):
                tokens = range(mark.trigger.start, mark.trigger.end)
                if tokens and taken.isdisjoint(tokens):
                    taken.update(tokens)
                    marks.append(mark)
        return sorted(marks, key=lambda mark: mark.trigger.start)

    def set_annotations(self, doc: Doc, marks: list[Event]) -> None:
        spans = [
            make_span(doc, Extent(span.start_char, span.end_char, label), score, kb_id=span.kb_id_)
            for span, label, score, *_ in marks
        ]
        set_triggers(doc, spans, KNOWLEDGE_KEY)

    def relatives(self, span: Span) -> list[tuple[str, ...]]:
        """Keys for a marked span, in four tiers. Spans that share a key in a tier are related.

        From close to far: its lemma; that and the lemmas derivationally related to it; its synset
        and those derivationally related; its synset and direct hypernyms. A span with no WordNet
        sense has its lower-cased text in the first two tiers and nothing in the others.
        """
        return list(self._knowledge.relatives.tiers(span.text, span.kb_id_))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps({"settings": self.settings, "data": self._knowledge.data})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        origin = "these bytes"
        try:
            saved = srsly.msgpack_loads(bytes_data)
            settings, data = saved["settings"], saved["data"]
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(origin) from error
        return self._restore(settings, data, origin)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        path = Path(path)
        path.mkdir(parents=True, exist_ok=True)
        srsly.write_json(path / SETTINGS_FILE, self.settings)
        (path / FILE_NAME).write_bytes(self._knowledge.data)
        write_notice(path, [shipped_source(WORDNET)])

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        path = Path(path)
        try:
            settings, data = srsly.read_json(path / SETTINGS_FILE), (path / FILE_NAME).read_bytes()
        except (FileNotFoundError, ValueError) as error:
            raise damaged(str(path)) from error
        return self._restore(settings, data, str(path))

    def _restore(self, settings: Any, data: bytes, origin: str) -> Self:
        check_version(data, origin)
        if not isinstance(settings, dict):
            raise damaged(origin)
        self._configure(DEFAULTS | settings)
        self._knowledge = Knowledge(data, origin)
        return self

    def _configure(self, fallback: dict[str, Any]) -> None:
        settings = fallback | self._given
        threshold = settings["threshold"]
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise EventDetError(f"threshold={threshold!r} must be a number from 0 to 1.")
        for key in ("add", "exclude", "sources"):
            settings[key] = _checked_strings(key, settings[key])
        self.settings = settings
        self._add, self._exclude = WordList(settings["add"]), WordList(settings["exclude"])

    def _read_source(self, doc: Doc, source: str) -> list[Event]:
        if source == "wordnet":
            marks = find_triggers(self._knowledge.analyzer, doc, self.settings["threshold"])
            return [
                Event(Span(doc, start, end, LABEL, kb_id=sense), LABEL, score)
                for start, end, sense, score in marks
            ]
        if source == "ents":
            return _given_marks(doc, doc.ents)
        if source not in doc.spans:
            raise EventDetError(
                f"sources names {source!r}, but doc.spans has only {sorted(doc.spans)}. Put the "
                f'component that sets it before {self.name}, or use "wordnet" or "ents".'
            )
        return _given_marks(doc, doc.spans[source])


def _given_marks(doc: Doc, spans: Iterable[Span]) -> list[Event]:
    """The user's own marks, which are taken as certain."""
    copies = (Span(doc, s.start, s.end, s.label or LABEL, kb_id=s.kb_id) for s in spans)
    return [Event(span, span.label_, 1.0) for span in copies]


def _checked_strings(setting: str, values: Sequence[str]) -> list[str]:
    if isinstance(values, str):
        raise EventDetError(f"{setting}={values!r} must be a list: write [{values!r}].")
    strings = list(values)
    for value in strings:
        if not isinstance(value, str) or not value.strip():
            raise EventDetError(f"{setting} holds {value!r}. Give only strings that are not blank.")
    return strings


def get_marked_text(doc: Doc) -> str:
    """The text with a marker before and after each span of `doc.spans["trigger_knowledge"]`."""
    text, pieces, done = doc.text, [], 0
    for span in filter_spans(doc.spans.get(KNOWLEDGE_KEY, ())):
        pieces += [text[done : span.start_char], f"{BEGIN_MARKER} {span.text} {END_MARKER}"]
        done = span.end_char
    return "".join([*pieces, text[done:]])


Doc.set_extension("marked_text", getter=get_marked_text, force=True)
