"""Data that holds words, where numbers belong."""

from __future__ import annotations

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongDtype
from tfdebug.rules.data.estimators import listed


def is_a_word(cell: object) -> bool:
    """Text that reads as a number is converted to one."""
    if type(cell) is not str:
        return False
    try:
        float(cell)
    except ValueError:
        return True
    return False


def require_no_text(x: Tensor, owner: str, op: str) -> None:
    names = [str(name) for name, holds in x.non_numbers if holds == "text"]
    if not names or x.rank != 2:
        return
    columns = f"{'column' if len(names) == 1 else 'columns'} {listed(names)}"
    operands = [x.operand()]
    if x.dtype is None:  # a frame has no one dtype to be at fault
        operands.append(Operand(f"column {names[0]}", (x.shape[0] and int(x.shape[0]),)))
    raise ShapeError(
        Finding(
            Kind.DTYPE_MISMATCH,
            op,
            f"`{x.name}` has text in its {columns}, but `{owner}` takes only numbers",
            operands,
            advice=[
                "Leave out a column that is the target, a name or an id.",
                "Encode a column of categories, as `pd.get_dummies` or a `OneHotEncoder` does.",
            ],
            violation=WrongDtype(len(operands) - 1, None),
        )
    )
