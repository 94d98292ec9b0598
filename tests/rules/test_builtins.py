"""Python's builtins on facts, against the builtins."""

import math

import numpy as np
import pytest
import torch

from tests.rules.agreement import agree
from tfdebug.core.facts import UNSEEN, Tensor
from tfdebug.infer.python_semantics import BUILTINS, length
from tfdebug.libraries.describe import describe


def check(function, *args, **kwargs):
    return agree(BUILTINS[id(function)], function, *args, **kwargs)


@pytest.mark.parametrize("function", [math.log, math.log2, math.log10, math.exp, math.sin, math.cos, math.tan])
def test_a_function_of_a_known_number(function):
    check(function, 8)
    assert BUILTINS[id(function)].apply([UNSEEN], {}) is UNSEEN


def test_known_values():
    check(slice, 1, None, 2)
    check(list, "ABC")
    check(sorted, (3, 1, 2), reverse=True)
    check(sorted, {"b": 1, "a": 2})


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_the_length_and_the_sum_of_an_array(convert):
    assert check(len, convert(1.0)).finding
    for array in (np.ones(3), np.ones((3, 2)), np.ones((3, 2), bool)):
        check(len, convert(array))
        check(sum, convert(array))


@pytest.mark.parametrize("dtype", ["str", "str96", "object", None])
def test_an_item_that_may_be_a_text_may_have_a_length(dtype):
    assert BUILTINS[id(len)].apply([Tensor((), dtype)], {}) is UNSEEN


def test_sorting_keeps_the_length_and_claims_no_order():
    row = BUILTINS[id(sorted)]
    assert length(row.apply([describe(np.ones(7))], {})) == 7
    arrays = row.apply([describe([np.ones(3), np.ones(2)])], {"key": UNSEEN})
    assert (arrays.item, arrays.length) == (UNSEEN, 2)
