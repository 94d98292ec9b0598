import random

import numpy as np
import pytest
import tensorflow as tf

from tests.rules.agreement import agree, random_shape
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.rules.arrays.add_n import add_n
from tfdebug.rules.dialects import Dialect


def row(terms):
    return add_n(terms, Dialect.TENSORFLOW)


def test_agrees_with_tensorflow():
    rng, kinds = random.Random(0), set()
    for _ in range(300):
        shape, dtype = random_shape(rng), rng.choice(["float32", "int32", "complex64", "bool"])
        terms = [
            tf.zeros(shape if rng.random() < 0.8 else random_shape(rng), dtype if rng.random() < 0.9 else "float64")
            for _ in range(rng.randrange(4))
        ]
        finding = agree(row, tf.add_n, terms).finding
        kinds.add(finding and finding.kind)
    assert kinds == {None, "bad-argument", "rank-mismatch", "dim-mismatch", "dtype-mismatch"}


def test_other_things_than_tensors_agree_with_tensorflow():
    one = tf.ones(())
    for terms in (tf.zeros((2, 3)), [one, None], [one, 1.0], [one, np.float64(1)], [1.0, 2.0], [True, False]):
        agree(row, tf.add_n, terms)


def test_a_none_is_an_operand_with_no_shape():
    with pytest.raises(ShapeError) as caught:
        row([Tensor((3, 1), name="grad"), None])
    assert [(operand.name, operand.shape) for operand in caught.value.finding.operands] == [
        ("grad", (3, 1)),
        ("tensors[1]", None),
    ]


def test_each_unknown_size_is_filled_in_from_another_term():
    assert row([Tensor((None, 3)), Tensor((2, None))]).shape == (2, 3)
