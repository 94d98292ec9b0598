"""Making, joining, reshaping and gathering tensors."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, format_shape
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.tensorflow.paths import TF, under
from tfdebug.rules.arguments import as_shape, operand
from tfdebug.rules.arrays import creation, elementwise, gather, indexing, repeat, reshape, split, transpose
from tfdebug.rules.arrays.broadcast import broadcast_to
from tfdebug.rules.arrays.concat import concat, stack
from tfdebug.rules.arrays.gather_nd import gather_nd, scatter_nd
from tfdebug.rules.axes import name_axes
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Count


def own(x: Fact) -> Tensor:
    """An argument as TensorFlow's own tensor, which is what most functions make of it first."""
    tensor = operand(x)
    home = elementwise.owner([tensor], TF)
    return replace(tensor, framework=home.framework, dtype=home.dtype)


def _constant(value: Fact, dtype: Fact = None, shape: Fact = None, **_: Fact) -> Tensor:
    tensor = creation.array(value, dtype, TF, op="constant")
    if shape is None:
        return tensor
    return tensor.result(as_shape(shape, "constant")) if not tensor.rank else reshape.reshape(tensor, shape, TF)


def _variable(initial_value: Fact, *_: Fact, dtype: Fact = None, shape: Fact = None, **__: Fact) -> Fact:
    return creation.array(initial_value, dtype, TF).result() if shape is None else UNSEEN


def _range(start: Fact, limit: Fact = None, delta: Fact = 1, dtype: Fact = None, **_: Fact) -> Tensor:
    return creation.arange(start, limit, delta, dtype, TF)


def _eye(num_rows: Fact, num_columns: Fact = None, batch_shape: Fact = None, dtype: Fact = None, **_: Fact) -> Tensor:
    matrix = creation.eye(num_rows, num_columns, dtype, TF)
    return matrix.result((*as_shape(batch_shape or (), "eye"), *matrix.shape))


def _split(value: Fact, num_or_size_splits: Fact, axis: Fact = 0, **_: Fact) -> list[Tensor]:
    if isinstance(num_or_size_splits, int):
        return list(split.split(own(value), num_or_size_splits, axis))
    return list(split.split_sizes(own(value), as_shape(num_or_size_splits, "split"), axis, TF))


def _gather(
    params: Fact, indices: Fact, validate_indices: Fact = None, axis: Fact = None, batch_dims: int = 0, **_: Fact
) -> Tensor:
    return gather.take(own(params), indices, batch_dims if axis is None else axis, TF, batch_dims=batch_dims)


def _one_hot(
    indices: Fact, depth: Fact, on_value: Fact = None, off_value: Fact = None, axis: Fact = None, **options: Fact
) -> Tensor:
    plain = on_value is None and off_value is None
    classes = depth if isinstance(depth, int) else None
    result = gather.one_hot(own(indices), classes, TF, axis=-1 if axis is None else axis)
    return replace(result, dtype=options.get("dtype") or ("float32" if plain else None))


def _boolean_mask(tensor: Fact, mask: Fact, axis: Count | None = None, **_: Fact) -> Fact:
    selector = operand(mask, "mask")
    if selector.dtype != "bool" or not selector.rank:
        return UNSEEN
    source = own(tensor)
    # NumPy's indexing with a mask is the same op.
    picked = indexing.getitem(source, (*[slice(None)] * (axis or 0), selector), Dialect.NUMPY)
    return source.result(picked.shape)


def _slice(input_: Fact, begin: Fact, size: Fact, name: Fact = None) -> Fact:
    """Unlike Python's slices, it refuses to run past the end."""
    x, starts, lengths = own(input_), as_shape(begin, "slice"), as_shape(size, "slice")
    if not x.rank == len(starts) == len(lengths):
        return UNSEEN
    shape, past = [], []
    for axis, (have, start, length) in enumerate(zip(x.shape, starts, lengths, strict=True)):
        room = None if have is None or start is None else have - start
        shape.append(room if length == -1 else length)
        past += [axis] if room is not None and room < max(length or 0, 0) else []
    if past:
        raise ShapeError(
            Finding(
                Kind.INDEX_OUT_OF_RANGE,
                "slice",
                f"the slice runs past the end of `{x.name}` on {name_axes(past)}",
                [x.operand(past), Operand("size", tuple(shape), axes=past, role="expected")],
                notes=[f"It starts at {format_shape(starts)}. `size` gives lengths, not end positions."],
                advice=["Ask for no more than is left after the start, or for -1 to take the rest."],
            )
        )
    return x.result(shape)


