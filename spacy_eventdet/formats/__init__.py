"""Files in and out: one module a format."""

from .account import Account
from .labelled import check_has_triggers, read_gold, read_labelled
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
