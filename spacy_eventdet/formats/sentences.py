"""The sentence around a trigger, for people to read."""

from bisect import bisect_left, bisect_right

from spacy.tokens import Doc

from ..encoders.reading import sentence_starts

MAX_CONTEXT = 500  # characters on each side, for text with no punctuation


class Sentences:
    def __init__(self, doc: Doc, text: str) -> None:
        self.text = text  # `doc.text` is rebuilt at each use
        starts = (doc[index].idx for index in sentence_starts(doc).tolist())
        self.edges = sorted({0, *starts, len(text)})

    def around(self, start: int, end: int) -> tuple[str, str, str]:
        """The text before the span in its sentence, the span's own, and the text after."""
        first = max(self.edges[bisect_right(self.edges, start) - 1], start - MAX_CONTEXT)
        last = min(self.edges[bisect_left(self.edges, end)], end + MAX_CONTEXT)
        return self.text[first:start].lstrip(), self.text[start:end], self.text[end:last].rstrip()
