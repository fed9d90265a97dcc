"""WebAnno TSV 3, as INCEpTION exports it: one document a file, and one token a line."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from ...errors import EventDetError
from ..files import escape_undecoded, name_of, numbered_lines
from ..gold.draft import Draft, Link, Mention, missing
from ..gold.factuality import is_about_factuality
from ..items import Item, attempt
from ..options import ReadOptions

HEADER = "#FORMAT=WebAnno"

_LAYER = re.compile(r"#T_(SP|RL|CH)=(.*)")
_UNIT = re.compile(r"(\d+-\d+(?:\.\d+)?)\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
_NUMBERED = re.compile(r"(.*?)(?:(?<!\\)\[(\d+)(?:_(\d+))?\])?", re.S)
# Parts of speech, lemmas, dependencies, pages and the like.
_GRAMMAR = re.compile(r"dkpro\.core\.api\.(lexmorph|segmentation|syntax|transform|pdf)\.")
_LABEL_FEATURE = re.compile(r"value|label|type|kind|category|class", re.I)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_MAX_GAP = 10_000
# An exported project has annotation/NAME.txt/USER.tsv and curation/NAME.txt/CURATION_USER.tsv.
_EXPORT_FOLDERS = ("annotation", "curation")


@dataclass
class _Layer:
    kind: str  # SP for spans, RL for relations, CH for chains
    name: str
    features: list[str]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass
class _Annotation:
    """A span, or a relation to the span that starts at its first unit."""

    layer: _Layer
    place: str
    values: list[str]
    units: list[str] = field(default_factory=list)
    fragments: list[tuple[int, int]] = field(default_factory=list)
    words: list[str] = field(default_factory=list)


# A span has a number if it covers several units or shares one. Else its layer and unit tell it.
_Key = tuple[str, str]


def select(files: list[Path]) -> list[Path]:
    """An exported project also holds its settings and its texts as they were uploaded."""
    projects = {file.parent for file in files if file.match("exportedproject*.json")}
    exports = [project / folder for project in projects for folder in _EXPORT_FOLDERS]
    return [
        file
        for file in files
        if projects.isdisjoint(file.parents) or any(map(file.is_relative_to, exports))
    ] or files


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    yield attempt(_draft, path, options)


def _draft(path: Path, options: ReadOptions) -> Draft:
    text, annotations = _parse(path, options)
    in_archive = path.resolve().parent.parent.name in _EXPORT_FOLDERS
    name = path.resolve().parent if in_archive else path
    draft = Draft(text, name_of(path), escape_undecoded(name.stem), events=[], offsets=("utf-16",))
    draft.annotator = draft.place
    draft.is_final = path.stem == "CURATION_USER"
    spans = {}
    for key, annotation in annotations.items():
        layer = annotation.layer
        if layer.kind == "CH" or _GRAMMAR.search(layer.name):
            draft.unread[f"annotations in the layer {layer.short_name!r}"] += 1
        elif layer.kind == "SP":
            spans[key] = _mention(annotation, options.types or ())
    draft.mentions, draft.links = list(spans.values()), []
    for key, annotation in annotations.items():
        if key in spans:
            draft.links += _slots(annotation, spans[key], spans)
        elif annotation.layer.kind == "RL" and not _GRAMMAR.search(annotation.layer.name):
            draft.links.append(_relation(annotation, spans))
    draft.maybe_unlabelled = not spans
    if path.stem == "INITIAL_CAS":
        draft.rejected = "as imported into INCEpTION, before anyone annotated it"
    return draft


def _parse(path: Path, options: ReadOptions) -> tuple[str, dict[_Key, _Annotation]]:
    layers: list[_Layer] = []
    annotations: dict[_Key, _Annotation] = {}
    sentence: list[str] = []
    text, more, length, shift = "", "", 0, 0
    for place, line in numbered_lines(path, options):
        if line.startswith(HEADER) and not line.startswith(f"{HEADER} TSV 3"):
            raise EventDetError(f"{place}: {line!r:.40} is not read. Export as WebAnno TSV 3.")
        # A text has its own tabs escaped, so these are a spreadsheet's padding.
        line = line.rstrip("\t") if line.startswith("#") else line
        if match := _LAYER.fullmatch(line):
            name, *features = match[2].split("|")
            layers.append(_Layer(match[1], name, features or [""]))
        elif line.startswith("#Text="):
            sentence.append(_unescape(line.removeprefix("#Text=")))
        elif match := _UNIT.fullmatch(line):
            unit, start, end, word, cells = match.groups()
            if sentence:
                # The file has no record of what lies between sentences, only of its length.
                gap = min(max(int(start) - length, bool(text)), _MAX_GAP)
                shift = length + gap - int(start)
                more = (" " * (gap - 1) + "\n" if gap else "") + "\n".join(sentence)
                text, sentence = text + more, []
                length += len(more.encode("utf-16-le")) // 2
            word = word if word in more else _unescape(word)  # older versions escape it
            for key, layer, values in _read_row(cells, layers, unit, place):
                found = annotations.setdefault(key, _Annotation(layer, place, values))
                # A span that ends inside a token may be listed on the whole token too.
                if found.units[-1:] == [unit.partition(".")[0]]:
                    del found.fragments[-1], found.words[-1]
                found.units.append(unit)
                found.fragments.append((int(start) + shift, int(end) + shift))
                found.words.append(word)
        elif line.strip() and not line.startswith("#"):
            raise EventDetError(
                f"{place}: {line!r:.60} is not a line of WebAnno TSV 3. Export the file again."
            )
    return text, annotations


def _read_row(
    row: str, layers: list[_Layer], unit: str, place: str
) -> Iterator[tuple[_Key, _Layer, list[str]]]:
    """Each annotation on a unit, with a value for each feature of its layer."""
    cells, width = row.rstrip("\t ").split("\t"), sum(len(layer.features) for layer in layers)
    if len(cells) != width and set(cells) - {"", "_"}:
        raise EventDetError(
            f"{place}: the line has {len(cells)} annotation columns, and the header names {width}. "
            "Export the file again."
        )
    for layer in layers:
        own, cells = cells[: len(layer.features)], cells[len(layer.features) :]
        if set(own) <= {"", "_"}:
            continue
        stacked = zip_longest(*(_split(cell, "|") for cell in own), fillvalue="*")
        for index, values in enumerate(stacked):
            number = _numbered(values[0])[1] if layer.kind == "SP" else ""
            key = ("", number) if number else (layer.name, unit + "|" * index)
            yield key, layer, list(values)


def _mention(span: _Annotation, types: Collection[str]) -> Mention:
    """The label is a feature's value or, if the layer has no such feature, the layer's name."""
    values, layer = _features(span), span.layer.short_name
    names = [
        n for n, v in values.items() if v not in ("true", "false") and not is_about_factuality(n)
    ]
    names.sort(key=lambda n: (values[n] not in types, n != layer, not _LABEL_FEATURE.search(n)))
    label = values.pop(names[0]) if names else layer
    starts, ends = zip(*span.fragments, strict=True)
    mention = Mention([(min(starts), max(ends))], label, quote=" ".join(span.words) or None)
    mention.place, mention.layer = span.place, layer
    mention.attributes = {name: value for name, value in values.items() if value}
    if not label and layer in types:
        mention.label = layer
    return mention


def _features(annotation: _Annotation) -> dict[str, str]:
    """The plain features: a slot takes two columns, and a relation's source takes one."""
    features = annotation.layer.features
    return {
        name: _value(value)
        for before, name, value in zip(["", *features], features, annotation.values, strict=False)
        if name and not name.startswith(("ROLE_", "BT_")) and not before.startswith("ROLE_")
    }


