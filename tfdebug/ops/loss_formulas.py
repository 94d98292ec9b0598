"""The losses, each written once for NumPy and CuPy arrays: NumPy's functions hand a CuPy array to CuPy's own."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tfdebug.core.errors import bad_argument
from tfdebug.ops import checks, dask
from tfdebug.ops.operands import Array, place

EPSILON = 1e-7
"""Keras keeps probabilities this far from 0 and 1."""

SPARSE = "sparse_categorical_crossentropy"

Formula = Callable[[Array, Array], Array]


def _mean(terms: Array) -> Array:
    return terms.sum(axis=-1, keepdims=True)[..., 0] / terms.dtype.type(terms.shape[-1])


def _sum(terms: Array) -> Array:
    return terms.sum(axis=-1, keepdims=True)


def _clipped(probabilities: Array) -> Array:
    return probabilities.clip(EPSILON, 1 - EPSILON)


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True) if logits.size else logits
    return shifted - np.log(_sum(np.exp(shifted)))


def _pick(rows: Array, labels: Array) -> Array:
    return np.take_along_axis(rows, labels, axis=-1)


def _squared_error(target: Array, prediction: Array) -> Array:
    return _mean(np.square(target - prediction))


def _absolute_error(target: Array, prediction: Array) -> Array:
    return _mean(np.abs(target - prediction))


def _binary(target: Array, probabilities: Array) -> Array:
    clipped = _clipped(probabilities)
    return -_mean(target * np.log(clipped) + (1 - target) * np.log(1 - clipped))


def _binary_from_logits(target: Array, logits: Array) -> Array:
    return _mean(np.maximum(logits, 0) - logits * target + np.log1p(np.exp(-np.abs(logits))))


def _categorical(target: Array, probabilities: Array) -> Array:
    return -_sum(target * np.log(_clipped(probabilities / _sum(probabilities))))[..., 0]


def _categorical_from_logits(target: Array, logits: Array) -> Array:
    return -_sum(target * _log_softmax(logits))[..., 0]


def _sparse(labels: Array, probabilities: Array) -> Array:
    clipped = _clipped(probabilities)
    return -np.log(_pick(clipped, labels) / _sum(clipped))[..., 0]


def _sparse_from_logits(labels: Array, logits: Array) -> Array:
    return -_pick(_log_softmax(logits), labels)[..., 0]


_FORMULAS: dict[tuple[str, bool], Formula] = {
    ("mean_squared_error", False): _squared_error,
    ("mean_absolute_error", False): _absolute_error,
    ("binary_crossentropy", False): _binary,
    ("binary_crossentropy", True): _binary_from_logits,
    ("categorical_crossentropy", False): _categorical,
    ("categorical_crossentropy", True): _categorical_from_logits,
    (SPARSE, False): _sparse,
    (SPARSE, True): _sparse_from_logits,
}


def _in_precision(formula: Formula, sparse: bool, dtype: np.dtype[Any], target: Array, prediction: Array) -> Array:
    """Half precision is widened for the arithmetic: 1 - EPSILON is 1 there."""
    working = dtype if dtype.itemsize >= 4 else np.dtype(np.float32)
    # In row-major order a row is summed the same way whatever the inputs' layout.
    target = target.astype(np.intp if sparse else working, order="C", copy=False)
    return formula(target, prediction.astype(working, order="C", copy=False)).astype(dtype, copy=False)


def _are_class_ids(labels: Array, classes: int) -> bool:
    fits = (labels >= 0) & (labels < np.int64(classes))
    return bool((fits if labels.dtype.kind in "iub" else fits & (labels == np.floor(labels))).all())


def compute(name: str, y_true: Any, y_pred: Any, from_logits: bool, device: str | None) -> Array:
    if from_logits not in (False, True):
        raise bad_argument(name, f"`from_logits` is {from_logits!r}, but must be True or False")
    if dask.is_lazy(y_true) or dask.is_lazy(y_pred):
        advice = "Call `.compute()` first, or apply the loss to each chunk with `map_blocks`."
        raise bad_argument(name, "the losses do not take Dask arrays", advice)
    operands = place((y_true, y_pred), checks.LOSS_NAMES.__getitem__, name, None, device)
    dtype = checks.loss(operands.signature, name)
    target, prediction = operands.arrays
    with operands.on_device:
        if name == SPARSE and not _are_class_ids(target, prediction.shape[-1]):
            labels = operands.backend.to_host(target)
            checks.labels(operands.signature, name, labels if labels.dtype.kind in "iu" else labels.astype(float))
        if target.ndim < prediction.ndim:
            target = target[..., None]
        formula = partial(_in_precision, _FORMULAS[name, bool(from_logits)], name == SPARSE, dtype)
        return operands.backend.per_sample(formula, target, prediction)
