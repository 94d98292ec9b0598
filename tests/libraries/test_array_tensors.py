"""What the NumPy, CuPy, Dask, JAX and pandas adapters make of ordinary and odd objects."""

import cupy
import dask
import dask.array as da
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from tests.rules.agreement import agree, agree_attribute, agree_function, agree_method, unresolved_paths
from tfdebug.core.facts import Opaque, Tensor
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe


def test_a_numpy_scalar_has_no_axes():
    assert describe(np.float32(2)) == Tensor((), "float32")
    assert describe(np.bool_(True)) == Tensor((), "bool")


def test_a_masked_array_has_a_shape_but_no_values():
    fact = describe(np.ma.masked_greater([1, 99], 5), read_values=True)
    assert (fact.shape, fact.values) == ((2,), None)


class Touchy(np.ndarray):
    @property
    def shape(self):
        raise AssertionError("the user's own property was run")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_arrays_with_ops_of_their_own_are_not_judged():
    for odd in (np.matrix([[1, 2]]), np.ones(3).view(Touchy)):
        assert isinstance(describe(odd), Opaque)
    for sparse in (scipy.sparse.eye(3), scipy.sparse.eye_array(3)):
        assert isinstance(agree_method(np.ones((2, 3)), "__mul__", sparse, abstain=True).predicted, Opaque)


def test_an_array_of_objects_takes_any_value():
    assert agree_method(np.empty(2, object), "__setitem__", 0, [1, 2, 3], abstain=True).finding is None
    assert agree_function("numpy.array", [[1], [2, 3]], dtype=object, abstain=True).finding is None


def test_a_cupy_array_is_described_without_a_device():
    host = np.zeros(6, "float32")
    memory = cupy.cuda.UnownedMemory(host.ctypes.data, host.nbytes, host, device_id=0)
    array = cupy.ndarray((2, 3), "float32", cupy.cuda.MemoryPointer(memory, 0))
    assert describe(array) == Tensor((2, 3), "float32", "cupy", "cuda:0")
    assert agree_attribute(array, "T").predicted == Tensor((3, 2), "float32", "cupy", "cuda:0")
    assert not agree_method(array, "reshape", 4, 2).accepted
    rule = registry.rows("cupy", "methods")["__getitem__"].rule
    assert agree(rule, array.__getitem__, (0, 3), receiver=array).finding.kind == "index-out-of-range"


def test_cupy_paths_resolve():
    assert set(unresolved_paths("cupy")) <= {"cupy.nanpercentile", "cupy.nanquantile", "cupy.geomspace"}


def test_dask_is_never_computed():
    def refuse(*_, **__):
        raise AssertionError("computed")

    x = da.ones((6, 3), chunks=2)
    with dask.config.set(scheduler=refuse):
        kept = describe(x[x[:, 0] > 0], read_values=True)
        assert (kept, kept.values) == (Tensor((None, 3), "float64", "dask.array"), None)
        assert agree_function("dask.array.zeros", (4, 2), chunks=2).predicted.framework == "dask.array"
        assert not agree_method(x, "__matmul__", x).accepted


def test_a_jax_tracer_has_a_shape_but_no_values():
    seen = []

    def note(x):
        seen.append(describe(x, read_values=True))
        return x.sum()

    x = jnp.ones((4, 3))
    jax.jit(note)(x), jax.grad(note)(x), jax.vmap(note)(x)
    assert [(fact.shape, fact.values) for fact in seen] == [((4, 3), None), ((4, 3), None), ((3,), None)]


def test_jax_keys_and_deleted_arrays_have_no_values():
    deleted = jnp.arange(3) + 1
    deleted.delete()
    for odd, shape in ((jax.random.split(jax.random.key(0)), (2,)), (deleted, (3,))):
        fact = describe(odd, read_values=True)
        assert (fact.shape, fact.values) == (shape, None)


def test_pandas_objects_become_arrays():
    frame = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [0, 1, 0]})
    assert describe(frame["b"], read_values=True).values.tolist() == [0, 1, 0]
    assert agree_attribute(frame, "values").predicted == Tensor((3, 2))
    assert agree_method(frame["b"], "to_numpy", "float32").predicted == Tensor((3,), "float32")
    assert not agree_function("numpy.dot", frame, np.ones(3)).accepted


def test_ops_that_pandas_takes_over_get_no_verdict():
    short, long = pd.Series([1, 2]), pd.Series([1, 2, 3])
    assert isinstance(agree_function("numpy.add", short, long, abstain=True).predicted, Opaque)
    assert isinstance(agree_method(short, "__add__", long, abstain=True).predicted, Opaque)
