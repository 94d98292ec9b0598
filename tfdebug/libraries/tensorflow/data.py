"""`tf.data`. A dataset is a `Layer` whose config holds one `element`, and none is ever read."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.libraries.base import Describe, Table
from tfdebug.libraries.settings import Settings
from tfdebug.libraries.tensorflow.arrays import own
from tfdebug.rules.data.model_data import check_samples, leaves
from tfdebug.rules.kinds import expect

DATASET = "tensorflow.data.Dataset"


def describe_dataset(obj: Any, path: str, describe: Describe) -> Layer:
    return dataset_of(describe_spec(obj.element_spec))


def describe_spec(spec: Any) -> Fact:
    if isinstance(spec, dict):
        return {key: describe_spec(item) for key, item in spec.items()}
    if isinstance(spec, tuple):
        return tuple(describe_spec(item) for item in spec)
    if isinstance(spec, sys.modules["tensorflow"].TensorSpec) and spec.shape.rank is not None:
        return Tensor(tuple(spec.shape), spec.dtype.name, "tensorflow")
    return Opaque(type(spec).__name__)


def dataset_of(element: Fact) -> Layer:
    return Layer(DATASET, "tensorflow", {"element": element})


def _each(change: Callable[[Fact], Fact], element: Fact) -> Fact:
    """Tuples and dicts are structure. A list is a tensor."""
    if isinstance(element, dict):
        return {key: _each(change, item) for key, item in element.items()}
    if isinstance(element, tuple):
        return tuple(_each(change, item) for item in element)
    return UNSEEN if isinstance(element, Opaque) else change(element)


def _one_row(x: Tensor) -> Tensor:
    if not x.rank:
        raise NoVerdict("a single number has no rows")
    return x.result(x.shape[1:])


def _from_tensor_slices(tensors: Fact, name: Fact = None) -> Layer:
    whole = _each(own, tensors)
    check_samples([part for part in leaves(whole, "tensors") if isinstance(part, Tensor)], "from_tensor_slices")
    return dataset_of(_each(_one_row, whole))


def _batch(dataset: Layer, batch_size: Fact, drop_remainder: Fact = False, *_: Fact, **__: Fact) -> Layer:
    size = batch_size if drop_remainder is True and isinstance(batch_size, int) else None
    return dataset_of(_each(lambda x: x.result((size, *x.shape)), Settings(dataset)["element"]))


def _zip(*datasets: Fact, **options: Fact) -> Layer:
    given = options.get("datasets") or (datasets[0] if len(datasets) == 1 else datasets)
    return dataset_of(_each(lambda dataset: Settings(expect(dataset, Layer))["element"], given))


FUNCTIONS: Table = {
    f"{DATASET}.from_tensor_slices": _from_tensor_slices,
    f"{DATASET}.from_tensors": lambda tensors, name=None: dataset_of(_each(lambda x: own(x).result(), tensors)),
    f"{DATASET}.zip": _zip,
}

LAYERS: Table = {DATASET: lambda *_, **__: UNSEEN}

METHODS: Table = {
    "batch": _batch,
    "unbatch": lambda dataset, name=None: dataset_of(_each(_one_row, Settings(dataset)["element"])),
    "shuffle prefetch repeat take skip cache filter shard with_options": lambda dataset, *_, **__: dataset_of(
        Settings(dataset)["element"]
    ),
    "__iter__": lambda dataset: _each(lambda x: replace(x, name=""), Settings(dataset)["element"]),
}
