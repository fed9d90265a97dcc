from typing import Any, TypeAlias

from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

# A numpy array or, where it has been through `model.ops`, a cupy array that acts as one.
Array: TypeAlias = NDArray[Any]

# One row a token.
Encoder: TypeAlias = Model[list[Doc], list[Floats2d]]
