"""SciPy's matrices, signals and masks, against the library."""

import itertools

import numpy as np
import pytest
import scipy.cluster.vq
import scipy.fft
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.sparse
import scipy.stats

from tests.rules.agreement import agree, agree_function, agree_method
from tfdebug.libraries import registry

SIGNALS = [np.ones(shape) for shape in [(40,), (30,), (40, 30)]]


@pytest.mark.parametrize("name", ["cho_factor", "cholesky", "expm", "pinv", "eigh", "svd"])
def test_a_function_of_one_matrix(name):
    for shape in [(3, 3), (3, 4), (4, 3)]:
        agree_function(f"scipy.linalg.{name}", np.eye(*shape))


def test_solving_with_a_factor():
    for shape in [(3,), (4,), (3, 2), (2, 3)]:
        agree_function("scipy.linalg.cho_solve", (np.eye(3), False), np.ones(shape))
        agree_function("scipy.linalg.solve_triangular", np.eye(3), np.ones(shape), lower=True)


def test_signals():
    taps, sections = scipy.signal.butter(2, 0.3), scipy.signal.butter(2, 0.3, output="sos")
    for x, axis in itertools.product(SIGNALS, (-1, 0, 1)):
        for name in ("fft.ifft", "fft.dct", "fft.idct", "signal.detrend", "signal.hilbert"):
            agree_function(f"scipy.{name}", x, axis=axis)
        for name in ("lfilter", "filtfilt"):
            agree_function(f"scipy.signal.{name}", *taps, x, axis)
        for name in ("sosfilt", "sosfiltfilt"):
            agree_function(f"scipy.signal.{name}", sections, x, axis)
    for x, y, mode in itertools.product(SIGNALS, SIGNALS[:2], ("full", "same", "valid")):
        for name in ("convolve", "correlate", "fftconvolve"):
            agree_function(f"scipy.signal.{name}", x, y, mode)
    for name in ("hann", "hamming", "blackman"):
        agree_function(f"scipy.signal.windows.{name}", 8)


def test_masks_and_filters():
    for x in SIGNALS:
        for name in ("dilation", "erosion", "opening", "closing", "fill_holes"):
            agree_function(f"scipy.ndimage.binary_{name}", x > 0)
            agree_function(f"scipy.ndimage.binary_{name}", x > 0, np.ones((3, 3)))
        agree_function("scipy.ndimage.label", x)
        for name in ("gaussian_filter1d", "uniform_filter1d"):
            agree_function(f"scipy.ndimage.{name}", x, 3)


@pytest.mark.parametrize("name", ["csr_matrix", "csc_array", "coo_matrix"])
def test_a_sparse_matrix_from_its_entries(name):
    places = [np.arange(3), np.arange(4), np.arange(3) + 2, np.arange(3) - 1]
    for rows, columns, shape in itertools.product(places, places, [(4, 5), (5, 4)]):
        agree_function(f"scipy.sparse.{name}", (np.ones(3), (rows, columns)), shape=shape)
    agree_function(f"scipy.sparse.{name}", ([1, 2], ([0, 1], [0, 4])))


def test_other_sparse_matrices():
    agree_function("scipy.sparse.identity", 3)
    agree_function("scipy.sparse.diags", np.ones(3))
    agree_method(scipy.sparse.csr_matrix(np.ones((2, 3))), "__mul__", 0.5)
    for form in ("csr", "csc", "coo"):
        agree_function(f"scipy.sparse.{form}_matrix", np.ones(3))


def test_fits():
    for shape in [(4,), (3,), (4, 2)]:
        agree_function("scipy.linalg.lstsq", np.eye(4, 3), np.ones(shape))
    for shape in [(9,), (9, 1), (9, 2), (9, 2, 2)]:
        agree_function("scipy.cluster.vq.kmeans2", np.random.default_rng(0).random(shape), 3, minit="points")


@pytest.mark.parametrize("name", ["pdf", "logpdf"])
def test_the_density_of_a_normal_of_vectors(name):
    row, normal = registry.rows("scipy", "layer_methods")[name], scipy.stats.multivariate_normal
    frozen = normal(np.zeros(2), np.eye(2))
    for shape in [(2,), (3,), (5, 2), (2, 5), (1, 2), (5, 1), (4, 5, 2)]:
        agree(row, getattr(frozen, name), np.ones(shape), receiver=frozen)
        for cov in (1, np.ones(2), np.eye(2), np.eye(3)):
            agree(row, getattr(normal, name), np.ones(shape), np.zeros(2), cov=cov, receiver=normal)
