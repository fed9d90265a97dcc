"""A frozen row of numbers for each word. It is saved inside the model, as a list and an array."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy
import srsly
from thinc.api import deserialize_attr, serialize_attr

from ...errors import EventDetError, require
from ..types import Array


class WordTable:
    """Empty until loaded."""

    def __init__(self, words: list[str] | None = None, vectors: Any = None) -> None:
        self.words = words or []
        self.vectors = vectors

    @classmethod
    def read(cls, path: Path | None, setting: str, *, limit: int | None = None) -> "WordTable":
        """From word2vec's format. `setting` is the name of the path in the shipped configs."""
        if path is None:
            raise EventDetError(
                f"The model needs --paths.{setting}: make that table with "
                f"`eventdet {setting.removeprefix('word_')}`."
            )
        gensim = require("gensim", extra="knowledge")
        try:
            keyed = gensim.models.KeyedVectors.load_word2vec_format(
                Path(path).resolve(), binary=is_binary(path), encoding="utf-8-sig", limit=limit
            )
        except (OSError, ValueError, EOFError) as error:
            raise EventDetError(
                f"Cannot read {path} in word2vec's format ({error}). Its first line must give the "
                "number of words and the width, and a binary file's name must end in .bin."
            ) from error
        n_words = len(keyed.key_to_index)  # Repeated words leave empty rows at the end.
        return cls(keyed.index_to_key[:n_words], keyed.vectors[:n_words])

    def write(self, path: Path, *, binary: bool) -> None:
        keyed = require("gensim", extra="knowledge").models.KeyedVectors(self.vectors.shape[1])
        keyed.add_vectors(self.words, self.vectors)
        keyed.save_word2vec_format(str(path), binary=binary)

    def look_up(self, forms: Iterable[str]) -> Array:
        """The row of each form, or else that of its lower case, or else zeros."""
        known = self._rows
        rows = numpy.array([known.get(form, known.get(form.lower(), -1)) for form in forms], int)
        return self.vectors[rows] * (rows >= 0)[:, None]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def is_binary(path: Path) -> bool:
    return ".bin" in Path(path).suffixes


@serialize_attr.register(WordTable)
def _serialize(_: Any, table: WordTable, name: str, model: Any) -> bytes:
    return srsly.msgpack_dumps({"words": table.words, "vectors": table.vectors})


@deserialize_attr.register(WordTable)
def _deserialize(_: Any, data: bytes, name: str, model: Any) -> WordTable:
    return WordTable(**srsly.msgpack_loads(data))  # type: ignore[arg-type]
