"""Files in and out. `reading` chooses each file's reader."""

from .gold.account import Account
from .gold.labelled import check_has_triggers, read_gold, read_labelled
from .options import ReadOptions
from .reading import read_texts

__all__ = [
    "Account",
    "ReadOptions",
    "check_has_triggers",
    "read_gold",
    "read_labelled",
    "read_texts",
]
