"""PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Framework, Op, Rule, Table
from tfdebug.libraries.operators import operator_rows
from tfdebug.libraries.settings import with_usual_stride
from tfdebug.libraries.torch import (
    arithmetic,
    autograd,
    containers,
    creation,
    data,
    distributions,
    layers,
    losses,
    norms,
    parameters,
    sequences,
    shapes,
    spatial,
    stand_ins,
    unfolding,
)
from tfdebug.libraries.torch.failures import from_frame
from tfdebug.libraries.torch.snapshots import contents, describe_layer
from tfdebug.libraries.torch.tensors import describe_tensor, tensor_extremes, tensor_values, tensors_are_alike
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import bind
from tfdebug.rules.layers.weights import require_tensor

_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


def _wrapped(table: Table, wrap: Callable[[Rule], Rule]) -> Table:
    return {key: replace(row, rule=wrap(row.rule)) if isinstance(row, Op) else wrap(row) for key, row in table.items()}


def _with_numpy_keywords(rule: Rule) -> Rule:
    @wraps(rule)
    def row(*args: Fact, **keywords: Fact) -> Fact:
        return bind(rule, args, {_NUMPY_KEYWORDS.get(name, name): value for name, value in keywords.items()})

    return row


def _of_one_tensor(rule: Rule) -> Rule:
    @wraps(rule)
    def row(layer: Layer, *args: Fact, **keywords: Fact) -> Fact:
        input = next(iter((*args, *keywords.values())), UNSEEN)
        require_tensor(input, layer)
        return bind(rule, (layer, *args), keywords) if isinstance(input, Tensor) else UNSEEN

    return row


def _constructed(layer: Layer) -> Layer:
    return parameters.with_parameters(with_usual_stride(layer, "stride", "kernel_size"))


def _length(layer: Layer) -> Fact:
    return data.length(layer) if layer.kind.startswith("torch.utils.data.") else len(containers.children_of(layer))


_SHARED = _wrapped({**arithmetic.SHARED, **shapes.SHARED, **creation.SHARED}, _with_numpy_keywords)
"""Each is both a function of `torch` and a method of its tensors."""

FRAMEWORK = Framework(
    "torch",
    tensor=describe_tensor,
    values=tensor_values,
    extremes=tensor_extremes,
    are_alike=tensors_are_alike,
    functions={
        **{f"torch.{name}": row for names, row in _SHARED.items() for name in names.split()},
        **_wrapped({**arithmetic.FUNCTIONS, **shapes.FUNCTIONS}, _with_numpy_keywords),
        **creation.FUNCTIONS,
        **autograd.FUNCTIONS,
        **layers.FUNCTIONS,
        **spatial.FUNCTIONS,
        **norms.FUNCTIONS,
        **sequences.FUNCTIONS,
        **losses.FUNCTIONS,
        **data.FUNCTIONS,
        **distributions.FUNCTIONS,
        **containers.FUNCTIONS,
    },
    methods={
        **operator_rows(Dialect.TORCH),
        **_SHARED,
        **arithmetic.METHODS,
        **shapes.METHODS,
        **creation.METHODS,
        **autograd.METHODS,
    },
    attributes=shapes.ATTRIBUTES,
    layers={
        **_wrapped({**layers.OF_ONE_TENSOR, **spatial.LAYERS, **norms.LAYERS}, _of_one_tensor),
        **layers.LAYERS,
        **sequences.LAYERS,
        **losses.LAYERS,
        **data.LAYERS,
        **distributions.LAYERS,
    },
    layer_methods={
        **layers.LAYER_METHODS,
        **distributions.LAYER_METHODS,
        **containers.METHODS,
        "__iter__": data.first_batch,
        "__len__": _length,
    },
    layer=describe_layer,
    layer_entries=("forward", "_conv_forward", "__getitem__", "__iter__"),
    class_row=parameters.class_row,
    constructed=_constructed,
    from_frame=from_frame,
    contents=contents,
    stand_in=stand_ins.for_layer,
    layer_calls=unfolding.layer_calls,
    channels_first=True,
)
