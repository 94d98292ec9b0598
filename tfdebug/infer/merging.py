"""Joins what a rule predicted, which has the history, with what was observed, which is the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from tfdebug.core.facts import AS_PREDICTED, UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.shared_facts import distinct, each
from tfdebug.infer.repeats import as_row
from tfdebug.infer.sizes import Size, sizes_in, tensors_in
from tfdebug.infer.symbols import Method, Repeated, Stream, Symbol
from tfdebug.libraries import registry
from tfdebug.rules.axes import same_shape

if TYPE_CHECKING:
    from tfdebug.infer.graph import Node

MOST_SIZES_IN_A_LIST = 64
"""A longer list of integers is data, and its items get no history."""

MOST_SIZES_MATCHED = 512
"""Of its inputs' sizes, that the axes of a result without a rule are compared with."""

MOST_ITEMS_KEPT = 4
"""A longer list of like tensors that a loop filled is kept as one of them and a count."""

MOST_VALUES_KEPT = 256
"""Labels and indices that passed their check are kept, to check a fix against, only if they are this few."""

_PLAIN = frozenset((int, Size, float, bool, str, type(None)))
"""Most facts are of these classes, which are told apart from the rest at once."""


def is_size(fact: Fact) -> bool:
    return isinstance(fact, int) and not isinstance(fact, bool)


def _is_shape_tensor(predicted: Fact, observed: Fact) -> bool:
    """In some libraries a shape and its items are tensors. They are followed as the sizes that they hold."""
    if not (isinstance(observed, Tensor) and observed.is_integer and observed.framework in registry.ADAPTERS):
        return False
    if not registry.adapter(observed.framework).shapes_are_tensors:
        return False
    if isinstance(predicted, tuple):
        return observed.shape == (len(predicted),) and all(size is None or is_size(size) for size in predicted)
    return is_size(predicted) and observed.shape == ()


def _is_view(predicted: Fact, observed: Fact) -> bool:
    """`reversed(skips)` and `params.items()` are followed as the lists that they run over."""
    views = ("reversed", "list_reverseiterator", "dict_items", "dict_keys", "dict_values")
    return isinstance(predicted, list) and isinstance(observed, Opaque) and observed.type_name in views


def _example(predicted: Fact, observed: Fact) -> Fact:
    """For a list of which only some turns of its loop were followed: the item that stands for the others."""
    is_long = isinstance(observed, Opaque) and observed.type_name == "list"
    if isinstance(predicted, Repeated):
        return predicted.item if is_long or isinstance(observed, list | tuple) else None
    if not isinstance(predicted, list) or not predicted or not isinstance(predicted[0], Tensor):
        return None
    return predicted[0] if is_long or (isinstance(observed, list) and len(observed) > len(predicted)) else None


def agrees(predicted: Fact, observed: Fact) -> bool:
    """Whether both can be facts of the same value."""
    if predicted is UNSEEN:
        return not isinstance(observed, Tensor | Layer)
    if type(predicted) in _PLAIN and type(observed) in _PLAIN:
        return isinstance(observed, float) or bool(predicted == observed)
    if isinstance(predicted, Method | Stream) or _is_view(predicted, observed):
        return isinstance(observed, Opaque)
    if isinstance(observed, Repeated):
        return _may_be_repeated(predicted, observed)
    if (example := _example(predicted, observed)) is not None:
        first = observed[0] if isinstance(observed, list | tuple) and observed else None
        return not isinstance(first, Tensor) or is_compatible(example, first)
    if isinstance(observed, Tensor):
        if not isinstance(predicted, Tensor):
            return _is_shape_tensor(predicted, observed)
        return same_shape(predicted.shape, observed.shape)
    if isinstance(observed, Layer | Opaque):
        is_alike = isinstance(predicted, type(observed)) or (type(observed) is Symbol and type(predicted) is Opaque)
        return is_alike and (predicted.identity <= 0 or predicted.identity == observed.identity)
    if isinstance(observed, tuple | list):
        same_length = isinstance(predicted, tuple | list) and len(predicted) == len(observed)
        return same_length and all(map(_may_be, predicted, observed))
    if isinstance(observed, dict):
        same_keys = isinstance(predicted, dict) and predicted.keys() == observed.keys()
        return same_keys and all(_may_be(predicted[key], item) for key, item in observed.items())
    return isinstance(observed, float) or bool(predicted == observed)


