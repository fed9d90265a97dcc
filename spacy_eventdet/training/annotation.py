"""Training text as the detector gets it at run time: with given entities, and annotated."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..data.codec import get_entities, has_entities, set_entities

_DOCS_PER_BATCH = 64


def make_example(nlp: Language, gold: Doc) -> Example:
    """Given entities are input. Only their span group is copied, as `doc.ents` may be an NER's."""
    predicted = nlp.make_doc(gold.text)
    if has_entities(gold):
        set_entities(predicted, get_entities(gold))
    return Example(predicted, gold)


def finished_components(nlp: Language, before: Any) -> list[Any]:
    """The rule-based and frozen components that run before the given one."""
    frozen = nlp.config["training"]["frozen_components"]
    return [
        component
        for name, component in takewhile(lambda named: named[1] is not before, nlp.components)
        if name not in nlp.disabled
        and (name in frozen or not getattr(component, "is_trainable", False))
    ]


def annotate(components: list[Any], docs: Iterable[Doc]) -> Iterator[Doc]:
    for component in components:
        if hasattr(component, "pipe"):
            docs = component.pipe(docs, batch_size=_DOCS_PER_BATCH)
        else:
            docs = map(component, docs)
    return iter(docs)
