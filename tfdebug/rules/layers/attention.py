"""Attention: queries meet keys of the same width, each key has a value, and a mask covers the scores."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.core.violations import Repeat, WrongLayout
from tfdebug.rules.axes import count_axes, differing_axes, known_size, name_axes, same_shape, same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers.weights import check_like_weight, owner_of, rank_error, size_finding

OP = "attention"

_ONE_VALUE_A_KEY = "Each key needs one value, so the two sequences must be equally long."


@checked
def dot_product_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dialect: Dialect, *, shared_heads: bool = False
) -> Tensor:
    """Inputs are (..., positions, features). With `shared_heads`, several query heads on axis -3 share a key head."""
    query, key, value = query.called("query"), key.called("key"), value.called("value")
    for x in (query, key, value):
        if x.rank < 2:
            raise rank_error(x, ["positions", "features"], OP)
    require_equal(query, key, -1, "A score is the dot product of a query and a key, so they must be equally wide.")
    require_equal(key, value, -2, _ONE_VALUE_A_KEY)
    batch = list(query.shape[:-2])
    for other in (key, value):
        check_like_weight(other, query, OP, dialect)
        batch = [1] * (other.rank - 2 - len(batch)) + batch
        for axis in range(-other.rank, -2):
            size, so_far = other.shape[axis], batch[axis + 2]
            if shared_heads and axis == -3 and (so_far or 0) % (size or 1) == 0:
                continue
            if so_far == 1:
                batch[axis + 2] = size
            elif size != 1 and not same_size(size, so_far):
                first = query if query.rank >= -axis and query.shape[axis] != 1 else key
                require_equal(first, other, axis, "The batch and head axes must be equal, or 1.")
    if mask is not None:
        scores = (*batch, query.shape[-2], key.shape[-2])
        check_broadcast_mask(mask, scores, "batch axes, queries, keys")
    return query.result((*batch, query.shape[-2], value.shape[-1]))


@checked
def multi_head_attention(
    inputs: Sequence[Tensor], weights: Sequence[Tensor], dialect: Dialect, *, batch_first: bool
) -> tuple[Shape, int | None, int | None]:
    """Check query, key and value against their (out, in) projections. Gives the batch axes and the two lengths."""
    query, key, value = (x.called(name) for x, name in zip(inputs, ("query", "key", "value"), strict=True))
    names = ["batch", "positions", "features"] if batch_first else ["positions", "batch", "features"]
    if query.rank == 2:
        names.remove("batch")
    for x, weight in zip((query, key, value), weights, strict=True):
        wanted = weight.shape[1]
        if x.rank != len(names):
            shape = (*[None] * (len(names) - 1), wanted)
            raise rank_error(x, names, OP, owner_of(weight), weight=weight, shape=shape)
        if wanted is not None and not same_size(x.shape[-1], wanted):
            finding = size_finding(x, x.rank - 1, wanted, weight, 1, OP, dialect, "feature")
            finding.notes, finding.align = [f"It reads `{x.name}` as ({', '.join(names)})."], "right"
            raise ShapeError(finding)
        check_like_weight(x, weight, OP, dialect)
    positions = names.index("positions")
    require_equal(key, value, positions, _ONE_VALUE_A_KEY)
    batch: Shape = ()
    if "batch" in names:
        axis = names.index("batch")
        why = f"It reads its inputs as ({', '.join(names)}), and all must come from one batch."
        swapped = same_size(query.shape[positions], key.shape[positions])
        hint = f"If axis {positions} is the batch, set `batch_first={not batch_first}`." if swapped else None
        require_equal(query, key, axis, why, hint)
        require_equal(key, value, axis, why)
        batch = (known_size(x.shape[axis] for x in (query, key, value)),)
    return batch, query.shape[positions], key.shape[positions]


def require_equal(first: Tensor, second: Tensor, axis: int, why: str, advice: str | None = None) -> None:
    """Both have the same size on `axis`, which if negative counts from the end of each."""
    if same_size(first.shape[axis], second.shape[axis]):
        return
    shown = axis % first.rank if first.rank == second.rank else axis
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            OP,
            f"`{first.name}` and `{second.name}` differ on axis {shown}",
            [first.operand([axis % first.rank]), second.operand([axis % second.rank])],
            notes=[why],
            advice=[advice or "Check the order of the arguments, and of each one's axes."],
            align="right" if axis < 0 else "left",
        )
    )


@checked
def check_exact_mask(mask: Tensor, forms: dict[str, Shape], batch: Shape = ()) -> None:
    """The mask has one of these shapes, each under the names of its axes. `batch` is what was read as the batch."""
    mask = mask.called("mask")
    _check_mask_dtype(mask)
    if any(same_shape(mask.shape, shape) for shape in forms.values()):
        return
    required = min(forms.values(), key=lambda shape: abs(len(shape) - mask.rank))
    axes = differing_axes(mask.shape, required) if mask.rank == len(required) else []
    finding = _mask_finding(mask, required, axes, axes)
    finding.notes = [f"This mask must be {' or '.join(f'({names})' for names in forms)}. It is not broadcast."]
    if mask.rank == 2 and same_shape(mask.shape[::-1], required):
        finding.restate(WrongLayout(permutation=(1, 0)))
        finding.advice = ["Its two axes seem swapped. Check `batch_first`, or transpose the mask."]
    elif mask.rank == 2 and mask.shape == batch * 2:
        finding.advice = [f"Check `batch_first`: the layer reads the input's axis of size {batch[0]} as the batch."]
    elif mask.rank == 3 and axes == [0] and (rows := mask.shape[0]) and (required[0] or 0) % rows == 0:
        copies = (required[0] or 0) // rows
        finding.restate(WrongLayout(repeat=Repeat(0, int(copies))))
        finding.advice = [f"Repeat each sample's mask {copies} times in a row, once for each head."]
    raise ShapeError(finding)


@checked
def check_broadcast_mask(mask: Tensor, scores: Shape, axis_names: str) -> None:
    """The mask stretches to the shape of the scores."""
    mask = mask.called("mask")
    _check_mask_dtype(mask)
    offset = len(scores) - mask.rank
    axes = [
        axis
        for axis, size in enumerate(mask.shape)
        if offset >= 0 and size != 1 and not same_size(size, scores[axis + offset])
    ]
    if offset >= 0 and not axes:
        return
    finding = _mask_finding(mask, scores, axes, [axis + offset for axis in axes])
    finding.align = "right"
    finding.notes = [f"The scores are ({axis_names}). Counted from the end, each axis of a mask must match or be 1."]
    if offset > 0 and same_size(mask.shape[0], scores[0]):
        finding.advice = [f"Add axes of size 1 after the batch axis of `{mask.name}`, until it has {len(scores)}."]
    raise ShapeError(finding)


def _mask_finding(mask: Tensor, required: Shape, axes: list[int], required_axes: list[int]) -> Finding:
    return Finding(
        Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
        OP,
        f"`{mask.name}` differs from the required mask on {name_axes(axes)}"
        if axes
        else f"`{mask.name}` has {count_axes(mask.rank)}, but the mask needs {len(required)}",
        [mask.operand(axes, "mask"), Operand("required", required, axes=list(required_axes), role="expected")],
        advice=["Build the mask from the sizes of this batch."],
    )


def _check_mask_dtype(mask: Tensor) -> None:
    if mask.is_integer and mask.framework == "torch":
        raise ShapeError(
            Finding(
                Kind.DTYPE_MISMATCH,
                OP,
                f"`{mask.name}` is {mask.dtype}, but a mask must be bool or floating-point",
                [mask.operand(role="mask")],
                notes=["In attention layers True hides a position. In `scaled_dot_product_attention` True keeps it."],
                advice=["Make it bool with a comparison that is True for the right positions."],
            )
        )


@checked
def check_heads(width: int, heads: int) -> None:
    if heads > 0 and width % heads:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                OP,
                f"{width} features do not split evenly among {heads} heads",
                [Operand("features", (width,), axes=[0], role="expected"), Operand("heads", (heads,), role="expected")],
                notes=["Each head works on its own equal share of the features."],
                advice=[f"Make the width a multiple of {heads}, or choose a number of heads that divides {width}."],
            )
        )
