"""Telling a file that we wrote from one that someone else has written or changed.

The microseconds of our file's time of modification are a checksum of its content. That leaves its
bytes and its folder as they are. A file system that rounds times makes every file someone else's.
"""

import os
from contextlib import suppress
from pathlib import Path

from ..files import checksum

_MILLION = 10**6


def stamp(path: Path) -> None:
    status = path.stat()
    now = status.st_mtime_ns // 1000
    stamped = now - (now - checksum([path])) % _MILLION  # less than a second earlier
    with suppress(OSError):  # some shared drives let nobody set a time
        os.utime(path, ns=(status.st_atime_ns, stamped * 1000))


def is_stamped(path: Path) -> bool:
    return (path.stat().st_mtime_ns // 1000 - checksum([path])) % _MILLION == 0
