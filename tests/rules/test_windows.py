"""Frameworks disagree on a window that is larger than its input. Each dialect is held against the real thing."""

import itertools

import jax
import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.rules.agreement import agree
from tfdebug.core.facts import UNSEEN
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.layers.conv import conv
from tfdebug.rules.layers.windows import CHANNELS_LAST, Window

CONVOLUTIONS = {
    Dialect.TENSORFLOW: lambda x, kernel, stride: tf.nn.conv1d(x, kernel, stride, "VALID"),
    Dialect.KERAS: lambda x, kernel, stride: keras.ops.conv(keras.KerasTensor(x.shape), kernel, stride),
    Dialect.JAX: lambda x, kernel, stride: jax.eval_shape(
        lambda: jax.lax.conv_general_dilated(x, kernel, (stride,), "VALID", dimension_numbers=("NWC", "WIO", "NWC"))
    ),
}


@pytest.mark.parametrize("dialect", CONVOLUTIONS)
def test_a_window_around_the_size_of_its_input(dialect):
    def row(x, kernel, stride):
        return conv(x, kernel, Window(stride, "valid"), dialect, layout=CHANNELS_LAST, kernel_layout="*IO").shape

    def shape(*args):
        return tuple(CONVOLUTIONS[dialect](*args).shape)

    for taps, stride in itertools.product(range(1, 10), (1, 2, 3)):
        depends_on_cpu = dialect is Dialect.TENSORFLOW and 3 < taps < 3 + 2 * stride
        x, kernel = np.ones((1, 3, 2), "float32"), np.ones((taps, 2, 4), "float32")
        outcome = agree(row, shape, x, kernel, stride, abstain=depends_on_cpu)
        assert not depends_on_cpu or (outcome.predicted is UNSEEN and outcome.finding is None)
