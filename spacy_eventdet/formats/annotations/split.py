"""A list of which documents are for training, development and testing, as used for ACE 2005."""

import re
from pathlib import Path

from ...errors import EventDetError
from ..files import numbered_lines
from ..options import ReadOptions


def read_split(path: Path) -> dict[str, str]:
    """The part that each document is in, from lines like `train,nw/timex2norm/NAME`."""
    parts: dict[str, str] = {}
    for place, line in numbered_lines(path, ReadOptions()):
        cells = [text for cell in re.split("[,;\t]", line) if (text := cell.strip(' "'))]
        if not cells or [cell.lower() for cell in cells] == ["type", "path"]:
            continue
        if len(cells) != 2 or not re.fullmatch(r"\w+", cells[0]):
            raise EventDetError(f"{place}: {line!r:.60} is not like 'train,NAME'. Correct it.")
        part, name = cells[0].lower(), re.split(r"[/\\]", cells[1])[-1]
        if parts.setdefault(name, part) != part:
            raise EventDetError(f"{place}: {name} is in {parts[name]} too. Keep one of the two.")
    return parts
