"""The word look-up: the baseline that every accuracy figure is set beside."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from spacy.tokens import Doc

from ..data.codec import EVENTS_KEY
from ..data.document import Extent

_MIN_SHARE = 0.4


@dataclass
class WordLookup:
    """Gives a lower-cased token its commonest training type, if that covers 40% of its uses."""

    types: dict[str, str]

    @classmethod
    def train(cls, docs: Iterable[Doc], spans_key: str = EVENTS_KEY) -> "WordLookup":
        uses: Counter[str] = Counter()
        as_trigger: Counter[tuple[str, str]] = Counter()
        for doc in docs:
            uses.update(token.lower_ for token in doc)
            spans = doc.spans[spans_key]
            as_trigger.update((span[0].lower_, span.label_) for span in spans if len(span) == 1)
        types: dict[str, str] = {}
        for (word, label), count in as_trigger.most_common():
            if count >= _MIN_SHARE * uses[word]:
                types.setdefault(word, label)
        return cls(types)

    def find(self, doc: Doc) -> set[Extent]:
        return {
            Extent(token.idx, token.idx + len(token), label)
            for token in doc
            if (label := self.types.get(token.lower_))
        }
