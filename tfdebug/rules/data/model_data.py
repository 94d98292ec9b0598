"""The data given to a whole Keras model, against the inputs and outputs that it declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape, format_shape
from tfdebug.core.violations import WrongDtype, WrongLayout
from tfdebug.rules.arrays.broadcast import fitting_order
from tfdebug.rules.axes import count_axes, differing_axes, name_axes, same_shape, size_product
from tfdebug.rules.data.collation import check_sample_counts
from tfdebug.rules.kinds import expect
from tfdebug.rules.layers.weights import counted

MOST_ITEMS_READ = 1_000

MOST_LISTED = 6


def leaves(structure: Fact, name: str) -> Iterator[Fact]:
    """The items of nested lists and dicts in Keras's order, with each unnamed tensor called by its path."""
    if isinstance(structure, dict):
        for key in sorted(structure, key=str):
            yield from leaves(structure[key], f"{name}[{key!r}]")
    elif isinstance(structure, list | tuple):
        for position, item in enumerate(structure):
            yield from leaves(item, f"{name}[{position}]")
    else:
        yield structure.called(name) if isinstance(structure, Tensor) else structure


def match_structure(
    given: Fact, declared: Fact, names: Sequence[str], argument: str, part: str, op: str
) -> list[Fact] | None:
    """The item of `given` for each leaf of `declared`, or `None` if that cannot be told.

    `names` are the leaves' own names, by which a dict can be matched to a list. `part` is "input" or "output".
    """
    wanted = expect(list(leaves(declared, part)), Sequence[Tensor])
    if isinstance(given, dict):
        keys = sorted(declared, key=str) if isinstance(declared, dict) else list(names)
        if len(keys) != len(wanted) or any(isinstance(item, dict | list | tuple) for item in given.values()):
            return None
        if missing := [key for key in keys if key not in given]:
            raise _missing_keys(given, missing, argument, part, op)
        return [next(leaves(given[key], f"{argument}[{key!r}]")) for key in keys]
    items = list(leaves(given, argument))
    if not all(isinstance(item, Tensor) for item in items):
        return None
    if len(items) != len(wanted):
        raise _wrong_count(items, wanted, argument, part, op)
    return items


def _missing_keys(given: dict[str, Fact], missing: list[str], argument: str, part: str, op: str) -> ShapeError:
    keys = ", ".join(f"`{key}`" for key in list(given)[:MOST_LISTED])
    tensors = [item for item in leaves(given, argument) if isinstance(item, Tensor)]
    return ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            op,
            f"`{argument}` has no entry for the model's {part} `{missing[0]}`",
            [tensor.operand() for tensor in tensors[:MOST_LISTED]],
            notes=[f"Its keys are {keys}." if given else "It is empty."],
            advice=[f"Use the names of the model's {part}s as the keys, or give those {part}s these names."],
        )
    )


def _wrong_count(items: list[Tensor], wanted: list[Tensor], argument: str, part: str, op: str) -> ShapeError:
    are_samples = len(wanted) == 1 and len(items) > 1 and same_shape(items[0].shape, wanted[0].shape[1:])
    shown = MOST_LISTED // 2
    return ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            op,
            f"`{argument}` holds {counted(len(items), 'array')}, but the model has {counted(len(wanted), part)}",
            [item.operand() for item in items[:shown]] + [item.operand(role="expected") for item in wanted[:shown]],
            notes=[f"Keras reads a list as one array for each {part}, not as one for each sample."] * are_samples,
            advice=[
                f"Join the samples into one array with `np.stack({argument})`."
                if are_samples
                else f"Pass a list or a dict with one array for each {part}."
            ],
        )
    )


def with_rank(x: Tensor, rank: int) -> Tensor:
    """A model adds or drops a last axis of size 1 to get the rank that it declares."""
    if x.rank == rank + 1 and x.shape[-1] == 1:
        return replace(x, shape=x.shape[:-1], values=None)
    return replace(x, shape=(*x.shape, 1), values=None) if x.rank == rank - 1 else x


