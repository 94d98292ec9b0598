"""Square brackets: integers, slices, `None`, `...`, index arrays and masks, read or assigned to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import UNSEEN, Fact, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.core.violations import OutOfRange, WrongRank
from tfdebug.core.ways_out import Instead
from tfdebug.rules import dtypes
from tfdebug.rules.arguments import followed_by, literal, operand, reject_float, unlabelled, with_axes_moved
from tfdebug.rules.arrays import creation
from tfdebug.rules.arrays.bounds import INDEXING, JAX_UPDATE, Bounds, check_index_dtype, check_indices
from tfdebug.rules.arrays.broadcast import broadcast_shape, require_fit
from tfdebug.rules.arrays.slices import slice_length
from tfdebug.rules.axes import count_axes, differing_axes
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked

_NO_INDEX_ARRAYS = frozenset({Dialect.TENSORFLOW, Dialect.KERAS})
_TAKES_INTEGERS_FIRST = frozenset({"torch", "dask.array"})
"""Elsewhere an integer beside an index array counts as one more index array, which can move the result's axes."""

_INTEGER_BOUNDS = {Dialect.TENSORFLOW: Bounds(from_end=True), Dialect.CUPY: Bounds(from_end=True)}
_INDEX_DTYPES = {Dialect.TORCH: ("int32", "int64")}


@dataclass
class _Selection:
    sizes: list[int | None] = field(default_factory=list)
    """The sizes that slices and `None` give."""
    sources: list[int | None] = field(default_factory=list)
    """For each of those, the source's axis if it is kept whole."""
    picks: list[tuple[int, Tensor]] = field(default_factory=list)
    """Each integer or array of integers, with the axis that it points along."""
    arrays: list[Tensor] = field(default_factory=list)
    """What is broadcast to give the remaining axes."""
    places: set[tuple[int, int]] = field(default_factory=set)
    """Where those stand: among the sizes, and among the other items of the index."""

    def placed(self, shape: Shape) -> tuple[Shape, list[int | None]]:
        """Arrays that stand together put their axes there. Arrays that stand apart put them first."""
        at = next(iter(self.places))[0] if len(self.places) == 1 else 0
        sources = [*self.sources[:at], *[None] * len(shape), *self.sources[at:]]
        return (*self.sizes[:at], *shape, *self.sizes[at:]), sources


@checked
def getitem(x: Fact, key: Fact, dialect: Dialect, *, checked: bool = True) -> Tensor:
    """Not `checked` where the call says what to do with an index that is out of range."""
    source = operand(x, "tensor")
    selection, result = _select("index", source, key, dialect)
    if checked:
        _check_bounds("index", source, selection, dialect)
    return result


@checked
def setitem(x: Fact, key: Fact, value: Fact, dialect: Dialect, *, checked: bool = True) -> Tensor:
    """The tensor as the assignment leaves it."""
    source = operand(x, "tensor")
    if dtypes.category(source.dtype) is None:
        raise NoVerdict("an array of objects or records takes any value")
    selection, slot = _select("assign", source, key, dialect)
    try:
        given = operand(unlabelled(value) if dialect is Dialect.NUMPY else value, "value")
    except NoVerdict:
        if dialect is not Dialect.NUMPY:
            raise
        if checked:  # a bad index fails whatever the value is
            _check_bounds("assign", source, selection, dialect)
        given = _listed_value(value, slot)
    if dialect in dtypes.NUMPY_LIKE and not slot.rank and given.rank and set(given.shape) == {1}:
        raise NoVerdict("NumPy's versions differ on an array of one element as a number")
    if dialect is Dialect.JAX and 0 in slot.shape:
        return source.result()  # it does not look at the value
    if dialect is Dialect.CUPY:
        check_same_device([source, given], "assign", dialect, host_scalars=True)
    slot = replace(slot, name=f"{source.name}[…]", activation=None)
    extra = max(given.rank - slot.rank, 0)
    fitted = replace(given, shape=given.shape[extra:]) if set(given.shape[:extra]) <= {1} else given
    try:
        require_fit("assign", slot, fitted, f"An assignment fills part of `{source.name}`, and cannot resize it.")
    except ShapeError as error:
        shown = error.finding.operands[1]
        shown.shape, shown.axes = given.shape, [axis + given.rank - fitted.rank for axis in shown.axes]
        raise
    if dialect is Dialect.TORCH and selection.arrays and given.framework == "torch":
        _require_dtype_of(slot, given)
    if checked:
        _check_bounds("assign", source, selection, dialect, JAX_UPDATE if dialect is Dialect.JAX else None)
    return source.result()


