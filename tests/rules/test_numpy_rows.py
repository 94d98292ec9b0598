"""The rows that NumPy, JAX and Dask share, each against the real library."""

import itertools

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pytest

from tests.rules.agreement import agree, agree_attribute, agree_function, agree_method, unresolved_paths
from tests.rules.arrays import CALLS, Draw, call
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Tensor
from tfdebug.libraries import numpy_like, numpy_only, registry
from tfdebug.rules.dialects import Dialect

RANDOM_CALLS = {
    "normal uniform lognormal laplace logistic gumbel beta gamma": lambda d: call(
        d.pick(0.5, d.floats() / 10), 1.0, size=d.pick(None, d.size(), d.shape())
    ),
    "exponential rayleigh chisquare standard_t poisson geometric": lambda d: call(0.5, d.shape()),
    "binomial": lambda d: call(n=3, p=d.floats() / 10, size=d.pick(None, d.shape())),
    "random random_sample standard_normal standard_exponential standard_cauchy": lambda d: call(d.shape()),
    "randint integers": lambda d: call(0, 5, d.shape(), dtype=d.pick(np.uint8, int)),
    "rand randn": lambda d: call(*d.shape()),
    "choice": lambda d: call(d.pick(3, d.x(1, 2)), d.pick(None, d.shape()), d.flag(), d.pick(None, np.ones(3) / 3)),
    "permutation": lambda d: call(d.pick(d.size(), d.some())),
    "permuted": lambda d: call(d.some(), axis=d.axis()),
    "multivariate_normal": lambda d: call([0, 0], np.eye(2), d.pick(None, d.size(), d.shape())),
    "dirichlet": lambda d: call([1, 2, 3], d.pick(None, d.size())),
    "multinomial": lambda d: call(5, [0.5, 0.5], size=d.pick(None, d.size())),
}
RANDOM_CALLS = {name: make for names, make in RANDOM_CALLS.items() for name in names.split()}

METHOD_CALLS = {
    **{name: CALLS[name] for name in registry.rows("numpy", "methods") if name in CALLS},
    "reshape": lambda d: call(d.some(), *d.pick(d.new_shape(), [d.new_shape()])),
    "transpose": lambda d: call(d.x(2, 3), *d.pick((), (1, 0), [(2, 0, 1)], (0, 2, 1))),
    "flatten": lambda d: call(d.x()),
}


def test_every_shared_row_has_calls():
    assert set(numpy_like.function_rows(Dialect.NUMPY)) == set(CALLS)
    assert set(registry.rows("numpy", "layer_methods")) - {"__getitem__"} == set(RANDOM_CALLS)


def test_paths_resolve():
    assert unresolved_paths("numpy") == []
    assert unresolved_paths("jax") == ["jax.numpy.asanyarray", "jax.numpy.ascontiguousarray"]
    lacking = {path.removeprefix("dask.array.").removeprefix("random.") for path in unresolved_paths("dask.array")}
    assert lacking < {*CALLS, *RANDOM_CALLS}


def check(path, make, draw, trials):
    outcomes = [agree_function(path, *args, **kwargs) for args, kwargs in (make(draw) for _ in range(trials))]
    return [outcome.accepted for outcome in outcomes]


@pytest.mark.parametrize("name", CALLS)
def test_numpy_function(name):
    assert any(check(f"numpy.{name}", CALLS[name], Draw(name), 60))


def one_of_each_kind(module):
    """The first function of each family, and every function that has its own calls."""
    first = {make: name for name, make in reversed(CALLS.items()) if registry.resolve(f"{module}.{name}")}
    own = "divide less mean max cumsum sort stack vstack dot outer diag array_split moveaxis take_along_axis"
    return sorted({*first.values(), *(name for name in own.split() if registry.resolve(f"{module}.{name}"))})


@pytest.mark.parametrize("name", one_of_each_kind("jax.numpy"))
def test_jax_function(name):
    check(f"jax.numpy.{name}", CALLS[name], Draw(name, jnp.asarray), 4)


@pytest.mark.parametrize("name", ["exp", "add", "divide", "where", "sum", "mean", "transpose", "concatenate", "stack"])
def test_dask_function(name):
    draw = Draw(name, da.from_array)
    draw.axes = draw.axis  # Dask lets an axis be named twice, which the shared rule does not
    assert any(check(f"dask.array.{name}", CALLS[name], draw, 20))


@pytest.mark.parametrize("name", METHOD_CALLS)
def test_numpy_method(name):
    draw = Draw(name)
    for args, kwargs in (METHOD_CALLS[name](draw) for _ in range(40)):
        agree_method(args[0], name, *args[1:], **kwargs)


@pytest.mark.parametrize("name", ["T", "mT", "real", "imag", "size"])
@pytest.mark.parametrize("convert", [np.asarray, jnp.asarray])
def test_attribute(name, convert):
    draw = Draw(name, convert)
    for _ in range(6):
        agree_attribute(draw.x(), name)


@pytest.mark.parametrize("name", RANDOM_CALLS)
def test_random(name):
    draw, row = Draw(name), registry.rows("numpy", "layer_methods")[name]
    generators = [each for each in (np.random.default_rng(0), np.random.RandomState(0)) if hasattr(each, name)]
    assert generators
    for args, kwargs in (RANDOM_CALLS[name](draw) for _ in range(30)):
        for generator in generators:
            agree(row, getattr(generator, name), *args, receiver=generator, **kwargs)
        if hasattr(np.random, name):
            agree_function(f"numpy.random.{name}", *args, **kwargs)


def test_item_needs_one_element():
    assert agree_method(np.ones((1, 1)), "item", abstain=True).finding is None
    assert agree_method(np.ones((2, 1)), "item").finding.operands[0].axes == [0]


