"""What Python asks of a tensor, its shape or a tuple of tensors, where it loops over one, unpacks it or indexes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import ACCEPTED, Fact, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongAxis
from tfdebug.rules.axes import count_axes
from tfdebug.rules.dtypes import reject_dtype
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers.weights import counted

MOST_SHOWN = 6


@checked
def iterate(x: Tensor) -> Fact:
    if x.rank:
        return ACCEPTED
    x = x.called("input")
    summary = f"`{x.name}` is a single number, so there is nothing to loop over or unpack"
    advice = f"Find the step that took the last axis from `{x.name}`, such as a `squeeze`, or a reduction with no axis."
    raise ShapeError(Finding(Kind.RANK_MISMATCH, "unpack", summary, [x.operand()], advice=[advice]))


def unpack(value: Fact, called: str, names: Sequence[str]) -> Fact:
    """As in `first, second = value`."""
    wanted = f"it is unpacked into {counted(len(names), 'name')}"
    if isinstance(value, Tensor):
        iterate(value)
        return _unpack_rows(value.called(called), wanted, len(names))
    if not isinstance(value, tuple | list) or not (tensors := _tensors_among(value)):
        raise NoVerdict("it holds no tensors")
    if len(value) == len(names):
        return ACCEPTED
    raise ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            "unpack",
            f"`{called}` holds {counted(len(value), 'item')}, but {wanted}",
            [tensor.operand() for tensor in tensors[:MOST_SHOWN]],
            notes=[f"The code expects ({', '.join(names)})."],
            advice=["Write one name for each item, with `_` for any that you do not need."],
        )
    )


def _tensors_among(items: Sequence[Fact]) -> list[Tensor]:
    found = []
    for item in items:
        if isinstance(item, Tensor):
            found.append(item)
        elif isinstance(item, tuple | list):
            found += _tensors_among(item)
    return found


def _unpack_rows(x: Tensor, wanted: str, count: int) -> Fact:
    if x.shape[0] is None or x.framework == "pandas":  # a frame gives the names of its columns
        raise NoVerdict("its items cannot be counted")
    if x.shape[0] == count:
        return ACCEPTED
    advice = f"Check that `{x.name}` is meant to be one tensor, and not a tuple of them."
    if x.rank > 1 and x.shape[-1] == count:
        advice = f"To take its {count} columns, put that axis first, as a transpose does."
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            "unpack",
            f"`{x.name}` has size {x.shape[0]} on axis 0, but {wanted}",
            [x.operand([0]), Operand("expected", (count, *x.shape[1:]), axes=[0], role="expected")],
            notes=["Unpacking a tensor cuts it along axis 0."],
            advice=[advice],
        )
    )


@checked
def unpack_sizes(x: Tensor, sizes: Sequence[Fact], names: Sequence[str]) -> Fact:
    """As in `height, width = x.shape[1:]`."""
    if len(sizes) == len(names):
        return ACCEPTED
    x = x.called("input")
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            "unpack",
            f"`{x.name}` has {count_axes(x.rank)}, which leaves {counted(len(sizes), 'size')} for {len(names)} names",
            [x.operand()],
            notes=[f"The code expects the sizes ({', '.join(names)})."],
            advice=["Add the axis that is missing, or drop the extra one, where the tensor is made."],
        )
    )


@checked
def size_of_axis(x: Tensor, axis: int) -> Fact:
    """As in `x.shape[1]`."""
    if -x.rank <= axis < x.rank:
        return ACCEPTED
    x = x.called("input")
    raise ShapeError(
        Finding(
            Kind.AXIS_OUT_OF_RANGE,
            "shape",
            f"`{x.name}` has {count_axes(x.rank)}, so its shape has no entry {axis}",
            [x.operand()],
            advice=[f"Check whether `{x.name}` lost an axis earlier. If not, name one that exists."],
            violation=WrongAxis(int(axis)),
        )
    )


@checked
def one_size(x: Tensor, sizes: Fact) -> Fact:
    """As in `range(x.shape)`."""
    if not isinstance(sizes, tuple):
        return ACCEPTED
    x = x.called("input")
    summary = f"the whole shape of `{x.name}` stands where one size belongs"
    advice = f"Take one entry of it. The number of rows is `{x.name}.shape[0]`."
    raise bad_argument("range", summary, advice, [x.operand()])


@checked
def compared_after_a_join(x: Tensor, sign: str) -> Fact:
    """As in `x > 0 & x < 1`."""
    x = x.called("input")
    summary = f"`{sign}` is worked out before the comparisons beside it, so it gets `{x.name}` and not a mask"
    advice = f"Put each comparison in brackets of its own: `(a > 0) {sign} (a < 1)`."
    raise bad_argument("compare", summary, advice, [x.operand()])


@checked
def one_value(x: Tensor, op: str) -> Fact:
    """As an index into a list, a bound of a slice, a number to format, or an argument of `range` or `math.exp`."""
    if not x.rank:
        return ACCEPTED
    x = x.called("input")
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"`{x.name}` has {count_axes(x.rank)}, but a single number belongs here",
            [x.operand(range(x.rank))],
            advice=[
                f"If `{x.name}` is meant to be one number, find the step that left it more.",
                "Otherwise loop over it, or use an array's own function or index.",
            ],
        )
    )


def has_items(name: str, value: Fact) -> Fact:
    """For a value that is indexed. A whole number from NumPy is seen as Python's."""
    x = replace(as_tensor(value), name=name)
    if x.rank:
        return ACCEPTED
    summary = f"`{name}` is a single number, so it takes no index"
    advice = f"Find the step that took the axes from `{name}`, such as an `argmax` with no axis."
    raise ShapeError(Finding(Kind.RANK_MISMATCH, "index", summary, [x.operand()], advice=[advice]))


@checked
def position(x: Tensor) -> Fact:
    """As an index into a list."""
    if x.is_float:
        why = "Only a whole number picks an item of a list."
        advice = f"Check that `{x.name}` is a class or a position, and not a score. If it is, convert it to integers."
        reject_dtype("index", [x], 0, "int64", why, advice)
    return ACCEPTED


@checked
def lists_numbers(x: Tensor) -> Fact:
    """For `x.tolist()`, where each item is used as an index."""
    if x.rank < 2:
        return ACCEPTED if x.rank else iterate(x)
    x = x.called("input")
    summary = f"`{x.name}` has {count_axes(x.rank)}, so each item of its list is a list, where one index belongs"
    advice = f"Find the step that left `{x.name}` an extra axis, such as that of a batch of one."
    raise ShapeError(Finding(Kind.RANK_MISMATCH, "index", summary, [x.operand(range(1, x.rank))], advice=[advice]))


def index_past_the_end(x: Operand, container: str, length: int, _index: Fact) -> Fact:
    """Only Python's error shows this, since the values are gone. So no other index is known to pass."""
    raise ShapeError(
        Finding(
            Kind.INDEX_OUT_OF_RANGE,
            "index",
            f"`{x.name}` holds an index past the end of `{container}`, which has {counted(length, 'item')}",
            [x],
            advice=[
                "If the index comes from an `argmax`, check its axis. With none, it counts through all the values.",
                f"Otherwise check that `{container}` has an item for each class, counted from 0.",
            ],
        )
    )