def _listed_value(value: Fact, slot: Tensor) -> Tensor:
    """A list that is ragged, or whose items were not seen. For a vector, their number can be enough to tell."""
    if not isinstance(value, list | tuple | range):
        raise NoVerdict("the value was not seen")
    if slot.rank == 1 and len(value) != 1 and slot.shape[0] not in (len(value), None):
        return Tensor((len(value),), None, "python", name="value")
    if slot.shape == (len(value),) and all(item is UNSEEN for item in value):
        return Tensor(slot.shape, None, "python", name="value")
    return creation.array(value, None, Dialect.NUMPY, op="assign").called("value")


def _require_dtype_of(slot: Tensor, given: Tensor) -> None:
    if slot.dtype and given.dtype and slot.dtype != given.dtype:
        if set(given.shape) <= {1}:
            raise NoVerdict("PyTorch converts a single element on some paths")
        why = "With a mask or an index array, PyTorch does not convert the value that is assigned."
        dtypes.reject_dtype("assign", [slot, given], 1, slot.dtype, why)


def _select(op: str, source: Tensor, key: Fact, dialect: Dialect) -> tuple[_Selection, Tensor]:
    items = _items(op, source, key, dialect)
    used = sum(_axes_used(item) for item in items)
    if used > source.rank:
        raise ShapeError(_too_many(op, source, used, items))
    has_arrays = any(isinstance(item, Tensor) and item.rank for item in items)
    integers_join = has_arrays and source.framework not in _TAKES_INTEGERS_FIRST
    selection, axis, others = _Selection(), 0, 0
    for item in items:
        if isinstance(item, Tensor):
            if item.dtype != "bool":
                selection.picks.append((axis, item))
            if item.rank or integers_join:
                selection.arrays.append(_mask_positions(op, source, item, axis) if item.dtype == "bool" else item)
                selection.places.add((len(selection.sizes), 0 if dialect is Dialect.TORCH else others))
            axis += _axes_used(item)
            continue
        others += 1
        if item is None:
            selection.sizes.append(1)
            selection.sources.append(None)
            continue
        for part in [slice(None)] * (source.rank - used) if item is ... else [item]:
            selection.sizes.append(slice_length(part, source.shape[axis]))
            selection.sources.append(axis if part == slice(None) else None)
            axis += 1
    return selection, with_axes_moved(source, *selection.placed(_paired_shape(op, selection.arrays)))