def test_joining_columns():
    draw, row = Draw(0), registry.rows("numpy", "layer_methods")["__getitem__"]
    for _ in range(40):
        agree(row, np.c_.__getitem__, (draw.x(1, 2), draw.x(1, 2)), receiver=np.c_)


def test_other_makers_in_square_brackets():
    draw, row = Draw(0), registry.rows("numpy", "layer_methods")["__getitem__"]
    for _ in range(40):
        agree(row, np.r_.__getitem__, (draw.pick(0, [1, 2], draw.x(1, 2)), draw.x(1, 2)), receiver=np.r_)
    for span in (slice(4), slice(-2, 3), slice(0, 1, 0.3), slice(-1, 1, 7j), slice(0, 9, 2)):
        agree(row, np.mgrid.__getitem__, (span, slice(0, 3)), receiver=np.mgrid)


def test_assigning_a_list():
    values = [[1, 2], range(3), range(2), (1.0, np.ones(3)), [[1, 2], [3]], [np.ones(2)] * 3, ["1", "2", "3"]]
    for shape, value in itertools.product([(3, 2), (3, 3, 2)], values):
        outcome = agree_method(np.ones(shape), "__setitem__", 0, value, abstain=True)
        assert outcome.accepted or outcome.finding or (len(shape) == 3 and value is values[-1])
    assert agree_method(np.ones((3, 2)), "__setitem__", 3, object()).finding


def test_weights_of_an_average():
    for shape, count, axis in itertools.product([(3,), (3, 4)], (3, 4), (0, -1)):
        agree_function("numpy.average", np.ones(shape), axis, np.ones(count))
    shapes = [(), (3,), (4,), (3, 1), (3, 4), (4, 3)]
    for shape, weights, axis in itertools.product(shapes[1:], shapes, (None, 0, -1)):
        agree_function("numpy.average", np.ones(shape), axis, np.ones(weights))
        agree_function("jax.numpy.average", jnp.ones(shape), axis, jnp.ones(weights))


def test_all_that_unique_can_give():
    for flags, shape, axis in itertools.product(itertools.product((False, True), repeat=3), [(4,), (4, 2)], (None, 0)):
        agree_function("numpy.unique", np.ones(shape), *flags, axis=axis)
    agree_function("jax.numpy.unique", jnp.ones(4), return_index=True, return_inverse=True)


def test_sliding_windows():
    for shape, window, axis in itertools.product([(5,), (5, 3)], [2, 4, (2, 2), (2, 4)], [None, -1, (1, 0)]):
        unequal = axis is not None and np.size(axis) != np.size(window)
        agree_function("numpy.lib.stride_tricks.sliding_window_view", np.ones(shape), window, axis, abstain=unequal)


def test_a_mean_against_its_covariance():
    for mean, cov in itertools.product([(2,), (3,), (2, 1), ()], [(2, 2), (2, 3), (2,), ()]):
        agree_function("numpy.random.multivariate_normal", np.ones(mean), np.ones(cov), 4)


def test_texts_and_single_numbers():
    for weights in (None, [0.5, 0.5], [0.5, 0.25, 0.25]):
        agree_function("numpy.random.choice", ["a", "b"], 5, p=weights)
    agree_function("numpy.random.choice", range(4), (2, 3))
    for other in ("b", np.array(["b"] * 3), np.array(["b"] * 2)):
        agree_function("numpy.where", np.ones(3) > 0, "a", other)
    for name in ("nonzero", "where", "argwhere", "flatnonzero"):
        agree_function(f"numpy.{name}", np.array(True))
    row = registry.rows("numpy", "layer_methods")["__getitem__"]
    for key in [(0, 2), (0.5, np.ones(1, "float32")), (1, np.ones(3)), ([1, 2], np.ones((2, 3)))]:
        agree(row, np.c_.__getitem__, key, receiver=np.c_)


def test_assigning_items_that_were_not_seen():
    row = registry.rows("numpy", "methods")["__setitem__"]
    assert row.apply([Tensor((2, 3), "float64"), 0, [UNSEEN] * 3], {}).shape == (2, 3)
    with pytest.raises(ShapeError):
        row.apply([Tensor((2, 3), "float64"), 0, [UNSEEN] * 4], {})


def wide(d, *ranks):
    return d.shaped(tuple(size + 2 for size in d.shape(*ranks)), "float64")


OWN_CALLS = {
    "block": lambda d: call(d.pick([d.x(), d.x()], [[d.x(2), d.x(1, 2)], [d.x(1, 2)]], [[1, d.x(0, 1)], [2, 3]])),
    "hanning hamming blackman bartlett": lambda d: call(d.size()),
    "indices": lambda d: call(d.shape(1, 2, 3)),
    "unravel_index": lambda d: call(d.pick(0, np.zeros(4, int)), d.shape(1, 2, 3)),
    "gradient": lambda d: call(wide(d, 1, 2, 3), axis=d.pick(None, d.axis())),
    "rot90": lambda d: call(d.some(), d.size(), d.pick((0, 1), (d.axis(), d.axis()))),
    "kron": lambda d: call(d.x(2), d.x(2)),
    "polyval": lambda d: call(d.floats(1), d.x()),
    "trapezoid": lambda d: call(wide(d, 1, 2), d.pick(None, wide(d, 1)), axis=d.axis()),
    "setdiff1d union1d intersect1d": lambda d: call(d.some(), d.some()),
    "linalg.matrix_power": lambda d: call(d.square(), 2),
    "linalg.slogdet": lambda d: call(d.square()),
}


@pytest.mark.parametrize("names", numpy_only.FUNCTIONS)
def test_a_function_that_is_not_shared(names):
    for name in names.split():
        assert any(check(f"numpy.{name}", OWN_CALLS[names], Draw(name), 60))
