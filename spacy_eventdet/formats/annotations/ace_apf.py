"""ACE 2005 as the LDC ships it: NAME.apf.xml annotates NAME.sgm."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ...errors import EventDetError
from ..files import read_verbatim, siblings
from ..gold.draft import Draft, Kind, Link, Mention
from ..options import ReadOptions
from .ace_types import ace_spelling

SUFFIX = ".apf.xml"
RELEASE_SUFFIXES = (".xml", ".sgm", ".tab", ".score")

_ATTRIBUTES = ("POLARITY", "MODALITY", "GENERICITY", "TENSE")


def select(files: list[Path]) -> list[Path]:
    """The release has each document at up to four stages of annotation. Take the last."""
    annotations = [file for file in files if file.name.lower().endswith(SUFFIX)]
    return [file for file in annotations if file.parent.name == "timex2norm"] or annotations


def read(path: Path, options: ReadOptions) -> Draft:
    name = path.name[: -len(SUFFIX)]
    source = path.with_name(f"{name}.sgm")
    if not (sources := siblings(source, source.suffix)):
        raise EventDetError(f"{path}: its text is missing. Put {source.name} beside it.")
    # Offsets count the characters that are outside tags.
    text = re.sub(r"<[^<>]*>", "", read_verbatim(sources[0], options))
    try:
        root = ElementTree.parse(path).getroot()
    except (ParseError, DefusedXmlException) as error:
        raise EventDetError(
            f"{path}: not valid APF ({error}). It must be XML that defines no entities."
        ) from error
    links: list[Link] = []
    draft = Draft(text, str(path), name, events=[], has_entities=True, links=links)
    draft.offsets = ("characters",)
    for event in root.iter("event"):
        label = ace_spelling(f"{event.get('TYPE')}:{event.get('SUBTYPE')}")
        for mention in event.iter("event_mention"):
            trigger = _mention(mention, "anchor", label, "trigger", path)
            trigger.attributes = {key: event.get(key) for key in _ATTRIBUTES if key in event.attrib}
            draft.mentions.append(trigger)
            for argument in mention.iter("event_mention_argument"):
                filler = _mention(argument, "extent", "", "filler", path)
                links.append(Link(trigger, filler, argument.get("ROLE", "")))
    draft.mentions += [
        _mention(mention, "head", entity.get("TYPE", "Entity"), "entity", path)
        for entity in root.iter("entity")
        for mention in entity.iter("entity_mention")
    ]
    draft.unread["relations"] += len(root.findall(".//relation_mention"))
    for tag in ("timex2_mention", "value_mention"):
        draft.unread["times and values as entities"] += len(root.findall(f".//{tag}"))
    return draft


def _mention(mention: Element, part: str, label: str, kind: Kind, path: Path) -> Mention:
    place = f"{path} ({mention.get('ID') or mention.get('REFID')})"
    chars = mention.find(f"{part}/charseq")
    if chars is None or not all(chars.get(edge, "").isdecimal() for edge in ("START", "END")):
        problem = f"there is no {part} with a START and an END. Add it."
        return Mention([], label, kind, place=place, problem=problem)
    start, last = int(chars.attrib["START"]), int(chars.attrib["END"])
    return Mention([(start, last + 1)], label, kind, chars.text or None, place)
