"""The rows of pandas and SciPy, against the libraries."""

import itertools
import operator

import numpy as np
import pandas as pd
import pytest
import scipy.cluster.vq
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.sparse
import scipy.spatial
import scipy.special
import scipy.stats

from tests.rules.agreement import agree, agree_attribute, agree_function, agree_method, unresolved_paths
from tfdebug.core.facts import UNSEEN, Tensor
from tfdebug.infer.python_semantics import repeated
from tfdebug.infer.semantics import apply_row
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe

METHODS = registry.rows("pandas", "methods")
SHAPES = [(4,), (3,), (1,), (4, 1), (4, 3), (3, 4), (1, 3), (4, 3, 1)]
ARRAYS = [np.ones(shape) for shape in SHAPES]


def table(rows=4):
    return pd.DataFrame(np.ones((rows, 3)), columns=["a", "b", "c"])


def assign(frame, key, value):
    frame[key] = value
    return frame


def test_paths_resolve():
    assert unresolved_paths("pandas") == unresolved_paths("scipy") == []


def test_building_a_frame():
    names = [None, ["a"], ["a", "b", "c"], table().columns, range(4)]
    for data, index, columns in itertools.product(
        [*ARRAYS, [1, 2, 3], [[1, 2, 3]] * 4], [None, range(4), ["x", "y", "z"]], names
    ):
        agree_function("pandas.DataFrame", data, index, columns)
    for first, second in itertools.product([*ARRAYS, [1, 2, 3], table()["a"]], [*ARRAYS, 0, [[1], [2], [3], [4]]]):
        agree_function("pandas.DataFrame", {"first": first, "second": second})
    for data, index in itertools.product([*ARRAYS, [1, 2, 3]], [None, range(4), table().columns]):
        agree_function("pandas.Series", data, index=index, abstain=True)


@pytest.mark.parametrize("key", ["a", "new", ["a", "new", "c"]])
def test_assigning_columns(key):
    for rows, value in itertools.product((4, 0), [*ARRAYS[:2], *ARRAYS[3:7], 0, [1, 2, 3], table(3)["a"], table()]):
        if isinstance(key, str) and (rows or np.ndim(value) < 2):
            outcome = agree(METHODS["__setitem__"], assign, table(rows), key, value)
            assert not outcome.accepted or key in outcome.predicted.labels
            agree_method(table(rows), "assign", **{key: value})
        elif rows and np.ndim(value) == 2:
            agree(METHODS["__setitem__"], assign, table(rows), key, value)
    assert agree_method(table(), "insert", 1, "new", np.ones(4)).predicted.labels == ("a", "new", "b", "c")
    assert agree_method(table(), "insert", 1, "new", np.ones(3)).finding
    for names in (["x", "y"], ["x", "y", "z"]):
        agree(METHODS["__setattr__"], setattr, table(), "columns", names)


def test_assigning_a_vector_to_several_columns():
    for length in (1, 2, 4, 8):
        outcome = agree(METHODS["__setitem__"], assign, table(), ["x", "y"], np.ones(length))
        assert outcome.accepted == (length == 2)


def test_positions_in_place_of_a_frames_column_names():
    assert ".iloc" in agree_method(table(), "__getitem__", np.array([0, 2])).finding.advice[0]


@pytest.mark.parametrize("method", ["cov", "corr"])
def test_a_table_of_each_pair_of_columns(method):
    assert agree_method(table(), method).predicted.shape == (3, 3)


def test_assigning_a_row():
    row = registry.rows("pandas", "layer_methods")["__setitem__"]
    for key, value in itertools.product((0, 4), ([1, 2], [1, 2, 3], np.ones(3), np.ones(4))):
        agree(row, operator.setitem, table().loc, key, value, abstain=len(value) == 3)
        agree(row, operator.setitem, table().iloc, 0, value, abstain=len(value) == 3)


def test_selecting():
    mask, short = np.array([True, False, True, True]), np.array([True, False])
    for key in ["a", ["c", "a"], table().columns[:2], slice(1, 3), mask, short, table()["a"] > 0, (slice(None), 0)]:
        agree_method(table(), "__getitem__", key)
    for key in [slice(2), mask, short, np.array([0, 1]), (slice(None), None)]:
        agree_method(table()["a"], "__getitem__", key)
    indexed = registry.rows("pandas", "layer_methods")["__getitem__"]
    positions = [0, 7, -1, slice(None), slice(-1), [0, 2], [0, 9], mask, short]
    for key in [*positions, *itertools.product(positions, repeat=2), (0, 0, 0)]:
        is_one_cell = isinstance(key, tuple) and all(isinstance(part, int) for part in key)
        agree(indexed, operator.getitem, table().iloc, key, abstain=is_one_cell)
    assert agree(indexed, operator.getitem, table().iloc, np.zeros((2, 2), int)).finding
    assert agree(indexed, operator.getitem, table()["a"].iloc, np.zeros((2, 2), int)).finding
    for key in [mask, short, (mask, "a"), (slice(None), ["a", "b"])]:
        agree(indexed, operator.getitem, table().loc, key)
    assert agree_method(table(), "drop", "b", axis=1).predicted.labels == ("a", "c")
    assert agree_method(table(), "drop", columns=["a", "b"]).predicted.labels == ("c",)
    assert agree_method(table(), "reindex", columns=["a", "z"]).predicted.labels == ("a", "z")
    for name in ("T", "columns", "index", "values"):
        agree_attribute(table(), name)


