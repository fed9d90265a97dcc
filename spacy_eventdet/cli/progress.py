"""A progress bar for input of unknown length: it follows the bytes that have been read."""

from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm


class Progress:
    def __init__(self, files: list[Path], *, show: bool) -> None:
        self.bytes_before: dict[Path, int] = {}
        total = 0
        for file in filter(Path.is_file, files if show else ()):
            self.bytes_before[file] = total
            total += file.stat().st_size
        layout = "{l_bar}{bar}| {elapsed}<{remaining}" if total else "{desc}{elapsed}"
        self.bar = tqdm(total=total, bar_format=layout, disable=not show, leave=False, miniters=0)
        self.reading: tuple[int, BinaryIO] | None = None
        self.documents = 0

    def on_open(self, path: Path, file: BinaryIO) -> None:
        if path in self.bytes_before:
            self.reading = self.bytes_before[path], file

    def advance(self, documents: int) -> None:
        self.documents += documents
        self.bar.set_description(f"{self.documents:,} documents", refresh=False)
        position = self.bar.n
        if self.reading:
            before, file = self.reading
            position = max(position, before + (0 if file.closed else file.tell()))
        self.bar.update(position - self.bar.n)
