"""Reads a live PyTorch tensor without running a subclass's hooks, an active mode, or anything that changes it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from numpy.typing import NDArray

from tfdebug.core.errors import bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.libraries import device_asserts
from tfdebug.libraries.crossings import TO_PYTORCH

_READABLE_DEVICES = ("cpu", "cuda", "mps")


def describe_tensor(obj: Any) -> Tensor | None:
    torch = sys.modules["torch"]
    cls = type(obj)
    if not issubclass(cls, torch.Tensor) or issubclass(cls, torch.nn.parameter.UninitializedTensorMixin):
        return None
    dispatches = _dispatches(cls)
    # Asking for a size would run such a subclass's own code, or add an op to the graph of `torch.jit.trace`.
    if (dispatches and not cls.__module__.startswith("torch.")) or torch._C._get_tracing_state():
        return None
    with torch._C.DisableTorchFunction():
        if _get(obj, "is_nested"):
            return None
        shape = tuple(size if type(size) is int else None for size in _get(obj, "shape"))
        device = None if dispatches else str(_get(obj, "device"))
        has_strides = len(shape) > 1 and not dispatches and None not in shape and _get(obj, "layout") is torch.strided
        dtype = _dtype_name(_get(obj, "dtype"))
        if not has_strides or torch.Tensor.is_contiguous(obj):
            return Tensor(shape, dtype, "torch", device, is_contiguous=has_strides)
        strides = tuple(zip(_get(obj, "shape"), torch.Tensor.stride(obj), strict=True))
        return Tensor(shape, dtype, "torch", device, strides=strides)


def tensors_are_alike(tensors: list[Any]) -> bool | None:
    torch = sys.modules["torch"]
    if type(tensors[0]) is not torch.Tensor:
        return None
    with torch._C.DisableTorchFunction():
        # In this order, since a nested tensor has no shape.
        return all(len(set(map(attrgetter(name), tensors))) == 1 for name in ("is_nested", "shape", "dtype", "device"))


def tensor_values(obj: Any) -> NDArray[Any] | None:
    return _read(obj, lambda tensor: tensor)


def tensor_extremes(obj: Any) -> tuple[int, int] | None:
    torch = sys.modules["torch"]
    found = _read(obj, lambda tensor: torch.stack(torch.aminmax(tensor)))
    return None if found is None else (int(found[0]), int(found[1]))


def _read(obj: Any, part: Callable[[Any], Any]) -> NDArray[Any] | None:
    """`part` gives what is wanted of the tensor, on the tensor's own device."""
    torch = sys.modules["torch"]
    if _dispatches(type(obj)) or torch._C._functorch.is_functorch_wrapped_tensor(obj):
        return None
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch(), torch._C._DisableFuncTorch():
        device = _get(obj, "device").type
        if device not in _READABLE_DEVICES or (device == "cuda" and not _may_wait_for_gpu()):
            return None
        dtype = torch.float32 if _get(obj, "dtype") is torch.bfloat16 else None
        try:
            # A copy, because `numpy()` forbids the storage that it shares ever to be resized.
            values: NDArray[Any] = part(torch.Tensor.detach(obj)).to("cpu", dtype, copy=True).numpy()
        except (RuntimeError, TypeError) as error:  # a layout or dtype that NumPy lacks, or a GPU that has just failed
            device_asserts.notice(error)
            return None
        return values


def _may_wait_for_gpu() -> bool:
    """A wait would spoil a graph that is being captured, and is what the sync debug mode complains of."""
    cuda = sys.modules["torch"].cuda
    try:
        return not (device_asserts.has_stopped() or cuda.get_sync_debug_mode() or cuda.is_current_stream_capturing())
    except RuntimeError as error:
        device_asserts.notice(error)
        return False


def _get(tensor: Any, name: str) -> Any:
    """A property as `torch.Tensor` defines it, whatever a subclass puts in its place."""
    return getattr(sys.modules["torch"].Tensor, name).__get__(tensor)


def _dispatches(cls: Any) -> bool:
    return cls.__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__


@cache
def _dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def require_no_arrays(op: str, tensors: Sequence[Tensor]) -> None:
    if arrays := [tensor.called("array") for tensor in tensors if tensor.framework == "numpy"]:
        summary = f"`{arrays[0].name}` is a NumPy array, but `{op}` takes tensors"
        advice = "Convert each with `torch.as_tensor`, and give inputs the dtype of the model's weights."
        error = bad_argument(op, summary, advice, [array.operand() for array in arrays])
        error.finding.ways_out = [TO_PYTORCH]
        raise error
