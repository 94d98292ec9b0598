"""A checkpoint against the model that loads it: one table of what differs, and the cause that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from tfdebug.core.report import Finding, Kind, Operand, Shape, format_shape
from tfdebug.core.violations import CheckpointMisfit, NestedCheckpoint
from tfdebug.rules.axes import differing_axes, same_shape
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.layers.weights import counted

Parameters = Mapping[str, Shape]
"""Shapes by dotted or slashed path, in the model's order."""

MOST_ROWS = 8
MOST_NAMES = 3

_OUTPUT_AXIS_OF_WEIGHT = {Dialect.TORCH: 0}
"""It is the last one elsewhere."""
_HOW_TO_SKIP = {
    Dialect.TORCH: "delete its keys from the checkpoint and load with `strict=False`",
    Dialect.KERAS: "load with `skip_mismatch=True`",
}
_WRAPPERS = {"module.": "`DataParallel` or `DistributedDataParallel`", "_orig_mod.": "`torch.compile`"}


def compare_checkpoint(
    saved: Parameters, current: Parameters, op: str, dialect: Dialect, *, strict: bool = True
) -> Finding | None:
    """`None` if it loads. Unless `strict`, a parameter that only one side has is skipped."""
    changed = [name for name in current if name in saved and not same_shape(saved[name], current[name])]
    missing = [name for name in current if name not in saved] if strict else []
    unexpected = [name for name in saved if name not in current] if strict else []
    if not (changed or missing or unexpected):
        return None
    if changed:
        finding = _changed_shapes(saved, current, changed, op, dialect)
        if missing or unexpected:
            finding.notes.append(_count_keys(missing, unexpected))
        elif not strict and dialect is Dialect.TORCH:
            finding.notes.append("`strict=False` skips missing and extra keys, but not keys of another shape.")
    else:
        finding = _other_prefix(missing, unexpected, op) or _other_keys(saved, current, missing, unexpected, op)
    finding.table = _table(saved, current, [changed, missing, unexpected])
    if finding.violation is None:
        swapped = _has_sizes_swapped(saved, current, changed)
        finding.restate(CheckpointMisfit(len(changed), len(missing), len(unexpected), has_sizes_swapped=swapped))
    return finding


def _has_sizes_swapped(saved: Parameters, current: Parameters, changed: list[str]) -> bool:
    pairs = [pair for name in changed for pair in zip(saved[name], current[name], strict=False)]
    return any(was and now and was != now and (now, was) in pairs for was, now in pairs)


def nested_checkpoint(key: str, others: Sequence[str], op: str) -> Finding:
    """The parameters are one entry of a larger dictionary."""
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"the parameters are one level down in the checkpoint, under `{key!r}`",
        notes=[f"Beside them it holds {_listed(others)}."] if others else [],
        advice=[f"Load its entry `[{key!r}]`."],
        violation=NestedCheckpoint(key),
    )


def _changed_shapes(saved: Parameters, current: Parameters, changed: list[str], op: str, dialect: Dialect) -> Finding:
    first = changed[0]
    axes = {
        name: differing_axes(saved[name], current[name]) for name in changed if len(saved[name]) == len(current[name])
    }
    finding = Finding(
        Kind.DIM_MISMATCH if first in axes else Kind.RANK_MISMATCH,
        op,
        f"the checkpoint has another shape for {_listed(changed)}",
        [
            Operand(first, current[first], axes=list(axes.get(first, ())), role="weight"),
            Operand(f"saved {first}", saved[first], axes=list(axes.get(first, ())), role="expected"),
        ],
        advice=["Build the model with the settings that it was saved with."],
    )
    pairs = Counter((saved[name][axis], current[name][axis]) for name in axes for axis in axes[name])
    if len(pairs) == 1 and len(axes) == len(changed):
        ((was, now),) = pairs
        head = _layer_of([name for name, shape in current.items() if len(shape) > 1 or name == first][-1])
        output_axis = _OUTPUT_AXIS_OF_WEIGHT.get(dialect, -1)
        if all(_layer_of(name) == head and axes[name] == [output_axis % len(current[name])] for name in changed):
            called = f"the head (`{head}`)" if head else "the head"
            finding.summary = f"{called} has {now:,} outputs, but in the checkpoint it has {was:,}"
            finding.notes = ["It was saved for another number of classes. The other layers' shapes fit."]
            finding.advice = [f"To use the saved head, build it with {was} outputs."]
            if dialect in _HOW_TO_SKIP:
                finding.advice.append(f"To train a new head, {_HOW_TO_SKIP[dialect]}.")
        else:
            where = f"`{first}`" if len(changed) == 1 else counted(len(changed), "parameter")
            finding.summary = f"a size that is {now:,} in the model is {was:,} in the checkpoint, in {where}"
            finding.advice = [f"Build the model with {was} where it now has {now}."]
    elif all(saved[name] == current[name][::-1] for name in changed):
        finding.notes = ["Each is saved with its axes reversed, as another framework or layer type stores it."]
        finding.advice = ["Transpose those parameters before you load them."]
    elif pairs:
        (was, now), count = pairs.most_common(1)[0]
        if count > 1:
            finding.notes = [f"Most often, a size of {was:,} in the checkpoint is {now:,} in the model."]
    return finding


