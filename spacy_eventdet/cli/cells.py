"""Fitting users' text into the columns of a terminal."""

import re

GAP = "  "

# Control characters, and those that reverse the direction of the rest of a line.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", re.sub(r"\s+", " ", text))


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables take a moment to load

    return wcswidth(text)


def cut(text: str, room: int, *, keep_end: bool = False) -> str:
    if width(text) <= room:
        return text
    if room < 1:
        return ""
    kept = text[len(text) - room + 1 :] if keep_end else text[: room - 1]
    while width(kept) >= room:  # some letters take two columns
        kept = kept[1:] if keep_end else kept[:-1]
    return f"…{kept}" if keep_end else f"{kept}…"


def fill(text: str, room: int) -> str:
    """A cell of exactly this width, and the gap after it."""
    text = cut(text, room)
    return text + " " * (room - width(text)) + GAP


def wrap(text: str, room: int) -> list[str]:
    """The later lines are indented, so that they are not taken for cells of their own."""
    if width(text) <= room or room < 3:
        return [cut(text, room)]
    import wcwidth

    return wcwidth.wrap(text, room, subsequent_indent=" ")
