"""Event types that are described by a few keywords each."""

from .matcher import KeywordMatcher, Match
from .schema import Schema, read_schema

__all__ = ["KeywordMatcher", "Match", "Schema", "read_schema"]
