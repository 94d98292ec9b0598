"""Turning a tensor into a plain number or a NumPy array."""

from __future__ import annotations

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.rules.axes import size_product
from tfdebug.rules.devices import HOST
from tfdebug.rules.kinds import checked


@checked
def require_one_element(x: Tensor, op: str, advice: str) -> None:
    x, count = x.called("input"), size_product(x.shape)
    if count not in (1, None):
        summary = f"`{x.name}` holds {count:,} numbers, but `{op}()` needs a single one"
        axes = [axis for axis, size in enumerate(x.shape) if size != 1]
        raise ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, [x.operand(axes)], advice=[advice]))


@checked
def to_numpy(x: Tensor, *, moves: bool) -> Tensor:
    """With `moves`, the call copies the tensor to main memory itself."""
    x = x.called("input")
    if not moves and x.device not in (HOST, None):
        summary = f"`{x.name}` is on {x.device}, but a NumPy array is in main memory"
        advice = "Copy it there first, with `.cpu()`."
        raise ShapeError(Finding(Kind.DEVICE_MISMATCH, "numpy", summary, [x.operand()], advice=[advice]))
    return Tensor(x.shape, x.dtype, "numpy", activation=x.activation)
