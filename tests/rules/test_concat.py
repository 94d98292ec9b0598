import random

import jax.numpy as jnp
import keras
import numpy as np
import pytest
import tensorflow as tf
import torch

from tests.rules.agreement import agree, random_shape
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.rules.arrays.concat import concat, lifted_concat, stack
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect

MAKE = {
    Dialect.NUMPY: np.asarray,
    Dialect.JAX: jnp.asarray,
    Dialect.TORCH: torch.from_numpy,
    Dialect.TENSORFLOW: tf.constant,
    Dialect.KERAS: tf.constant,
}
JOINS = {
    Dialect.NUMPY: (np.concatenate, np.stack),
    Dialect.JAX: (jnp.concatenate, jnp.stack),
    Dialect.TORCH: (torch.cat, torch.stack),
    Dialect.TENSORFLOW: (tf.concat, tf.stack),
    Dialect.KERAS: (keras.ops.concatenate, keras.ops.stack),
}


def random_list(rng, dialect):
    """Mostly one shape and dtype, with now and then another size, rank or dtype."""
    base, parts = random_shape(rng, sizes=(0, 1, 2, 2)), []
    for _ in range(rng.choice([1, 2, 2, 3])):
        shape = (
            [rng.choice([size] * 5 + [3]) for size in base] if rng.random() < 0.85 else rng.choice([(0,), (), (2, 2)])
        )
        parts.append(MAKE[dialect](np.zeros(shape, rng.choice(["float32"] * 8 + ["int32", "float16"]))))
    return parts


@pytest.mark.parametrize("dialect", JOINS)
@pytest.mark.parametrize("rule", [concat, stack])
def test_joins_agree_with_the_framework(rule, dialect):
    rng, call = random.Random(0), JOINS[dialect][rule is stack]
    outcomes = [
        agree(lambda parts, axis: rule(parts, axis, dialect), call, random_list(rng, dialect), rng.randint(-3, 2))
        for _ in range(60 if dialect is Dialect.JAX else 300)
    ]
    assert {outcome.accepted for outcome in outcomes} == {True, False}


@pytest.mark.parametrize(("dialect", "module"), [(Dialect.NUMPY, np), (Dialect.JAX, jnp), (Dialect.TORCH, torch)])
@pytest.mark.parametrize("function", ["hstack", "vstack", "dstack", "column_stack"])
def test_vstack_and_its_kin_agree_with_the_framework(function, dialect, module):
    rng = random.Random(1)
    for _ in range(15 if dialect is Dialect.JAX else 200):
        agree(
            lambda parts: lifted_concat(function, parts, dialect), getattr(module, function), random_list(rng, dialect)
        )


@pytest.mark.parametrize("dialect", [Dialect.NUMPY, Dialect.JAX, Dialect.TORCH, Dialect.TENSORFLOW])
@pytest.mark.parametrize("rule", [concat, stack])
def test_what_is_not_a_list_of_tensors_agrees_with_the_framework(rule, dialect):
    matrix, call = MAKE[dialect](np.zeros((2, 3), "float32")), JOINS[dialect][rule is stack]
    foreign = [matrix, np.zeros((2, 3))]
    for arguments in [(matrix, 0), (matrix, 1), (matrix, matrix), ([], 0), ([matrix, None], 0), (foreign, 0)]:
        agree(lambda parts, axis: rule(parts, axis, dialect), call, *arguments)


def finding_of(rule, *arguments, **options):
    with pytest.raises(ShapeError) as caught:
        rule(*arguments, **options)
    return caught.value.finding


def test_a_clash_names_the_tensors_and_the_axis():
    parts = [Tensor((2, 4, 11), name="skip"), Tensor((2, 6, 10), name="up")]
    finding = finding_of(concat, parts, -2, Dialect.NUMPY)
    assert finding.summary == "`skip` and `up` differ on axis 2"
    assert [operand.axes for operand in finding.operands] == [[2], [2]]
    assert (finding.captions, finding.details["axis"]) == (["", "joined", "must be equal"], 1)


def test_of_a_long_list_the_reference_and_the_offenders_are_shown():
    parts = [Tensor((4, 5))] * 5000 + [Tensor((2, 5))] + [Tensor((4, 5))] * 5000
    finding = finding_of(stack, parts, 0, Dialect.NUMPY)
    assert [(operand.name, operand.axes) for operand in finding.operands] == [
        ("tensors[0]", [0]),
        ("tensors[5000]", [0]),
    ]


def test_unknown_sizes_match_and_propagate():
    assert concat([Tensor((None, None, 2)), Tensor((3, 4, None))], 1, Dialect.STRICT).shape == (3, None, 2)
    finding = finding_of(concat, [Tensor((None, 1)), Tensor((2, 1)), Tensor((3, 1))], 1, Dialect.STRICT)
    assert finding.summary == "`tensors[1]` and `tensors[2]` differ on axis 0"


def test_stack_keeps_values_for_a_later_bounds_check():
    columns = [Tensor((2,), "int64", values=np.array(column)) for column in ([0, 1], [5, 6])]
    assert stack(columns, 1, Dialect.NUMPY).values.tolist() == [[0, 5], [1, 6]]


def test_devices():
    parts = [torch.zeros(2), torch.zeros(2, device="meta")]
    outcome = agree(lambda tensors: concat(tensors, 0, Dialect.TORCH), torch.cat, parts)
    assert outcome.finding.summary == "`operand 0` is on cpu, but `operand 1` is on meta"
    on_gpu, number = Tensor((2,), framework="cupy", device="cuda:0"), Tensor(())
    assert check_same_device([number, on_gpu], "add", Dialect.CUPY, host_scalars=True) == "cuda:0"
    assert finding_of(check_same_device, [number, on_gpu], "add", Dialect.CUPY).kind == "device-mismatch"
    copied = [Tensor((2,), framework="tensorflow", device=device) for device in ("CPU:0", "GPU:0")]
    assert concat(copied, 0, Dialect.TENSORFLOW).shape == (4,)
