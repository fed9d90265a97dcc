"""A labelled Doc as one Doc a sentence."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy
from spacy.tokens import Doc, Span

from ..data.codec import details_key, from_doc, set_events
from ..data.document import Extent, ExtentIndex
from ..encoders.reading import sentence_starts


def split_sentences(doc: Doc, spans_key: str) -> Iterator[Doc]:
    """No cut falls inside an annotated span, or between a trigger and its arguments."""
    document = from_doc(doc, spans_key)
    groups = {key: list(group) for key, group in doc.spans.items() if key != details_key(spans_key)}
    groups.pop(spans_key)
    offsets = numpy.array([*(token.idx for token in doc), len(document.text)])
    is_cut = numpy.zeros(len(doc) + 1, dtype=bool)
    is_cut[sentence_starts(doc)[1:]] = True
    for span in chain(doc.ents, *groups.values()):
        is_cut[span.start + 1 : span.end] = False
    for event in document.events or ():
        starts, ends, *_ = zip(event, *(event.arguments or ()), strict=False)
        is_cut[offsets.searchsorted(min(starts), "right") : offsets.searchsorted(max(ends))] = False
    is_cut[[0, -1]] = True
    if is_cut.sum() <= 2:
        yield doc
        return

    cuts = numpy.flatnonzero(is_cut)
    sentence_of = numpy.cumsum(is_cut) - 1  # for each token
    spans, events, skipped = defaultdict(list), defaultdict(list), ExtentIndex(document.skipped)
    for key, group in groups.items():
        for span in group:
            spans[sentence_of[span.start], key].append(span)
    for event in document.events or ():
        events[sentence_of[offsets.searchsorted(event.start, "right") - 1]].append(event)
    # Given these, `as_doc` does not export the whole Doc again for each sentence.
    head: list[int | str] = [*doc._get_array_attrs()]  # type: ignore[attr-defined]
    array = doc.to_array(head)
    for number, (start, end) in enumerate(pairwise(cuts.tolist())):
        sentence = doc[start:end].as_doc(array_head=head, array=array)  # type: ignore[call-arg]
        sentence.cats = doc.cats
        for key in groups:
            sentence.spans[key] = [
                Span(sentence, s.start - start, s.end - start, s.label, kb_id=s.kb_id, span_id=s.id)
                for s in spans[number, key]
            ]
        first = int(offsets[start])
        last = first + len(sentence.text.rstrip())
        own_skipped = [
            Extent(max(extent.start, first) - first, min(extent.end, last) - first, extent.label)
            for extent in skipped.overlapping(Extent(first, last, ""))
        ]
        own = (event.shift(-first) for event in events[number])
        set_events(sentence, own, spans_key, document.complete_for, own_skipped)
        yield sentence
