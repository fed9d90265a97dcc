from typing import TypeAlias

from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

# A numpy array, or a cupy array where it has been through `model.ops`.
Array: TypeAlias = NDArray

# One row a token.
Encoder: TypeAlias = Model[list[Doc], list[Floats2d]]

# Tag logits, one row a word (a token that is not whitespace), the Docs end to end.
Tagger: TypeAlias = Model[list[Doc], Floats2d]
