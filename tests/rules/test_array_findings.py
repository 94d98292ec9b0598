"""What the array rules say, and what they hand on: sizes, activations and unknown sizes."""

import pytest

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Activation, Tensor
from tfdebug.rules.arrays import creation, einops_patterns, reduce, repeat, reshape, split, transpose
from tfdebug.rules.arrays.einsum import einsum
from tfdebug.rules.arrays.elementwise import elementwise, logarithm
from tfdebug.rules.arrays.indexing import getitem, setitem
from tfdebug.rules.arrays.matmul import matmul
from tfdebug.rules.dialects import Dialect

NUMPY, TORCH, TF = Dialect.NUMPY, Dialect.TORCH, Dialect.TENSORFLOW


def t(name, *shape, dtype="float32", framework="numpy", **more):
    return Tensor(shape, dtype, framework, name=name, **more)


def finding_of(rule, *args, **kwargs):
    with pytest.raises(ShapeError) as caught:
        rule(*args, **kwargs)
    return caught.value.finding


def marked(finding):
    return [(operand.shape, operand.axes) for operand in finding.operands]


def test_a_broadcast_marks_each_operands_own_axis():
    finding = finding_of(elementwise, "subtract", [t("image", 3, 6, 8), t("mean", 3)], NUMPY)
    assert finding.summary == "axis 2 of `image` (8) meets axis 0 of `mean` (3)"
    assert marked(finding) == [((3, 6, 8), [2]), ((3,), [0])]
    assert "`mean[:, None, None]`" in finding.advice[1]


def test_advice_brackets_an_expression_before_it_indexes_it():
    finding = finding_of(elementwise, "add", [t("x", 4, 3), t("y[:4] == 1", 4)], NUMPY)
    assert "`(y[:4] == 1)[:, None]`" in finding.advice[1]


def test_a_star_for_a_matrix_product_is_named():
    assert "`@`" in finding_of(elementwise, "multiply", [t("x", 4, 3), t("w", 3, 2)], NUMPY).advice[0]


def test_swapped_axes_give_the_order_that_fits():
    finding = finding_of(elementwise, "add", [t("a", 3, 6, 8), t("b", 6, 8, 3)], NUMPY)
    assert finding.details["permutation"] == [1, 2, 0]


def test_an_in_place_op_cannot_grow_its_left_side():
    finding = finding_of(elementwise, "add", [t("total", 4, 1), t("step", 4, 3)], NUMPY, in_place=True)
    assert (finding.summary, marked(finding)) == (
        "`step` does not fit `total` on axis 1",
        [((4, 1), [1]), ((4, 3), [1])],
    )


def test_the_operand_to_convert_is_the_one_that_is_not_float32():
    weights, data = t("w", 3, 2, framework="torch"), t("x", 4, 3, dtype="float64", framework="torch")
    assert finding_of(matmul, data, weights, TORCH).details == {"wanted": "float32", "operand": 0}
    counts = t("counts", 3, 2, dtype="int32", framework="tensorflow")
    mixed = [t("w", 3, 2, framework="tensorflow"), counts]
    assert finding_of(elementwise, "add", mixed, TF).details == {"wanted": "float32", "operand": 1}


def test_devices_must_agree_but_for_a_single_number():
    on_gpu = t("x", 3, framework="cupy", device="cuda:0")
    assert finding_of(elementwise, "add", [on_gpu, t("y", 3)], Dialect.CUPY).kind == "device-mismatch"
    assert elementwise("add", [t("scale"), on_gpu], Dialect.CUPY).device == "cuda:0"
    assert finding_of(creation.array, on_gpu, None, NUMPY).kind == "device-mismatch"


def test_a_reshape_shows_the_shape_asked_for():
    finding = finding_of(reshape.reshape, t("h", 3, 4, 5, 5), (-1, 196), TORCH)
    assert finding.summary == "`h` has 300 elements, which is not a multiple of 196"
    assert (finding.operands[1].shape, finding.operands[1].role) == ((None, 196), "expected")


