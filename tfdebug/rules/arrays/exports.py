"""Turning a tensor into a plain number or a NumPy array."""

from __future__ import annotations

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.rules.arrays.sequences import one_value
from tfdebug.rules.axes import size_product
from tfdebug.rules.devices import require_main_memory
from tfdebug.rules.kinds import checked

_IS_NUMPY_STRICT = np.lib.NumpyVersion(np.__version__) >= "2.4.0"
_REFUSE_AXES_OF_SIZE_1 = ("jax", "numpy", "tensorflow") if _IS_NUMPY_STRICT else ("jax",)
"""Where `float` takes no array of shape `(1,)`. TensorFlow leaves that to NumPy."""


@checked
def require_one_element(x: Tensor, op: str, advice: str) -> None:
    x, count = x.called("input"), size_product(x.shape)
    if count not in (1, None):
        summary = f"`{x.name}` holds {count:,} numbers, but `{op}()` needs a single one"
        axes = [axis for axis, size in enumerate(x.shape) if size != 1]
        raise ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, [x.operand(axes)], advice=[advice]))


@checked
def to_number(x: Tensor, op: str) -> Fact:
    """`float(x)` and `int(x)`."""
    require_one_element(x, op, "Pick one element, or reduce it to one, as with `argmax` or `mean`.")
    return one_value(x, op) if x.framework in _REFUSE_AXES_OF_SIZE_1 else ACCEPTED


@checked
def to_truth(x: Tensor) -> Fact:
    """As in `if x:`, `x and y` and `not x`."""
    x, count = x.called("condition"), size_product(x.shape)
    if count is not None and count > 1:
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                "bool",
                f"`{x.name}` holds {count:,} values, but a condition needs a single one",
                [x.operand(axis for axis, size in enumerate(x.shape) if size != 1)],
                advice=[
                    "To choose for each element, use `where`, and combine masks with `&`, `|` and `~`. "
                    "To ask about the whole array, use `.any()` or `.all()`.",
                    f"If `{x.name}` is meant to be one value, find the step that made it an array.",
                ],
            )
        )
    return ACCEPTED


@checked
def length(x: Tensor) -> Fact:
    if not x.rank:
        x = x.called("input")
        advice = f"Find the step that took the last axis from `{x.name}`, such as a reduction or a `squeeze`."
        summary = f"`{x.name}` is a single number, which has no length"
        raise ShapeError(Finding(Kind.RANK_MISMATCH, "len", summary, [x.operand()], advice=[advice]))
    return UNSEEN if x.shape[0] is None else x.shape[0]


@checked
def to_numpy(x: Tensor, *, moves: bool) -> Tensor:
    """With `moves`, the call copies the tensor to main memory itself."""
    if not moves:
        require_main_memory(x, "numpy")
    return Tensor(x.shape, x.dtype, "numpy", activation=x.activation)
