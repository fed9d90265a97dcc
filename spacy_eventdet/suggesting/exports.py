"""Suggestions as files for annotation tools. None reads back as gold until it is checked."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal
from xml.sax.saxutils import quoteattr

from ..data.document import Document, EventRecord, Extent, Record
from ..formats.gold.acceptance import MARKER, UNCHECKED, fingerprint
from ..formats.writers import brat, jsonl
from .choosing import Suggestion

Tool = Literal["jsonl", "prodigy", "label-studio", "doccano", "brat"]

_WORD_OR_MARK = re.compile(r"\w+|\S")


def write_suggestions(
    suggestions: list[Suggestion], types: list[str], path: Path, tool: Tool
) -> None:
    if tool == "brat":
        width = len(str(len(suggestions)))
        numbered = enumerate(suggestions, 1)
        brat.write((_for_brat(own, types, f"{n:0{width}}") for n, own in numbered), path, types)
    elif tool == "label-studio":
        tasks = [_for_label_studio(own, types) for own in suggestions]
        path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")
    else:
        path.write_bytes(jsonl.dump(_LINES[tool](own, types) for own in suggestions))


def label_studio_config(types: list[str]) -> str:
    labels = "".join(f"    <Label value={quoteattr(label)}/>\n" for label in types)
    return (
        f'<View>\n  <Labels name="label" toName="text">\n{labels}  </Labels>\n'
        '  <Text name="text" value="$text" granularity="word"/>\n</View>'
    )


def _for_us(suggestion: Suggestion, types: list[str]) -> Record:
    spans = [
        span.to_dict() | {"source": "keyword" if span.score is None else "model"}
        for span in suggestion.spans
    ]
    record = {"id": suggestion.sentence.id, **_data(suggestion, types), "spans": spans}
    return record | {UNCHECKED: fingerprint(spans)}


def _for_prodigy(suggestion: Suggestion, types: list[str]) -> Record:
    return _for_us(suggestion, types) | {"meta": {"document": suggestion.sentence.doc_id}}


def _for_doccano(suggestion: Suggestion, types: list[str]) -> Record:
    def in_utf16(offset: int) -> int:
        return len(suggestion.sentence.text[:offset].encode("utf-16-le")) // 2

    spans, marker = _with_marker(suggestion)
    extents = sorted([*(span.trigger for span in spans), marker])
    label = [[in_utf16(start), in_utf16(end), name] for start, end, name in extents]
    return _data(suggestion, types) | {"label": label}


def _for_label_studio(suggestion: Suggestion, types: list[str]) -> Record:
    text = suggestion.sentence.text
    regions = [
        {"id": f"s{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        | {"value": {"start": start, "end": end, "text": text[start:end], "labels": [label]}}
        for number, (start, end, label, *_) in enumerate(suggestion.spans)
    ]
    prediction = {"model_version": "eventdet", "result": regions}
    return {"data": _data(suggestion, types), "predictions": [prediction]}


def _for_brat(suggestion: Suggestion, types: list[str], number: str) -> Document:
    spans, marker = _with_marker(suggestion)
    return Document(
        suggestion.sentence.text,
        id=f"{number}-{suggestion.sentence.id}",
        events=spans,
        complete_for=frozenset(types),
        entities=[marker],
    )


def _data(suggestion: Suggestion, types: list[str]) -> Record:
    sentence = suggestion.sentence
    return {"text": sentence.text, "doc_id": sentence.doc_id, "complete_for": types}


def _with_marker(suggestion: Suggestion) -> tuple[list[EventRecord], Extent]:
    """The marker is on the last word or mark that is free, since doccano allows no overlap."""
    places = [word.span() for word in _WORD_OR_MARK.finditer(suggestion.sentence.text)]
    for start, end in reversed(places):
        if all(end <= span.start or span.end <= start for span in suggestion.spans):
            return suggestion.spans, Extent(start, end, MARKER)
    return [], Extent(*places[-1], MARKER)


_LINES: dict[Tool, Callable[[Suggestion, list[str]], Record]] = {
    "jsonl": _for_us,
    "prodigy": _for_prodigy,
    "doccano": _for_doccano,
}
