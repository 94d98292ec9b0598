"""Joins what a rule predicted, which has the history, with what was observed, which is the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tfdebug.core.facts import Fact, Layer, Opaque, Tensor
from tfdebug.infer.sizes import Size, sizes_in, tensors_in
from tfdebug.infer.symbols import Method, Stream

if TYPE_CHECKING:
    from tfdebug.infer.graph import Node

MOST_SIZES_IN_A_LIST = 64
"""A longer list of integers is data, and its items get no history."""


MOST_VALUES_KEPT = 256
"""Labels and indices that passed their check are kept, to check a fix against, only if they are this few."""


def is_size(fact: Fact) -> bool:
    return isinstance(fact, int) and not isinstance(fact, bool)


def _is_shape_tensor(predicted: Fact, observed: Fact) -> bool:
    """`tf.shape(x)` and its items are tensors, but are followed as the sizes that they hold."""
    if not (isinstance(observed, Tensor) and observed.framework == "tensorflow" and observed.is_integer):
        return False
    if isinstance(predicted, tuple):
        return observed.shape == (len(predicted),) and all(size is None or is_size(size) for size in predicted)
    return is_size(predicted) and observed.shape == ()


def _is_view(predicted: Fact, observed: Fact) -> bool:
    """`reversed(skips)` and `params.items()` are followed as the lists that they run over."""
    views = ("reversed", "list_reverseiterator", "dict_items", "dict_keys", "dict_values")
    return isinstance(predicted, list) and isinstance(observed, Opaque) and observed.type_name in views


def agrees(predicted: Fact, observed: Fact) -> bool:
    """Whether both can be facts of the same value."""
    if isinstance(predicted, Method | Stream) or _is_view(predicted, observed):
        return isinstance(observed, Opaque)
    if isinstance(observed, Tensor):
        if not isinstance(predicted, Tensor):
            return _is_shape_tensor(predicted, observed)
        pairs = zip(predicted.shape, observed.shape, strict=False)
        return predicted.rank == observed.rank and all(a == b or None in (a, b) for a, b in pairs)
    if isinstance(observed, Layer | Opaque):
        return type(predicted) is type(observed) and predicted.identity in (0, observed.identity)
    if isinstance(observed, tuple | list):
        same_length = isinstance(predicted, tuple | list) and len(predicted) == len(observed)
        return same_length and all(map(agrees, predicted, observed))
    if isinstance(observed, dict):
        same_keys = isinstance(predicted, dict) and predicted.keys() == observed.keys()
        return same_keys and all(agrees(predicted[key], item) for key, item in observed.items())
    return isinstance(observed, float) or bool(predicted == observed)


def merge(predicted: Fact, observed: Fact) -> Fact:
    """The observed fact, with the predicted sizes wherever they are equal."""
    if isinstance(observed, Tensor):
        if isinstance(predicted, Tensor) and predicted.rank == observed.rank:
            shape = tuple(map(_merge_size, predicted.shape, observed.shape))
            return replace(observed, shape=shape, activation=predicted.activation or observed.activation)
        return predicted if _is_shape_tensor(predicted, observed) else observed
    if is_size(observed):
        return predicted if is_size(predicted) and predicted == observed else observed
    if isinstance(observed, tuple | list):
        if is_size(predicted):  # a kernel size of 3 is stored as (3, 3)
            return type(observed)(merge(predicted, item) for item in observed)
        if isinstance(predicted, tuple | list) and len(predicted) == len(observed):
            return type(observed)(map(merge, predicted, observed))
    elif isinstance(observed, dict) and isinstance(predicted, dict):
        return {key: merge(predicted.get(key), item) for key, item in observed.items()}
    elif isinstance(observed, Layer) and isinstance(predicted, Layer):
        return replace(observed, config=merge(predicted.config, observed.config))
    elif (isinstance(predicted, Method | Stream) and type(observed) is Opaque) or _is_view(predicted, observed):
        return predicted
    return observed


def _merge_size(predicted: int | None, observed: int | None) -> int | None:
    if observed is None or predicted == observed:
        return observed if observed is None else predicted
    return Size(observed, None, (predicted,)) if isinstance(predicted, Size) and predicted.node else observed


def match_sizes(observed: Fact, inputs: Sequence[Fact]) -> Fact:
    """Passes history through an op that has no rule: an axis continues an input's size that equals it."""
    if isinstance(observed, tuple | list) and len(observed) <= MOST_SIZES_IN_A_LIST:
        return type(observed)(match_sizes(item, inputs) for item in observed)
    if isinstance(observed, dict):
        return {key: match_sizes(item, inputs) for key, item in observed.items()}
    if isinstance(observed, Layer) and all(map(is_size, inputs[-1:])):
        return _match_settings(observed, inputs)
    if not isinstance(observed, Tensor) or all(isinstance(size, Size) and size.node for size in observed.shape):
        return observed
    tensors = [tensor for fact in inputs for tensor in tensors_in(fact)][:MOST_SIZES_IN_A_LIST]
    unused = [size for fact in (*tensors, *inputs) for size in sizes_in(fact) if size.node]
    shape = list(observed.shape)
    for axis, size in enumerate(shape):
        if size is None or isinstance(size, Size):
            continue
        in_place = [t.shape[axis] for t in tensors if t.rank > axis and isinstance(t.shape[axis], Size)]
        # A 1 elsewhere is more likely an axis number or a new axis than the same axis.
        match = next((other for other in in_place + (unused if size > 1 else []) if other == size), size)
        shape[axis], unused = match, [other for other in unused if other is not match]
    return replace(observed, shape=tuple(shape))


