"""Rows that make a tensor, or turn one into another dtype, onto another device or into a plain value."""

from __future__ import annotations

import re
from dataclasses import replace

from tfdebug.core.facts import ACCEPTED, UNSEEN, Device, Fact, Opaque, Tensor
from tfdebug.libraries import default_device
from tfdebug.libraries.base import Rule, Table
from tfdebug.rules.arguments import operand, packed, spread
from tfdebug.rules.arrays import creation, exports
from tfdebug.rules.arrays.containers import not_an_array
from tfdebug.rules.arrays.elementwise import cast, same_values
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.data.contents import require_no_text
from tfdebug.rules.data.model_data import check_numbers
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import category

TORCH = Dialect.TORCH

DTYPE_OF_METHOD = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "char": "int8",
    "byte": "uint8",
    "bool": "bool",
}

_DEVICE_NAME = re.compile(r"cpu|meta|(cuda|mps|xpu)(:\d+)?")


def _device(device: Fact) -> str | None:
    if device is None:
        return default_device.known()
    name = device.name if isinstance(device, Device) else device
    return name if isinstance(name, str) and _DEVICE_NAME.fullmatch(name) else None


def _moved(tensor: Tensor, device: Fact) -> Tensor:
    return tensor if device is None else replace(tensor, device=_device(device))


def destination(*targets: Fact, dtype: Fact = None, device: Fact = None, **_: Fact) -> dict[str, Fact]:
    """What the arguments of `.to(...)` change, of `dtype` and `device`."""
    changes: dict[str, Fact] = {}
    for target in (*targets, dtype, device):
        if isinstance(target, Tensor):
            changes |= {"dtype": target.dtype, "device": target.device}
        elif isinstance(target, str) and category(target) is not None:
            changes["dtype"] = target
        elif isinstance(target, Opaque) and not isinstance(target, Device):
            changes |= {"dtype": None, "device": None}
        elif target is not None and not isinstance(target, bool):
            changes["device"] = _device(target)
    return changes


def _to(input: Tensor, *targets: Fact, **options: Fact) -> Tensor:
    changes = destination(*targets, **options)
    return replace(cast(input, changes.get("dtype", input.dtype), TORCH), device=changes.get("device", input.device))


def _converter(dtype: str) -> Rule:
    return lambda input, **_: cast(input, dtype, TORCH)


def _sized(op: str) -> Rule:
    def row(*sizes: Fact, size: Fact = None, dtype: Fact = None, device: Fact = None, **_: Fact) -> Tensor:
        return creation.filled(op, packed(sizes) if size is None else size, dtype, TORCH, device=_device(device))

    return row


def _full(size: Fact, fill_value: Fact, *, dtype: Fact = None, device: Fact = None, **_: Fact) -> Tensor:
    return creation.filled("full", size, dtype, TORCH, fill=fill_value, device=_device(device))


def _like(input: Tensor, *_: Fact, dtype: Fact = None, device: Fact = None, **__: Fact) -> Tensor:
    return _moved(creation.like(input, dtype, TORCH), device)


def _new(input: Tensor, *sizes: Fact, size: Fact = None, dtype: Fact = None, device: Fact = None, **_: Fact) -> Tensor:
    return _moved(creation.like(input, dtype, TORCH, shape=packed(sizes) if size is None else size), device)


def _randint(*bounds: Fact, size: Fact = None, dtype: Fact = None, device: Fact = None, **_: Fact) -> Tensor:
    return _full(bounds[-1] if bounds and size is None else size, 0, dtype=dtype, device=device)


def _arange(start: Fact = 0, end: Fact = None, step: Fact = 1, *, dtype: Fact = None, device: Fact = None) -> Tensor:
    return creation.arange(start, end, step, dtype, TORCH, device=_device(device))


def _linspace(start: Fact, end: Fact, steps: Fact, *_: Fact, dtype: Fact = None, device: Fact = None) -> Tensor:
    return creation.linspace(start, end, steps, dtype, TORCH, device=_device(device))


def _tensor(data: Fact, dtype: Fact = None, device: Fact = None, **_: Fact) -> Tensor:
    if isinstance(data, Tensor) and data.framework in ("pandas", "scipy") and data.rank == 2:
        raise not_an_array(data.called("data"), "tensor", "of which PyTorch makes no tensor")
    if isinstance(data, Tensor) and data.framework == "numpy":
        require_no_text(data.called("data"), "tensor", "tensor")
        check_numbers([data.called("data")], "tensor")
    made = creation.array(data, dtype, TORCH, op="tensor")
    is_a_copy = isinstance(data, Tensor) and data.framework == TORCH
    return _moved(made, device if is_a_copy or device is not None else default_device.known())


