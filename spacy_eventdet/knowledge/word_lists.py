"""The user's own words and phrases."""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc, Span

from .words import normalize


class WordList:
    """Matches whole tokens, whatever their case and the kind of whitespace between them.

    spaCy's PhraseMatcher would need the pipeline's tokeniser, and stops at a line break.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = {normalize_phrase(phrase) for phrase in phrases}
        self.prefixes = {key[:end] for key in self.phrases for end in range(1, len(key) + 1)}

    def __call__(self, doc: Doc) -> Iterator[Span]:
        if not self.phrases:
            return
        for token in doc:
            if normalize(token.text) not in self.prefixes:
                continue
            for end in range(token.i + 1, len(doc) + 1):
                if doc[end - 1].text.isspace():
                    continue
                span = doc[token.i : end]
                text = normalize_phrase(span.text)
                if text not in self.prefixes:
                    break
                if text in self.phrases:
                    yield span


def normalize_phrase(text: str) -> str:
    return " ".join(normalize(text).split())
