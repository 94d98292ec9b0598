"""Operands of one op must be on one device."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.rules.dialects import Dialect

HOST = "cpu"

# Whose tensors each dialect leaves where they are. It copies the others for you, as TensorFlow does with all of them.
_NEVER_MOVED = {
    Dialect.STRICT: {"numpy", "cupy"},
    Dialect.TORCH: {"numpy", "torch"},
    Dialect.JAX: {"jax"},
    Dialect.NUMPY: {"numpy", "cupy", "torch"},
    Dialect.CUPY: {"numpy", "cupy"},
}

_HOW_TO_MOVE = {
    Dialect.STRICT: 'Put them on one device, or pass `device="gpu"` or `device="cpu"` to have them moved.',
    Dialect.TORCH: "Move one of them with `.to(device)`, or create it with `device=`.",
    Dialect.JAX: "Move one of them with `jax.device_put`.",
    Dialect.NUMPY: "Move one of them, so that both are on the GPU or both in main memory.",
    Dialect.CUPY: "Move one of them: `cupy.asarray` copies to the current GPU, and `.get()` copies back.",
}

_HOW_TO_COPY_BACK = {
    "torch": "Copy it there first, with `.detach().cpu()`. Of a single number, such as a loss, keep `.item()`.",
    "cupy": "Copy it there first, with `.get()`.",
}


def device_of(tensor: Tensor) -> str | None:
    return HOST if tensor.framework == "numpy" else tensor.device


def may_be_one(first: str, second: str) -> bool:
    """A name without a number, such as `cuda`, means whichever device of its kind is current."""
    return first == second or first == second.partition(":")[0] or second == first.partition(":")[0]


def check_same_device(
    tensors: Sequence[Tensor], op: str, dialect: Dialect, *, host_scalars: bool = False
) -> str | None:
    """The device that the tensors share. With `host_scalars`, a single number in main memory fits any device."""
    never_moved = _NEVER_MOVED.get(dialect, set())
    first: tuple[int, str] | None = None
    for position, tensor in enumerate(tensors):
        device = device_of(tensor)
        if device is None or tensor.framework not in never_moved:
            continue
        if host_scalars and device == HOST and tensor.rank == 0:
            continue
        if first is None:
            first = position, device
        elif not may_be_one(device, first[1]):
            raise ShapeError(_apart(tensors, dict([first, (position, device)]), op, dialect))
    if first is not None and (device := tensors[first[0]].device) is not None:
        return device
    return next((tensor.device for tensor in tensors if tensor.device is not None), None)


def require_main_memory(tensor: Tensor, op: str) -> None:
    """Of what is to become a NumPy array."""
    how = _HOW_TO_COPY_BACK.get(tensor.framework)
    if how and tensor.device not in (HOST, None):
        operand = tensor.called("input").operand()
        summary = f"`{operand.name}` is on {tensor.device}, but a NumPy array is in main memory"
        raise ShapeError(Finding(Kind.DEVICE_MISMATCH, op, summary, [operand], advice=[how]))


def _apart(tensors: Sequence[Tensor], devices: dict[int, str], op: str, dialect: Dialect) -> Finding:
    operands = [tensors[position].called(f"operand {position}").operand() for position in devices]
    for operand, device in zip(operands, devices.values(), strict=True):
        operand.device = device
    first, second = operands
    return Finding(
        Kind.DEVICE_MISMATCH,
        op,
        f"`{first.name}` is on {first.device}, but `{second.name}` is on {second.device}",
        operands,
        notes=[f"{dialect.display_name} does not copy between devices unless asked to."],
        advice=[_HOW_TO_MOVE[dialect]],
    )