def _from_numpy(ndarray: Fact) -> Tensor:
    if isinstance(ndarray, Tensor) and ndarray.framework == "pandas":
        raise not_an_array(ndarray.called("ndarray"), "from_numpy", "but `from_numpy` takes only a NumPy array")
    return _tensor(ndarray, device="cpu")


def _typed_tensor(dtype: str) -> Rule:
    """The old constructors read integers as sizes, and anything else as data."""

    def row(*args: Fact) -> Fact:
        if all(isinstance(size, int) for size in args):
            return creation.filled("Tensor", args or (0,), dtype, TORCH)
        # A tuple may have been a `torch.Size`, which is read as sizes too.
        return UNSEEN if isinstance(args[0], tuple) else _tensor(args[0], dtype)

    return row


def _normal(mean: Fact = 0.0, std: Fact = 1.0, size: Fact = None, *, dtype: Fact = None, **_: Fact) -> Tensor:
    return creation.sample("normal", [mean, std], size, dtype, TORCH)


def _multinomial(input: Tensor, num_samples: int, replacement: bool = False, generator: Fact = None) -> Fact:
    if input.rank not in (1, 2):
        advice = "Give it one row of chances for each draw, such as those of a sequence's last step."
        raise wrong_rank("multinomial", input.called("input"), "1 or 2", advice)
    return input.result((*input.shape[:-1], num_samples), "int64")


def _type(input: Tensor, dtype: Fact = None, **_: Fact) -> Fact:
    if dtype is None:
        return UNSEEN
    return cast(input, dtype, TORCH) if isinstance(dtype, str) else _to(input, UNSEEN)


def _item(input: Tensor) -> Fact:
    exports.require_one_element(input, "item", "Reduce it first, as with `.mean()`, or take all with `.tolist()`.")
    return ACCEPTED


SHARED: Table = {
    "bernoulli": lambda input, *_, **__: operand(input).result(),
    "multinomial": _multinomial,
    "diag": lambda input, diagonal=0: creation.diag(input, diagonal, TORCH),
}

FUNCTIONS: Table = {
    **{f"torch.{name}": _sized(name) for name in ("zeros", "ones", "empty", "rand", "randn")},
    **{f"torch.{name}_like": _like for name in ("zeros", "ones", "empty", "full", "rand", "randn", "randint")},
    **{
        f"torch.{name.title()}Tensor": _typed_tensor(DTYPE_OF_METHOD[name])
        for name in ("float", "double", "long", "int", "byte", "bool")
    },
    "torch.Tensor": _typed_tensor("float32"),
    "torch.full": _full,
    "torch.randint": _randint,
    "torch.randperm": lambda n, *, dtype=None, device=None, **_: _full((n,), 0, dtype=dtype, device=device),
    "torch.eye": lambda n, m=None, *, dtype=None, device=None, **_: creation.eye(
        n, m, dtype, TORCH, device=_device(device)
    ),
    "torch.arange": _arange,
    "torch.linspace torch.logspace": _linspace,
    "torch.normal": _normal,
    "torch.tensor torch.as_tensor": _tensor,
    "torch.from_numpy": _from_numpy,
    "torch.meshgrid": lambda *tensors, indexing="ij": creation.meshgrid(spread(tensors), indexing, TORCH),
    "torch.nn.Parameter torch.autograd.Variable": lambda data, *_, **__: same_values(data, TORCH),
}

METHODS: Table = {
    **{name: _converter(dtype) for name, dtype in DTYPE_OF_METHOD.items()},
    "to type_as": _to,
    "type": _type,
    "cpu": lambda input, **_: _to(input, "cpu"),
    "cuda": lambda input, *_, **__: _to(input, "cuda"),
    "new_zeros new_ones new_empty": _new,
    "new_full": lambda input, size, fill_value, **options: _new(input, size, **options),
    "new_tensor": lambda input, data, dtype=None, device=None, **_: _tensor(
        data, dtype or input.dtype or UNSEEN, device or input.device or UNSEEN
    ),
    "zero_ fill_ normal_ uniform_ bernoulli_ random_ fill_diagonal_": lambda input, *_, **__: input.result(),
    "numpy": lambda input, *, force=False: exports.to_numpy(input, moves=force),
    "item": _item,
}
