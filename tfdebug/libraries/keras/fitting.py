"""`fit`, `evaluate` and `predict`: the data against the model's inputs, outputs and losses."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import UNCHECKED, UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.report import Operand
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.keras.losses import judge
from tfdebug.libraries.keras.models import Run, match_inputs, model_name, run_model
from tfdebug.libraries.settings import Settings
from tfdebug.rules.data.model_data import check_numbers, check_samples, leaves, match_structure
from tfdebug.rules.losses.catalog import Loss, find_loss


def _fit(
    model: Layer,
    x: Fact = None,
    y: Fact = None,
    *_: Fact,
    validation_split: Fact = 0.0,
    validation_data: Fact = None,
    sample_weight: Fact = None,
    **__: Fact,
) -> Fact:
    cuts = bool(validation_split) and validation_data is None
    warnings = _check(model, "fit", "train_step", x, y, sample_weight, cuts_longer=cuts)
    if isinstance(validation_data, list | tuple) and 1 <= len(validation_data) <= 3:
        parts = [_named(part, f"validation_data[{position}]") for position, part in enumerate(validation_data)]
        warnings += _check(model, "fit", "test_step", *parts)
    elif validation_data is not None:
        warnings += _check(model, "fit", "test_step", validation_data)
    return _first(warnings) if warnings or _is_followed(model, x, y) else UNCHECKED


def _is_followed(model: Layer, x: Fact, y: Fact) -> bool:
    """Whether the data was followed as far as the loss."""
    from_dataset = is_dataset(x)
    x, y = unpacked(x)[:2] if from_dataset else (as_batches(x), y)
    if Settings(model).get("own_steps") or isinstance(y, Opaque):
        return False
    return isinstance(run_model(model, x, "fit", from_dataset=from_dataset).outputs, Tensor | list | dict)


def _evaluate(model: Layer, x: Fact = None, y: Fact = None, *_: Fact, sample_weight: Fact = None, **__: Fact) -> Fact:
    return _first(_check(model, "evaluate", "test_step", x, y, sample_weight))


def _on_batch(
    op: str, step: str, model: Layer, x: Fact, y: Fact = None, sample_weight: Fact = None, *_: Fact, **__: Fact
) -> Fact:
    return _first(_check(model, op, step, x, y, sample_weight))


def _predict(model: Layer, x: Fact, *_: Fact, **__: Fact) -> Fact:
    if {"predict", "predict_step"} & set(Settings(model).get("own_steps", ())):
        return UNSEEN
    from_dataset = is_dataset(x)
    x = unpacked(x)[0] if from_dataset else as_batches(x)
    match_inputs(model, x, "predict")
    if not from_dataset:
        check_samples(_tensors(x, "x"), "predict")
    run = run_model(model, x, "predict", from_dataset=from_dataset)
    if run.warning:
        raise run.warning
    if not isinstance(run.outputs, Tensor):
        return UNSEEN
    shape = (None, *run.outputs.shape[1:]) if from_dataset else run.outputs.shape
    return replace(run.outputs, shape=shape, framework="numpy", device=None)


def _first(warnings: list[ShapeError]) -> Fact:
    if warnings:
        raise warnings[0]
    return Opaque("metrics")


def _check(
    model: Layer, op: str, step: str, x: Fact, y: Fact = None, weights: Fact = None, *, cuts_longer: bool = False
) -> list[ShapeError]:
    """Raises the first error, and returns the warnings."""
    own = set(Settings(model).get("own_steps", ()))
    if op in own:
        return []
    from_dataset, warnings = is_dataset(x), []
    x, y, weights = unpacked(x) if from_dataset else map(as_batches, (x, y, weights))
    if step not in own:
        match_inputs(model, x, op)
    if not from_dataset and not _are_samples(y):
        try:
            arrays = [*_tensors(x, "x"), *_tensors(y, "y"), *_tensors(weights, "sample_weight")]
            check_samples(arrays, op, cuts_longer=cuts_longer)
        except ShapeError as error:
            if error.finding.severity == "error":
                raise
            return [error]
    if step in own:
        return []
    run = run_model(model, x, op, from_dataset=from_dataset)
    warnings += [run.warning] if run.warning else []
    if "compute_loss" not in own and run.outputs is not UNSEEN:
        warnings += _check_targets(model, run, y, op, masked=weights is not None)
    return warnings


def _check_targets(model: Layer, run: Run, y: Fact, op: str, *, masked: bool) -> list[ShapeError]:
    names = Settings(model).get("output_names", [])
    outputs = list(leaves(run.outputs, f"{model_name(model)} output"))
    losses = loss_for_each(Settings(model).get("loss"), run.outputs, names, len(outputs))
    if not any(losses):
        return []
    if y is None:
        raise _no_target(outputs, op)
    is_whole = all(losses) and not (isinstance(y, dict) and len(outputs) == 1)
    try:
        targets = match_structure(y, run.outputs, names, "y", "output", op) or []
    except ShapeError:
        if is_whole:
            raise
        return []
    warnings = []
    for loss, target, output in zip(losses, targets, outputs, strict=False):
        if loss is None or not isinstance(target, Tensor) or not isinstance(output, Tensor):
            continue
        try:
            check_numbers([target], op)
            judge(loss, target, output, reduction="mean", masked=masked, batched=True)
        except ShapeError as error:
            if error.finding.severity == "error":
                raise
            warnings.append(error)
    return warnings


def loss_for_each(given: Fact, outputs: Fact, names: list[str], count: int) -> list[Loss | None]:
    if isinstance(given, dict):
        keys = sorted(outputs, key=str) if isinstance(outputs, dict) else names
        return [built_in_loss(given.get(key)) for key in keys] if len(keys) == count else []
    if isinstance(given, list | tuple):
        return [built_in_loss(item) for item in given] if len(given) == count else []
    return [built_in_loss(given)] * count


def built_in_loss(given: Fact) -> Loss | None:
    """A name that Keras lacks may be one that the user has registered, so it gets no verdict here."""
    try:
        loss = find_loss(given) if isinstance(given, str | Layer) else None
    except ShapeError:
        return None
    return replace(loss, is_object=True) if loss and loss.keras else None


def _no_target(outputs: list[Fact], op: str) -> ShapeError:
    return bad_argument(
        op,
        "the model has a loss, but the data holds no targets",
        "Pass the targets as `y`, or make the dataset yield `(x, y)`. An autoencoder's target is `x`.",
        [Operand("y", None, role="target"), outputs[0].operand(role="prediction")],
    )


def is_dataset(x: Fact) -> bool:
    return isinstance(x, Layer) and "element" in x.config


def unpacked(dataset: Layer) -> tuple[Fact, Fact, Fact]:
    element = Settings(dataset)["element"]
    parts = element if isinstance(element, tuple) else (element,)
    name = dataset.name if dataset.name.isidentifier() else "dataset"
    x, y, weights = (
        _named(part, f"{name} {role}")
        for part, role in zip((*parts, None, None), ("inputs", "targets", "weights"), strict=False)
    )
    return x, y, weights


def _named(part: Fact, name: str) -> Fact:
    return part.called(name) if isinstance(part, Tensor) else part


def as_batches(data: Fact) -> Fact:
    """Keras reads a pandas Series as a column."""
    if isinstance(data, Tensor) and data.framework == "pandas" and data.rank == 1:
        return replace(data, shape=(*data.shape, 1))
    return data


def _are_samples(y: Fact) -> bool:
    """A list with one small array for each sample, which is better explained as such than by its lengths."""
    return isinstance(y, list) and len(y) > 8


def _tensors(structure: Fact, name: str) -> list[Tensor]:
    return [item for item in leaves(structure, name) if isinstance(item, Tensor)]


METHODS: Table = {
    "fit": Op(_fit, reads_values=True),
    "evaluate": Op(_evaluate, reads_values=True),
    "train_on_batch": Op(partial(_on_batch, "train_on_batch", "train_step"), reads_values=True),
    "test_on_batch": Op(partial(_on_batch, "test_on_batch", "test_step"), reads_values=True),
    "predict predict_on_batch": Op(_predict, reads_values=True),
}
