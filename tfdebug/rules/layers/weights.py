"""What every layer asks of its input: the right axes, the size that its weights were made for, and their dtype."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.core.violations import WrongDtype, WrongLayout
from tfdebug.rules.axes import count_axes
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect

_PROMOTES_INPUT = frozenset({Dialect.KERAS, Dialect.NUMPY, Dialect.CUPY})
_EXPECTS_A_SHAPE = frozenset({Dialect.KERAS})
"""Its users declare the shape that a layer takes, and rarely see the weights."""


def layer_name(layer: Layer) -> str:
    return layer.name or layer.kind.rpartition(".")[2]


def layer_weight(layer: Layer, shape: Sequence[Fact], attribute: str = "weight") -> Tensor:
    """A layer's weight, with the `dtype` and `device` of its config. A size that was not seen is unknown."""
    dtype, device = (layer.config.get(key) for key in ("dtype", "device"))
    return Tensor(
        tuple(size if isinstance(size, int) and size >= 0 else None for size in shape),
        dtype if isinstance(dtype, str) else None,
        layer.framework,
        device if isinstance(device, str) else None,
        name=f"{layer_name(layer)}.{attribute}",
    )


def owner_of(weight: Tensor) -> str:
    """`self.fc` for `self.fc.weight`. A weight with a name of its own stands for itself."""
    owner, _, attribute = weight.name.rpartition(".")
    is_attribute = any(word in attribute for word in ("weight", "kernel", "running_", "gamma"))
    return owner if owner and is_attribute else weight.name


def require_tensor(x: Fact, layer: Layer) -> None:
    """For a framework whose layers take only its own tensors."""
    if isinstance(x, Tensor) and x.framework != layer.framework:
        x = x.called("input")
        what = "a Pillow image" if x.framework == "PIL" else f"a {x.framework} array"
        got, operands = f"`{x.name}` is {what}", [x.operand()]
        advice = f"Convert `{x.name}` to a {layer.framework} tensor, of the dtype that the layer's weights have."
    elif isinstance(x, tuple | list):
        got = f"got a {type(x).__name__} of {len(x)}"
        operands = [item.called(f"item {n}").operand() for n, item in enumerate(x[:2]) if isinstance(item, Tensor)]
        advice = "Pass the item that you mean. A recurrent layer gives (output, state), and a loader a list of batches."
    elif x is None:
        got, operands = "got `None`", [Operand("input", None)]
        advice = "Check that the function or `forward` that made this input has a `return`."
    else:
        return
    summary = f"`{layer_name(layer)}` takes one {layer.framework} tensor, but {got}"
    raise bad_argument("layer", summary, advice, operands)


def rank_error(
    x: Tensor, axis_names: Sequence[str], op: str, owner: str = "", *, weight: Tensor | None = None, shape: Shape = ()
) -> ShapeError:
    """`x` lacks the named axes. `shape` gives those of their sizes that are fixed."""
    taker = f"`{owner}`" if owner else op
    operands = [x.operand(), Operand("expected", shape or (None,) * len(axis_names), role="expected")]
    if x.rank == 2 < len(axis_names) - 1:
        advice = f"If each sample was flattened to one row, give it its axes back before {taker}."
    elif x.rank < len(axis_names):
        advice = "Add the missing axis, such as a batch of one or a single channel, or keep one that was dropped."
    else:
        advice = f"Find the step that gave `{x.name}` its extra axis. If that is meant, merge it into another one."
    return ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"`{x.name}` has {count_axes(x.rank)}, but {taker} takes {len(axis_names)}",
            operands + ([weight.operand(role="weight")] if weight else []),
            notes=[f"It reads its input as ({', '.join(axis_names)})."],
            advice=[advice],
        )
    )


def size_finding(
    x: Tensor, axis: int, wanted: int, weight: Tensor, weight_axis: int, op: str, dialect: Dialect, unit: str
) -> Finding:
    """`x` has another number of `unit`s on `axis` than the weight was made for."""
    owner, size = owner_of(weight), x.shape[axis]
    operands = [x.operand([axis]), weight.operand([weight_axis], "weight")]
    if dialect in _EXPECTS_A_SHAPE:
        shape = tuple(wanted if position == axis else None for position in range(x.rank))
        operands.insert(1, Operand("expected", shape, axes=[axis], role="expected"))
    return Finding(
        Kind.DIM_MISMATCH,
        op,
        f"`{x.name}` has {counted(size, unit)} on axis {axis}, but `{owner}` takes {wanted}",
        operands,
        advice=[f"Check whether `{x.name}` is meant to have {counted(size, unit)}. If so, make `{owner}` take {size}."],
    )


def suggest_moving_axis(finding: Finding, x: Tensor, source: int, destination: int, unit: str) -> None:
    """Say that the size which is wanted on axis `destination` is on axis `source`."""
    order = [axis for axis in range(x.rank) if axis != source]
    order.insert(destination, source)
    finding.restate(WrongLayout(permutation=tuple(order)))
    finding.notes = [f"The {unit}s must be on axis {destination}, and `{x.name}` seems to have them on axis {source}."]
    finding.advice.insert(
        0,
        f"If so, mend the step that put them there, or reorder the axes of `{x.name}` to {tuple(order)}. "
        "A reshape would scramble them.",
    )


def swapped_channel_axis(x: Tensor, axis: int, wanted: int, first: int = 1) -> int | None:
    """Where the channels seem to be, if at the other end. `first` is the first axis after the batch."""
    other = first if axis == x.rank - 1 else x.rank - 1
    rest = [x.shape[position] for position in range(first, x.rank) if position != axis]
    # A square image as wide as the layer has channels, as in (32, 64, 64), is in the right order already.
    is_square = len(rest) > 1 and len(set(rest)) == 1
    return other if rest and x.shape[other] == wanted and not is_square else None


def counted(count: int | None, unit: str) -> str:
    return f"{count} {unit}" + ("" if count == 1 else "s")


def check_like_weight(x: Tensor, weight: Tensor, op: str, dialect: Dialect, *, promotes: bool = False) -> str | None:
    """Require the weight's device and dtype of `x`, and give the result's dtype. `promotes` lets dtypes differ."""
    check_same_device([x, weight], op, dialect)
    if x.dtype is None or weight.dtype is None or x.dtype == weight.dtype:
        return x.dtype
    if promotes or dialect in _PROMOTES_INPUT:
        return None
    notes = [f"{dialect.display_name} does not convert between them here."]
    if x.dtype == "float64":
        notes.append("Arrays from NumPy and pandas are float64 unless you ask for another type.")
    elif x.dtype == "uint8":
        notes.append("Pixels from 0 to 255 are usually divided by 255 too.")
    raise ShapeError(
        Finding(
            Kind.DTYPE_MISMATCH,
            op,
            f"`{x.name}` is {x.dtype}, but `{weight.name}` is {weight.dtype}",
            [x.operand(), weight.operand(role="weight")],
            notes=notes,
            advice=[f"Convert `{x.name}` to {weight.dtype}."],
            violation=WrongDtype(0, weight.dtype),
        )
    )