def _items(op: str, source: Tensor, key: Fact, dialect: Dialect) -> list[Fact]:
    """The items of an index, with exactly one `...`, and with each integer, list or array as a tensor."""
    flat = dialect is Dialect.TORCH and isinstance(key, list) and all(isinstance(item, int) for item in key)
    if isinstance(key, list) and dialect not in dtypes.NUMPY_LIKE and not flat:
        raise NoVerdict("a list may stand for a tuple here")
    written = list(key) if isinstance(key, tuple) else [key]
    if source.framework == "numpy" and dtypes.category(source.dtype) is not None and _names_columns(key):
        summary = f"`{source.name}` is an array, whose columns have positions and no names"
        advice = f"Find the step that made an array of `{source.name}`, and make a table of its result again."
        raise bad_argument(op, summary, advice, [source.operand(role="source")])
    if any(isinstance(item, dict) for item in written):
        summary = f"the index into `{source.name}` holds a dict"
        advice = "If it holds all the results of a call, take out the one that has the positions."
        raise bad_argument(op, summary, advice, [source.operand(role="source")])
    items = [item if item is None or item is ... or isinstance(item, slice) else _index(item) for item in written]
    ellipses = sum(item is ... for item in items)
    if ellipses > 1:
        raise NoVerdict("dialects differ on this index")
    for position, item in enumerate(items):
        if isinstance(item, slice) and dialect is Dialect.TORCH and isinstance(item.step, int) and item.step < 0:
            raise ShapeError(_unsupported(op, [source], "PyTorch has no slices with a negative step", "flip"))
        if isinstance(item, slice) and (floats := [n for n in (item.start, item.stop) if isinstance(n, float)]):
            reject_float(op, "slice bound", floats[0], [source.operand(role="source")])
        if not isinstance(item, Tensor):
            continue
        if dialect is Dialect.TORCH and item.dtype == "uint8" and item.rank:
            items[position] = item = replace(item, dtype="bool")
        if len(items) == 1 and _is_meant_as_a_mask(item, source):
            why = f"It has a 0 or a 1 for each entry of `{source.name}`, as a mask does."
            dtypes.reject_dtype(op, [source, item], 1, "bool", why)
        if item.dtype != "bool" and not (item.is_integer and (item.framework != "torch" or not item.rank)):
            check_index_dtype(source, item, op, _INDEX_DTYPES.get(dialect))
        if dialect in _NO_INDEX_ARRAYS and item.rank and (item.dtype != "bool" or isinstance(key, tuple)):
            if dialect is Dialect.KERAS:
                raise NoVerdict("it depends on the backend")
            instead = "tf.boolean_mask" if item.dtype == "bool" else "tf.gather"
            summary = f"TensorFlow does not take an array such as `{item.name}` in this index"
            finding = _unsupported(op, [source, item], summary, instead)
            finding.ways_out = [] if isinstance(key, tuple) else [Instead("tensorflow.gather")]
            raise ShapeError(finding)
    return items if ellipses else [*items, ...]


def _names_columns(key: Fact) -> bool:
    return isinstance(key, str) or (isinstance(key, list) and bool(key) and all(isinstance(name, str) for name in key))


def _is_meant_as_a_mask(index: Tensor, source: Tensor) -> bool:
    """As integers, such values would pick the first two rows again and again."""
    if not index.is_float or index.values is None or not index.rank or index.shape != source.shape[: index.rank]:
        return False
    return len(index.values) > 2 and bool(((index.values == 0) | (index.values == 1)).all())


def _index(item: Fact) -> Tensor:
    if isinstance(item, range):
        return Tensor((len(item),), "int64", "python", name="indices")
    tensor = as_tensor(item)
    if tensor.framework == "python" and 0 in tensor.shape:
        tensor = replace(tensor, dtype="int64")
    if tensor.dtype is None or (tensor.dtype == "bool" and not tensor.rank) or dtypes.category(tensor.dtype) is None:
        raise NoVerdict("not known to be an index")
    return tensor.called(
        literal(tensor) or ("mask" if tensor.dtype == "bool" else "indices" if tensor.rank else "index")
    )


def _axes_used(item: Fact) -> int:
    if isinstance(item, Tensor):
        return item.rank if item.dtype == "bool" else 1
    return int(isinstance(item, slice))


def _unsupported(op: str, tensors: Sequence[Tensor], summary: str, instead: str) -> Finding:
    operands = [tensor.operand(role="indices" if i else "source") for i, tensor in enumerate(tensors)]
    return Finding(Kind.BAD_ARGUMENT, op, summary, operands, advice=[f"Use `{instead}` instead."])


def _too_many(op: str, source: Tensor, used: int, items: Sequence[Fact]) -> Finding:
    masks = [item for item in items if isinstance(item, Tensor) and item.dtype == "bool" and item.rank > 1]
    advice = f"Check whether `{source.name}` lost an axis earlier, or leave out an index."
    if not source.rank:
        advice = f"`{source.name}` is a single number: use it as it is, or take `{followed_by(source, '.item()')}`."
    return Finding(
        Kind.INDEX_DEPTH,
        op,
        f"`{source.name}` has {count_axes(source.rank)}, but the index needs {used}",
        [source.operand(role="source"), *(mask.operand(role="mask") for mask in masks)],
        notes=[f"The mask `{mask.name}` covers {mask.rank} axes." for mask in masks[:1]],
        advice=[advice],
        violation=WrongRank(used, _written_integers(items)),
    )


