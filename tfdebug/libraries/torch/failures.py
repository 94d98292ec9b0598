"""Failures that only PyTorch's own dead frames can explain: a checkpoint, a batch, a gradient, a copy for NumPy."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.report import Finding, Shape
from tfdebug.core.violations import OddSample
from tfdebug.libraries.describe import describe
from tfdebug.libraries.torch.tensors import describe_tensor
from tfdebug.rules.arrays.gradients import wrong_gradient
from tfdebug.rules.data.checkpoints import compare_checkpoint, nested_checkpoint
from tfdebug.rules.data.collation import odd_sample, odd_sample_in_worker
from tfdebug.rules.devices import require_main_memory
from tfdebug.rules.dialects import Dialect

_LOAD = "load_state_dict"
_STACKING_FAILED = re.compile(r"not resizable|equal size")
_STACKED_SHAPE = re.compile(r"\[([\d, ]*)\] at entry")
_BAD_GRADIENT = re.compile(r"Function (\w+)Backward\d* .* at index (\d+) - got \[(.*?)\] .* with \[(.*?)\]")
"""The gradient is gone by the time that there is a frame, so the message is all that is left of its shape."""


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    torch = sys.modules["torch"]
    if frame.f_code is torch.Tensor.__array__.__code__:
        return _left_on_its_device(frame.f_locals["self"])
    if not isinstance(error, RuntimeError):
        return None
    if frame.f_code is torch.nn.Module.load_state_dict.__code__:
        return _checkpoint(frame.f_locals) if _raised_in(error) is frame.f_code else None
    if frame.f_code is torch.utils.data.default_collate.__code__:
        return _batch(frame)
    if frame.f_code is torch._utils.ExceptionWrapper.reraise.__code__:
        return _worker(frame.f_locals["self"].exc_msg)
    if frame.f_globals is vars(torch.autograd) and (found := _BAD_GRADIENT.search(str(error))):
        returned, wanted = (tuple(map(int, re.findall(r"\d+", sizes))) for sizes in found.groups()[2:])
        return wrong_gradient(found[1], int(found[2]), returned, wanted)
    return None


def _left_on_its_device(tensor: Any) -> Finding | None:
    """NumPy asked for its values, perhaps for scikit-learn, pandas or a plot."""
    described = describe_tensor(tensor)
    try:
        if described:
            require_main_memory(described.called("argument input"), "numpy")
    except ShapeError as error:
        return error.finding
    return None


def _raised_in(error: BaseException) -> CodeType | None:
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    return codes[-1] if codes else None


def _checkpoint(local: dict[str, Any]) -> Finding | None:
    """PyTorch's own lists say which keys are missing or spare, since hooks and old formats bear on that."""
    entries, strict = local["state_dict"], bool(local["strict"])
    missing, unexpected = set(local["missing_keys"]), set(local["unexpected_keys"])
    shapes = dict(_shapes(local["self"], ""))
    current = {key: shape for key, shape in shapes.items() if key in missing or _shape(entries.get(key)) is not None}
    for key, entry in entries.items():
        if (
            key in unexpected
            and isinstance(entry, dict)
            and any(_shape(value) is not None for value in dict.values(entry))
        ):
            return nested_checkpoint(key, [str(other) for other in entries if other != key], _LOAD)
    saved = {
        key: shape
        for key, entry in entries.items()
        if (key in current or key in unexpected) and (shape := _shape(entry)) is not None
    }
    return compare_checkpoint(saved, current, _LOAD, Dialect.TORCH, strict=strict)


def _shapes(module: Any, prefix: str) -> Iterator[tuple[str, Shape]]:
    """As `state_dict()` would list them, but without running its hooks."""
    state = vars(module)
    for name, tensor in (state["_parameters"] | state["_buffers"]).items():
        if (shape := _shape(tensor)) is not None:
            yield prefix + name, shape
    for name, child in state["_modules"].items():
        if child is not None:
            yield from _shapes(child, f"{prefix}{name}.")


def _shape(obj: object) -> Shape | None:
    tensor = describe_tensor(obj)
    return None if tensor is None else tensor.shape


def _batch(frame: FrameType) -> Finding | None:
    data, samples = sys.modules["torch"].utils.data, frame.f_locals["batch"]
    if type(samples) not in (list, tuple) or not samples:
        return None
    caller, indices = frame.f_back, None
    dataset: Any = None
    if caller is not None and caller.f_code is data._utils.fetch._MapDatasetFetcher.fetch.__code__:
        dataset, indices = caller.f_locals["self"].dataset, _integers(caller.f_locals["possibly_batched_index"])
    finding = odd_sample(
        [describe(sample) for sample in samples], indices if len(indices or ()) == len(samples) else None
    )
    odd = finding and finding.violated(OddSample)
    if finding and odd and (index := odd.sample) is not None and type(dataset) is data.Subset:
        while type(dataset) is data.Subset and (chosen := _integers(dataset.indices)):
            dataset, index = dataset.dataset, chosen[index]
        if type(dataset) is not data.Subset:
            finding.notes.append(f"The loader reads a subset. In the whole dataset it is sample {index}.")
    return finding


def _integers(indices: Any) -> list[int] | None:
    facts: list[Any] = [describe(index) for index in indices] if type(indices) in (list, tuple, range) else [None]
    return facts if all(type(fact) is int for fact in facts) else None


def _worker(printed: str) -> Finding | None:
    """All that is left of a worker's failure is its printed traceback, which tells where it failed."""
    innermost = printed.rpartition('\n  File "')[2]
    collate = sys.modules["torch"].utils.data._utils.collate.__file__
    message = innermost.rpartition("\nRuntimeError: ")[2]
    if not innermost.startswith(f'{collate}"') or not _STACKING_FAILED.search(message):
        return None
    shapes = [tuple(int(size) for size in re.findall(r"\d+", sizes)) for sizes in _STACKED_SHAPE.findall(message)]
    return odd_sample_in_worker(shapes if len(shapes) == 2 else [])
