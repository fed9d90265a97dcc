"""Keywords must not teach the opposite of the user's own labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from spacy.tokens import Doc

from ...data.codec import EVENTS_KEY, from_doc, get_complete_for, set_events
from ...data.document import Extent


def defer_to_labels(matched: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """Copies of the `matched` Docs, in which a word is left open if the labels disagree on it.

    That is a word of a labelled trigger, or a keyword that the labels mostly leave unmarked.
    """
    types_of: dict[str, set[str]] = defaultdict(set)
    as_trigger = Counter[tuple[str, str]]()
    # The text that is labelled for all types, and for some types only.
    uses: dict[frozenset[str] | None, Counter[str]] = defaultdict(Counter)
    for doc in labelled if matched else ():
        uses[get_complete_for(doc, EVENTS_KEY)].update(token.lower_ for token in doc)
        for span in doc.spans[EVENTS_KEY]:
            for token in span:
                types_of[token.lower_].add(span.label_)
                as_trigger[token.lower_, span.label_] += 1

    def is_disputed(word: str, label: str) -> bool:
        n_uses = sum(own[word] for only, own in uses.items() if only is None or label in only)
        return 2 * as_trigger[word, label] < n_uses

    copies = [doc.copy() for doc in matched]
    for doc in copies:
        document, events = from_doc(doc), []
        skipped = document.skipped + [
            Extent(token.idx, token.idx + len(token), label)
            for token in doc
            for label in sorted(types_of.get(token.lower_, ()))
        ]
        for event in document.events or ():
            if is_disputed(document.text[event.start : event.end].lower(), event.label):
                skipped.append(Extent(event.start, event.end, ""))
            else:
                events.append(event)
        set_events(doc, events, EVENTS_KEY, document.complete_for, skipped)
    return copies
