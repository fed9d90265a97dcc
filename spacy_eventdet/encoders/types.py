from typing import Any, TypeAlias

from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

# A numpy array, or a cupy array where it has been through `model.ops`. thinc's array types
# and numpy's do not accept each other.
Array: TypeAlias = Any

# One row a token.
Encoder: TypeAlias = Model[list[Doc], list[Floats2d]]

# Tag logits, one row a word (a token that is not whitespace), the Docs end to end.
Tagger: TypeAlias = Model[list[Doc], Floats2d]
