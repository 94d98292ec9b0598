"""Failures inside TensorFlow's runtime, where no Python frame holds the operands.

The error's text gives the offending index or shapes. The graph or the dataset's spec says what they belong to.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries.conversions import may_excuse
from tfdebug.libraries.describe import describe
from tfdebug.libraries.tensorflow.data import describe_spec
from tfdebug.libraries.tensorflow.paths import TF
from tfdebug.rules.arrays.gather import embedding
from tfdebug.rules.axes import same_shape
from tfdebug.rules.data.collation import odd_sample
from tfdebug.rules.data.model_data import leaves
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import require_same_dtype
from tfdebug.rules.losses.apply import apply_loss

_SHAPE = re.compile(r"\[([\d,]*)\]")
_INDEX = re.compile(r"indices\[[\d,]*\] = (-?\d+)")
_LABELS = re.compile(r"values:((?: -?\d+)+)")


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    if frame.f_code.co_name == "binary_op_wrapper" and str(frame.f_globals.get("__name__")).startswith("tensorflow."):
        return _two_dtypes(frame.f_locals)
    if not isinstance(error, sys.modules["tensorflow"].errors.InvalidArgumentError):
        return None
    owner, text = frame.f_locals.get("self"), str(vars(error).get("_message", ""))
    if not str(frame.f_globals.get("__name__")).startswith("tensorflow.") or owner is None:
        return None
    if frame.f_code.co_name in ("_next_internal", "get_next_as_optional"):
        return _unequal_elements(owner.element_spec, text)
    for op in _operations(owner.graph) if frame.f_code.co_name == "_call_flat" else ():
        if f"node {op.name}}}" not in text:
            continue
        if op.type == "SparseSoftmaxCrossEntropyWithLogits":
            return _label_out_of_range(op, text)
        if op.type == "GatherV2" and "embedding" in op.name:
            return _id_out_of_range(op, text)
    return None


def _two_dtypes(local: dict[str, Any]) -> Finding | None:
    """An operator's row misses this where an operand is followed as a size, as the items of `tf.shape` are."""
    pair = [describe(local.get(name)) for name in "xy"]
    if not all(isinstance(each, Tensor) and each.framework == TF for each in pair):
        return None
    try:
        require_same_dtype("operator", [pair[0].called("argument left"), pair[1].called("argument right")], TF)
    except ShapeError as found:
        found.finding.library = TF.value
        found.finding.advice = ["Give both one dtype, with `tf.cast`."]
        return None if may_excuse(found.finding) else found.finding
    return None


def _operations(graph: Any) -> Iterator[Any]:
    yield from graph.get_operations()
    for function in graph._functions.values():
        if (inner := getattr(function, "graph", None)) is not None:
            yield from inner.get_operations()


def _unequal_elements(spec: Any, text: str) -> Finding | None:
    """Two shapes that make no batch, and that both fit a part of the dataset whose size is left open."""
    lines = (_SHAPE.findall(line) for line in text.splitlines() if "batch" in line)
    listed = next((found for found in lines if len(found) == 2), [])
    shapes = sorted(tuple(int(size) for size in sizes.split(",") if size) for sizes in listed)
    fitting = [
        part
        for part in leaves(describe_spec(spec), "element")
        if not isinstance(part, Tensor) or (part.rank and all(same_shape(part.shape[1:], shape) for shape in shapes))
    ]
    finding = odd_sample([Tensor(shape) for shape in shapes]) if shapes and fitting else None
    if finding is None:
        return None
    finding.operands.reverse()
    one, another = finding.operands
    one.name, another.name = "one element", "another"
    finding.op = "batch"
    finding.restate(None)
    finding.summary = f"one element of a batch has shape {one.shape}, but another has {another.shape}"
    finding.notes.append("TensorFlow does not say which elements they are, and the dataset was not read again.")
    finding.advice = ["Use `padded_batch` for sequences, or resize each element in a `map` before `batch`."]
    return finding


def _label_out_of_range(op: Any, text: str) -> Finding | None:
    listed, logits = _LABELS.search(text), op.inputs[0]
    if listed is None or logits.shape.rank != 2:
        return None
    values = np.array(listed[1].split(), dtype="int64")
    labels = Tensor(values.shape, "int64", values=values, name="labels")
    output = Tensor((len(values), logits.shape[1]), logits.dtype.name, "tensorflow", name="output")
    of_keras = "sparse_categorical_crossentropy" in op.name
    loss = "sparse_categorical_crossentropy" if of_keras else "sparse_softmax_cross_entropy_with_logits"
    try:
        apply_loss(loss, labels, output, Dialect.KERAS if of_keras else TF)
    except ShapeError as found:
        found.finding.notes[0] = f"In the batch that failed, {found.finding.notes[0].lower()}"
        return found.finding
    return None


def _id_out_of_range(op: Any, text: str) -> Finding | None:
    located, (table, ids) = _INDEX.search(text), op.inputs[:2]
    if located is None or table.shape.rank != 2 or ids.shape.rank is None:
        return None
    rows = Tensor(tuple(table.shape), table.dtype.name, "tensorflow", name="embeddings")
    one_id = Tensor((), ids.dtype.name, "tensorflow", values=np.array(int(located[1])), name="ids")
    try:
        embedding(rows, one_id, TF)
    except ShapeError as found:
        for operand in found.finding.operands:
            if operand.role == "indices":
                operand.shape = tuple(ids.shape)
        found.finding.notes = ["TensorFlow stopped at this id, so there may be larger ones."]
        found.finding.advice = ["Give the embedding one row more than the largest id, and keep the ids from 0 up."]
        return found.finding
    return None