def _may_be_repeated(predicted: Fact, observed: Repeated) -> bool:
    example = _first_item(predicted)
    return example is not None and (observed.item.framework == "python" or _may_be(example, observed.item))


def _first_item(fact: Fact) -> Fact:
    if isinstance(fact, Repeated):
        return fact.item
    return fact[0] if isinstance(fact, list) and fact else None


def _may_be(predicted: Fact, observed: Fact) -> bool:
    return predicted is UNSEEN or agrees(predicted, observed)


def is_a_shorter_batch(predicted: Fact, observed: Fact) -> bool:
    """Whether it has fewer samples than were predicted, and is otherwise the same."""
    full, seen = list(tensors_in(predicted)), list(tensors_in(observed))
    if not full or len(full) != len(seen):
        return False
    for one, other in zip(full, seen, strict=True):
        if not one.rank or not other.rank or one.shape[1:] != other.shape[1:]:
            return False
        if not 0 < (other.shape[0] or 0) < (one.shape[0] or 0):
            return False
    return True


def is_compatible(predicted: Fact, observed: Fact) -> bool:
    """Whether an object that was found later is still as it was predicted to be."""
    if isinstance(predicted, Layer) and isinstance(observed, Layer):
        shared = predicted.config.keys() & observed.config.keys()
        return all(_is_same_setting(predicted.config[key], observed.config[key]) for key in shared)
    if isinstance(predicted, Opaque) and predicted.identity <= 0:
        return True
    has_grown = isinstance(predicted, list) and not (isinstance(observed, list) and len(observed) == len(predicted))
    return not has_grown and agrees(predicted, observed)


def _is_same_setting(before: Fact, now: Fact) -> bool:
    """A library stores most settings in its own form, so only sizes and lists of layers are compared."""
    if is_size(before) and is_size(now):
        return bool(before == now)
    if not isinstance(before, tuple | list) or not isinstance(now, tuple | list):
        return True
    if not any(isinstance(part, Layer | Opaque) for part in (*before, *now)):
        return True
    return len(before) == len(now) and all(map(is_compatible, before, now))


def merge(predicted: Fact, observed: Fact) -> Fact:
    """The observed fact, with the predicted sizes wherever they are equal."""
    if observed is AS_PREDICTED:
        return predicted
    if isinstance(observed, Tensor):
        if isinstance(predicted, Tensor) and predicted.rank == observed.rank:
            shape = tuple(map(_merge_size, predicted.shape, observed.shape))
            return observed.reshaped(shape, predicted.activation)
        return predicted if _is_shape_tensor(predicted, observed) else observed
    if is_size(observed):
        return predicted if is_size(predicted) and predicted == observed else observed
    if isinstance(observed, Repeated):
        length = merge(getattr(predicted, "length", None), observed.length)
        return Repeated(merge(as_row(_first_item(predicted)), observed.item), length)
    if (example := _example(predicted, observed)) is not None:
        return _merge_repeated(example, getattr(predicted, "length", None), observed)
    if isinstance(observed, tuple | list):
        if is_size(predicted):  # a kernel size of 3 is stored as (3, 3)
            return type(observed)(merge(predicted, item) for item in observed)
        if isinstance(predicted, tuple | list) and len(predicted) == len(observed):
            return type(observed)(map(merge, predicted, observed))
    elif isinstance(observed, dict) and isinstance(predicted, dict):
        return {key: merge(predicted.get(key, UNSEEN), item) for key, item in observed.items()}
    elif isinstance(observed, Layer) and isinstance(predicted, Layer):
        return replace(observed, config=merge(predicted.config, observed.config))
    elif (isinstance(predicted, Method | Stream) and type(observed) is Opaque) or _is_view(predicted, observed):
        return predicted
    return observed


