"""Text for formats that annotate tokens, to go through the same tokeniser as any other."""

from collections.abc import Sequence

from ..data.document import Extent
from ..errors import EventDetError
from .offsets import same_text


class TokenText:
    """Sentences of tokens, one sentence a line, with the character offsets of each token."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.text = ""
        self.offsets: list[tuple[int, int]] = []

    def add_sentence(self, tokens: Sequence[str], written: str | None = None) -> None:
        """Use the sentence as it was `written` if the tokens spell it; else join them."""
        if written is None or "".join(written.split()) != "".join(tokens):
            written = " ".join(tokens)
        end = len(self.text)
        self.text += f"\n{written}" if self.text else written
        for token in tokens:
            start = self.text.index(token, end)
            end = start + len(token)
            self.offsets.append((start, end))

    def span(self, start: int, end: int, label: str, quote: str | None = None) -> Extent:
        """From token offsets, end exclusive, to characters."""
        inside = 0 <= start < end <= len(self.offsets)
        first, last = (self.offsets[start][0], self.offsets[end - 1][1]) if inside else (0, 0)
        found = self.text[first:last]
        if not found.strip():
            raise EventDetError(
                f"{self.place}: {label} at tokens {start}-{end} covers none of the "
                f"{len(self.offsets)} tokens. Correct the offsets."
            )
        if quote is not None and not same_text(found.lower(), quote.lower()):
            raise EventDetError(
                f"{self.place}: tokens {start}-{end} are {found!r:.60}, but the annotation says "
                f"{quote!r:.60}. Correct the offsets."
            )
        return Extent(first, last, str(label).strip())
