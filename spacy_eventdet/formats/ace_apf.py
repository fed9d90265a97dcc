"""ACE 2005 as the LDC ships it: NAME.apf.xml annotates NAME.sgm."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..data.document import Document, EventRecord
from ..errors import EventDetError
from .ace_types import ace_spelling
from .files import read_verbatim, siblings
from .offsets import Mention, locate
from .options import ReadOptions

SUFFIX = ".apf.xml"
RELEASE_SUFFIXES = (".xml", ".sgm", ".tab", ".score")


def select(files: list[Path]) -> list[Path]:
    """The release has each document at up to four stages of annotation. Take the last."""
    annotations = [file for file in files if file.name.lower().endswith(SUFFIX)]
    return [file for file in annotations if file.parent.name == "timex2norm"] or annotations


def read(path: Path, options: ReadOptions) -> Document:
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
    triggers = [
        _mention(mention, "anchor", ace_spelling(f"{e.get('TYPE')}:{e.get('SUBTYPE')}"), path)
        for e in root.iter("event")
        for mention in e.iter("event_mention")
    ]
    entities = [
        _mention(mention, "head", entity.get("TYPE", "Entity"), path)
        for entity in root.iter("entity")
        for mention in entity.iter("entity_mention")
    ]
    found = [located.span for located in locate(text, triggers + entities)]
    count = len(triggers)
    events = [EventRecord(*trigger) for trigger in found[:count]]
    return Document(text, str(path), name, events=events, entities=found[count:], has_entities=True)


def _mention(mention: Element, part: str, label: str, path: Path) -> Mention:
    place = f"{path} ({mention.get('ID')})"
    chars = mention.find(f"{part}/charseq")
    if chars is None or not all(chars.get(edge, "").isdecimal() for edge in ("START", "END")):
        raise EventDetError(f"{place}: there is no {part} with a START and an END. Add it.")
    start, last = int(chars.attrib["START"]), int(chars.attrib["END"])
    return Mention([(start, last + 1)], label, chars.text or "", place)
