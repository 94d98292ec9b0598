"""SciPy: sparse matrices, which are tensors, and the functions that follow NumPy's rules."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Describe, Framework, Op, Rule, Table
from tfdebug.libraries.numpy import name_of
from tfdebug.libraries.numpy_only import window
from tfdebug.libraries.scipy_stand_ins import curve_fit, minimize
from tfdebug.rules.arguments import array_like, operand, unlabelled
from tfdebug.rules.arrays import concat, elementwise, linalg, matmul, reduce, spectra
from tfdebug.rules.arrays.bounds import Bounds, check_indices
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.arrays.indexing import getitem
from tfdebug.rules.arrays.tensor_lists import same_rank
from tfdebug.rules.data.estimators import require_table
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, bind, expect

NUMPY = Dialect.NUMPY

_NORMAL = "scipy.stats._multivariate.multivariate_normal_gen"
_FROZEN_NORMAL = "scipy.stats._multivariate.multivariate_normal_frozen"


def _tensor(obj: Any) -> Tensor | None:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is None or not type(obj).__module__.startswith("scipy.sparse") or not sparse.issparse(obj):
        return None
    return Tensor(obj.shape, name_of(obj.dtype), "scipy")


def _dense(fact: Fact, name: str = "input") -> Tensor:
    return replace(array_like(fact, name), framework="numpy")


def _sparse(tensor: Tensor) -> Tensor:
    return Tensor(tensor.shape, None, "scipy")


def _matmul(first: Fact, second: Fact) -> Fact:
    """The product is sparse only if both factors are."""
    left, right = _dense(first, "first"), _dense(second, "second")
    if not {left.rank, right.rank} <= {1, 2}:
        return UNSEEN
    product = matmul.matmul(left, right, NUMPY)
    are_sparse = all(isinstance(fact, Tensor) and fact.framework == "scipy" for fact in (first, second))
    return _sparse(product) if are_sparse else replace(product, dtype=None)


def _getitem(x: Tensor, key: Fact) -> Fact:
    """A single row stays a matrix in the older classes and not in the newer, so it gets no shape."""
    picked = getitem(_dense(x), unlabelled(key), NUMPY)
    return _sparse(picked) if picked.rank == x.rank == 2 else UNSEEN


def _stack(axis: int) -> Rule:
    def row(blocks: Sequence[Fact], format: Fact = None, dtype: Fact = None) -> Fact:
        parts = [_dense(block, f"blocks[{position}]") for position, block in enumerate(blocks)]
        if not parts or any(part.rank not in (1, 2) or 0 in part.shape for part in parts):
            return UNSEEN
        rows = [replace(part, shape=(1, *part.shape)) if part.rank == 1 else part for part in parts]
        return _sparse(concat.concat(rows, axis, NUMPY))

    return row


def _from_data(arg1: Fact, shape: Sequence[int] | None = None, dtype: Fact = None) -> Fact:
    """A matrix, or `(values, (rows, columns))`."""
    match arg1:
        case Tensor(rank=2) if shape is None:
            return _sparse(arg1)
        case (data, (rows, columns)) if isinstance(arg1, tuple) and (shape is None or len(shape) == 2):
            values, places = _dense(data, "data"), [_dense(rows, "rows"), _dense(columns, "columns")]
            if any(vector.rank != 1 for vector in (values, *places)):
                return UNSEEN
            matrix = Tensor(tuple(shape or (None, None)), None, "scipy", name="shape")
            for place in places:
                linalg.require_same_length(
                    "sparse matrix", values, 0, place, 0, "Each value needs one row and one column."
                )
            _require_inside(matrix, places)
            return _sparse(matrix)
    return UNSEEN


def _matrix_from_data(arg1: Fact, shape: Sequence[int] | None = None, dtype: Fact = None) -> Fact:
    """The older classes read a vector as one row."""
    if isinstance(arg1, Tensor) and arg1.rank == 1 and arg1.framework == "numpy":
        arg1 = replace(arg1, shape=(1, *arg1.shape))
    return _from_data(arg1, shape, dtype)


def _require_inside(matrix: Tensor, places: Sequence[Tensor]) -> None:
    try:
        for axis, place in enumerate(places):
            if place.is_integer:
                check_indices(matrix, place, axis, "sparse matrix", NUMPY, Bounds(from_end=False))
    except ShapeError as error:
        del error.finding.notes[0]  # it speaks of strides, which a sparse matrix lacks
        raise


def _scaled(first: Fact, second: Fact) -> Fact:
    """With anything but a number, `*` is a matrix product in the older classes and not in the newer."""
    for matrix, factor in ((first, second), (second, first)):
        if isinstance(factor, int | float):
            return _sparse(matrix)
    return UNSEEN


def _identity(n: Positive, dtype: Fact = None, format: Fact = None) -> Tensor:
    return Tensor((n, n), None, "scipy")


def _diagonal_matrix(diagonals: Tensor, *, format: Fact = None) -> Fact:
    return Tensor(diagonals.shape * 2, None, "scipy") if diagonals.rank == 1 else UNSEEN


def _of_square(op: str) -> Rule:
    """Versions differ on a batch of matrices, and on a single number."""
    return lambda a, **_: linalg.of_square(op, a, NUMPY) if operand(a).rank == 2 else UNSEEN


def _factorise(a: Tensor, lower: bool = False, **_: Fact) -> Fact:
    return (linalg.of_square("cho_factor", a, NUMPY), lower) if a.rank == 2 else UNSEEN


def _solve_factorised(factors: Sequence[Fact], b: Tensor, **_: Fact) -> Fact:
    return bind(_solve, [factors[0], b], {}) if len(factors) == 2 else UNSEEN


def _along(op: str) -> Rule:
    """A filter or a transform that keeps the signal's shape."""
    return lambda x, *, axis=-1, norm=None, type=None: reduce.along(op, unlabelled(x), axis, NUMPY, "unknown")


