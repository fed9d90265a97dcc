"""A trainable component that is saved as named parts, with its settings and its licences."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Self, cast

import srsly
from spacy import util
from spacy.pipeline import TrainablePipe

from ..data.document import Record
from ..encoders.fast.embed import FormEmbed
from ..encoders.layers import find_layers
from ..encoders.transformer.encoder import TransformerNetwork
from ..errors import reporting_damage
from .notices import NOTICE, PIECES, Source, shipped_source, write_notice

SETTINGS = "settings"

# A part's writer and its reader.
Part = tuple[Callable[[], bytes], Callable[[bytes], None]]


class SavedPipe(TrainablePipe):
    """A subclass gives `_parts`, `_settings` and `_sources`, and calls `_note_config`."""

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return util.to_bytes({name: write for name, (write, _) in self._all().items()}, exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        readers = {name: read for name, (_, read) in self._all().items()}
        with reporting_damage(f"'{self.name}'"):
            util.from_bytes(bytes_data, readers, exclude)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        (path := Path(path)).mkdir(parents=True, exist_ok=True)
        for name, (write, _) in self._all().items():
            if name not in exclude:
                (path / name).write_bytes(write())
        if NOTICE not in exclude:
            pieces = [shipped_source(PIECES)] if any(find_layers(self.model, FormEmbed)) else []
            extra = "transformers" if any(find_layers(self.model, TransformerNetwork)) else None
            write_notice(path, self._sources() + pieces, extra=extra)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        for name, (_, read) in self._all().items():
            file = Path(path, name)
            # The detector's formats 1 and 2 have no settings.
            if name not in exclude and (name != SETTINGS or file.exists()):
                with reporting_damage(str(file)):
                    read(file.read_bytes())
        return self

    def _parts(self) -> dict[str, Part]:
        raise NotImplementedError

    def _settings(self) -> Record:
        """The values of the attributes that users may set after the config has."""
        raise NotImplementedError

    def _sources(self) -> list[Source]:
        raise NotImplementedError

    def _note_config(self) -> None:
        self._configured = deepcopy(self._settings())

    def _all(self) -> dict[str, Part]:
        return {**self._parts(), SETTINGS: (self._write_settings, self._read_settings)}

    def _write_settings(self) -> bytes:
        return srsly.json_dumps([self._configured, self._settings()]).encode()

    def _read_settings(self, data: bytes) -> None:
        """What was set on the component is in no config. It holds unless the config has changed."""
        configured, saved = cast(list[Record], srsly.json_loads(data))
        for name, value in saved.items():
            if value != configured[name] == self._configured[name]:
                setattr(self, name, value)
