"""One text as HTML, with its triggers marked and their participants ready to be shown.

There is no script, since notebooks and sites often run none. Events whose words lie among each
other share a "scene" and are numbered in it. The styles in details.css light up the class a2
while the trigger e2 of the same scene is pointed at or has the focus.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise
from typing import NamedTuple

from ..data.document import FACTUALITIES, Record
from ..formats.writers.rows import details

# Each number costs a style rule. A trigger past the last still names its participants in its title.
MAX_NUMBERS = 100


class Markup(NamedTuple):
    html: str
    # How many numbers the styles must provide for.
    n_numbers: int


class _Scene(NamedTuple):
    start: int
    end: int
    events: list[Record]


def mark_up(record: Record) -> Markup:
    text, parts, done, n_numbers = record["text"], [], 0, 0
    for scene in _scenes(record["spans"]):
        with_arguments = sorted(_offsets(e) for e in scene.events if e.get("arguments"))
        numbers = dict(zip(dict.fromkeys(with_arguments), range(MAX_NUMBERS), strict=False))
        html = "".join(_scene_parts(text, scene, numbers))
        parts.append(_plain(text[done : scene.start]))
        parts.append(f'<span class="scene">{html}</span>' if numbers else html)
        done, n_numbers = scene.end, max(n_numbers, len(numbers))
    return Markup(f'<div class="entities">{"".join(parts)}{_plain(text[done:])}</div>', n_numbers)


def hue(label: str) -> int:
    return zlib.crc32(label.encode()) % 360


def _scenes(events: list[Record]) -> list[_Scene]:
    def reach(event: Record) -> tuple[int, int]:
        starts, ends = zip(*map(_offsets, [event, *event.get("arguments", ())]), strict=True)
        return min(starts), max(ends)

    scenes: list[_Scene] = []
    for event in sorted(events, key=lambda event: reach(event)[0]):
        start, end = reach(event)
        if not scenes or scenes[-1].end <= start:
            scenes.append(_Scene(start, end, []))
        scenes[-1] = scenes[-1]._replace(end=max(scenes[-1].end, end))
        scenes[-1].events.append(event)
    return scenes


def _scene_parts(text: str, scene: _Scene, numbers: dict[tuple[int, int], int]) -> Iterator[str]:
    arguments = [
        {**argument, "number": numbers[_offsets(event)]}
        for event in scene.events
        if _offsets(event) in numbers
        for argument in event.get("arguments", ())
    ]
    trigger_edges = {edge for event in scene.events for edge in _offsets(event)}
    pieces = _stretches(arguments, trigger_edges)
    for _, end, events in _stretches(scene.events, (scene.start, scene.end)):
        words = ""
        for first, last, covering in pieces:
            words += _participant(_plain(text[first:last]), first, covering)
            if last == end:
                break
        yield _mark(words, end, events, text, numbers) if events else words


def _stretches(
    spans: list[Record], edges: Iterable[int]
) -> Iterator[tuple[int, int, list[Record]]]:
    """Elements cannot overlap, so spans are cut at each other's edges: each piece's spans."""
    starting = defaultdict(list)
    for span in spans:
        starting[span["start"]].append(span)
    covering: list[Record] = []
    for start, end in pairwise(sorted({*edges, *starting, *(span["end"] for span in spans)})):
        covering = [span for span in covering + starting[start] if span["end"] > start]
        yield start, end, covering


def _participant(words: str, start: int, arguments: list[Record]) -> str:
    """A role is named where its argument starts, in an attribute, so that it is never copied."""
    if not arguments:
        return words
    roles: dict[int, dict[str, None]] = defaultdict(dict)
    for argument in arguments:
        if argument["start"] == start:
            roles[argument["number"]][argument["role"]] = None
    labels = "".join(
        f'<span class="role a{number}" data-role="{escape(", ".join(own))}"></span>'
        for number, own in roles.items()
    )
    classes = " ".join(dict.fromkeys(f"a{argument['number']}" for argument in arguments))
    return f'<span class="participant {classes}">{labels}{words}</span>'


def _mark(
    words: str, end: int, events: list[Record], text: str, numbers: dict[tuple[int, int], int]
) -> str:
    """It looks as its last event does, and the others keep their colours in their labels."""
    title = escape("\n".join(_title(event, text, events) for event in events))
    attributes = f'style="--hue: {hue(events[-1]["label"])}" title="{title}"'
    classes = [f"e{numbers[at]}" for at in dict.fromkeys(map(_offsets, events)) if at in numbers]
    if classes:
        attributes += ' tabindex="0"'
    # Where a trigger's events differ in factuality, only their labels tell.
    values = {event.get("factuality") for event in events}
    classes += [value for value in FACTUALITIES if values == {value} != {"actual"}]
    if classes:
        attributes += f' class="{" ".join(classes)}"'
    labels = "".join(_label(event, events) for event in events if event["end"] == end)
    return f"<mark {attributes}>{words}{labels}</mark>"


def _label(event: Record, covering: list[Record]) -> str:
    factuality = event.get("factuality", "actual")
    label = event["label"] if factuality == "actual" else f"{event['label']} ({factuality})"
    style = "" if event is covering[-1] else f' style="--hue: {hue(event["label"])}"'
    return f"<small{style}>{escape(label)}</small>"


def _title(event: Record, text: str, covering: list[Record]) -> str:
    parts = [event["label"]] if len(covering) > 1 else []
    parts += (f"{name} {event[name]}" for name in ("score", "model") if name in event)
    parts += (f"{role}: {words}" for role, words in details(event, text).get("roles", {}).items())
    return ", ".join(parts)


def _plain(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")


def _offsets(span: Record) -> tuple[int, int]:
    return span["start"], span["end"]
