"""The raw news corpora, their sentences, and which articles are kept out of training."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import srsly

ASSETS = Path(__file__).parents[2] / "assets" / "news"
SOURCES = ("wcep", "wikinews-2004-2018", "wikinews", "beige-book")

_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|Gen|Col|Lt|Sgt|Capt|Maj|Adm|Gov|Sen|Rep|Rev|St|Mt|Ft|No|Jr|Sr|Inc"
    r"|Corp|Co|Ltd|Bros|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs?|[A-Z])|\.[a-z])\.$"
)
_END = re.compile(r"[.!?][\"'”’)]*(?= +[\"'“‘(]?[A-Z0-9])|(?=\n)|\Z")


class Sentence(NamedTuple):
    source: str
    article: str
    start: int
    end: int
    text: str

    def place(self) -> dict[str, str | int]:
        """What is committed instead of the text."""
        return {
            "source": self.source,
            "article": self.article,
            "start": self.start,
            "end": self.end,
            "checksum": checksum(self.text),
        }


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def read_articles(folder: Path, source: str) -> dict[str, str]:
    records = srsly.read_gzip_jsonl(folder / f"{source}.jsonl.gz")
    return {record["id"]: record["text"] for record in records}


def read_sentences(folder: Path, source: str) -> Iterator[Sentence]:
    for article, text in read_articles(folder, source).items():
        start = 0
        for match in _END.finditer(text):
            words = text[start : match.end()]
            if match[0] and _ABBREVIATION.search(words):
                continue
            first = match.end() - len(words.lstrip())
            if words := words.strip():
                yield Sentence(source, article, first, first + len(words), words)
            start = match.end()


def unit_of(source: str, article: str) -> str:
    """What is set aside as a whole. Current Events repeats a story for days, so goes by month."""
    return article[: len("2002-07")] if source == "wcep" else article


@cache
def _held_out() -> dict[tuple[str, str], str]:
    return {
        (source, unit): split
        for split, sources in srsly.read_json(ASSETS / "held_out.json").items()
        for source, units in sources.items()
        for unit in units
    }


def split_of(source: str, article: str) -> str:
    return _held_out().get((source, unit_of(source, article)), "train")
