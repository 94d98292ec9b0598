"""Whether each of a model's outputs can be trained against its target, whatever the batch size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Shape
from tfdebug.rules.axes import differing_axes
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.catalog import Loss, Target, find_loss

_CHECKED_BY_TFJS = {"mean_squared_error", "binary_crossentropy", "categorical_crossentropy"}


def check_outputs(
    targets: Sequence[Tensor | None], losses: Sequence[object], output_shapes: Sequence[Shape], dialect: Dialect
) -> None:
    """`losses` are named in any way that `find_loss` takes. An output with no loss, or the user's own, is skipped."""
    if not len(targets) == len(losses) == len(output_shapes):
        raise bad_argument(
            "loss",
            f"`targets`, `losses` and `output_shapes` have {len(targets)}, {len(losses)} and "
            f"{len(output_shapes)} entries",
            "Give one of each for every output. Use `None` as the loss of an output that is not trained.",
        )
    for position, (target, given, shape) in enumerate(zip(targets, losses, output_shapes, strict=True)):
        if given is None or (loss := find_loss(given)) is None:
            continue
        suffix = f"s[{position}]" if len(targets) > 1 else ""
        if target is None:
            summary = f"`target{suffix}` is None, but its output has the loss `{loss.spelling(dialect)}`"
            raise bad_argument(loss.name, summary, "Give that output a target.")
        if dialect is not Dialect.TFJS or _tfjs_rejects(loss, target.shape, shape):
            _check_output(target.called(f"target{suffix}"), loss, Tensor(shape, name=f"output{suffix}"), dialect)


def _tfjs_rejects(loss: Loss, target: Shape, output: Shape) -> bool:
    if loss.name not in _CHECKED_BY_TFJS:
        return False
    return bool(differing_axes(target[1:], output[1:])) or (loss.target is Target.ONE_HOT and target[-1:] == (1,))


def _check_output(target: Tensor, loss: Loss, output: Tensor, dialect: Dialect) -> None:
    same_batch = (
        replace(output, shape=(*target.shape[:1], *output.shape[1:])) if target.rank and output.rank else output
    )
    try:
        apply_loss(replace(loss, is_object=True), target, same_batch, dialect, reduction="mean")
    except ShapeError as error:
        for operand in error.finding.operands:
            if operand.role == "prediction":
                operand.shape = output.shape
        raise
