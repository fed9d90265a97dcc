"""Text for formats that annotate tokens, to go through the same tokeniser as any other."""

import re
from collections.abc import Sequence

from ...data.document import Record
from ..gold.draft import Kind, Mention, make_mention, other_keys
from ..gold.offsets import same_text
from .ace_types import ace_spelling

_EVENT_KEYS = {"id", "event_id", "event-id", "event_type", "trigger", "arguments", "text"}


class TokenText:
    """Sentences of tokens, one sentence a line, with the character offsets of each token."""

    def __init__(self) -> None:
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

    def mention(
        self, start: int, end: int, label: str, kind: Kind, quote: str | None = None
    ) -> Mention:
        """From token offsets, end exclusive, to characters."""
        given = make_mention(start, end, label, kind, quote)
        if given.problem:
            return given
        [(start, end)], label, quote = given.fragments, given.label, given.quote
        at = f"tokens {start}-{end}"
        if not 0 <= start < end <= len(self.offsets):
            problem = (
                f"{label or 'a span'} at {at} covers none of the {len(self.offsets)} tokens. "
                "Correct the offsets."
            )
            return Mention([], label, kind, problem=problem)
        first, last = self.offsets[start][0], self.offsets[end - 1][1]
        if not quote or same_text(self.text[first:last].lower(), quote.lower()):
            return Mention([(first, last)], label, kind, at=at)
        if part := self._find_part(first, last, quote.strip()):
            return Mention([part], label, kind, at=at)
        return Mention([(first, last)], label, kind, quote, at=at)

    def event(self, event: Record) -> Mention:
        """The trigger of an event in the form that OneIE and ace2005-preprocessing share."""
        trigger, label = event["trigger"], ace_spelling(event["event_type"])
        found = self.mention(
            trigger["start"], trigger["end"], label, "trigger", trigger.get("text")
        )
        found.attributes = other_keys(event, _EVENT_KEYS)
        return found

    def _find_part(self, first: int, last: int, quote: str) -> tuple[int, int] | None:
        """A trigger inside a token, such as "war" in "anti-war", is given with the whole token."""
        inside = re.compile(re.escape(quote), re.I)
        as_word = re.compile(rf"(?<!\w){inside.pattern}(?!\w)", re.I)
        # If it is a word somewhere else, it is likelier that the offsets are wrong.
        found = (as_word if as_word.search(self.text) else inside).search(self.text, first, last)
        return found.span() if found and quote else None
