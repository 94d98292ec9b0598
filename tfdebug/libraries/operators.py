"""The rows for Python's operators, which mean the same in every framework."""

from __future__ import annotations

from tfdebug.libraries.base import Op, Rule
from tfdebug.rules.arrays import exports
from tfdebug.rules.arrays.elementwise import elementwise, unary
from tfdebug.rules.arrays.indexing import getitem, setitem
from tfdebug.rules.arrays.matmul import matmul
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import Returns

_ARITHMETIC: dict[str, tuple[str, Returns]] = {
    "add": ("add", "same"),
    "sub": ("subtract", "same"),
    "mul": ("multiply", "same"),
    "truediv": ("divide", "float"),
    "floordiv": ("floor_divide", "same"),
    "mod": ("remainder", "same"),
    "pow": ("power", "same"),
    "and": ("and", "same"),
    "or": ("or", "same"),
    "xor": ("xor", "same"),
    "lshift": ("shift", "same"),
    "rshift": ("shift", "same"),
}
_CHANGES_IN_PLACE = frozenset({Dialect.NUMPY, Dialect.CUPY, Dialect.TORCH})


def operator_rows(dialect: Dialect, *, immutable: bool = False) -> dict[str, Rule | Op]:
    """Where tensors are immutable, `a += b` is `a = a + b`, and may change the shape."""
    in_place = dialect in _CHANGES_IN_PLACE and not immutable

    def binary(op: str, returns: Returns, *, in_place: bool = False) -> Rule:
        return lambda a, b: elementwise(op, [a, b], dialect, returns, in_place=in_place)

    rows: dict[str, Rule | Op] = {
        "__lt__ __le__ __gt__ __ge__ __eq__ __ne__": binary("compare", "bool"),
        "__neg__ __pos__ __invert__": lambda x: unary(x, dialect),
        "__bool__": exports.to_truth,
        "__float__": lambda x: exports.to_number(x, "float"),
        "__int__": lambda x: exports.to_number(x, "int"),
        "__len__": exports.length,
        "__abs__": lambda x: unary(x, dialect, "real"),
        "__matmul__ __imatmul__": lambda a, b: matmul(a, b, dialect),
        "__getitem__": Op(lambda x, key: getitem(x, key, dialect), reads_values=True),
    }
    for name, (op, returns) in _ARITHMETIC.items():
        rows[f"__{name}__"] = binary(op, returns)
        rows[f"__i{name}__"] = binary(op, returns, in_place=in_place)
    if dialect in _CHANGES_IN_PLACE:
        rows["__setitem__"] = Op(lambda x, key, value: setitem(x, key, value, dialect), reads_values=True)
    return rows
