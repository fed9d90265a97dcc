"""The lexicon and weights of one pipeline, unpacked on first use."""

from functools import cached_property
from typing import Any

from ..shipped import FOLDER
from .analysis import Analyzer
from .archive import FILE_NAME, damaged, unpack
from .lexicon import Lexicon
from .relatives import Relatives

SHIPPED = FOLDER / "wordnet" / FILE_NAME


class Knowledge:
    """The shipped knowledge, or else `data`, which errors say came from `origin`."""

    def __init__(self, data: bytes | None = None, origin: str = str(SHIPPED)) -> None:
        self._data = data
        self.origin = origin

    @property
    def data(self) -> bytes:
        return SHIPPED.read_bytes() if self._data is None else self._data

    @cached_property
    def analyzer(self) -> Analyzer:
        arrays = unpack(self.data, self.origin)
        try:
            return Analyzer(Lexicon(arrays)).load(arrays)
        except (KeyError, ValueError) as error:
            raise damaged(self.origin) from error

    @cached_property
    def relatives(self) -> Relatives:
        return Relatives(self.analyzer.lexicon)

    def __reduce__(self) -> tuple[Any, ...]:
        # Caches do not pickle, and the packed data is far smaller.
        return Knowledge, (self._data, self.origin)