def _other_prefix(missing: list[str], unexpected: list[str], op: str) -> Finding | None:
    side: Literal["checkpoint", "model"]
    if prefix := _extra_prefix(unexpected, missing):
        side, advice = "checkpoint", f"Remove `{prefix}` from the start of each key before you load it."
    elif prefix := _extra_prefix(missing, unexpected):
        side, advice = "model", f"Load the checkpoint into the model's `.{prefix[:-1]}` instead."
    else:
        return None
    other = "model" if side == "checkpoint" else "checkpoint"
    cause = _WRAPPERS.get(prefix, "A module that wraps the model")
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"the {side}'s keys have a `{prefix}` prefix that the {other}'s lack",
        notes=[f"{cause} adds it. `strict=False` would silence the error, and load none of those keys."],
        advice=[advice],
        violation=CheckpointMisfit(0, len(missing), len(unexpected), prefix, side),
    )


def _extra_prefix(long: list[str], short: list[str]) -> str | None:
    """The start, up to a dot, that turns most of the short names into long ones."""
    wanted = set(short)
    starts = Counter(
        name[: position + 1]
        for name in long
        for position, letter in enumerate(name)
        if letter == "." and name[position + 1 :] in wanted
    )
    prefix, count = starts.most_common(1)[0] if starts else (None, 0)
    return prefix if 2 * count > len(short) else None


def _other_keys(saved: Parameters, current: Parameters, missing: list[str], unexpected: list[str], op: str) -> Finding:
    lacking, spare = (list(dict.fromkeys(_layer_of(name) or name for name in names)) for names in (missing, unexpected))
    notes = [_count_keys(missing, unexpected)]
    advice = ["Build the model as it was when it was saved."]
    if missing and unexpected:
        summary = f"the model has {_listed(lacking)}, where the checkpoint has {_listed(spare)}"
        if [saved[name] for name in unexpected] == [current[name] for name in missing]:
            notes.append("Their shapes match in order, so the layers were probably renamed or moved.")
            advice = ["Rename the checkpoint's keys, or give the layers their old names."]
    elif missing:
        summary = f"the checkpoint lacks parameters of {_listed(lacking)}"
        advice.append("If they are new and will be trained, `strict=False` leaves them as they are.")
    else:
        summary = f"the model has no place for the saved parameters of {_listed(spare)}"
        advice.append("If you removed them on purpose, `strict=False` skips them.")
    return Finding(Kind.BAD_ARGUMENT, op, summary, notes=notes, advice=advice)


def _count_keys(missing: list[str], unexpected: list[str]) -> str:
    parts = [f"lacks {len(missing)} of the model's keys"] if missing else []
    if unexpected:
        parts.append(f"has {counted(len(unexpected), 'key')} that the model does not")
    return f"The checkpoint {', and '.join(parts)}."


def _table(saved: Parameters, current: Parameters, groups: list[list[str]]) -> list[list[str]]:
    groups = [names for names in groups if names]
    total = sum(map(len, groups))
    shown = [name for names in groups for name in (names if total <= MOST_ROWS else names[: MOST_ROWS // len(groups)])]
    rows = [
        [name, *(format_shape(side[name]) if name in side else "absent" for side in (saved, current))] for name in shown
    ]
    more = [[f"and {total - len(shown)} more", "", ""]] if total > len(shown) else []
    return [["parameter", "saved", "current"], *rows, *more]


def _layer_of(name: str) -> str:
    return name[: max(name.rfind("."), name.rfind("/"), 0)]


def _listed(names: Sequence[str]) -> str:
    words = [f"`{name}`" for name in names]
    if len(words) > MOST_NAMES:
        words[MOST_NAMES - 1 :] = [f"{len(words) - MOST_NAMES + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
