"""Ops that cut a tensor into parts along one axis."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongAxis
from tfdebug.rules.arguments import operand
from tfdebug.rules.arrays.slices import slice_length
from tfdebug.rules.axes import normalize_axis, same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, checked

MOST_PARTS = 10_000


def _target(x: Fact, axis: int, op: str) -> tuple[Tensor, int, int | None]:
    tensor = operand(x)
    axis = normalize_axis(axis, tensor, op)
    return tensor, axis, tensor.shape[axis]


def _parts(tensor: Tensor, axis: int, sizes: Iterable[int | None]) -> tuple[Tensor, ...]:
    return tuple(tensor.result((*tensor.shape[:axis], size, *tensor.shape[axis + 1 :])) for size in sizes)


def _count(parts: int | None) -> int:
    if parts is None or not 0 <= parts <= MOST_PARTS:
        raise NoVerdict("the parts cannot be listed")
    return parts


@checked
def split(
    x: Fact, sections: Positive | Sequence[Fact], axis: int, op: str = "split", *, even: bool = True
) -> tuple[Tensor, ...]:
    """NumPy's split: into a number of parts, or at a list of positions. `array_split` is not `even`."""
    tensor, axis, size = _target(x, axis, op)
    if not isinstance(sections, int):
        return _parts(tensor, axis, (slice_length(slice(*ends), size) for ends in pairwise([None, *sections, None])))
    if size is None:
        return _parts(tensor, axis, [None] * _count(sections))
    each, extra = size // sections, size % sections
    if even and extra:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"axis {axis} of `{tensor.name}` has size {size}, which does not divide into {sections} equal parts",
                [tensor.operand([axis])],
                advice=["Check the axis and the number of parts, or use a split that allows unequal parts."],
                violation=WrongAxis(int(axis), int(sections)),
            )
        )
    return _parts(tensor, axis, (each + 1 if i < extra else each for i in range(_count(sections))))


@checked
def split_sizes(
    x: Fact, sizes: Sequence[int | None], axis: int, dialect: Dialect, op: str = "split"
) -> tuple[Tensor, ...]:
    """Into parts of the given sizes. In TensorFlow, -1 is what is left."""
    tensor, axis, size = _target(x, axis, op)
    has_rest = dialect is Dialect.TENSORFLOW and -1 in sizes
    given = [part for part in sizes if not (has_rest and part == -1)]
    total = None if None in given else sum(part for part in given if part is not None)
    rest = None if size is None or total is None else size - total
    if (rest or 0) < 0 if has_rest else not same_size(size, total):
        wanted = (*tensor.shape[:axis], total, *tensor.shape[axis + 1 :])
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"the parts add up to {total}, but axis {axis} of `{tensor.name}` has size {size}",
                [tensor.operand([axis]), Operand("all parts", wanted, None, [axis], "expected")],
                notes=["The list holds the size of each part, not the positions of the cuts."],
                advice=[f"Check that axis {axis} is the one to cut. If it is, give sizes that add up to {size}."],
                violation=WrongAxis(int(axis)),
            )
        )
    return _parts(tensor, axis, (rest if has_rest and part == -1 else part for part in sizes))


@checked
def split_every(x: Fact, length: Positive, axis: int, op: str = "split") -> tuple[Tensor, ...]:
    """PyTorch's split: into parts of one length, of which the last may be shorter."""
    tensor, axis, size = _target(x, axis, op)
    if size is None:
        raise NoVerdict("the number of parts is unknown")
    if length >= size:
        return _parts(tensor, axis, [size])
    return _parts(tensor, axis, [length] * _count(size // length) + ([size % length] if size % length else []))


@checked
def chunk(x: Fact, chunks: int, axis: int) -> tuple[Tensor, ...]:
    """PyTorch's chunk, which may give fewer parts than were asked for."""
    tensor, axis, size = _target(x, axis, "chunk")
    if not size or chunks < 1:
        raise NoVerdict("the number of parts is unknown")
    return split_every(tensor, size // chunks + 1 if size % chunks else size // chunks, axis, "chunk")


@checked
def unstack(x: Fact, axis: int, op: str = "unstack") -> tuple[Tensor, ...]:
    """Also `unbind`: one part for each position, without the axis."""
    tensor, axis, size = _target(x, axis, op)
    return (tensor.result((*tensor.shape[:axis], *tensor.shape[axis + 1 :])),) * _count(size)
