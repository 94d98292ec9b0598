"""`einsum`: a letter names an axis, and has one size wherever it stands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import WrongRank
from tfdebug.rules.arrays.elementwise import operands
from tfdebug.rules.arrays.matmul import product_of
from tfdebug.rules.axes import count_axes, same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked

ELLIPSIS = "..."

_EQUATION = re.compile(r"(?:[a-zA-Z,]|\.\.\.)*(?:->(?:[a-zA-Z]|\.\.\.)*)?")
_LABEL = re.compile(r"\.\.\.|[a-zA-Z]")

Label = str | int
"""A name, or for an axis under the ellipsis its position from the right, as a negative number."""


@checked
def einsum(equation: str, facts: Sequence[Fact], dialect: Dialect) -> Tensor:
    text = equation.replace(" ", "")
    if not _EQUATION.fullmatch(text):
        raise NoVerdict("not an einsum equation")
    inputs, arrow, output = text.partition("->")
    terms = [_LABEL.findall(term) for term in inputs.split(",")]
    if not arrow:
        once = sorted(label for label in set(inputs) if label.isalpha() and inputs.count(label) == 1)
        output = ELLIPSIS + "".join(once)
    return contract_terms(terms, _LABEL.findall(output), operands(facts), dialect)


def contract_terms(terms: list[list[str]], output: list[str], tensors: Sequence[Tensor], dialect: Dialect) -> Tensor:
    """`einsum` on an equation that is already split into labels."""
    if len(terms) != len(tensors):
        summary = f"the equation describes {len(terms)} operands, but the call has {len(tensors)}"
        raise _bad_equation(summary, tensors, "Write one group of letters for each operand, with commas between.")
    labelled = [_labels(term, tensor) for term, tensor in zip(terms, tensors, strict=True)]
    sizes = _sizes(labelled, tensors, dialect)
    for label in output:
        if label != ELLIPSIS and (label not in sizes or output.count(label) > 1):
            fault = "stands twice in the output" if label in sizes else "is in the output, but in no input"
            raise _bad_equation(f"`{label}` {fault}", tensors, "After `->`, name each axis to keep once.")
    batch = sorted(label for label in sizes if isinstance(label, int))
    if batch and ELLIPSIS not in output and dialect not in (Dialect.TORCH, Dialect.JAX):
        raise _bad_equation("the output leaves out the axes under `...`", tensors, "Write `...` after `->` too.")
    kept: list[Label] = [each for label in output for each in (batch if label == ELLIPSIS else [label])]
    shape = tuple(sizes[label] for label in kept)
    if dialect is Dialect.TORCH and not _sums_a_product(labelled, kept, tensors):
        return replace(tensors[0].result(shape), dtype=tensors[0].dtype if len(tensors) == 1 else None)
    return product_of("einsum", tensors, shape, dialect).result()


def _sums_a_product(labelled: list[list[Label]], kept: list[Label], tensors: Sequence[Tensor]) -> bool:
    """Whether PyTorch is sure to use a matrix product, which is what refuses to mix dtypes."""
    long = [
        {label for label, size in zip(labels, tensor.shape, strict=True) if size != 1}
        for labels, tensor in zip(labelled, tensors, strict=True)
    ]
    if len(long) == 2 and long[0] & long[1] - set(kept):
        return True
    return len({tensor.dtype for tensor in tensors}) == 1 and tensors[0].is_float


def _bad_equation(summary: str, tensors: Sequence[Tensor], advice: str) -> ShapeError:
    return bad_argument("einsum", summary, advice, [t.operand() for t in tensors])


def _labels(term: list[str], tensor: Tensor) -> list[Label]:
    named = len(term) - term.count(ELLIPSIS)
    if named > tensor.rank or (named < tensor.rank and ELLIPSIS not in term):
        written = ("" if all(len(label) == 1 or label == ELLIPSIS for label in term) else " ").join(term)
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                "einsum",
                f"`{tensor.name}` has {count_axes(tensor.rank)}, but `{written}` names {named}",
                [tensor.operand()],
                advice=["Give each axis one label. `...` stands for any number of batch axes."],
                violation=WrongRank(named),
            )
        )
    return [each for label in term for each in (range(named - tensor.rank, 0) if label == ELLIPSIS else [label])]


def _sizes(labelled: list[list[Label]], tensors: Sequence[Tensor], dialect: Dialect) -> dict[Label, int | None]:
    seen: dict[Label, tuple[Tensor, int]] = {}
    for labels, tensor in zip(labelled, tensors, strict=True):
        for axis, label in enumerate(labels):
            first, first_axis = seen.setdefault(label, (tensor, axis))
            size, known = tensor.shape[axis], first.shape[first_axis]
            if (earlier := labels.index(label)) < axis and not same_size(size, tensor.shape[earlier]):
                raise ShapeError(_clash(label, (tensor, earlier), (tensor, axis)))
            stretches = isinstance(label, int) or dialect is not Dialect.TENSORFLOW
            if not same_size(size, known) and not (stretches and 1 in (size, known)):
                raise ShapeError(_clash(label, (first, first_axis), (tensor, axis)))
            if known in (1, None) and size != 1:
                seen[label] = (tensor, axis)
    return {label: tensor.shape[axis] for label, (tensor, axis) in seen.items()}


def _clash(label: Label, first: tuple[Tensor, int], second: tuple[Tensor, int]) -> Finding:
    places = [f"{tensor.shape[axis]} on axis {axis} of `{tensor.name}`" for tensor, axis in (first, second)]
    if first[0] is second[0]:
        listed = [first[0].operand([first[1], second[1]])]
    else:
        listed = [tensor.operand([axis]) for tensor, axis in (first, second)]
    return Finding(
        Kind.DIM_MISMATCH,
        "einsum",
        f"`{ELLIPSIS if isinstance(label, int) else label}` is {places[0]}, but {places[1]}",
        listed,
        notes=["Axes with the same label are paired, so they need the same size."],
        advice=["Check that the labels are in the order of each operand's axes."],
    )
