"""What a model remembers of its training triggers, and the baseline that is built from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from spacy.tokens import Doc, Span, Token

from ..data.codec import EVENTS_KEY, get_complete_for
from ..data.document import Extent

# How often each lower-cased text is a trigger in the training data, by type.
TriggerCounts = Mapping[str, Mapping[str, int]]

_MIN_SHARE = 0.4


def trigger_text(text: str, trigger: Extent) -> str:
    """The form under which a trigger is counted."""
    return " ".join(text[trigger.start : trigger.end].lower().split())


def count_triggers(documents: Iterable[tuple[str, Iterable[Extent]]]) -> TriggerCounts:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text, triggers in documents:
        for trigger in sorted(triggers):
            counts[trigger_text(text, trigger)][trigger.label] += 1
    return counts


def join_counts(old: TriggerCounts, new: TriggerCounts) -> dict[str, dict[str, int]]:
    """The larger of each count, so that training twice on the same data counts it once."""
    return {
        text: dict(Counter(old.get(text, {})) | Counter(new.get(text, {})))
        for text in {**old, **new}
    }


@dataclass
class PhraseLookup:
    """Gives a word or phrase its commonest training type, if that covers 40% of its uses.

    Case is ignored. Of phrases that overlap, the first and then the longest is taken.
    """

    # By its lower-cased tokens, with spaces between them.
    types: dict[str, str]

    @classmethod
    def train(cls, docs: Iterable[Doc], spans_key: str = EVENTS_KEY) -> "PhraseLookup":
        docs = list(docs)
        as_trigger = Counter(
            (" ".join(token.text.lower() for token in _words(span)), span.label_)
            for doc in docs
            for span in doc.spans[spans_key]
        )
        everything = cls(dict(as_trigger.keys()))
        # A use counts against a type only in text that is labelled for that type.
        uses: dict[frozenset[str] | None, Counter[str]] = defaultdict(Counter)
        for doc in docs:
            matches = everything._matches(_words(doc))
            uses[get_complete_for(doc, spans_key)].update(phrase for _, _, phrase in matches)
        types: dict[str, str] = {}
        for (phrase, label), count in as_trigger.most_common():
            n_uses = sum(own[phrase] for only, own in uses.items() if only is None or label in only)
            if count >= _MIN_SHARE * n_uses:
                types.setdefault(phrase, label)
        return cls(types)

    def find(self, doc: Doc) -> set[Extent]:
        words, found, done = _words(doc), set(), 0
        for first, end, phrase in sorted(self._matches(words), key=lambda m: (m[0], -m[1])):
            if first >= done:
                last = words[(done := end) - 1]
                found.add(Extent(words[first].idx, last.idx + len(last), self.types[phrase]))
        return found

    def _matches(self, words: list[Token]) -> Iterator[tuple[int, int, str]]:
        texts = [word.text.lower() for word in words]
        for first, phrase in enumerate(texts):
            end = first + 1
            while phrase in self._beginnings:
                if phrase in self.types:
                    yield first, end, phrase
                phrase, end = f"{phrase} {texts[end]}" if end < len(texts) else "", end + 1

    @cached_property
    def _beginnings(self) -> Collection[str]:
        phrases = [phrase.split(" ") for phrase in self.types]
        return {" ".join(words[: n + 1]) for words in phrases for n in range(len(words))} - {""}


def _words(doclike: Doc | Span) -> list[Token]:
    return [token for token in doclike if not token.text.isspace()]
