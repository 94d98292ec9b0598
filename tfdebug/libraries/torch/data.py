"""Rows for datasets and loaders. They tell the shape of a batch without reading a sample."""

from __future__ import annotations

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Table
from tfdebug.libraries.settings import Settings
from tfdebug.rules.data.collation import check_sample_counts

_TENSOR_DATASET = "torch.utils.data.TensorDataset"
SUBSET = "torch.utils.data.Subset"
LOADER = "torch.utils.data.DataLoader"


def _tensor_dataset(*tensors: Tensor) -> Layer:
    if tensors and all(tensor.framework == "torch" and tensor.rank for tensor in tensors):
        check_sample_counts(tensors, "TensorDataset")
    return Layer(_TENSOR_DATASET, "torch", {"tensors": tensors})


def first_batch(loader: Layer) -> Fact:
    if loader.kind != LOADER or Settings(loader).get("collate_fn") or Settings(loader).get("batch_sampler"):
        return UNSEEN
    return _batch(Settings(loader)["dataset"], Settings(loader)["batch_size"])


def _batch(dataset: Fact, size: int) -> Fact:
    if isinstance(dataset, Tensor) and dataset.rank:
        return Tensor(
            (_at_most(size, dataset.shape[0]), *dataset.shape[1:]), dataset.dtype, "torch", dataset.device or "cpu"
        )
    if not isinstance(dataset, Layer):
        raise NoVerdict("the dataset was not seen")
    if dataset.kind == SUBSET:
        return _batch(Settings(dataset)["dataset"], _at_most(size, Settings(dataset)["length"]))
    return [_batch(tensor, size) for tensor in Settings(dataset)["tensors"]]


def _at_most(size: int, length: int | None) -> int:
    return size if length is None or size <= length else length


FUNCTIONS: Table = {_TENSOR_DATASET: _tensor_dataset}

LAYERS: Table = {f"{_TENSOR_DATASET} {SUBSET} {LOADER}": lambda *_, **__: UNSEEN}
