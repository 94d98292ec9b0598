"""Explains running out of memory where one result's shape is the cause. Memory that is merely full gets no finding."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, format_shape
from tfdebug.diagnose.case import Case, Clash
from tfdebug.diagnose.explanation import explain
from tfdebug.diagnose.failure.indirect import IndirectFailure
from tfdebug.diagnose.failure.postmortem import Failure
from tfdebug.diagnose.lints import broadcasts
from tfdebug.diagnose.lints.paths import Paths
from tfdebug.diagnose.origins import rank_origins
from tfdebug.diagnose.story import story
from tfdebug.diagnose.walks import ancestors, callee_name, tensor_arguments
from tfdebug.infer.evaluator import named
from tfdebug.infer.graph import Node, Trace
from tfdebug.infer.past import Run
from tfdebug.infer.sizes import Size, sizes_in
from tfdebug.libraries.families import in_words
from tfdebug.libraries.memory_errors import Request

TOO_LARGE = 1 / 2
"""A result that takes this share of the memory leaves no room to compute with it."""
LARGE = 1 / 16
"""From this share on, a result that nobody meant is to blame."""
SMALLEST_SIZE_TOLD = 16
ROUNDING = 0.02
"""How far the amount in an error's text may be from the true one."""

_IF_IT_IS_MEANT = re.compile(r" If [^.]*tfcheck: ignore.*")


def may_be_for_a_shape(request: Request) -> bool:
    return request.asked is not None and request.asked >= LARGE * request.capacity


def blame(request: Request, failure: Failure, trace: Trace) -> Failure:
    node = failure.written
    asked = request.asked or (node and _bytes(node.fact))
    if not node or not asked or asked < LARGE * request.capacity:
        return Failure(failure.at, written=node)
    # A library that computes in the background reports the failure at a later op.
    node = next((source for source in ancestors(node) if source.op and _takes(source.fact, asked)), node)
    if accident := _accident(trace, node, asked):
        culprit, finding = accident
        finding.notes.insert(1, f"That is why `{node.name}` asks for {_amount(asked)}{_beside_capacity(request)}.")
        finding.advice = [_IF_IT_IS_MEANT.sub("", sentence) for sentence in finding.advice]
        return IndirectFailure(
            trace.location(culprit), culprit, node, finding, failure.frames, explain=_explain_accident
        )
    makes_a_tensor = node.op or any(sizes_in([operand.fact for operand in node.operands]))
    if asked < TOO_LARGE * request.capacity or not makes_a_tensor:
        return Failure(failure.at, written=failure.written)
    return IndirectFailure(
        trace.location(node), node, node, _too_large(node, asked, request), failure.frames, explain=_explain_sizes
    )


def _bytes(fact: Fact) -> int | None:
    if not isinstance(fact, Tensor) or None in fact.shape:
        return None
    bits = re.search(r"\d+", "8" if fact.dtype == "bool" else fact.dtype or "")
    return math.prod(int(size or 0) for size in fact.shape) * int(bits[0]) // 8 if bits else None


def _takes(fact: Fact, asked: int) -> bool:
    return abs((_bytes(fact) or 0) - asked) <= ROUNDING * asked


def _amount(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"):
        if size < 1024 or unit == "EiB":
            break
        size /= 1024
    return f"{size:,.{0 if size >= 10 else 1}f} {unit}"


def _beside_capacity(request: Request) -> str:
    return f", and {request.memory} has {_amount(request.capacity)} in all" if request.memory else ""


def _accident(trace: Trace, node: Node, asked: int) -> tuple[Node, Finding] | None:
    """A broadcast that nobody meant, in the op itself or in an earlier one whose result is about as large."""
    earlier = ancestors(node, lambda source: (_bytes(source.fact) or asked) >= LARGE * asked)
    paths = Paths(trace, node.id)
    for source in earlier:
        if source is not node and not _bytes(source.fact):
            continue
        if source.verdict and source.verdict.kind is Kind.SILENT_BROADCAST:
            return source, source.verdict
        if suspicion := broadcasts.check(paths, source):
            return suspicion.node, suspicion.finding
    return None


def _too_large(node: Node, asked: int, request: Request) -> Finding:
    operands = [named(argument).operand() for argument in tensor_arguments(node)]
    what, notes = f"`{node.name}`", []
    if _takes(node.fact, asked):
        result: Tensor = node.fact
        operands.append(Operand("result", result.shape, result.dtype, _largest_axes(result), "expected", result.device))
        what = f"a result of shape {format_shape(result.shape)}"
        notes = [f"That is {math.prod(size or 0 for size in result.shape):,} values of {result.dtype}."]
    return Finding(
        Kind.OUT_OF_MEMORY,
        in_words(callee_name(node)),
        f"{what} asks for {_amount(asked)}{_beside_capacity(request)}",
        operands,
        notes=notes,
        advice=["Check whether these sizes are meant. If they are, work through the data in smaller pieces."],
        align="right" if node.family.broadcasts else "left",
    )


def _largest_axes(result: Tensor) -> list[int]:
    axes = sorted(range(result.rank), key=lambda axis: -(result.shape[axis] or 0))[:2]
    return sorted(axis for axis in axes if result.shape[axis] != 1)


def _explain_accident(case: Case, runs: Sequence[Run]) -> None:
    """It is mended as it would be if it had fitted into memory."""
    case.finding.severity = "warning"
    try:
        explain(case, runs)
    finally:
        case.finding.kind, case.finding.severity = Kind.OUT_OF_MEMORY, "error"


def _explain_sizes(case: Case, runs: Sequence[Run]) -> None:
    """No edit is offered, since any smaller size would pass."""
    itself = Operand(case.node.name, None)
    sized = [(operand, size) for operand in case.finding.operands for size in operand.shape or ()]
    sized += [(itself, size) for argument in case.node.operands for size in sizes_in(argument.fact)]
    clashes = [Clash(operand, size, None) for operand, size in sized if isinstance(size, Size)]
    largest = sorted({int(clash.size) for clash in clashes if clash.size >= SMALLEST_SIZE_TOLD})[-2:]
    case.clashes = sorted((clash for clash in clashes if clash.size in largest), key=lambda clash: -clash.size)
    case.finding.story = story(case)
    case.finding.origins = rank_origins(case, [], [])
