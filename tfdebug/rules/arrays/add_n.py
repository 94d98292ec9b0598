"""The element-wise sum of a list of tensors, with no broadcasting."""

from __future__ import annotations

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.rules.arrays.tensor_lists import common_sizes, item, same_dtype, same_rank, size_clash, tensor_list
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import BOOL, category, reject_dtype

OP = "add_n"


def add_n(tensors: Fact, dialect: Dialect, *, second: Fact = None) -> Tensor:
    """`second` is the call's next positional argument, if it has one."""
    terms = tensor_list(tensors, OP, dialect, second=second)
    same_rank(terms, OP)
    if finding := size_clash(terms, OP):
        finding.notes.insert(0, "add_n does not broadcast: every tensor needs exactly the same shape.")
        finding.advice.append("Give them one shape. If a size of 1 is meant to stretch, add with `+`.")
        raise ShapeError(finding)
    dtype = same_dtype(terms, OP, dialect)
    lead = next((term for term in terms if term.framework != "python"), terms[0])
    unchecked = dialect is Dialect.TFJS or (dialect is Dialect.TENSORFLOW and len(terms) == 1)
    if not unchecked and dtype is not None and category(dtype) in (None, BOOL):
        advice = "Cast the tensors to a number type first: int32 counts how many are true."
        reject_dtype(OP, [item(terms, terms.index(lead))], 0, "int32", "add_n adds numbers only.", advice)
    return Tensor(tuple(common_sizes(terms)), dtype, lead.framework, check_same_device(terms, OP, dialect))
