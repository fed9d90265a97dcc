"""Teach the tokeniser where the training data's triggers start or end inside a word."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from spacy.language import Language
from spacy.symbols import ORTH
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..data.codec import get_triggers

# Once may be an annotator's slip.
_MIN_COUNT = 2


def find_splits(docs: Iterable[Doc], spans_key: str) -> dict[str, list[str]]:
    """Words that triggers mostly cut at one place: {"antiangiogenic": ["anti", "angiogenic"]}."""
    cuts: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for doc in docs:
        edges = {edge for trigger in get_triggers(doc, spans_key) for edge in trigger[:2]}
        for token in (token for span in doc.spans[spans_key] for token in span):
            inside = tuple(i for i in range(1, len(token)) if token.idx + i in edges)
            cuts[token.lower_][inside] += 1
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