def _merge_repeated(example: Fact, length: int | None, observed: Fact) -> Fact:
    if isinstance(observed, Opaque):
        return Repeated(example, length)
    is_uniform = len(observed) > MOST_ITEMS_KEPT and all(item == observed[0] for item in observed)
    if is_uniform and isinstance(observed[0], Tensor) and observed[0].values is None:
        return Repeated(merge(example, observed[0]), length if length == len(observed) else len(observed))
    items = each(partial(merge, example), observed)
    return items if isinstance(observed, list) else tuple(items)


def _merge_size(predicted: int | None, observed: int | None) -> int | None:
    if observed is None or predicted == observed:
        return observed if observed is None else predicted
    return Size(observed, None, (predicted,)) if isinstance(predicted, Size) and predicted.node else observed


def match_sizes(observed: Fact, inputs: Sequence[Fact]) -> Fact:
    """Passes history through an op that has no rule: an axis continues an input's size that equals it."""
    if type(observed) in _PLAIN:
        return observed
    if isinstance(observed, tuple | list) and len(observed) <= MOST_SIZES_IN_A_LIST:
        return type(observed)(match_sizes(item, inputs) for item in observed)
    if isinstance(observed, dict):
        return {key: match_sizes(item, inputs) for key, item in observed.items()}
    if isinstance(observed, Layer) and all(map(is_size, inputs[-1:])):
        return _match_settings(observed, inputs)
    if not isinstance(observed, Tensor) or all(size is None or isinstance(size, Size) for size in observed.shape):
        return observed
    tensors = list(islice(tensors_in(inputs), MOST_SIZES_IN_A_LIST))
    unused = [size for size in islice(sizes_in([*tensors, *inputs]), MOST_SIZES_MATCHED) if size.node]
    unused = [size for size in unused if not any(size is kept for kept in observed.shape)]
    shape = list(observed.shape)
    for axis, size in enumerate(shape):
        if size is None or isinstance(size, Size):
            continue
        in_place = [t.shape[axis] for t in tensors if t.rank > axis and isinstance(t.shape[axis], Size)]
        # A 1 elsewhere is more likely an axis number or a new axis than the same axis.
        match = next((other for other in in_place + (unused if size > 1 else []) if other == size), size)
        shape[axis], unused = match, [other for other in unused if other is not match]
    return observed.reshaped(tuple(shape))


def _match_settings(layer: Layer, inputs: Sequence[Fact]) -> Layer:
    """A library builds its layers from a config. A setting is followed only to the one number that equals it."""
    config = dict(layer.config)
    for key, setting in config.items():
        equal = [fact for fact in inputs if isinstance(fact, Size) and type(setting) is int and fact == setting > 1]
        config[key] = equal[0] if len(equal) == 1 else setting
    return replace(layer, config=config)


def without_large_values(fact: Fact) -> Fact:
    if type(fact) in _PLAIN:
        return fact
    if isinstance(fact, Tensor) and fact.values is not None and fact.values.size > MOST_VALUES_KEPT:
        return replace(fact, values=None)
    if isinstance(fact, tuple | list) and any(tensor.values is not None for tensor in tensors_in(distinct(fact))):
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
            return fact.reshaped(place(fact.shape, node))
    elif isinstance(fact, tuple | list):
        if len(fact) <= MOST_SIZES_IN_A_LIST or not is_size(fact[0]):
            items = each(lambda item: place(item, node), fact)
            return items if isinstance(fact, list) else tuple(items)
    elif isinstance(fact, dict):
        return {key: place(item, node) for key, item in fact.items()}
    elif isinstance(fact, Layer):
        return replace(fact, config=place(fact.config, node))
    elif isinstance(fact, Repeated):
        return Repeated(place(fact.item, node), place(fact.length, node))
    return fact
