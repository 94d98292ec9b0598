"""Recurrent layers and their cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.core.violations import WrongLayout
from tfdebug.rules.axes import count_axes, differing_axes, name_axes, same_shape, same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers.weights import check_like_weight, owner_of, rank_error, size_finding, suggest_moving_axis

_FEATURE_AXIS_OF_WEIGHT = {Dialect.TORCH: 1}
_BATCH_IS_OPTIONAL = frozenset({Dialect.TORCH})


@checked
def check_sequence(x: Tensor, weight: Tensor, axis_names: Sequence[str], dialect: Dialect, op: str) -> list[str]:
    """Check the input against the input weight as stored, and give the names of the axes that it has.

    `axis_names` is (batch, time, features) or (time, batch, features) for a layer, and (batch, features) for a cell.
    """
    x, weight = x.called("input"), weight.called("weight")
    weight_axis = _FEATURE_AXIS_OF_WEIGHT.get(dialect, 0)
    wanted, names = weight.shape[weight_axis], list(axis_names)
    if x.rank == len(names) - 1 and dialect in _BATCH_IS_OPTIONAL:
        names.remove("batch")
    if x.rank != len(names):
        shape = (*[None] * (len(names) - 1), wanted)
        raise rank_error(x, names, op, owner_of(weight), weight=weight, shape=shape)
    last = x.rank - 1
    if wanted is not None and not same_size(x.shape[last], wanted):
        finding = size_finding(x, last, wanted, weight, weight_axis, op, dialect, "feature")
        finding.notes = [f"It reads `{x.name}` as ({', '.join(names)})."]
        if x.rank == 3 and x.shape[1] == wanted:
            suggest_moving_axis(finding, x, 1, last, "feature")
        elif x.rank < len(axis_names) and wanted == 1:
            finding.advice = [f"If each step is one number, add a last axis of size 1 to `{x.name}`."]
            finding.restate(WrongLayout(add_axis=x.rank))
        raise ShapeError(finding)
    check_like_weight(x, weight, op, dialect)
    return names


@checked
def check_states(
    given: Tensor | Sequence[Tensor] | None,
    required: Sequence[Shape],
    axis_names: Sequence[str],
    x: Tensor,
    dialect: Dialect,
    op: str,
) -> None:
    """`required` has one shape for each state."""
    if given is None:
        return
    x = x.called("input")
    states = [given] if isinstance(given, Tensor) else list(given)
    if len(states) != len(required) or (dialect is Dialect.TORCH and len(required) == 1 and states[0] is not given):
        raise _wrong_number_of_states(states, required, op)
    for position, (state, shape) in enumerate(zip(states, required, strict=True)):
        state = state.called(("hidden state", "cell state")[position])
        if not same_shape(state.shape, shape):
            raise ShapeError(_wrong_state(state, shape, axis_names, x, op))
        check_like_weight(state, replace(x, values=None), op, dialect)


def _wrong_number_of_states(states: list[Tensor], required: Sequence[Shape], op: str) -> ShapeError:
    pair = len(required) == 2
    return ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            op,
            f"the state of this layer is {'a pair of tensors, (hidden, cell)' if pair else 'a single tensor'}",
            [
                *(state.called("state").operand(role="state") for state in states),
                Operand("required", required[0], role="expected"),
            ],
            notes=["An LSTM keeps two states. A GRU or a plain RNN keeps one."],
            advice=[f"Pass {'both states' if pair else 'one tensor'}, or no state to start from zeros."],
        )
    )


def _wrong_state(state: Tensor, shape: Shape, axis_names: Sequence[str], x: Tensor, op: str) -> Finding:
    axes = differing_axes(state.shape, shape) if state.rank == len(shape) else []
    finding = Finding(
        Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
        op,
        f"`{state.name}` differs from the required state on {name_axes(axes)}"
        if axes
        else f"`{state.name}` has {count_axes(state.rank)}, but the state for `{x.name}` needs {len(shape)}",
        [state.operand(axes, "state"), Operand("required", shape, axes=list(axes), role="expected"), x.operand()],
        notes=[f"A state is ({', '.join(axis_names)})."],
        advice=["Build the state in the required shape, or pass none to start from zeros."],
    )
    if len(shape) == 3 and axes == [0, 1] and same_shape((state.shape[1], state.shape[0]), shape[:2]):
        finding.notes.append("Its batch axis is second even with `batch_first=True`.")
        finding.restate(WrongLayout(permutation=(1, 0, 2)))
    elif state.rank == len(shape) + 1 and "batch" not in axis_names:
        finding.notes.append(f"With only {count_axes(x.rank)}, `{x.name}` is read as one sample with no batch axis.")
        finding.advice = [f"Add the axis that `{x.name}` lacks, or drop the batch axis of the state."]
    elif [axis_names[axis] for axis in axes] == ["batch"]:
        given, wanted = state.shape[axes[0]], shape[axes[0]]
        finding.notes.append(f"It was made for {given} samples, and `{x.name}` is read as a batch of {wanted}.")
        finding.advice = [f"Take the state's batch size from `{x.name}` itself, since a last batch may be shorter."]
        if x.rank == 3 and given in x.shape[:2]:
            finding.advice.insert(0, f"Check `batch_first`: the batch and time axes of `{x.name}` seem swapped.")
    return finding