def input_mismatch(x: Tensor, declared: Shape, model: str, op: str, *, from_dataset: bool = False) -> Finding | None:
    """How `x` differs from the shape that a model declares for it, on any axis but the batch."""
    wanted = (None, *declared[1:]) if declared else ()
    adjusted = with_rank(x, len(wanted)) if x.rank > len(wanted) or wanted[-1:] == (1,) else x
    if same_shape(adjusted.shape, wanted):
        return None
    axes = differing_axes(x.shape, wanted) if x.rank == len(wanted) else []
    if axes:
        summary = f"`{x.name}` differs on {name_axes(axes)} from what `{model}` takes"
    else:
        summary = f"`{x.name}` has {count_axes(x.rank)}, but `{model}` takes {len(wanted)}"
    lacks_its_channel = wanted[-1:] == (1,) and x.rank == len(wanted) - 1 > 1
    fitting = format_shape((*x.shape[1:], *[1] * lacks_its_channel))
    like = "as you meant, with no column lost or added" if op == "fit" else "in the same way as the training data"
    finding = Finding(
        Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
        op,
        summary,
        [x.operand(axes), Operand(f"{model} input", wanted, axes=list(axes), role="expected")],
        notes=[f"Axis 0 counts the samples. Each must be {format_shape(wanted[1:])}, not {format_shape(x.shape[1:])}."],
        advice=[
            f"Check that `{x.name}` was prepared {like}.",
            f"If it was, give the model's `Input` the shape {fitting}.",
        ],
    )
    _suggest(finding, x, wanted, op, from_dataset)
    return finding


def _suggest(finding: Finding, x: Tensor, wanted: Shape, op: str, from_dataset: bool) -> None:
    sample = wanted[1:]
    if same_shape(x.shape, sample):
        finding.align = "right"
        finding.notes = [f"Axis 0 must count the samples, but the model takes all of `{x.name}` for a single one."]
        finding.restate(WrongLayout(add_axis=0))
        one_sample = f"If it is one sample, make it a batch of one: `{x.name}[None]`."
        many = f"If it holds {x.shape[0]} samples, leave that number out of the `Input` shape." if x.rank else ""
        finding.advice = [advice for advice in ([many, one_sample] if op == "fit" else [one_sample, many]) if advice]
        if from_dataset:
            finding.advice = ["Call `.batch(size)` on the dataset."]
    elif from_dataset and x.rank == len(wanted) + 1 and same_shape(x.shape[2:], sample):
        finding.advice.insert(
            0, "The dataset seems to be batched twice. Many loaders return one that is batched already."
        )
    elif x.rank > 1 and None not in sample and size_product(x.shape[1:]) == size_product(sample):
        if order := fitting_order(x.shape[1:], sample):
            permutation = (0, *(axis + 1 for axis in order))
            finding.restate(WrongLayout(permutation=permutation))
            finding.advice.insert(0, f"Reorder the axes of `{x.name}` to {permutation}.")
        else:
            finding.advice.insert(0, f"Reshape `{x.name}` to {format_shape((-1, *sample))}, which keeps each sample.")
            finding.restate(WrongLayout(reshape=(-1, *(int(size or 0) for size in sample))))
    elif x.rank == 2 and same_shape(x.shape[::-1], wanted):
        finding.restate(WrongLayout(permutation=(1, 0)))
        finding.advice.insert(
            0, f"The samples of `{x.name}` seem to be its columns: find the step that put them there."
        )


def check_samples(arrays: Sequence[Tensor], op: str, *, cuts_longer: bool = False) -> None:
    """`cuts_longer` is for a `validation_split`, which cuts every array to the length of the first."""
    arrays = [array for array in arrays if array.rank]
    try:
        if arrays:
            check_sample_counts(arrays, op)
    except ShapeError as error:
        samples, *others = (array.shape[0] or 0 for array in arrays)
        if cuts_longer and min(others) >= samples:
            error.finding.severity = "warning"
            error.finding.notes.append(f"Keras drops the last {max(others) - samples} without a word.")
        raise


def check_numbers(arrays: Sequence[Tensor], op: str) -> None:
    for array in arrays:
        if array.dtype == "object":
            holds_words = array.values is not None and any(map(_is_a_word, array.values.flat[:MOST_ITEMS_READ]))
            raise ShapeError(
                Finding(
                    Kind.DTYPE_MISMATCH,
                    op,
                    f"`{array.name}` holds Python objects, where numbers are needed",
                    [array.operand()],
                    notes=["NumPy makes such an array from text, from mixed columns or from rows of unequal length."],
                    advice=["Number any text, pad any short rows, and then convert it to float32."],
                    violation=WrongDtype(0, None if holds_words else "float32"),
                )
            )


def _is_a_word(item: object) -> bool:
    """No cast makes a number of it."""
    return type(item) is str and not any(character.isdigit() for character in item)
