"""Something that holds or makes arrays stands where one array belongs."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import bad_argument
from tfdebug.core.facts import Fact, Layer, Tensor

MOST_KEYS = 4


def is_no_array(fact: Fact) -> bool:
    return isinstance(fact, Layer | dict)


def require_array(fact: Fact, name: str, op: str, beside: Sequence[Tensor]) -> None:
    """`beside` are the op's other operands."""
    if not is_no_array(fact):
        return
    if isinstance(fact, dict):
        keys = [f"`{name}[{key!r}]`" for key in list(fact)[:MOST_KEYS]]
        what, advice = "a dict", f"Take one of its entries, such as {' or '.join(keys)}." if keys else "It is empty."
    else:
        what = f"an object of the class `{fact.kind.rpartition('.')[2]}`"
        advice = f"Pass the array that `{name}` holds or gives, or check that this is the variable you meant."
    summary = f"`{name}` is {what}, where an array belongs"
    raise bad_argument(op, summary, advice, [tensor.operand() for tensor in beside])