def _written_integers(items: Sequence[Fact]) -> tuple[int | None, ...]:
    """For each axis that the index uses, the integer that stands there, if one does."""
    integers: list[int | None] = []
    for item in items:
        is_integer = isinstance(item, Tensor) and not item.rank and item.values is not None
        integers += [int(item.values) if is_integer else None] * _axes_used(item)
    return tuple(integers)


def _mask_positions(op: str, source: Tensor, mask: Tensor, first_axis: int) -> Tensor:
    """The positions at which a mask is true."""
    if bad := differing_axes(source.shape[first_axis:], mask.shape):
        axis = first_axis + bad[0]
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"axis {axis} of `{source.name}` has size {source.shape[axis]}, "
                f"but the mask `{mask.name}` has {mask.shape[bad[0]]} there",
                [source.operand((first_axis + i for i in bad), "source"), mask.operand(bad, "mask")],
                notes=["A mask holds one True or False for each position. It does not broadcast."],
                advice=[
                    f"Make the mask from data of the same size as `{source.name}`, or check the axis it is used on."
                ],
            )
        )
    count = None if mask.values is None else int((mask.values != 0).sum())
    return Tensor((count,), name=f"true entries of {mask.name}")


def _paired_shape(op: str, arrays: Sequence[Tensor]) -> Shape:
    try:
        return broadcast_shape(op, arrays)
    except ShapeError as error:
        finding = error.finding
        finding.notes = ["Index arrays are paired element by element, so their shapes must broadcast."]
        finding.advice = ["Give them one length. For every combination, make the first a column with `[:, None]`."]
        finding.restate(None)
        for each in finding.operands:
            each.role = "indices"
        raise


def _check_bounds(
    op: str, source: Tensor, selection: _Selection, dialect: Dialect, bounds: Bounds | None = None
) -> None:
    skips_empty_slot = dialect is Dialect.TORCH and op == "assign" and 0 in selection.sizes
    nothing_picked = skips_empty_slot or any(0 in array.shape for array in selection.arrays)
    for axis, indices in selection.picks:
        try:
            if indices.rank and not nothing_picked:
                check_indices(source, indices, axis, op, dialect, bounds)
            elif not indices.rank:
                _check_integer(op, source, indices, axis, dialect, bounds)
        except ShapeError as error:
            if outside := error.finding.violated(OutOfRange):
                coordinates = _coordinates(selection, indices.shape, outside.where or ())
                error.finding.restate(replace(outside, coordinates=coordinates))
            raise


def _coordinates(selection: _Selection, shape: Shape, where: tuple[int, ...]) -> tuple[int | None, ...]:
    """What the index holds for each axis, at one position of its arrays of this shape."""
    known = {}
    for axis, indices in selection.picks:
        if indices.values is not None and indices.shape in ((), shape):
            known[axis] = int(indices.values[where if indices.rank else ()])
    return tuple(known.get(axis) for axis in range(max(known) + 1))


def _check_integer(op: str, source: Tensor, index: Tensor, axis: int, dialect: Dialect, bounds: Bounds | None) -> None:
    size = source.shape[axis]
    if size is None or index.values is None or -size <= index.values < size:
        return
    if index.framework != "cupy":  # CuPy cannot check a number that is on the GPU
        bounds = bounds or _INTEGER_BOUNDS.get(dialect)
    try:
        check_indices(source, index, axis, op, dialect, bounds or INDEXING[dialect])
    except ShapeError as error:
        finding = error.finding
        span = f"runs from 0 to {size - 1}" if size else "is empty"
        finding.summary = f"index {index.values} is outside axis {axis} of `{source.name}`, which {span}"
        finding.notes = [note.replace(" (indices affected: 1 of 1)", "") for note in finding.notes[1:]]
        counting = "Indices count from 0, so the last one is the size minus 1. " if index.values == size > 0 else ""
        finding.advice = [f"{counting}Check the index, and that axis {axis} is the one you mean."]
        raise