def test_an_assignment_compares_the_slot_with_the_value():
    finding = finding_of(setitem, t("batch", 4, 6, 5, 3), 2, t("picture", 1, 6, 5, 4), NUMPY)
    assert marked(finding) == [((6, 5, 3), [2]), ((1, 6, 5, 4), [3])]


def test_an_integer_out_of_range_raises_or_warns_by_dialect():
    finding = finding_of(getitem, t("x", 4, 3), (slice(None), 3), NUMPY)
    assert finding.summary == "index 3 is outside axis 1 of `x`, which runs from 0 to 2"
    assert finding_of(getitem, t("x", 4), 4, Dialect.JAX).severity == "warning"
    assert finding_of(getitem, t("x", 4), 4, Dialect.CUPY).severity == "error"


def test_a_ragged_list_names_the_first_item_that_differs():
    finding = finding_of(creation.array, [[1, 2], [3, 4], [5]], None, NUMPY)
    assert finding.summary == "`items[0]` has shape (2,), but `items[2]` has (1,)"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: creation.filled("zeros", 3, 4, NUMPY),
        lambda: creation.array([1, 2], [3, 4], NUMPY),
        lambda: reshape.reshape(t("x", 4), (4 / 2, 2), NUMPY),
        lambda: getitem(t("x", 4), slice(4 * 0.8), NUMPY),
        lambda: creation.from_sizes("rand", [(2, 3)], NUMPY),
        lambda: reduce.reduce("max", t("a", 3), t("b", 3), False, NUMPY),
    ],
)
def test_arguments_in_the_wrong_form(mistake):
    assert finding_of(mistake).kind == "bad-argument"


class Marked(int):
    """Stands for a size that carries history: only the same object has it."""


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: getitem(x, (slice(None), 0), NUMPY),
        lambda x: getitem(x, (slice(None, 99), None), NUMPY),
        lambda x: reshape.reshape(x, (-1, 6), NUMPY),
        lambda x: reshape.flatten(x, TORCH, 1),
        lambda x: elementwise("add", [t("bias", 1, 1, 3), x], NUMPY),
        lambda x: matmul(x, t("w", 3, 7), NUMPY),
        lambda x: einsum("bij->bj", [x], NUMPY),
        lambda x: reduce.reduce("sum", x, -1, False, NUMPY),
        lambda x: repeat.pad(x, ((0, 0), (1, 1), (0, 0)), NUMPY),
        lambda x: repeat.tile(x, (1, 2, 2), NUMPY),
        lambda x: split.split(x, 2, 1)[0],
        lambda x: einops_patterns.transform("rearrange", x, "b h w -> b (h w)", {}),
    ],
)
def test_the_batch_axis_is_handed_on_known_or_not(rule):
    batch = Marked(5)
    assert rule(t("x", batch, 2, 3)).shape[0] is batch
    assert rule(t("x", None, 2, 3)).shape[0] is None


def test_a_size_that_was_not_seen_leaves_the_rank_known():
    assert reshape.reshape(t("x", 4, 6), (UNSEEN, 2, -1), NUMPY).shape == (None, 2, None)
    assert getitem(t("x", 4, 6), slice(UNSEEN), NUMPY).shape == (None, 6)


def test_a_huge_shape_allocates_nothing():
    huge = creation.filled("zeros", (10**9, 10**9), None, NUMPY)
    assert reshape.reshape(getitem(huge, slice(None, None, 2), NUMPY), -1, NUMPY).shape == (5 * 10**17,)


def test_activations_follow_the_values():
    logits = elementwise("add", [matmul(t("x", 4, 3), t("w", 3, 1), NUMPY), t("b", 1)], NUMPY)
    assert logits.activation == Activation("linear", 1)
    chances = t("p", 4, 3, activation=Activation("softmax", 1))
    assert transpose.transpose(chances, None, NUMPY).activation == Activation("softmax", 0)
    assert logarithm(chances, NUMPY).activation == Activation("log_softmax", 1)
    assert getitem(chances, (slice(None), slice(2)), NUMPY).activation is None
    assert elementwise("multiply", [chances, 2], NUMPY).activation is None
    assert matmul(chances, t("mixture", 3, 3), NUMPY).activation is None