def _filter(op: str) -> Rule:
    return lambda b, a, x, axis=-1: _along(op)(x, axis=axis)


def _filter_in_sections(op: str) -> Rule:
    return lambda sos, x, axis=-1: _along(op)(x, axis=axis)


def _convolve(op: str) -> Rule:
    def row(in1: Fact, in2: Fact, mode: str = "full") -> Fact:
        first, second = _dense(in1, "in1"), _dense(in2, "in2")
        if not first.rank or not second.rank:
            return UNSEEN
        same_rank([first, second], op)
        if mode == "same":
            return Tensor(first.shape)
        return linalg.convolve(op, first, second, mode, NUMPY) if first.rank == 1 else UNSEEN

    return row


def _cdist(XA: Fact, XB: Fact, metric: Fact = None, **_: Fact) -> Tensor:
    first, second = _dense(XA, "XA"), _dense(XB, "XB")
    for table in (first, second):
        if table.rank != 2:
            require_table(table, "cdist", "cdist")
    linalg.require_same_length("cdist", first, 1, second, 1, "Each row of one is compared with each row of the other.")
    return Tensor((first.shape[0], second.shape[0]), "float64")


def _solve(a: Tensor, b: Tensor, **_: Fact) -> Fact:
    return linalg.solve(a, b, NUMPY) if a.rank == 2 and b.rank in (1, 2) and a.shape != (1, 1) else UNSEEN


def _filter_2d(op: str) -> Rule:
    def row(in1: Fact, in2: Fact, mode: str = "full", *_: Fact, **__: Fact) -> Fact:
        image, kernel = _dense(in1, "in1"), _dense(in2, "in2")
        for matrix in (image, kernel):
            if matrix.rank != 2:
                advice = f"Check that `{matrix.name}` is one channel of one image, or a kernel of two axes."
                raise linalg.wrong_rank(op, matrix, "exactly 2", advice)
        if mode == "same":
            return Tensor(image.shape)
        if mode not in ("full", "valid") or 0 in (*image.shape, *kernel.shape):
            return UNSEEN
        sizes = []
        for size, taps in zip(image.shape, kernel.shape, strict=True):
            if size is None or taps is None or (mode == "valid" and taps > size):
                return UNSEEN
            sizes.append(size + taps - 1 if mode == "full" else size - taps + 1)
        return Tensor(tuple(sizes))

    return row


def _weighted(op: str) -> Rule:
    def row(input: Fact, weights: Fact, *, mode: Fact = None, cval: Fact = 0) -> Tensor:
        image = _dense(input)
        same_rank([image, _dense(weights, "weights")], op)
        return Tensor(image.shape)

    return row


def _of_a_mask(op: str) -> Rule:
    def row(input: Fact, structure: Fact = None, iterations: Fact = 1) -> Tensor:
        mask = _dense(input)
        if structure is not None:
            same_rank([mask, _dense(structure, "structure")], op)
        return Tensor(mask.shape, "bool")

    return row