def test_joining():
    other = table(2).rename(columns={"c": "d"})
    assert agree_function("pandas.concat", [table(), other]).predicted.labels == ("a", "b", "c", "d")
    for parts, axis in itertools.product(itertools.product([table(), other, table()["a"]], repeat=2), (0, 1)):
        agree_function("pandas.concat", list(parts), axis=axis)
    agree_function("pandas.date_range", "2020", periods=5, freq="MS")
    agree_function("pandas.get_dummies", pd.Series(list("xyx")))


def test_computing():
    for name, left, right in itertools.product(
        ("__sub__", "__matmul__"), [table(), table()["a"]], [*ARRAYS[:2], *ARRAYS[3:7]]
    ):
        agree_method(left, name, right, abstain=left.ndim == 1)
    for left in (table(), table()["a"]):
        agree_method(left, "__gt__", 0)
        agree_method(left, "__mul__", left)
        assert agree_method(left, "__eq__", left[:3]).finding
        agree_function("numpy.log", left)
        for axis in (0, 1, 2):
            agree_method(left, "mean", axis=axis, abstain=left.ndim == 1)
        for name, args in {"fillna": [0], "astype": [int], "head": [2], "dropna": [], "copy": [], "shift": []}.items():
            agree_method(left, name, *args)


@pytest.mark.parametrize("make", [scipy.sparse.csr_matrix, scipy.sparse.csr_array])
def test_sparse_matrices(make):
    matrix = make(np.ones((4, 3)))
    assert describe(matrix) == Tensor((4, 3), "float64", "scipy")
    for other in [*ARRAYS[:2], *ARRAYS[3:7], matrix, matrix.T]:
        agree_method(matrix, "__matmul__", other)
        for name in ("hstack", "vstack"):
            agree_function(f"scipy.sparse.{name}", [matrix, other])
    for key in [slice(2), [0, 1], np.array([True, False]), (slice(None), slice(1))]:
        agree_method(matrix, "__getitem__", key)
    agree_method(matrix, "toarray")
    for join in ("numpy.hstack", "numpy.concatenate"):
        assert "is a sparse matrix" in agree_function(join, [matrix, np.ones((4, 1))]).finding.summary
    assert agree_function("numpy.stack", [np.array(["a", "b"]), ["c"]]).finding


def test_scipy_functions():
    for x, axis in itertools.product(ARRAYS, (None, 0, 1, -1, 3)):
        agree_function("scipy.special.logsumexp", x, axis=axis, keepdims=axis == 1)
        agree_function("scipy.special.softmax", x, axis=axis)
    for first, second in itertools.product([*ARRAYS, np.eye(3)], repeat=2):
        agree_function("scipy.spatial.distance.cdist", first, second)
        agree_function("scipy.linalg.solve", first, second, abstain=True)
    for image, kernel in itertools.product(ARRAYS, repeat=2):
        agree_function("scipy.ndimage.convolve", image, kernel)
        agree_function("scipy.ndimage.gaussian_filter", image, 1)
        for mode in ("full", "same", "valid"):
            agree_function("scipy.signal.convolve2d", image, kernel, mode, abstain=mode == "valid")
    for x in (np.eye(3), np.ones((3, 4))):
        agree_function("scipy.linalg.inv", x)


def test_tests_and_selections():
    for left, name in itertools.product((table(), table()["a"]), ("isna", "notna", "isnull", "notnull")):
        agree_method(left, name)
    for name, axis in itertools.product(("prod", "skew", "nunique", "count", "any", "all"), (0, 1)):
        agree_method(table(), name, axis=axis)
    calls = {
        "isin": [[1]],
        "nlargest": [2, "a"],
        "nsmallest": [2, "a"],
        "query": ["a > 0"],
        "select_dtypes": [float],
    }
    for name, args in calls.items():
        agree_method(table(), name, *args)
    agree_method(table()["a"], "between", 0, 1)
    for name in ("to_datetime", "to_numeric"):
        agree_function(f"pandas.{name}", table()["a"])
    agree_function("pandas.bdate_range", "2020", periods=5)


def test_columns_that_hold_no_numbers():
    mixed = table(2).assign(port=["S", "C"], zip=["01", "02"], paid=[True, False])
    assert describe(mixed).non_numbers == (("port", "text"), ("paid", "bool"))
    assert agree_method(mixed, "drop", columns="port").predicted.non_numbers == (("paid", "bool"),)
    for columns, dtype in [(["a", "port"], "object"), (["a", "paid"], "object"), (["paid"], None), (["a"], None)]:
        assert agree_attribute(mixed[columns], "values").predicted.dtype == dtype


def test_a_cross_table():
    vectors = [pd.Series(np.ones(4)), pd.Series(np.ones(3)), *ARRAYS[:2]]
    for pair in itertools.product(vectors, repeat=2):
        agree_function("pandas.crosstab", *pair)
    for pair in itertools.product([*ARRAYS, vectors[0]], repeat=2):
        agree_function("pandas.crosstab", *pair, abstain=True)
    assert agree_function("pandas.crosstab", np.ones(4), np.ones((4, 1))).finding


@pytest.mark.parametrize("name", ["some text", 7, UNSEEN])
def test_columns_that_a_comprehension_names(name):
    row = registry.rows("pandas", "functions")["pandas.DataFrame"]
    assert apply_row(row, [Tensor((4, 3))], {"columns": repeated(name, 3), "index": range(4)}).shape == (4, 3)
