"""Stand-ins for the methods of a model that the user subclassed. `libraries/stand_ins.py` says how they are read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries import registry
from tfdebug.libraries.keras.calls import on_backend, with_config
from tfdebug.libraries.stand_ins import on_facts


def with_output(model: Layer, returned: Fact) -> Layer:
    """The model, once its own `call` has shown what no rule can work out."""
    return with_config(model, returned=returned)


@on_facts
def one_batch(x: Fact) -> Fact:
    if isinstance(x, Layer):
        element = x.config.get("element", UNSEEN)
        return element[0] if isinstance(element, tuple) and element else element
    if isinstance(x, Tensor):
        return replace(on_backend(x).result(), dtype="float32" if x.is_float else x.dtype)
    return type(x)(map(one_batch, x)) if isinstance(x, tuple | list) else UNSEEN


model_returning: Any = on_facts(with_output)


def fit(self: Any, x: Any = None, y: Any = None, **options: Any) -> Any:
    return model_returning(self, self(one_batch(x))).fit(x, y, **options)


def evaluate(self: Any, x: Any = None, y: Any = None, **options: Any) -> Any:
    return model_returning(self, self(one_batch(x))).evaluate(x, y, **options)


def predict(self: Any, x: Any, **options: Any) -> Any:
    return model_returning(self, self(one_batch(x))).predict(x, **options)


def for_layer(model: Layer, method: str) -> Any:
    is_subclassed = model.kind not in registry.rows("keras", "layers") and "own_steps" in model.config
    if not is_subclassed or model.config["own_steps"] or "returned" in model.config:
        return None
    return {"fit": fit, "evaluate": evaluate, "predict": predict}.get(method)