def _paired(op: str) -> Rule:
    """A statistic of two vectors of samples. With more axes, versions differ, and a failure is tried on dummies."""

    def row(x: Fact, y: Fact, /, *, alternative: Fact = None) -> Fact:
        first, second = _dense(x, "x"), _dense(y, "y")
        if first.rank != 1 or second.rank != 1 or {*first.shape, *second.shape} & {0, 1}:
            return UNSEEN
        linalg.require_same_length(op, first, 0, second, 0, "Each sample needs one value in both.")
        return ACCEPTED

    return row


def _zscore(a: Fact, axis: int | None = 0, ddof: Fact = 0, nan_policy: Fact = None) -> Fact:
    scores = _dense(a, "a")
    is_plain = isinstance(a, Tensor) and a.framework == "numpy" and a.rank > 0
    return reduce.along("zscore", scores, axis, NUMPY, "unknown") if is_plain else UNSEEN


def _binary_op(op: str) -> Rule:
    return lambda x, y, /: Tensor(broadcast_shape(op, [operand(x, "x"), operand(y, "y")]))


def _pdist(X: Fact, metric: Fact = None, **_: Fact) -> Tensor:
    table = _dense(X, "X")
    if table.rank != 2:
        require_table(table, "pdist", "pdist")
    rows = table.shape[0]
    return Tensor((None if rows is None else rows * (rows - 1) // 2,), "float64")


def _least_squares(a: Tensor, b: Tensor, cond: Fact = None, **_: Fact) -> Fact:
    """Versions differ on batches, and the form of the residuals depends on the data."""
    if a.rank != 2 or b.rank not in (1, 2):
        return UNSEEN
    return linalg.least_squares(a, b, NUMPY)[0], UNSEEN, UNSEEN, UNSEEN


def _kmeans(data: Fact, k: Positive, iter: Fact = 10, thresh: Fact = None, minit: str = "random", **_: Fact) -> Fact:
    points = _dense(data, "data")
    if minit == "matrix":
        return UNSEEN
    if points.rank not in (1, 2):
        raise linalg.wrong_rank("kmeans2", points, "1 or 2", "Give it one row for each sample.")
    return Tensor((k, *points.shape[1:])) if points.rank == 2 else UNSEEN, Tensor(points.shape[:1])


def _normal(maker: Layer, mean: Fact = None, cov: Fact = 1, *_: Fact, **__: Fact) -> Fact:
    """`multivariate_normal(mean, cov)`. A number or a vector as `cov` stands for a diagonal matrix."""
    centre = _dense(mean, "mean")
    if maker.kind != _NORMAL or centre.rank != 1 or centre.shape[0] in (0, 1, None):
        return UNSEEN
    if isinstance(cov, Tensor | list) and (spread := _dense(cov, "cov")).rank == 2:
        linalg.require_covariance("multivariate_normal", centre, spread)
    return Layer(_FROZEN_NORMAL, "scipy", {"mean": centre})


def _density(normal: Layer, x: Fact, *parameters: Fact, **named: Fact) -> Fact:
    frozen = bind(_normal, [normal, *parameters], named) if normal.kind == _NORMAL else normal
    centre, points = expect(expect(frozen, Layer).config.get("mean"), Tensor), _dense(x, "x")
    if centre.rank != 1 or centre.shape[0] == 1 or not points.rank or {None, 0} & set(points.shape):
        return UNSEEN
    if points.shape[-1] != 1:
        why = "The last axis holds the coordinates of one point."
        linalg.require_same_length("multivariate_normal", points, points.rank - 1, centre.called("mean"), 0, why)
    return Tensor(tuple(size for size in points.shape[:-1] if size != 1))


def _describe(obj: Any, path: str, describe: Describe) -> Layer:
    return Layer(path, "scipy", {"mean": describe(vars(obj).get("mean"))} if path == _FROZEN_NORMAL else {})


_PAIRED = "pearsonr spearmanr kendalltau linregress ttest_rel wilcoxon"
_OF_EACH_ELEMENT = "expit logit erf erfc gamma gammaln digamma"
_FILTERS = """gaussian_filter median_filter uniform_filter maximum_filter minimum_filter sobel laplace gaussian_filter1d
    uniform_filter1d"""
_OF_MASKS = "binary_dilation binary_erosion binary_opening binary_closing binary_fill_holes"

_FUNCTIONS: Table = {
    **{f"signal.{name}": _filter_2d(name) for name in ("convolve2d", "correlate2d")},
    **{f"ndimage.{name}": _weighted(name) for name in ("convolve", "correlate")},
    **{f"ndimage.{name}": lambda input, *_, **__: Tensor(_dense(input).shape) for name in _FILTERS.split()},
    "sparse.hstack": _stack(1),
    "sparse.vstack": _stack(0),
    **{
        f"sparse.{form}_{kind}": Op(rule, reads_values=True)
        for form in ("csr", "csc", "coo")
        for kind, rule in (("matrix", _matrix_from_data), ("array", _from_data))
    },
    "special.logsumexp": lambda a, axis=None, *, keepdims=False: (
        reduce.reduce("logsumexp", a, axis, keepdims, NUMPY, "unknown") if operand(a).rank else UNSEEN
    ),
    "special.softmax": lambda x, axis=None: reduce.along("softmax", x, axis, NUMPY, "unknown"),
    "special.log_softmax": lambda x, axis=None: reduce.along("log_softmax", x, axis, NUMPY, "unknown"),
    **{f"special.{name}": lambda x: elementwise.unary(x, NUMPY, "unknown") for name in _OF_EACH_ELEMENT.split()},
    **{f"special.{name}": _binary_op(name) for name in ("xlogy", "rel_entr", "kl_div")},
    **{f"stats.{name}": _paired(name) for name in _PAIRED.split()},
    "fft.fft": lambda x, *, axis=-1: reduce.along("fft", _dense(x), axis, NUMPY, "unknown"),
    "fft.rfft": lambda x, *, axis=-1: spectra.real_transform(x, axis, NUMPY),
    "fft.fftfreq": lambda n, d=1.0: spectra.frequencies(n, NUMPY, is_real=False),
    "fft.rfftfreq": lambda n, d=1.0: spectra.frequencies(n, NUMPY, is_real=True),
    "stats.zscore": _zscore,
    "spatial.distance.pdist": _pdist,
    "spatial.distance.cdist": _cdist,
    "linalg.inv": lambda a, **_: linalg.of_square("inv", a, NUMPY),
    **{f"linalg.{name}": _solve for name in ("solve", "solve_triangular")},
    "linalg.lstsq": _least_squares,
    "cluster.vq.kmeans2": _kmeans,
    "linalg.cho_solve": _solve_factorised,
    "linalg.cho_factor": _factorise,
    "linalg.cholesky": _of_square("cholesky"),
    "linalg.expm": _of_square("expm"),
    "linalg.pinv": lambda a: linalg.pseudo_inverse(a, NUMPY) if operand(a).rank == 2 else UNSEEN,
    "linalg.eigh": lambda a: linalg.eigen("eigh", a, NUMPY) if operand(a).rank == 2 else UNSEEN,
    "linalg.svd": lambda a, full_matrices=True: (
        linalg.svd(a, full_matrices, True, NUMPY) if operand(a).rank == 2 else UNSEEN
    ),
    "sparse.identity": _identity,
    "sparse.diags": _diagonal_matrix,
    **{f"ndimage.{name}": _of_a_mask(name) for name in _OF_MASKS.split()},
    "ndimage.label": lambda input: (Tensor(_dense(input).shape), UNSEEN),
    **{f"signal.windows.{name}": window for name in ("hann", "hamming", "blackman")},
    **{f"signal.{name}": _convolve(name) for name in ("convolve", "correlate", "fftconvolve")},
    **{
        path: _along(path.partition(".")[2])
        for path in ("fft.ifft", "fft.dct", "fft.idct", "signal.detrend", "signal.hilbert")
    },
    **{f"signal.{name}": _filter(name) for name in ("lfilter", "filtfilt")},
    **{f"signal.{name}": _filter_in_sections(name) for name in ("sosfilt", "sosfiltfilt")},
}

FRAMEWORK = Framework(
    "scipy",
    tensor=_tensor,
    functions={f"scipy.{name}": row for name, row in _FUNCTIONS.items()},
    methods={
        "__matmul__ dot": _matmul,
        "__mul__": _scaled,
        "__getitem__": _getitem,
        "toarray": lambda x, order=None: Tensor(x.shape, x.dtype),
        "tocsr tocsc tocoo tolil copy astype": lambda x, *_, **__: _sparse(x),
        "transpose": lambda x: x.result(x.shape[::-1]),
    },
    layers={f"{_NORMAL} {_FROZEN_NORMAL}": _normal},
    layer_methods={"pdf logpdf": _density},
    layer=_describe,
    stand_ins={"scipy.optimize.minimize": minimize, "scipy.optimize.curve_fit": curve_fit},
    attributes={"T": lambda x: x.result(x.shape[::-1])},
)
