"""Files in and out: one module a format."""

from .account import Account
from .labelled import read_labelled
from .options import ReadOptions
from .reading import read_texts

__all__ = ["Account", "ReadOptions", "read_labelled", "read_texts"]