def _slots(span: _Annotation, own: Mention, spans: dict[_Key, Mention]) -> Iterator[Link]:
    features, values = span.layer.features, span.values
    for index, name in enumerate(features[:-1]):
        if name.startswith("ROLE_"):
            roles, targets = (_split(cell, ";") for cell in values[index : index + 2])
            for role, target in zip_longest(roles, targets, fillvalue="*"):
                unit, number, _ = _numbered(target)
                if unit not in ("_", "*"):
                    filler = _find(spans, features[index + 1], unit, number, span.place)
                    yield Link(own, filler, _value(role))


def _relation(relation: _Annotation, spans: dict[_Key, Mention]) -> Link:
    layer = relation.layer.features[-1].removeprefix("BT_")
    unit, source, target = _numbered(relation.values[-1])
    values = _features(relation)
    names = sorted(values, key=lambda name: (not values[name], not _LABEL_FEATURE.search(name)))
    return Link(
        _find(spans, layer, unit, source, relation.place),
        _find(spans, layer, relation.units[0], target, relation.place),
        values[names[0]] if names else relation.layer.short_name,
    )


def _find(spans: dict[_Key, Mention], layer: str, unit: str, number: str, place: str) -> Mention:
    if found := spans.get(("", number) if number else (layer, unit)):
        return found
    # A relation may join layers that its header does not name.
    on_unit = [span for (name, at), span in spans.items() if name and at == unit]
    return on_unit[0] if len(on_unit) == 1 else missing(f"a span at {unit}", place)


def _split(cell: str, separator: str) -> list[str]:
    return re.findall(rf"(?:\\.|[^\\{separator}])+", cell)


def _numbered(value: str) -> tuple[str, str, str]:
    """A value and the one or two numbers in brackets after it. Zero stands for no number."""
    match = _NUMBERED.fullmatch(value)
    assert match is not None  # every part is optional
    return match[1], (match[2] or "").lstrip("0"), (match[3] or "").lstrip("0")


def _value(cell: str) -> str:
    value = _numbered(cell)[0]
    return "" if value in ("*", "_") else _unescape(value).strip()


def _unescape(text: str) -> str:
    return re.sub(r"\\([][\\|_;*tnrfb\x00-\x1f]|->)", lambda m: _ESCAPES.get(m[1], m[1]), text)
