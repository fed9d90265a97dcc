"""An event's factuality, from the attributes that annotation schemes use for it."""

from collections.abc import Iterable
from typing import Any

from ...data.document import FACTUALITIES, Record


def _flag(meaning: str) -> dict[str, str | None]:
    meanings = [meaning] * 3 + ["actual"] * 3
    return dict(zip(("true", "yes", "1", "false", "no", "0"), meanings, strict=True))


_MEANINGS: dict[str, dict[str, str | None]] = {
    "factuality": {value: value for value in FACTUALITIES},
    "negation": _flag("negated"),
    "negated": _flag("negated"),
    "speculation": _flag("possible"),
    "speculated": _flag("possible"),
    # ACE's four attributes, and the one that ERE has in their place.
    "polarity": {"negative": "negated", "neg": "negated", "positive": "actual", "pos": "actual"},
    "modality": {"other": "possible", "asserted": "actual"},
    "genericity": {"generic": "possible", "specific": "actual"},
    "tense": {"future": "planned", "past": None, "present": None, "unspecified": None},
    "realis": {"other": "possible", "generic": "possible", "actual": "actual"},
}


def is_about_factuality(name: str) -> bool:
    return name.lower() in _MEANINGS


def read_factuality(attributes: Record, default: str | None) -> tuple[str | None, list[str]]:
    """The factuality, and the names of the attributes that were not understood."""
    stated, unread = set(), []
    for name, value in attributes.items():
        meanings = _MEANINGS.get(name.lower(), {})
        if _plain(value) in meanings:
            stated.add(meanings[_plain(value)])
        else:
            unread.append(name)
    factuality = next((value for value in FACTUALITIES if value in stated), default)
    # A value that we do not know may be the one that says that it did not happen.
    if factuality == "actual" and any(map(is_about_factuality, unread)):
        return None, unread
    return factuality, unread


def marks_only_exceptions(corpus: Iterable[Record]) -> bool:
    """Whether these events' attributes mark negation or doubt, so that the rest are actual."""
    stated = {
        _MEANINGS[name.lower()].get(_plain(value))
        for attributes in corpus
        for name, value in attributes.items()
        if is_about_factuality(name) and name.lower() not in ("factuality", "tense")
    }
    return bool(stated - {None}) and "actual" not in stated


def _plain(value: Any) -> str:
    return str(value).strip().lower()
