"""Rows for datasets and loaders. They tell the shape of a batch without reading a sample."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.settings import Settings
from tfdebug.libraries.torch.tensors import require_no_arrays
from tfdebug.rules.data.collation import check_sample_counts, check_split
from tfdebug.rules.kinds import expect
from tfdebug.rules.layers.weights import layer_name

_TENSOR_DATASET = "torch.utils.data.TensorDataset"
SUBSET = "torch.utils.data.Subset"
LOADER = "torch.utils.data.DataLoader"


def _tensor_dataset(*tensors: Tensor) -> Layer:
    require_no_arrays("TensorDataset", tensors)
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


def length(data: Fact) -> Fact:
    """Of a loader only where it drops a short batch, since a list of its batches is taken to hold like ones."""
    if isinstance(data, Tensor) and data.rank:
        return expect(data.shape[0], int)
    config = Settings(expect(data, Layer))
    if data.kind == _TENSOR_DATASET and config["tensors"] and config["tensors"][0].rank:
        return expect(config["tensors"][0].shape[0], int)
    if data.kind == SUBSET:
        return expect(config["length"], int)
    if data.kind == LOADER and config.get("drop_last") is True and config.get("sampler") is None:
        return length(config["dataset"]) // config["batch_size"]
    raise NoVerdict("its items cannot be counted")


def _random_split(dataset: Fact, lengths: Sequence[int], generator: Fact = None) -> Fact:
    if isinstance(dataset, Layer) and sum(lengths) > 1:
        samples = Op(length).apply([dataset], {})
        if isinstance(samples, int):
            check_split(layer_name(dataset), samples, lengths, "random_split")
    if sum(lengths) <= 1:  # these are read as shares
        return UNSEEN
    return [Layer(SUBSET, "torch", {"dataset": dataset, "length": count}) for count in lengths]


FUNCTIONS: Table = {_TENSOR_DATASET: _tensor_dataset, "torch.utils.data.random_split": _random_split}

LAYERS: Table = {f"{_TENSOR_DATASET} {SUBSET} {LOADER}": lambda *_, **__: UNSEEN}