def _sequence_mask(lengths: Fact, maxlen: Fact = None, dtype: Fact = "bool", **_: Fact) -> Tensor:
    tensor = own(lengths)
    return tensor.result((*tensor.shape, maxlen if isinstance(maxlen, int) else None), dtype)


def _random(shape: Fact, first: Fact = 0.0, second: Fact = 1.0, dtype: Fact = "float32", **_: Fact) -> Tensor:
    return creation.filled("random", shape, dtype, TF)


def _scatter_nd(indices: Fact, updates: Fact, shape: Fact, **_: Fact) -> Tensor:
    target = replace(own(updates).result(as_shape(shape, "scatter_nd")), name="shape")
    return scatter_nd(target, indices, updates, TF)


_ROWS: Table = {
    "constant": _constant,
    "convert_to_tensor": lambda value, dtype=None, **_: creation.array(value, dtype, TF, op="convert_to_tensor"),
    "Variable": _variable,
    "zeros ones": lambda shape, dtype="float32", **_: creation.filled("zeros", shape, dtype, TF),
    "fill": lambda dims, value, **_: creation.filled("fill", dims, None, TF, fill=value),
    "zeros_like ones_like": lambda input, dtype=None, **_: creation.like(input, dtype, TF),
    "eye": _eye,
    "range": _range,
    "linspace": lambda start, stop, num, name=None: replace(creation.linspace(start, stop, num, None, TF), dtype=None),
    "meshgrid": lambda *args, indexing="xy", **_: list(creation.meshgrid(args, indexing, TF)),
    "shape": lambda input, *_, **__: operand(input).shape,
    "cast": lambda x, dtype, **_: elementwise.cast(x, dtype, TF),
    "identity stop_gradient": lambda input, **_: elementwise.same_values(input, TF),
    "concat": lambda values, axis, **_: concat(values, axis, TF),
    "stack": lambda values, axis=0, **_: stack(values, axis, TF),
    "unstack": lambda value, num=None, axis=0, **_: list(split.unstack(own(value), axis)),
    "split": _split,
    "reshape": lambda tensor, shape, **_: reshape.reshape(own(tensor), shape, TF),
    "squeeze": lambda input, axis=None, **_: reshape.squeeze(own(input), axis, TF),
    "expand_dims": lambda input, axis, **_: reshape.expand_dims(own(input), axis),
    "transpose": lambda a, perm=None, **_: transpose.transpose(own(a), perm, TF),
    "linalg.matrix_transpose": lambda a, **_: transpose.matrix_transpose(own(a), TF),
    "broadcast_to": lambda input, shape, **_: broadcast_to(own(input), shape, TF),
    "tile": lambda input, multiples, **_: repeat.tile(own(input), multiples, TF),
    "repeat": lambda input, repeats, axis=None, **_: repeat.repeat(own(input), repeats, axis),
    "pad": lambda tensor, paddings, *_, **__: repeat.pad(own(tensor), paddings, TF),
    "gather": Op(_gather, reads_values=True),
    "gather_nd": Op(
        lambda params, indices, batch_dims=0, name=None: gather_nd(own(params), indices, TF, batch_dims),
        reads_values=True,
    ),
    "nn.embedding_lookup": Op(lambda params, ids, **_: gather.embedding(own(params), ids, TF), reads_values=True),
    "scatter_nd": Op(_scatter_nd, reads_values=True),
    "tensor_scatter_nd_update tensor_scatter_nd_add tensor_scatter_nd_sub": Op(
        lambda tensor, indices, updates, name=None: scatter_nd(own(tensor), indices, updates, TF), reads_values=True
    ),
    "one_hot": Op(_one_hot, reads_values=True),
    "slice": _slice,
    "boolean_mask": _boolean_mask,
    "sequence_mask": _sequence_mask,
    "random.normal random.uniform random.truncated_normal": _random,
    "random.shuffle": lambda value, *_, **__: own(value).result(),
    "random.categorical": lambda logits, num_samples, dtype=None, **_: own(logits).result(
        (*own(logits).shape[:1], *as_shape([num_samples], "categorical")), dtype or "int64"
    ),
}

FUNCTIONS = under("", _ROWS)
