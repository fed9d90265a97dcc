"""The fast encoder's knowledge of words: a frozen table of word-piece vectors."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy
import srsly
from spacy.strings import get_string_id
from thinc.api import deserialize_attr, serialize_attr

from ...shipped import FOLDER
from ..types import Array
from ..words import CACHED_WORDS, RESERVED

SHIPPED_TABLE = FOLDER / "pieces" / "table"
# The first rows of a table. Their vectors are zero.
NO_PIECE, UNKNOWN = "<NONE>", "<UNKNOWN>"
SPECIAL_PIECES = (NO_PIECE, UNKNOWN, *RESERVED)
N_SUFFIXES = 1024

# A letter that the table lacks is a part of its own, so that the rest of its word is still read.
_PART = re.compile(r"[a-z0-9_]+|\S")
_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\ufeff]")  # or an invisible mark
_LETTER_NAME = re.compile(
    r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?(\w\w?)(?: WITH .*)?|GREEK SMALL LETTER (\w+)"
)
_OTHER_LETTERS = {"ß": "ss", "ð": "d", "þ": "th", "λ": "lambda", "ς": "sigma"}
_MAX_PIECE = 18
_MIN_STEM = 4
_ENDINGS = ("ed", "ing", "e", "es", "ied", "ies", "y", "", "s", "ion", "ions", "ment")


class PieceTable:
    """Uncased word pieces and their vectors, at 8 bits a value. Empty until loaded."""

    def __init__(self, pieces: list[str] | None = None, vectors: Any = None) -> None:
        self.pieces = pieces or []
        self.vectors = vectors
        self._features: dict[str, tuple[int, int, int]] = {}

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps({"pieces": self.pieces, "vectors": self.vectors})

    @classmethod
    def from_bytes(cls, data: bytes) -> "PieceTable":
        return cls(**srsly.msgpack_loads(data))  # type: ignore[arg-type]

    def features(self, forms: list[str]) -> Array:
        """For each form: its stem's row, its last piece's row, and the bucket of its suffix."""
        if len(self._features) > CACHED_WORDS:
            self._features = {}  # not cleared, as another thread may be reading it
        known = self._features
        for form in forms:
            if form not in known:
                known[form] = self._analyse(form)
        return numpy.array([known[form] for form in forms])

    def _analyse(self, form: str) -> tuple[int, int, int]:
        if form in RESERVED:
            return self._rows[form], 0, 0
        word = _ACCENT.sub("", unicodedata.normalize("NFKD", form)).lower()
        if not word.isascii():
            word = "".join(map(_spell, word))
        suffix = get_string_id("-" + word[-3:]) % N_SUFFIXES
        if word in self._rows:
            return self._rows[word], 0, suffix
        rows = [row for part in _PART.findall(word) for row in self._split(part)] or [
            self._rows[UNKNOWN]
        ]
        return self._stem(word) or rows[0], rows[-1], suffix

    def _split(self, part: str) -> Iterator[int]:
        """WordPiece: take the longest piece, again and again."""
        prefix = ""
        while part:
            for size in range(min(len(part), _MAX_PIECE), 0, -1):
                if row := self._rows.get(prefix + part[:size]):
                    break
            else:
                return
            yield row
            prefix, part = "##", part[size:]

    def _stem(self, word: str) -> int | None:
        """A whole word that differs only in its ending: "evacuated" for "evacuating".

        The first piece, "eva", would say nothing, and rare triggers are mostly such forms.
        """
        for ending in _ENDINGS:
            if word.endswith(ending) and len(stem := word.removesuffix(ending)) >= _MIN_STEM:
                for other in _ENDINGS:
                    if row := self._rows.get(stem + other):
                        return row
        return None

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {piece: row for row, piece in enumerate(self.pieces)}


@cache
def shipped_table() -> PieceTable:
    return PieceTable.from_bytes(SHIPPED_TABLE.read_bytes())


def _spell(letter: str) -> str:
    """The table has only ASCII letters: "o" stands for ø, and "kappa" for κ."""
    name = _LETTER_NAME.fullmatch(unicodedata.name(letter, ""))
    return _OTHER_LETTERS.get(letter) or ((name[1] or name[2]).lower() if name else letter)


@serialize_attr.register(PieceTable)
def _serialize(_: Any, table: PieceTable, name: str, model: Any) -> bytes:
    return table.to_bytes()


@deserialize_attr.register(PieceTable)
def _deserialize(_: Any, data: bytes, name: str, model: Any) -> PieceTable:
    return PieceTable.from_bytes(data)