def _match_settings(layer: Layer, inputs: Sequence[Fact]) -> Layer:
    """A library builds its layers from a config. A setting is followed only to the one number that equals it."""
    config = dict(layer.config)
    for key, setting in config.items():
        equal = [fact for fact in inputs if isinstance(fact, Size) and type(setting) is int and fact == setting > 1]
        config[key] = equal[0] if len(equal) == 1 else setting
    return replace(layer, config=config)


def without_large_values(fact: Fact) -> Fact:
    if isinstance(fact, Tensor) and fact.values is not None and fact.values.size > MOST_VALUES_KEPT:
        return replace(fact, values=None)
    if isinstance(fact, tuple | list) and any(tensor.values is not None for tensor in tensors_in(fact)):
        return type(fact)(map(without_large_values, fact))
    return {key: without_large_values(item) for key, item in fact.items()} if isinstance(fact, dict) else fact


def place(fact: Fact, node: Node) -> Fact:
    """Marks every size that has no history yet as made by `node`."""
    if isinstance(fact, Size):
        fact.node = fact.node or node
    elif is_size(fact):
        return Size(fact, node)
    elif isinstance(fact, Tensor):
        if not all(size is None or (isinstance(size, Size) and size.node) for size in fact.shape):
            return replace(fact, shape=place(fact.shape, node))
    elif isinstance(fact, tuple | list):
        if len(fact) <= MOST_SIZES_IN_A_LIST or not is_size(fact[0]):
            return (list if isinstance(fact, list) else tuple)(place(item, node) for item in fact)
    elif isinstance(fact, dict):
        return {key: place(item, node) for key, item in fact.items()}
    elif isinstance(fact, Layer):
        return replace(fact, config=place(fact.config, node))
    return fact


def patch(recorded: Fact, before: Fact, after: Fact) -> Fact:
    """Carries a change in the prediction over to the recorded fact, keeping what only observation knew."""
    if isinstance(recorded, Layer) and isinstance(before, Layer) and isinstance(after, Layer):
        if before.kind != after.kind:
            return after
        changes = {
            key: patch(recorded.config.get(key), before.config.get(key), item)
            for key, item in after.config.items()
            if item != before.config.get(key)
        }
        return replace(recorded, config=recorded.config | changes)
    if isinstance(recorded, Tensor) and isinstance(before, Tensor) and isinstance(after, Tensor):
        shape = after.shape
        if shape and before.shape and recorded.shape and shape[0] == before.shape[0]:
            shape = (recorded.shape[0], *shape[1:])  # a short last batch stays short
        dtype = recorded.dtype if after.dtype in (None, before.dtype) else after.dtype
        values = after.values
        if values is None and recorded.values is not None and _squeezed(shape) == _squeezed(recorded.shape):
            values = recorded.values.reshape([size or 0 for size in shape])
        return replace(after, shape=shape, dtype=dtype, values=values)
    if all(isinstance(fact, tuple | list) and len(fact) == len(after) for fact in (after, recorded, before)):
        return type(after)(map(patch, recorded, before, after))
    if all(isinstance(fact, dict) and fact.keys() == after.keys() for fact in (after, recorded, before)):
        return {key: patch(recorded[key], before[key], item) for key, item in after.items()}
    return after


def _squeezed(shape: Sequence[int | None]) -> list[int | None]:
    return [size for size in shape if size != 1]
