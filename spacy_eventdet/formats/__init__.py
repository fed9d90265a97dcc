"""Files in and out: one module a format."""

from .reading import read_labelled, read_texts

__all__ = ["read_labelled", "read_texts"]
