"""The two ways in which a rule gives no result: the operands do not fit, or it cannot tell."""

from __future__ import annotations

from collections.abc import Iterable

from tfdebug.core.report import Finding, Kind, Operand, format_shape

OPERANDS_IN_MESSAGE = 8


class NoVerdict(Exception):
    """A rule abstains: its arguments are unseen, or outside what it knows. Any other exception is a bug in it."""


class ShapeError(ValueError):
    """Operands that do not fit. `finding` says how."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        finding = self.finding
        shapes = [
            f"    {operand.name}: {format_shape(operand.shape)} {operand.dtype or ''}".rstrip()
            for operand in finding.operands[:OPERANDS_IN_MESSAGE]
        ]
        if hidden := len(finding.operands) - len(shapes):
            shapes.append(f"    and {hidden} more")
        return "\n".join([f"{finding.op}: {finding.summary}", *shapes, *finding.notes, *finding.advice])


def bad_argument(op: str, summary: str, advice: str = "", operands: Iterable[Operand] = ()) -> ShapeError:
    return ShapeError(Finding(Kind.BAD_ARGUMENT, op, summary, list(operands), advice=[advice] if advice else []))
