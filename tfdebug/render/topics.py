"""Which lesson teaches a finding's kind of mistake, and which widget shows it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import LossMisfit

WidgetName = Literal["gather", "concat", "add_n", "loss"]


class Lesson(NamedTuple):
    title: str
    file: str


LESSONS = {
    2: Lesson("Shapes and broadcasting", "02_shapes_and_broadcasting.ipynb"),
    3: Lesson("Concat and stack", "03_concat_and_stack.ipynb"),
    4: Lesson("gather_nd and strides", "04_gather_nd_and_strides.ipynb"),
    5: Lesson("Losses and targets", "05_losses_and_targets.ipynb"),
    6: Lesson("Debugging a Keras classifier", "06_keras_classifier.ipynb"),
    7: Lesson("Debugging PyTorch models", "07_pytorch_models.ipynb"),
    8: Lesson("Bugs that raise nothing", "08_silent_bugs.ipynb"),
    9: Lesson("On a GPU", "09_gpu.ipynb"),
}

_JOINS = {"concat", "stack", "vstack", "hstack", "dstack", "column_stack"}
_LOOKUPS = {"gather_nd", "gather", "take", "embedding", "index", "scatter", "one_hot"}
_SUMS = {"add_n", "add", "subtract", "multiply", "divide"}
_KERAS_CALLS = {"fit", "evaluate", "predict", "load_weights", "dense", "model"}
_TORCH_CALLS = {"load_state_dict", "collate"}
_MODEL_PARTS = {"linear", "conv", "pool", "attention", "batch_norm", "layer_norm"}


def lesson_for(finding: Finding) -> int:
    if finding.kind is Kind.DEVICE_MISMATCH:
        return 9
    if finding.kind is Kind.INDEX_OUT_OF_RANGE or finding.op in _LOOKUPS:
        return 4
    if finding.severity == "warning":
        return 8
    if finding.violated(LossMisfit) or finding.kind in (Kind.TARGET_ENCODING, Kind.LABEL_OUT_OF_RANGE):
        return 5
    if finding.op in _JOINS:
        return 3
    if finding.op in _KERAS_CALLS:
        return 6
    if finding.op in _TORCH_CALLS:
        return 7
    if finding.op in _MODEL_PARTS or any(operand.role in ("weight", "state") for operand in finding.operands):
        # Of the frameworks with layers, only PyTorch reports a device in this spelling.
        devices = [operand.device or "" for operand in finding.operands]
        if any(device == "cpu" or device.startswith(("cuda", "mps", "meta")) for device in devices):
            return 7
        # A layer's weight is named after the layer. A bare kernel, as in JAX, has no layer.
        if any(each.role == "expected" or (each.role == "weight" and "." in each.name) for each in finding.operands):
            return 6
    return 2


def widget_for_finding(finding: Finding) -> WidgetName | None:
    """The widget that can be filled from this finding alone, if any."""
    operands = finding.operands
    if len(operands) < 2 or finding.kind is Kind.DEVICE_MISMATCH or any(each.shape is None for each in operands):
        return None
    roles = {operand.role for operand in operands}
    if finding.violated(LossMisfit) and {"target", "prediction"} <= roles:
        return "loss"
    if {"source", "indices"} <= roles and finding.kind in (Kind.INDEX_OUT_OF_RANGE, Kind.INDEX_DEPTH):
        return "gather"
    if finding.op == "concat" and finding.kind in (Kind.DIM_MISMATCH, Kind.RANK_MISMATCH, Kind.AXIS_OUT_OF_RANGE):
        return "concat"
    return "add_n" if finding.op in _SUMS or finding.kind is Kind.SILENT_BROADCAST else None
