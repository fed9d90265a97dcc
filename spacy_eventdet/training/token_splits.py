"""Teach the tokeniser where the training data's triggers start or end inside a word."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from spacy.language import Language
from spacy.symbols import ORTH
from spacy.tokens import Doc
from spacy.util import resolve_dot_names

from ..events import get_triggers
from ..pipeline.event_detector import EventDetector

# Once may be an annotator's slip.
_MIN_COUNT = 2


def find_splits(docs: Iterable[Doc], spans_key: str) -> dict[str, list[str]]:
    """Words that are mostly cut at the same place: {"antiangiogenic": ["anti", "angiogenic"]}."""
    cuts: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for doc in docs:
        edges = {edge for trigger in get_triggers(doc, spans_key) for edge in trigger[:2]}
        for token in (token for span in doc.spans[spans_key] for token in span):
            inside = tuple(i for i in range(1, len(token)) if token.idx + i in edges)
            cuts[token.lower_][inside] += 1
    splits = {}
    for word, counts in cuts.items():
        ((inside, count),) = counts.most_common(1)
        if inside and count >= _MIN_COUNT:
            for form in word, word[0].upper() + word[1:]:
                splits[form] = [form[a:b] for a, b in pairwise([0, *inside, len(form)])]
    return splits


def create_splitting_callback() -> Callable[[Language], Language]:
    """For `[initialize.after_init]`. The rules are saved with the pipeline's tokenizer."""
    return _add_special_cases


def _add_special_cases(nlp: Language) -> Language:
    config = nlp.config.interpolate()
    name = config["training"]["train_corpus"]
    config["corpora"][name.rpartition(".")[2]].pop("annotate", None)  # Only the gold is needed.
    (corpus,) = resolve_dot_names(config, [name])
    for key in {c.spans_key for _, c in nlp.pipeline if isinstance(c, EventDetector)}:
        gold = (eg.y for eg in corpus(nlp) if key in eg.y.spans)
        for word, parts in find_splits(gold, key).items():
            nlp.tokenizer.add_special_case(word, [{ORTH: part} for part in parts])  # type: ignore[union-attr]
    return nlp
