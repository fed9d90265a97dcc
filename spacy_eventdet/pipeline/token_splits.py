"""Splitting tokens where triggers start or end inside them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from spacy.language import Language
from spacy.symbols import ORTH
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Span, Token

from ..data.codec import get_triggers
from ..data.document import Extent
from ..data.spans import make_span, mend_spans

# Once may be an annotator's slip.
_MIN_COUNT = 2


def find_splits(docs: Iterable[Doc], spans_key: str) -> dict[str, list[str]]:
    """Words that triggers mostly cut at one place: {"antiangiogenic": ["anti", "angiogenic"]}."""
    cuts: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for doc in docs:
        edges = {edge for trigger in get_triggers(doc, spans_key) for edge in trigger[:2]}
        for token in (token for span in doc.spans[spans_key] for token in span):
            inside = tuple(i for i in range(1, len(token)) if token.idx + i in edges)
            cuts[token.text.lower()][inside] += 1
    splits = {}
    for word, counts in cuts.items():
        ((inside, count),) = counts.most_common(1)
        if inside and count >= _MIN_COUNT and 2 * count > counts.total():
            for form in word, word[0].upper() + word[1:]:
                splits[form] = [form[a:b] for a, b in pairwise([0, *inside, len(form)])]
    return splits


def teach_splits(nlp: Language, docs: Iterable[Doc], spans_key: str) -> None:
    """The rules are special cases, which are saved with the tokenizer."""
    if isinstance(nlp.tokenizer, Tokenizer):
        for word, parts in find_splits(docs, spans_key).items():
            nlp.tokenizer.add_special_case(word, [{ORTH: part} for part in parts])


def spans_on_tokens(doc: Doc, triggers: dict[Extent, float]) -> list[Span]:
    """Scored spans. A token such as `killed.[3` is split first, so that the trigger is its word."""
    spans = [make_span(doc, trigger, score) for trigger, score in triggers.items()]
    cuts: dict[int, set[int]] = defaultdict(set)
    for trigger, span in zip(triggers, spans, strict=True):
        if trigger.start != span.start_char:
            cuts[span.start].add(trigger.start)
        if trigger.end != span.end_char:
            cuts[span.end - 1].add(trigger.end)
    if not cuts:
        return spans
    for index in sorted(cuts, reverse=True):
        _split(doc[index], cuts[index])
    mend_spans(doc)
    return [make_span(doc, trigger, score) for trigger, score in triggers.items()]


def _split(token: Token, cuts: set[int]) -> None:
    """Each part has the token's annotations, and the others depend on the first."""
    doc, first, is_parsed = token.doc, token.i, token.has_dep()
    edges = [0, *sorted(cut - token.idx for cut in cuts), len(token)]
    parts = [token.text[start:end] for start, end in pairwise(edges)]
    heads: list[Token | tuple[Token, int]] = [
        (token, i * (not is_parsed)) for i in range(len(parts))
    ]
    if token.head != token:
        heads[0] = token.head
    own = {"TAG": token.tag, "POS": token.pos, "ENT_TYPE": token.ent_type, "DEP": token.dep}
    attrs: dict[str | int, list[int]] = {name: [value] * len(parts) for name, value in own.items()}
    if is_parsed:
        attrs["DEP"][1:] = [doc.vocab.strings.add("dep")] * len(cuts)
    with doc.retokenize() as retokenizer:
        retokenizer.split(token, parts, heads, attrs)
    doc.tensor = doc.tensor[: len(doc)]  # spaCy adds a row too many
    for part in doc[first + 1 : first + len(parts)]:
        if part.is_sent_start:  # left over from the token that was in its place
            part.is_sent_start = False
