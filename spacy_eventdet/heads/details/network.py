"""Read a sentence once, and then once more for each of its events, with the trigger marked."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy
from thinc.api import Dropout, Linear, Model, chain, zero_init
from thinc.types import Floats2d, Ragged

from ...encoders.fast.encoder import build_context
from ...encoders.layers import on_device, param, ragged, remove_head, sum_rows, use_numpy_blas
from ...encoders.types import Array, Encoder
from ...encoders.windows import WindowedEncoder
from ...encoders.words import ranges
from ...errors import EventDetError
from .focus import Focus

# Words further from the trigger than this share a vector.
_MAX_DISTANCE = 16
# Training hides this share of the types, as a trigger may have one that the model never saw.
_HIDE_TYPE = 0.2
_MARK_SCALE = 3.0


class Logits(NamedTuple):
    """Also the form of their gradient, and of the targets."""

    # (the focus's rows, 3 * roles): for an argument that starts at, holds and ends at the word.
    arguments: Array
    # (events, values)
    factuality: Array


DetailsModel: TypeAlias = Model[Focus, Logits]


def build_details_model(
    encoder: Encoder, width: int = 128, dilations: Sequence[int] = (0, 0, 1)
) -> DetailsModel:
    """`width` and `dilations` are as in the fast encoder, for the layers run for each event."""
    if not isinstance(encoder, WindowedEncoder):
        raise EventDetError(
            "event_details reads only the sentences that have events, so its encoder must be "
            "spacy_eventdet.FastEncoder.v1 or spacy_eventdet.TransformerEncoder.v1."
        )
    marks: Model = Model(
        "mark_trigger",
        _mark_trigger,
        init=_init_marks,
        layers=[Linear(width), Linear(width, width)],
        dims={"nO": width},
        params={"distances": None, "types": None},
        attrs={"type_rows": {}},
    )
    reader: Model = chain(Dropout(0.0), *build_context(width, width // 2, dilations), Dropout(0.0))
    heads = {name: Linear(init_W=zero_init) for name in Logits._fields}
    for layer in marks, reader, *heads.values():
        use_numpy_blas(layer)
    return Model(
        "event_details",
        _forward,
        init=_init,
        layers=[encoder, marks, reader, *heads.values()],
        refs={"tok2vec": encoder, "marks": marks, **heads},
    )


def resize_head(model: DetailsModel, name: str, old_rows: Sequence[int], bias: float) -> None:
    """A head with an output for each of `old_rows`: a copy of that one, or for -1 a new one."""
    old, head = remove_head(model, name), model.get_ref(name)
    head.set_dim("nI", model.get_ref("marks").get_dim("nO"))
    head.set_dim("nO", len(old_rows))
    head.initialize()
    param(head, "b")[:] = bias
    for row, old_row in enumerate(old_rows):
        for weights in ("W", "b") if old_row >= 0 else ():
            param(head, weights)[row] = param(old, weights)[old_row]


def learn_types(model: DetailsModel, types: Sequence[str]) -> None:
    """Give each a vector. The first row of the table is for any other type."""
    marks = model.get_ref("marks")
    rows, old = marks.attrs["type_rows"], param(marks, "types")
    new = [label for label in types if label not in rows]
    table = old[on_device(marks, [*range(len(old)), *[0] * len(new)])]
    marks.attrs["type_rows"] = rows | {label: row for row, label in enumerate(new, len(old))}
    marks.set_param("types", cast(Floats2d, table))
    marks.set_grad("types", marks.ops.xp.zeros_like(table))


def _init(model: DetailsModel, X: Any = None, Y: Any = None) -> None:
    """The heads wait for `resize_head`."""
    encoder, marks, reader, *_ = model.layers
    marks.layers[0].set_dim("nI", encoder.initialize().get_dim("nO"))
    marks.initialize()
    reader.initialize()


def _forward(model: DetailsModel, focus: Focus, is_train: bool) -> tuple[Logits, Callable]:
    encoder, marks, reader, argument_head, factuality_head = model.layers
    # Events in the same sentence share its words' vectors.
    extents, owners = numpy.unique(focus.starts << 32 | focus.lengths, return_inverse=True)
    starts, sizes = extents >> 32, extents & 0xFFFFFFFF
    words = focus.reading.words.select(ranges(starts, sizes), sizes)
    vectors, backprop_encoder = cast(WindowedEncoder, encoder).encode(words, is_train)
    rows = ranges((sizes.cumsum() - sizes)[owners], focus.lengths)

    marked, backprop_marks = marks((vectors, rows, focus), is_train)
    read, backprop_reader = reader(marked, is_train)
    triggers = on_device(model, focus.lengths.cumsum() - focus.ends + focus.trigger_starts)
    arguments, backprop_arguments = argument_head(read.data, is_train)
    factuality, backprop_factuality = factuality_head(read.data[triggers], is_train)

    def backprop(d_logits: Logits) -> None:
        d_read = backprop_arguments(d_logits.arguments)
        d_read[triggers] += backprop_factuality(d_logits.factuality)
        backprop_encoder(backprop_marks(backprop_reader(ragged(d_read, read.lengths))))

    return Logits(arguments, factuality), backprop


def _init_marks(model: Model, X: Any = None, Y: Any = None) -> None:
    width = model.get_dim("nO")
    of_words, of_trigger = (layer.initialize() for layer in model.layers)
    if of_words.get_dim("nI") == width:
        param(of_words, "W")[:] = model.ops.xp.eye(width)
    param(of_trigger, "W")[:] = 0
    distances = numpy.random.normal(0, 0.03, (2 * _MAX_DISTANCE + 1, width))
    distances[_MAX_DISTANCE] *= 10
    model.set_param("distances", cast(Floats2d, on_device(model, distances, "float32")))
    model.set_param("types", model.ops.alloc2f(1, width))


def _mark_trigger(
    model: Model, X: tuple[Array, Array, Focus], is_train: bool
) -> tuple[Ragged, Callable]:
    """Each word's vector, plus ones for its distance from the trigger, the trigger and its type."""
    (encoded, rows, focus), ops = X, model.ops
    words = focus.rows
    before = numpy.minimum(words - focus.trigger_starts.repeat(focus.lengths), 0)
    after = numpy.maximum(words - focus.trigger_ends.repeat(focus.lengths) + 1, 0)
    distances = (before + after).clip(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
    types = numpy.array([model.attrs["type_rows"].get(event.label, 0) for event in focus.events])
    if is_train:
        types[numpy.random.random(len(types)) < _HIDE_TYPE] = 0
    in_trigger, trigger_sizes = rows[before == after], focus.trigger_ends - focus.trigger_starts
    rows, in_trigger, distances, types, lengths, trigger_sizes = (
        cast(Any, on_device(model, values, "int32"))
        for values in (rows, in_trigger, distances, types, focus.lengths, trigger_sizes)
    )

    vectors, backprop_words = model.layers[0](encoded, is_train)
    means = ops.reduce_mean(vectors[in_trigger], trigger_sizes)
    of_event, backprop_trigger = model.layers[1](means, is_train)
    of_event += _MARK_SCALE * param(model, "types")[types]
    output = ops.backprop_reduce_sum(of_event, lengths)
    output += vectors[rows]
    output += (_MARK_SCALE * param(model, "distances"))[distances]

    def backprop(d_output: Ragged) -> Array:
        d_rows = cast(Floats2d, d_output.data)
        d_event = ops.reduce_sum(d_rows, lengths)
        for name, d_own, ids in ("distances", d_rows, distances), ("types", d_event, types):
            model.inc_grad(name, _MARK_SCALE * sum_rows(model, d_own, ids, len(param(model, name))))
        d_triggers = ops.backprop_reduce_mean(backprop_trigger(d_event), trigger_sizes)
        d_vectors = sum_rows(model, d_rows, rows, len(vectors))
        ops.scatter_add(d_vectors, in_trigger, d_triggers)
        return backprop_words(d_vectors)

    return ragged(output, lengths), backprop
