"""Stand-ins for what runs the user's functions in a graph. `libraries/stand_ins.py` says how they are read."""

from __future__ import annotations

from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer
from tfdebug.libraries.stand_ins import on_facts
from tfdebug.libraries.tensorflow.data import DATASET, dataset_of


@on_facts
def as_arguments(dataset: Layer) -> Fact:
    element = dataset.config.get("element", UNSEEN)
    return element if isinstance(element, tuple) else (element,)


made_of = on_facts(dataset_of)


def map_dataset(self: Any, map_func: Any, *_: Any, **__: Any) -> Any:
    return made_of(map_func(*as_arguments(self)))


def for_layer(layer: Layer, method: str) -> Any:
    return map_dataset if (layer.kind, method) == (DATASET, "map") else None
