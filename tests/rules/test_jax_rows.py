"""The rows for `jax.nn`, `jax.lax` and `jax.random`, against JAX."""

import jax
import jax.numpy as jnp
import pytest

from tests.rules.agreement import agree, agree_function
from tests.rules.arrays import Draw, call
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe

KEY = jax.random.key(0)


def convolution(d):
    channels = d.pick(2, 2, 3)
    return d.shaped((1, channels, 5, 2), "float32"), d.shaped((4, 2, d.size(), 2), "float32"), (d.pick(1, 2), 1)


def general_convolution(d):
    x, kernel = d.shaped((1, 6, 5, d.pick(2, 2, 4)), "float32"), d.shaped((3, 2, 2, 4), "float32")
    layouts = ("NHWC", "HWIO", d.pick("NHWC", "NCHW"))
    numbers = d.pick(layouts, jax.lax.conv_dimension_numbers(x.shape, kernel.shape, layouts))
    padding = d.pick("SAME", "VALID", ((1, 0), (2, 2)))
    return call(x, kernel, (2, 1), padding, None, d.pick(None, (2, 1)), numbers, feature_group_count=d.pick(1, 1, 2))


CALLS = {
    "nn.relu nn.relu6 nn.elu nn.celu nn.selu nn.gelu nn.silu nn.softplus nn.soft_sign nn.leaky_relu nn.log_sigmoid "
    "nn.hard_sigmoid nn.hard_silu nn.hard_tanh nn.mish nn.sigmoid lax.stop_gradient lax.rsqrt lax.sqrt lax.exp "
    "lax.log lax.tanh lax.erf": lambda d: call(d.shaped((2, 3), "float32")),
    "nn.softmax nn.log_softmax nn.logsumexp nn.standardize": lambda d: call(d.floats(1, 2, 3), axis=d.axis()),
    "nn.one_hot": lambda d: call(d.indices(1, 2), 3, axis=d.pick(-1, 0)),
    "lax.conv": lambda d: call(*convolution(d), d.pick("SAME", "VALID")),
    "lax.conv_with_general_padding": lambda d: call(*convolution(d), ((1, 1), (0, 2)), (1, 1), (1, 2)),
    "lax.conv_general_dilated": general_convolution,
    "lax.dot": lambda d: call(d.floats(1, 2), d.floats(1, 2)),
    "lax.concatenate": lambda d: call([d.floats(2), d.floats(2)], d.pick(0, 1)),
    "lax.reshape": lambda d: call(d.shaped((2, 3)), d.pick((6,), (3, 2), (4, 2))),
    "lax.transpose": lambda d: call(d.x(2, 3), d.pick((1, 0), (2, 0, 1))),
    "lax.squeeze lax.expand_dims": lambda d: call(d.shaped((1, 3, 1)), (d.pick(0, 1, -1, 4),)),
    "lax.top_k": lambda d: call(d.floats(1, 2), d.size()),
    "random.normal random.gumbel random.exponential random.laplace random.logistic random.cauchy random.uniform": (
        lambda d: call(KEY, d.pick((2, 3), (2, -1)))
    ),
    "random.truncated_normal": lambda d: call(KEY, -2, 2, (2, 3)),
    "random.randint": lambda d: call(KEY, (2, 3), 0, 5),
    "random.bernoulli": lambda d: call(KEY, d.pick(0.5, jnp.ones(3) / 2), d.pick(None, (2, 3), (3, 2))),
    "random.categorical": lambda d: call(KEY, jnp.ones((2, 3)), shape=d.pick(None, (4, 2), (3,))),
    "random.permutation": lambda d: call(KEY, d.pick(3, jnp.ones((3, 2)))),
    "random.choice": lambda d: call(KEY, 3, d.pick((2,), (4,)), d.flag()),
    "random.split": lambda d: call(d.pick(KEY, jax.random.PRNGKey(0)), 3),
    "image.resize": lambda d: call(jnp.ones((2, 2, 3)), d.pick((4, 4), (4, 4, 3)), "nearest"),
}
CALLS = {f"jax.{name}": make for names, make in CALLS.items() for name in names.split()}


def test_every_row_has_calls():
    assert {path for path in registry.rows("jax", "functions") if not path.startswith("jax.numpy")} == set(CALLS)


@pytest.mark.parametrize("path", CALLS)
def test_function(path):
    draw = Draw(path, jnp.asarray)
    outcomes = [agree_function(path, *args, **kwargs) for args, kwargs in (CALLS[path](draw) for _ in range(8))]
    assert any(outcome.accepted for outcome in outcomes)


@pytest.mark.parametrize(("method", "args"), [("get", ()), ("set", (1.0,))])
def test_an_index_out_of_range_warns_unless_a_mode_is_named(method, args):
    at, row = jnp.ones(3).at[jnp.array([0, 3])], registry.rows("jax", "layer_methods")[method]
    assert agree(row, getattr(at, method), *args, receiver=at).finding.severity == "warning"
    assert agree(row, getattr(at, method), *args, receiver=at, mode="clip").finding is None


def test_at_keeps_the_values_of_an_index_only_if_they_are_out_of_range():
    x = jnp.ones(3)
    assert describe(x.at[jnp.array([0, 2])]).config["index"].values is None
    assert describe(x.at[jnp.array([0, 3])]).config["index"].values.tolist() == [0, 3]


def test_at_is_predicted_as_it_is_described():
    x = jnp.ones((2, 3))
    at = registry.rows("jax", "attributes")["at"].rule(describe(x))
    assert at == describe(x.at)
    assert registry.rows("jax", "layer_methods")["__getitem__"].rule(at, (0, slice(2))) == describe(x.at[0, :2])
