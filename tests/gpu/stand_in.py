"""Stands in for PyTorch's CUDA device, so that code written for a GPU runs unchanged without one.

Its tensors are in main memory, with a mark on their storage. It copies what was seen on an H100: a bad index raises
nothing at its op, some later call raises instead, and from then on no value can be read.
"""

import contextlib
import math
import warnings

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU = torch.device("cuda:0")
CAPACITY = 80 << 30

_READS = {"item", "tolist", "numpy", "__repr__", "__format__", "__bool__", "__float__", "__int__"}
_MAY_MIX_DEVICES = {"__set__", "_has_compatible_shallow_copy_type", "copy_"}
_BROADCASTS = {"add", "sub", "mul", "div", "eq", "__eq__", "mse_loss"}
_OF_VALUES = ("out of range in", "out of bounds", "must be smaller", "between 0 and 1")
_REAL = {name: getattr(torch.Tensor, name) for name in ("device", "to")}


def _is_on_gpu(tensor):
    with torch._C.DisableTorchFunction():
        return hasattr(tensor.untyped_storage(), "on_gpu")


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _on_gpu(result):
    with torch._C.DisableTorchFunction():
        for tensor in _tensors(result):
            tensor.untyped_storage().on_gpu = True
    return result


def _zeroed(value):
    return value * 0 if isinstance(value, torch.Tensor) else value


class StandInGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.raises_at = {"backward": "CUDA error: device-side assert triggered"}
        """The ops that report an assert, besides those that wait for the device."""
        self.asserted = self.capturing = self._inside = False
        self.sync_debug_mode = 0
        self.free = CAPACITY
        self.reads_after_assert = 0
        """Copies to the host that were tried once an assert had been reported."""
        self._reported = False

    def install(self, monkeypatch):
        for name, replacement in {
            "device": property(self._device_of),
            "to": lambda tensor, *args, **kwargs: self._to(tensor, *args, **kwargs),
            "cuda": lambda tensor, *_, **__: self._to(tensor, GPU),
            "cpu": lambda tensor: self._to(tensor, "cpu"),
        }.items():
            monkeypatch.setattr(torch.Tensor, name, replacement)
        monkeypatch.setattr(torch.cuda, "synchronize", self._wait)
        monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", self._is_capturing)
        monkeypatch.setattr(torch.cuda, "get_sync_debug_mode", lambda: self.sync_debug_mode)

    def _device_of(self, tensor):
        return GPU if _is_on_gpu(tensor) and not self._inside else _REAL["device"].__get__(tensor)

    def _is_capturing(self):
        if self._reported:
            self._wait()
        return self.capturing

    def _wait(self):
        if self.asserted:
            self._reported = True
            raise torch.AcceleratorError("CUDA error: device-side assert triggered")
        if self.capturing or self.sync_debug_mode == 2:
            self.capturing = False  # the graph is spoiled
            raise RuntimeError("the device may not be waited for now")
        if self.sync_debug_mode:
            warnings.warn("the device was waited for", stacklevel=1)

    def _to(self, tensor, *args, copy=False, **kwargs):
        if self._inside:
            return _REAL["to"](tensor, *args, copy=copy, **kwargs)
        with torch._C.DisableTorchFunction():
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            was_there = _is_on_gpu(tensor)
            goes_there = was_there if device is None else device.type == "cuda" or any(map(_is_on_gpu, _tensors(args)))
            if was_there != goes_there:
                self.reads_after_assert += was_there and self._reported
                self._wait()
            result = _REAL["to"](tensor, "cpu", dtype, copy=copy or was_there != goes_there)
        return _on_gpu(result) if goes_there else result

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        tensors = _tensors(args, kwargs)
        made_there = str(kwargs.get("device")).startswith("cuda") and name != "_parse_to"
        if name in _MAY_MIX_DEVICES or not (made_there or any(map(_is_on_gpu, tensors))):
            return function(*args, **kwargs)
        if made_there:
            kwargs["device"] = "cpu"
        else:
            self._check(name, tensors)
        with self._running():
            try:
                return _on_gpu(function(*args, **kwargs))
            except (IndexError, RuntimeError) as error:
                if not any(words in str(error) for words in _OF_VALUES):
                    raise
            self.asserted = True
            return _on_gpu(function(*tree_map(_zeroed, args), **tree_map(_zeroed, kwargs)))

    def _check(self, name, tensors):
        takes_host_indices = name in ("__getitem__", "__setitem__") and _is_on_gpu(tensors[0])
        if not takes_host_indices and any(tensor.dim() and not _is_on_gpu(tensor) for tensor in tensors):
            raise RuntimeError("the tensors are on two devices, cuda:0 and cpu")
        if name in _READS:
            self._wait()
        if name in ("numpy", "__array__"):
            raise TypeError("a tensor on cuda:0 is no NumPy array")
        if self.asserted and name in self.raises_at:
            self._reported = True
            raise torch.AcceleratorError(self.raises_at[name])
        if name in _BROADCASTS:
            asked = math.prod(torch.broadcast_shapes(*(tensor.shape for tensor in tensors))) * tensors[0].itemsize
            if asked > self.free:
                raise torch.OutOfMemoryError(
                    f"CUDA out of memory. Tried to allocate {asked / 2**30:.2f} GiB. "
                    f"GPU 0 has a total capacity of {CAPACITY / 2**30:.2f} GiB"
                )

    @contextlib.contextmanager
    def _running(self):
        """PyTorch's own code sees its tensors where they really are."""
        self._inside = True
        try:
            yield
        finally:
            self._inside = False
