"""Turns an op's arguments into arrays of one kind, on the device where it will run."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tfdebug.core.errors import bad_argument
from tfdebug.core.report import Operand
from tfdebug.libraries.inputs import a_type, has_shape, is_plain, read_plain, read_tensor
from tfdebug.ops import cpu, cuda, dask, gpu
from tfdebug.rules.devices import HOST, check_same_device
from tfdebug.rules.dialects import Dialect

Array: TypeAlias = Any
"""A NumPy, CuPy or Dask array."""

Signature: TypeAlias = tuple[tuple[tuple[Any, ...], np.dtype[Any], bool], ...]
"""For each operand: its shape, its dtype, and whether it was a Python number or list."""

Namer: TypeAlias = Callable[[int], str]

_HERE = nullcontext()
_DLPACK_HOST, _DLPACK_CUDA = (1, 3), (2, 13)  # the second of each is pinned or managed memory


class Operands(NamedTuple):
    arrays: Sequence[Array]
    signature: Signature
    backend: ModuleType
    """`cpu`, `gpu` or `dask`."""
    on_device: AbstractContextManager[Any]


def place(objects: Sequence[Any], name: Namer, op: str, out: Any, device: str | None) -> Operands:
    if device is None and (out is None or type(out) is np.ndarray):
        plain = [(array.shape, array.dtype, False) for array in objects if type(array) is np.ndarray]
        if len(plain) == len(objects):
            return Operands(objects, tuple(plain), cpu, _HERE)
    if device not in (None, "cpu", "gpu"):
        raise bad_argument(op, f"`device` is {device!r}", 'Pass "cpu", "gpu", or `None` to follow the inputs.')
    for position, obj in enumerate(objects):
        if not (is_plain(obj) or has_shape(obj) or hasattr(obj, "__array__")):
            advice = "Pass an array of any framework, a nested list or a number."
            operands = [Operand(name(position), None)] if obj is None else []
            raise bad_argument(op, f"`{name(position)}` is {a_type(obj)}, not a tensor", advice, operands)
    on_device: AbstractContextManager[Any] = _HERE
    if any(dask.is_lazy(obj) for obj in objects):
        dask.check_options(op, out, device)
        backend: ModuleType = dask
        arrays = [obj if dask.is_lazy(obj) else _on_host(obj, name(at), op) for at, obj in enumerate(objects)]
    elif (target := _target(objects, name, op, out, device)) == HOST:
        backend, arrays = cpu, [_on_host(obj, name(at), op) for at, obj in enumerate(objects)]
    else:
        backend, on_device = gpu, cuda.device(target)
        with on_device:
            arrays = [_on_gpu(obj, name(at), op) for at, obj in enumerate(objects)]
    signature = tuple((array.shape, array.dtype, is_plain(obj)) for array, obj in zip(arrays, objects, strict=True))
    return Operands(arrays, signature, backend, on_device)


def _where(obj: Any) -> str | None:
    """`cpu`, `cuda:N`, another device's name, or `None` for a Python value, which goes where the others are."""
    if is_plain(obj):
        return None
    try:
        kind, number = obj.__dlpack_device__()
    except Exception:  # it has no memory to point to; converting it will say why
        return HOST
    if kind in _DLPACK_HOST:
        return HOST
    return f"cuda:{number}" if kind in _DLPACK_CUDA else str(getattr(obj, "device", "another device"))


def _target(objects: Sequence[Any], name: Namer, op: str, out: Any, device: str | None) -> str:
    """The device to run on. `cuda` alone is the current GPU."""
    if out is not None and not (isinstance(out, np.ndarray) or cuda.is_array(out)):
        raise bad_argument(op, f"`out` is {a_type(out)}", "Pass a NumPy array, or a CuPy array on the GPU.")
    everything = [*objects, out]
    first_on: dict[str, int] = {}
    for position, obj in enumerate(everything):
        if obj is not None and (where := _where(obj)) is not None:
            first_on.setdefault(where, position)
    if device is not None:
        choices = [_where(out)] if out is not None else [*first_on, HOST, "cuda"]
        target = next((where for where in choices if where and where.startswith("cuda") == (device == "gpu")), None)
        if target is None:
            raise bad_argument(op, f'`out` is on {choices[0]}, but `device` is "{device}"', "`out` is never moved.")
        return target if device == "gpu" else HOST
    if len(first_on) > 1:
        tensors = [
            replace(
                read_tensor(everything[at], "out" if at == len(objects) else name(at), op),
                framework="numpy" if where == HOST else "cupy",
                device=where,
            )
            for where, at in first_on.items()
        ]
        check_same_device(tensors, op, Dialect.STRICT)
    target = next(iter(first_on), HOST)
    if target != HOST and not target.startswith("cuda:"):
        summary = f"`{name(first_on[target])}` is on {target}, where tfdebug's ops do not run"
        raise bad_argument(op, summary, 'Pass `device="cpu"` to have it copied to main memory.')
    return target


def _is_torch(obj: object) -> bool:
    return "torch" in sys.modules and isinstance(obj, sys.modules["torch"].Tensor)


def _on_host(obj: Any, name: str, op: str) -> Array:
    if is_plain(obj):
        return read_plain(obj, name, op)
    if isinstance(obj, np.ndarray) and type(obj) is not np.ndarray and np.ma.is_masked(obj):
        advice = "Say what the masked entries stand for, with `.filled(value)`."
        raise bad_argument(op, f"`{name}` has masked entries, which {op} would read as data", advice)
    advice = "A sparse or ragged tensor must be made dense first. A symbolic or meta tensor has no values to use."
    try:
        array = _as_numpy(obj)
    except Exception as error:
        if isinstance(error, ImportError) and error.name == "ml_dtypes":
            advice = "NumPy has no bfloat16 of its own. Run `pip install ml_dtypes`, or convert with `.float()`."
        reason = str(error).partition("\n")[0][:200]
        raise bad_argument(
            op, f"the values of `{name}` cannot be read ({type(error).__name__}: {reason})", advice
        ) from error
    if array.dtype == object and not isinstance(obj, np.ndarray):
        raise bad_argument(op, f"`{name}` is {a_type(obj)}, and does not hold a dense array of numbers", advice)
    return array


def _as_numpy(obj: Any) -> Array:
    if cuda.is_array(obj):
        return obj.get()
    if not _is_torch(obj):
        return np.asarray(obj)
    torch = sys.modules["torch"]
    if obj.dtype == torch.bfloat16:  # NumPy has no such dtype of its own
        return obj.detach().view(torch.int16).numpy(force=True).view(importlib.import_module("ml_dtypes").bfloat16)
    return obj.numpy(force=True)


def _on_gpu(obj: Any, name: str, op: str) -> Array:
    cupy = cuda.load()
    if cuda.is_array(obj):
        return cupy.asarray(obj)
    if (_where(obj) or HOST).startswith("cuda:"):
        return cupy.asarray(cupy.from_dlpack(obj.detach().resolve_conj().resolve_neg() if _is_torch(obj) else obj))
    array = _on_host(obj, name, op)
    # What is not a number stays behind, for the rules to reject with the same words as on the CPU.
    return array if array.dtype.kind in "OSUMm" or array.dtype.names else cupy.asarray(array, blocking=True)
