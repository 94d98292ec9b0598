"""What Python and JAX ask of a tensor where no op is applied: unpacking a shape, `vmap`, `grad`, a loop's carry."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.rules.axes import count_axes, differing_axes, name_axes, normalize_axis, same_size


def unpack_shape(x: Tensor, names: Sequence[str]) -> tuple[int | None, ...]:
    """As in `batch, steps, width = x.shape`."""
    if x.rank != len(names):
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                "unpack",
                f"`{x.name}` has {count_axes(x.rank)}, but its shape is unpacked into {len(names)} names",
                [x.operand()],
                notes=[f"The code expects `{x.name}` to be ({', '.join(names)})."],
                advice=["Add the axis that is missing, or drop the extra one, where the tensor is made."],
            )
        )
    return x.shape


def mapped_size(mapped: Sequence[tuple[Tensor, int]], op: str) -> None:
    """Each tensor comes with the axis that it is mapped over."""
    axes = [(tensor, normalize_axis(axis, tensor, op)) for tensor, axis in mapped]
    for tensor, axis in axes[1:]:
        first, first_axis = axes[0]
        if not same_size(first.shape[first_axis], tensor.shape[axis]):
            raise ShapeError(
                Finding(
                    Kind.DIM_MISMATCH,
                    op,
                    f"`{first.name}` and `{tensor.name}` differ on the axis that is mapped over",
                    [first.operand([first_axis]), tensor.operand([axis])],
                    notes=["The function is called once for each position on that axis, so all need the same size."],
                    advice=["Give `None` in `in_axes` for an argument that every call shares, such as the weights."],
                )
            )


def scalar_output(result: Tensor) -> None:
    if result.rank:
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                "grad",
                f"`{result.name}` has {count_axes(result.rank)}, but a gradient is taken of one number",
                [result.operand(range(result.rank))],
                advice=["Return its mean or its sum. For one gradient for each sample, put `vmap` around `grad`."],
            )
        )


def one_output(tensors: Sequence[Tensor], count: int) -> None:
    """For a function that returns `count` things, with these tensors among them."""
    if tensors and count > 1:
        raise bad_argument(
            "grad",
            f"the function returns {count} things, but a gradient is taken of one number",
            "Return a pair of the loss and everything else, and pass `has_aux=True`.",
            [tensor.operand() for tensor in tensors],
        )


def same_carry(given: Tensor, returned: Tensor, op: str) -> None:
    axes = differing_axes(given.shape, returned.shape)
    if given.rank != returned.rank:
        kind, axes, what = Kind.RANK_MISMATCH, [], "in their number of axes"
    elif axes:
        kind, what = Kind.DIM_MISMATCH, f"on {name_axes(axes)}"
    elif given.is_float != returned.is_float:  # JAX itself widens a Python number to fit
        kind, what = Kind.DTYPE_MISMATCH, "in dtype"
    else:
        return
    raise ShapeError(
        Finding(
            kind,
            op,
            f"`{given.name}` and `{returned.name}` differ {what}",
            [given.operand(axes, "state"), returned.operand(axes)],
            notes=["Each turn's carry is the next turn's input, so its shape and dtype cannot change."],
            advice=[
                "Check that the loop runs over the axis you mean, and find the step that changes the carry.",
                "If the function is right, start the carry with the shape and dtype that it returns.",
            ],
        )
    )
