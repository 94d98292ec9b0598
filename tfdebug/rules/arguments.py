"""Reads the arguments that name sizes and axes, in all the ways that people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Opaque, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_LONGEST_LITERAL_NAME = 24
_TAKE_OPS_OVER = ("pandas", "scipy")
"""pandas goes by labels, and NumPy reads a sparse matrix as one object."""


def operand(fact: Fact, fallback: str = "input") -> Tensor:
    """A tensor, number, range or nested list as a named tensor."""
    tensor = as_tensor(fact)
    if tensor.framework in _TAKE_OPS_OVER:
        raise NoVerdict("its library takes the op over")
    return tensor.called(literal(tensor) or fallback)


def array_like(fact: Fact, fallback: str) -> Tensor:
    """Anything that a library makes an array of, by its name: also a table, a range, or lists that hold text."""
    require_no_results(fact, fallback)
    if isinstance(fact, list | tuple) and any(isinstance(item, str | list | tuple) for item in fact):
        items = [Tensor((), "str") if isinstance(item, str) else array_like(item, fallback) for item in fact]
        if any(item.shape != items[0].shape for item in items):
            raise NoVerdict("the nested lists are ragged")
        return Tensor((len(items), *items[0].shape), None, "python", name=fallback)
    tensor = as_tensor(fact)
    return tensor.called(literal(tensor) or fallback)


def require_no_results(fact: Fact, fallback: str) -> None:
    """A tuple of unlike things, as a call gives that has several results."""
    if not isinstance(fact, tuple) or not fact or not isinstance(first := fact[0], Tensor) or not first.rank:
        return
    if any(isinstance(item, dict) or (isinstance(item, Tensor) and 0 < item.rank != first.rank) for item in fact):
        name = first.name.removesuffix("[0]") or fallback
        shown = [item.called(name).operand() for item in fact if isinstance(item, Tensor)]
        summary = f"`{name}` is a tuple of {len(fact)} unlike things, where one array belongs"
        advice = "If it holds all the results of a call, unpack it, or take the one that you mean."
        raise bad_argument("tuple", summary, advice, shown)


def literal(tensor: Tensor) -> str:
    """A number or a short list as it is written, to call it by. Empty for anything else."""
    if tensor.framework != "python" or tensor.values is None or tensor.values.size > _LONGEST_LITERAL_NAME:
        return ""
    text = str(tensor.values.tolist())
    return text if len(text) <= _LONGEST_LITERAL_NAME else ""


def followed_by(tensor: Tensor, suffix: str) -> str:
    """Code that applies an index or an attribute to the user's expression: `x[0]`, but `(x + 1)[0]`."""
    bare, removed = tensor.name, 1
    while removed:
        bare, removed = _BRACKETED.subn("", bare)
    return f"{tensor.name}{suffix}" if re.fullmatch(r"[\w.]+", bare) else f"({tensor.name}){suffix}"


def unlabelled(fact: Fact) -> Fact:
    """A pandas object as the array that an op such as `dot` makes of it."""
    return replace(fact, framework="numpy") if isinstance(fact, Tensor) and fact.framework == "pandas" else fact


def packed(arguments: Sequence[Fact]) -> Fact:
    """The one argument that `f(2, 3)` and `f((2, 3))` both mean."""
    return arguments[0] if len(arguments) == 1 else tuple(arguments)


def spread(arguments: Sequence[Fact]) -> Sequence[Fact]:
    """The tensors that `f(a, b)` and `f([a, b])` both mean."""
    return arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list | tuple) else arguments


def as_size(fact: Fact, op: str) -> int | None:
    """One size. It is unknown if a tensor holds it."""
    if fact is None or isinstance(fact, int):
        return fact
    if isinstance(fact, Tensor) and not fact.rank:
        return None
    if isinstance(fact, float):
        reject_float(op, "size", fact, [])
    raise NoVerdict("not a size")


def reject_float(op: str, what: str, number: float, operands: list[Operand]) -> NoReturn:
    raise ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            op,
            f"the {what} {number:.6} is a float, but must be an integer",
            operands,
            notes=["In Python, `/` and a product with a fraction give a float, even where the result is whole."],
            advice=["Divide with `//`, or convert the number with `int(...)`."],
        )
    )


def as_shape(fact: Fact, op: str) -> Shape:
    """A size, a sequence of sizes, or a vector that holds them. In a sequence, a size that was not seen is unknown."""
    if isinstance(fact, tuple | list | range):
        return tuple(None if isinstance(size, Opaque) else as_size(size, op) for size in fact)
    if isinstance(fact, Tensor) and fact.rank == 1 and fact.shape[0] is not None:
        return (None,) * fact.shape[0]
    if fact is None:
        raise NoVerdict("no shape was given")
    return (as_size(fact, op),)


@checked
def one_axis(axis: int, tensor: Tensor, op: str, dialect: Dialect) -> int:
    """`normalize_axis`, except that PyTorch lets 0 and -1 name an axis of a single number."""
    return 0 if dialect is Dialect.TORCH and not tensor.rank and axis in (0, -1) else normalize_axis(axis, tensor, op)


def as_axes(axes: Fact, tensor: Tensor, op: str, dialect: Dialect) -> list[int]:
    """An axis or a sequence of different axes, counted from 0. `None` is all of them."""
    if axes is None:
        return list(range(tensor.rank))
    listed = axes if isinstance(axes, tuple | list | range) else [axes]
    found = [one_axis(axis, tensor, op, dialect) for axis in listed]
    if twice := [axis for axis in found if found.count(axis) > 1]:
        tensor = tensor.called("input")
        raise bad_argument(
            op,
            f"axis {twice[0]} of `{tensor.name}` is named twice",
            "Name each axis once.",
            [tensor.operand(twice[: bool(tensor.rank)])],
        )
    return found if tensor.rank else []


def with_axes_moved(tensor: Tensor, shape: Shape, sources: Sequence[int | None]) -> Tensor:
    """The same values in a new shape, whose axis `i` was axis `sources[i]`. A softmax's axis is followed."""
    activation = tensor.activation
    if activation is not None and activation.axis is not None:
        axis = sources.index(activation.axis) if activation.axis in sources else None
        activation = None if axis is None and activation.name != "linear" else activation._replace(axis=axis)
    return replace(tensor.result(shape), activation=activation)
