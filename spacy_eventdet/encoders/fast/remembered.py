"""Each spelling's vector, computed once for as long as the weights stay the same."""

from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy
from thinc.api import Model

from ..layers import param
from ..types import Array

# At the default width they take about 15 MB.
_MAX_FORMS = 25_000


class _Memory(NamedTuple):
    # The last layer's bias, which every step of training changes.
    version: bytes
    vectors: dict[str, bytes]


# Not in the model, which would be saved and copied with it.
_memories: WeakKeyDictionary[Model, _Memory] = WeakKeyDictionary()


def remembered_vectors(owner: Model, forms: list[str]) -> Array:
    """What its first layer predicts, on a CPU. Any number of threads may call it."""
    network = owner.layers[0]
    version = param(network.layers[-1], "b").tobytes()
    memory = _memories.get(owner)
    if memory is None or memory.version != version or len(memory.vectors) > _MAX_FORMS:
        memory = _memories[owner] = _Memory(version, {})
    known = memory.vectors
    if new := [form for form in forms if form not in known]:
        vectors = cast(Array, network.predict(new)).astype("float32")
        known.update(zip(new, map(bytes, vectors), strict=True))
    joined = bytearray().join(map(known.__getitem__, forms))
    return numpy.frombuffer(joined, "float32").reshape(len(forms), -1)
