import re

import numpy as np
import pytest
from IPython.core.error import UsageError

from tests.render.samples import HOSTILE, skip_connection, step, traced
from tests.widgets.driving import controls, said
from tfdebug.core.facts import Activation, Tensor
from tfdebug.core.report import Operand, Report
from tfdebug.rules.arrays.add_n import add_n
from tfdebug.rules.arrays.concat import concat
from tfdebug.rules.arrays.gather import embedding, take
from tfdebug.rules.arrays.gather_nd import gather_nd
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.widgets.common.drawing import attempt
from tfdebug.widgets.explore import widget_for


def x(*shape, name="x", **fields):
    return Tensor(shape, "float32", name=name, **fields)


def ids(values):
    return Tensor(np.shape(values), "int64", values=np.array(values), name="ids")


SOFTMAX = Activation("softmax", 1)


@pytest.mark.parametrize(
    ("call", "name", "words"),
    [
        ((concat, [x(2, 3), x(4, 5, name="up")], -1, Dialect.NUMPY), "concat", "x and up differ on axis 0"),
        ((add_n, [x(2, 3), x(2, 1, name="y")], Dialect.TENSORFLOW), "add_n", "x and y differ on axis 1"),
        ((gather_nd, x(2, 3), ids([[1, 1], [0, 4]]), Dialect.TENSORFLOW), "gather", "holds 4, but axis 1 of x runs"),
        ((gather_nd, x(2, 3), ids([[1, 1, 1]]), Dialect.TENSORFLOW), "gather", "has 3 coordinates, but x has 2 axes"),
        ((embedding, x(10, 4), ids([[1, 10]]), Dialect.TORCH), "gather", "holds 10, but axis 0 of x runs from 0 to 9"),
        ((take, x(2, 3), ids([7]), 1, Dialect.JAX), "gather", "holds 7, but axis 1 of x"),
        ((apply_loss, "mse", x(8, name="y"), x(8, 1), Dialect.TORCH), "loss", "PyTorch accepts this pair, but"),
        ((apply_loss, "mse", x(8, 1, name="y"), x(8, 3), Dialect.STRICT), "loss", "tfdebug rejects this pair"),
        ((apply_loss, "cross_entropy", ids([0, 3]), x(2, 3), Dialect.TORCH), "loss", "PyTorch rejects this pair. ids"),
        (
            (apply_loss, "cross_entropy", ids([0, 1]), x(2, 3, activation=SOFTMAX), Dialect.TORCH),
            "loss",
            "x has been through a softmax",
        ),
    ],
)
def test_the_matching_widget_opens_on_the_same_fault(call, name, words):
    widget = widget_for(Report([attempt(*call)]))
    assert repr(widget) == f"<tfdebug.widgets.{name}>"
    assert words in said(widget)


def test_any_other_finding_opens_on_its_step_of_the_flow():
    conv = skip_connection(op="conv")
    failing = step(17, "conv(x)", failed=True)
    for report, steps in ((traced([step(0, "f(x)"), failing], [conv]), 2), (Report([conv]), 1)):
        assert re.match(rf"Step {steps} of {steps}, line 19: .* skip and up differ on axis 3", said(widget_for(report)))
    with pytest.raises(UsageError, match="No widget suits"):
        widget_for(Report())


def test_a_widget_that_would_not_say_what_the_card_says_stays_shut():
    fitting = skip_connection(operands=[Operand("skip", (2, 3)), Operand("up", (2, 3))])
    assert repr(widget_for(Report([fitting]))) == "<tfdebug.widgets.flow>"


def test_a_name_that_is_not_plain_never_becomes_a_controls_description():
    finding = skip_connection(operands=[Operand(HOSTILE, (2, 3), axes=[0]), Operand("b[0]", (4, 3), axes=[0])])
    descriptions = [getattr(control, "description", "") for control in controls(widget_for(Report([finding])))]
    assert {"shape", "b[0]"} <= set(descriptions)
    assert not any("<" in description or "$" in description for description in descriptions)
