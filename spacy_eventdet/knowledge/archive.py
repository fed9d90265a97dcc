"""Named arrays as compressed bytes. Nothing is pickled, so a saved pipeline cannot run code."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from ..errors import EventDetError

# Raise this when the arrays, the features or the tags change meaning.
FORMAT_VERSION = 1
FILE_NAME = "knowledge.npz"

Arrays = Mapping[str, NDArray]


def pack(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    numpy.savez_compressed(buffer, allow_pickle=False, version=FORMAT_VERSION, **arrays)
    return buffer.getvalue()


def unpack(data: bytes, origin: str) -> Arrays:
    """`origin` says in errors where the data came from."""
    with _open(data, origin) as archive:
        return {name: archive[name] for name in archive if name != "version"}


def check_version(data: bytes, origin: str) -> None:
    with _open(data, origin) as archive:
        version = int(archive["version"])
    if version != FORMAT_VERSION:
        raise EventDetError(
            f"The trigger knowledge in {origin} has format {version}, but this spacy-eventdet "
            f"reads format {FORMAT_VERSION}. Install the release that saved it."
        )


def damaged(origin: str) -> EventDetError:
    return EventDetError(
        f"The trigger knowledge in {origin} is missing or damaged. Copy or save it again."
    )


@contextmanager
def _open(data: bytes, origin: str) -> Iterator[Arrays]:
    try:
        with NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise damaged(origin) from error


def encode_lines(lines: Iterable[str]) -> NDArray[numpy.uint8]:
    return numpy.frombuffer("\n".join(lines).encode(), dtype=numpy.uint8)


def decode_lines(array: NDArray[numpy.uint8]) -> list[str]:
    return array.tobytes().decode().splitlines()
