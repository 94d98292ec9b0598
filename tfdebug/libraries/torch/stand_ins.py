"""Stand-ins for what runs the user's own modules and datasets. `libraries/stand_ins.py` says how they are read."""

from __future__ import annotations

from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.libraries import registry
from tfdebug.libraries.stand_ins import on_facts
from tfdebug.libraries.torch.data import LOADER, SUBSET

_DTYPE_OF_NUMBER = {bool: "bool", float: "float64"}


@on_facts
def collated(sample: Fact, size: Fact) -> Fact:
    if isinstance(sample, tuple | list):
        return [collated(part, size) for part in sample]
    if isinstance(sample, dict):
        return {key: collated(part, size) for key, part in sample.items()}
    if isinstance(sample, int | float):
        sample = Tensor((), _DTYPE_OF_NUMBER.get(type(sample), "int64"))
    if not isinstance(sample, Tensor) or not isinstance(size, int):
        return UNSEEN
    return Tensor((size, *sample.shape), sample.dtype, "torch", sample.device or "cpu")


def sequential(self: Any, input: Any) -> Any:
    for layer in self.args:
        input = layer(input)
    return input


def in_parallel(parallel: Any, *inputs: Any, **options: Any) -> Any:
    return parallel.module(*inputs, **options)


def batch_of_samples(self: Any) -> Any:
    return collated(self.dataset[0], self.batch_size)


@on_facts
def of_any_length(sample: Fact) -> Fact:
    """Samples that need a `collate_fn` mostly differ on their first axis, so one does not show the others'."""
    if isinstance(sample, Tensor):
        return sample.result((None, *sample.shape[1:])) if sample.rank else sample.result()
    if isinstance(sample, dict):
        return {key: of_any_length(part) for key, part in sample.items()}
    if isinstance(sample, tuple):
        return tuple(map(of_any_length, sample))
    if isinstance(sample, int | float):
        return Tensor((), _DTYPE_OF_NUMBER.get(type(sample), "int64"), "python")
    return UNSEEN


def batch_by_the_user(self: Any) -> Any:
    sample = of_any_length(self.dataset[0])
    return self.collate_fn([sample for _ in range(self.batch_size)])


def sample_of_subset(self: Any, index: Any) -> Any:
    return self.dataset[0]


def for_layer(layer: Layer, method: str) -> Any:
    is_a_call = method in ("__call__", "forward")
    if is_a_call and layer.kind == "torch.nn.Sequential" and not _has_rules(layer):
        return sequential
    if is_a_call and layer.kind == "torch.nn.DataParallel" and not _has_rules(layer.config.get("module")):
        return in_parallel
    if (layer.kind, method) == (LOADER, "__iter__") and layer.config.get("collate_fn"):
        return batch_by_the_user
    if (layer.kind, method) == (LOADER, "__iter__"):
        return (
            batch_of_samples if registry.rows("torch", "layer_methods")[method].apply([layer], {}) is UNSEEN else None
        )
    return sample_of_subset if (layer.kind, method) == (SUBSET, "__getitem__") else None


def _has_rules(layer: Fact) -> bool:
    if not isinstance(layer, Layer) or layer.kind not in registry.rows("torch", "layers"):
        return False
    children = layer.config.get("args", ())
    return isinstance(children, Opaque) or all(map(_has_rules, children))
