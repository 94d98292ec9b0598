"""The rows that NumPy shares with the libraries that copy its interface: CuPy, Dask and `jax.numpy`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Tensor
from tfdebug.core.shared_facts import each
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.operators import operator_rows
from tfdebug.rules.arguments import as_shape, operand, packed, unlabelled
from tfdebug.rules.arrays import (
    concat,
    creation,
    elementwise,
    gather,
    linalg,
    matmul,
    reduce,
    repeat,
    reshape,
    spectra,
    split,
    transpose,
)
from tfdebug.rules.arrays.broadcast import broadcast_all, broadcast_to
from tfdebug.rules.arrays.einsum import einsum
from tfdebug.rules.arrays.exports import require_one_element
from tfdebug.rules.axes import size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import Returns

Rows = dict[str, Rule | Op]

_UNARY: dict[Returns, str] = {
    "math": "exp exp2 expm1 log2 log10 log1p sqrt cbrt sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh "
    "arccosh arctanh deg2rad rad2deg radians degrees fabs",
    "same": "negative positive sign invert conj",
    "real": "abs real imag",
    "bool": "isnan isinf isfinite isneginf isposinf signbit logical_not",
    "unknown": "floor ceil trunc rint square reciprocal angle sinc",
}
_BINARY: dict[Returns, str] = {
    "same": "add subtract multiply power remainder fmod floor_divide maximum minimum fmax fmin bitwise_and "
    "bitwise_or bitwise_xor",
    "float": "divide",
    "math": "arctan2 hypot logaddexp copysign",
    "bool": "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor",
}
_REDUCTIONS_WITH_DTYPE: dict[Returns, str] = {"sum": "sum prod nansum nanprod", "float": "mean nanmean"}
_REDUCTIONS: dict[Returns, str] = {
    "same": "max min amax amin nanmax nanmin ptp",
    "bool": "all any",
    "index": "argmax argmin nanargmax nanargmin count_nonzero",
}

_ALSO_METHODS = (
    "sum prod mean std var max min all any argmax argmin cumsum cumprod argsort round conj ravel squeeze swapaxes "
    "repeat take dot diagonal trace nonzero copy astype"
)


def under(module: str, rows: Table) -> Rows:
    """The rows by their full paths."""
    return {" ".join(f"{module}.{name}" for name in names.split()): row for names, row in rows.items()}


def _each(families: Mapping[Returns, str]) -> list[tuple[str, Returns]]:
    return [(name, returns) for returns, names in families.items() for name in names.split()]


def _elementwise_rows(d: Dialect) -> Rows:
    def finished(result: Tensor, out: Fact, dtype: Fact) -> Tensor:
        return operand(out).result() if out is not None else elementwise.cast(result, dtype, d) if dtype else result

    def unary(name: str, returns: Returns) -> Rule:
        def row(x: Fact, out: Fact = None, *, dtype: Fact = None, **_: Fact) -> Tensor:
            if isinstance(x, Tensor) and x.framework == "pandas" and d is Dialect.NUMPY:
                return replace(x.result(), dtype=None, labels=x.labels)
            return finished(
                elementwise.logarithm(x, d) if name == "log" else elementwise.unary(x, d, returns, name), out, dtype
            )

        return row

    def binary(name: str, returns: Returns) -> Rule:
        return lambda x1, x2, out=None, *, dtype=None, **_: finished(
            elementwise.elementwise(name, [x1, x2], d, returns), out, dtype
        )

    def clip(a: Fact, a_min: Fact = None, a_max: Fact = None, *, min: Fact = None, max: Fact = None, **_: Fact) -> Fact:
        return elementwise.clip(a, min if a_min is None else a_min, max if a_max is None else a_max, d)

    def close(a: Fact, b: Fact, *_: Fact, **__: Fact) -> Tensor:
        return elementwise.elementwise("compare", [a, b], d, "bool")

    def where(condition: Fact, x: Fact = None, y: Fact = None) -> Fact:
        if d is Dialect.NUMPY and any(isinstance(option, str) for option in (x, y)):
            x, y = (Tensor((), name=repr(option)) if isinstance(option, str) else option for option in (x, y))
        return elementwise.where(unlabelled(condition), unlabelled(x), unlabelled(y), d)

    return {
        **{name: unary(name, returns) for name, returns in _each(_UNARY)},
        **{name: binary(name, returns) for name, returns in _each(_BINARY)},
        "log": unary("log", "math"),
        "round around nan_to_num": lambda a, *_, **__: elementwise.unary(a, d),
        "clip": clip,
        "isclose": close,
        "allclose": lambda a, b, *_, **__: close(a, b).result(()),
        "isin": lambda element, *_, **__: elementwise.unary(element, d, "bool"),
        "digitize": lambda x, *_, **__: elementwise.unary(x, d, "index"),
        "searchsorted": lambda a, v, *_, **__: elementwise.unary(v, d, "index"),
        "where": where,
        "nonzero": lambda a: elementwise.nonzero(a, d, as_tuple=True),
        "argwhere": lambda a: elementwise.nonzero(a, d, as_tuple=False),
        "flatnonzero": lambda a: elementwise.unary(a, d, "index").result([None]),
        "copy": lambda a, *_, **__: elementwise.same_values(a, d),
        "astype": lambda x, dtype, *_, **__: elementwise.cast(x, dtype, d),
        "broadcast_to": lambda array, shape, **_: broadcast_to(array, shape, d),
        "broadcast_arrays": lambda *arrays: broadcast_all("broadcast", arrays),
    }


def _reduction_rows(d: Dialect) -> Rows:
    dialect = d  # the frequencies have a parameter of that name

    def with_dtype(name: str, returns: Returns) -> Rule:
        return lambda a, axis=None, dtype=None, *, keepdims=False, **_: reduce.reduce(
            name, a, axis, keepdims, d, returns, dtype
        )

    def plain(name: str, returns: Returns) -> Rule:
        return lambda a, axis=None, *, keepdims=False, **_: reduce.reduce(name, a, axis, keepdims, d, returns)

    def quantile(a: Fact, q: Fact, axis: Fact = None, *, keepdims: Fact = False, **_: Fact) -> Tensor:
        each = reduce.reduce("quantile", a, axis, keepdims, d, "unknown")
        return each.result((*operand(q).shape, *each.shape))

    def average(a: Fact, axis: Fact = None, weights: Fact = None, *, keepdims: Fact = False) -> Tensor:
        a, weights = unlabelled(a), unlabelled(weights)
        result = reduce.reduce("average", a, axis, keepdims, d, "unknown")
        if weights is not None and isinstance(axis, int | None):
            linalg.require_weights(operand(a), axis, operand(weights, "weights"))
        return result

    def unique(
        ar: Fact,
        return_index: bool = False,
        return_inverse: bool = False,
        return_counts: bool = False,
        axis: int | None = None,
    ) -> Fact:
        source = reduce.along_flat("unique", unlabelled(ar), axis, d)
        values = source.result(None if i == (axis or 0) % source.rank else n for i, n in enumerate(source.shape))
        indices = elementwise.unary(source, d, "index")
        inverse = indices if operand(unlabelled(ar)).rank == 1 else UNSEEN  # versions differ on its axes
        extras = [
            (return_index, indices.result([None])),
            (return_inverse, inverse),
            (return_counts, indices.result([None])),
        ]
        asked = [extra for is_asked, extra in extras if is_asked]
        return (values, *asked) if asked else values

    def running(name: str) -> Rule:
        return lambda a, axis=None, dtype=None: reduce.along_flat(
            name, a, axis, d, "same" if d is Dialect.JAX and operand(a).is_integer else "sum", dtype
        )

    return {
        **{name: with_dtype(name, returns) for name, returns in _each(_REDUCTIONS_WITH_DTYPE)},
        **{name: with_dtype(name, "unknown") for name in ("std", "var", "nanstd", "nanvar")},
        **{name: plain(name, returns) for name, returns in _each(_REDUCTIONS)},
        **{name: running(name) for name in ("cumsum", "cumprod")},
        "median nanmedian": plain("median", "float"),
        "percentile quantile nanpercentile nanquantile": quantile,
        "average": average,
        "unique": unique,
        "sort": lambda a, axis=-1, **_: reduce.along_flat("sort", a, axis, d),
        "argsort": lambda a, axis=-1, **_: reduce.along_flat("argsort", a, axis, d, "index"),
        "partition": lambda a, kth, axis=-1: reduce.along_flat("partition", a, axis, d),
        "argpartition": lambda a, kth, axis=-1: reduce.along_flat("argpartition", a, axis, d, "index"),
        "diff": lambda a, n=1, axis=-1: reduce.diff(unlabelled(a), n, axis, d),
        "flip": lambda m, axis=None: reduce.along("flip", m, axis, d),
        "flipud": lambda m: reduce.along("flip", m, 0, d),
        "fliplr": lambda m: reduce.along("flip", m, 1, d),
        "roll": lambda a, shift, axis=None: reduce.along("roll", a, axis, d),
        "fft.fft fft.ifft": lambda a, *, axis=-1, norm=None: reduce.along("fft", a, axis, d, "unknown"),
        "fft.rfft": lambda a, *, axis=-1, norm=None: spectra.real_transform(a, axis, d),
        "fft.fftfreq": lambda n, d=1.0: spectra.frequencies(n, dialect, is_real=False),
        "fft.rfftfreq": lambda n, d=1.0: spectra.frequencies(n, dialect, is_real=True),
        "histogram": lambda a, bins=10, range=None, *, density=None: spectra.histogram(bins, d),
        "fft.fft2 fft.ifft2": lambda a, *, axes=(-2, -1), norm=None: reduce.along("fft", a, axes, d, "unknown"),
        "fft.fftshift fft.ifftshift": lambda x, axes=None: reduce.along("fftshift", x, axes, d),
    }


def _shape_rows(d: Dialect) -> Rows:
    def cut(name: str, axis: int) -> Rule:
        return lambda ary, indices_or_sections: split.split(
            ary, indices_or_sections, 0 if name == "hsplit" and operand(ary).rank == 1 else axis
        )

    def lifted(name: str) -> Rule:
        return lambda tup, second=None, *_, **__: concat.lifted_concat(name, _arrays(tup), d, second=second)

    def joined(join: Rule) -> Rule:
        def row(arrays: Fact, axis: Fact = 0, *_: Fact, dtype: Fact = None, **__: Fact) -> Fact:
            result = join(_arrays(arrays), axis, d)
            return result if dtype is None else elementwise.cast(result, dtype, d)

        return row

    def delete(arr: Fact, obj: Fact, axis: int | None = None) -> Tensor:
        source = reduce.along_flat("delete", arr, axis, d)
        shape = list(source.shape)
        size = shape[axis or 0]
        shape[axis or 0] = size - 1 if size and isinstance(obj, int) else None
        return source.result(shape)

    return {
        "reshape": lambda a, shape=None, *, newshape=None, **_: reshape.reshape(
            a, newshape if shape is None else shape, d
        ),
        "ravel": lambda a, order="C": reshape.flatten(a, d),
        "squeeze": lambda a, axis=None: reshape.squeeze(a, axis, d),
        "expand_dims": lambda a, axis: reshape.expand_dims(a, axis),
        **{f"atleast_{rank}d": partial(reshape.at_least, rank=rank) for rank in (1, 2, 3)},
        "transpose": lambda a, axes=None: transpose.transpose(a, axes, d),
        "swapaxes": lambda a, axis1, axis2: transpose.swap_axes(a, axis1, axis2, d),
        "moveaxis": lambda a, source, destination: transpose.move_axes(a, source, destination, d),
        "split": lambda ary, indices_or_sections, axis=0: split.split(ary, indices_or_sections, axis),
        "array_split": lambda ary, indices_or_sections, axis=0: split.split(ary, indices_or_sections, axis, even=False),
        **{name: cut(name, axis) for axis, name in enumerate(("vsplit", "hsplit", "dsplit"))},
        "pad": lambda array, pad_width, *_, **__: repeat.pad(array, pad_width, d),
        "tile": lambda A, reps: repeat.tile(A, reps, d),
        "repeat": lambda a, repeats, axis=None: repeat.repeat(a, repeats, axis),
        "resize": lambda a, new_shape: operand(a).result(as_shape(new_shape, "resize")),
        "delete": delete,
        "concatenate": joined(concat.concat),
        "stack": joined(concat.stack),
        **{name: lifted(name) for name in ("hstack", "vstack", "dstack", "column_stack")},
        "append": lambda arr, values, axis=None: concat.concat(_arrays([arr, values]), axis, d),
        "take": Op(
            lambda a, indices, axis=None, *, mode=None, fill_value=None, **_: gather.take(
                operand(a, "tensor"), indices, axis, d, mode=mode if fill_value is None else "fill"
            ),
            reads_values=True,
        ),
        "take_along_axis": Op(
            lambda arr, indices, axis=-1, mode=None, fill_value=None: gather.take_along_axis(
                arr, indices, axis, d, mode=mode if fill_value is None else "fill"
            ),
            reads_values=True,
        ),
    }


def _arrays(items: Fact) -> Fact:
    return each(unlabelled, items) if isinstance(items, list | tuple) else items


def _algebra_rows(d: Dialect) -> Rows:
    def trace(a: Fact, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
        return reduce.reduce("trace", linalg.diagonal(a, offset, axis1, axis2, d, "trace"), -1, False, d, "sum")

    def triangle(m: Fact, k: Fact = 0) -> Fact:
        return elementwise.unary(m, d) if operand(m).rank > 1 else UNSEEN

    def flat(x: Fact) -> Tensor:
        tensor = operand(x)
        return replace(tensor, shape=(size_product(tensor.shape),))

    return {
        "matmul": lambda x1, x2: matmul.matmul(x1, x2, d),
        "dot": lambda a, b, **_: matmul.dot(a, b, d),
        "inner": lambda a, b: matmul.dot(a, b, d, "inner", last_axes=True),
        "vdot": lambda a, b: matmul.dot(flat(a), flat(b), d),
        "outer": lambda a, b: matmul.outer(a, b, d),
        "tensordot": lambda a, b, axes=2: matmul.tensordot(a, b, axes, d),
        "einsum": lambda subscripts, *operands, optimize=False, precision=None: einsum(subscripts, operands, d),
        "diag": lambda v, k=0: creation.diag(v, k, d),
        "diagonal": lambda a, offset=0, axis1=0, axis2=1: linalg.diagonal(a, offset, axis1, axis2, d),
        "trace": trace,
        "tril triu": triangle,
        "cov": lambda m, y=None, rowvar=True, **_: linalg.covariance("cov", m, y, rowvar, d),
        "corrcoef": lambda x, y=None, rowvar=True: linalg.covariance("corrcoef", x, y, rowvar, d),
        "polyfit": lambda x, y, deg, *, w=None: linalg.polyfit(x, y, deg, d),
        "interp": lambda x, xp, fp, *_, **__: linalg.interpolate(x, xp, fp, d),
        "convolve": lambda a, v, mode="full": linalg.convolve("convolve", a, v, mode, d),
        "correlate": lambda a, v, mode="valid": linalg.convolve("correlate", a, v, mode, d),
        "bincount": lambda x, *_, **__: linalg.bincount(x, d),
        "linalg.norm": lambda x, ord=None, axis=None, keepdims=False: reduce.reduce(
            "norm", unlabelled(x), axis, keepdims, d, "unknown"
        ),
        "linalg.inv": lambda a: linalg.of_square("inv", a, d),
        "linalg.cholesky": lambda a, **_: linalg.of_square("cholesky", a, d),
        "linalg.det": lambda a: linalg.of_square("det", a, d, 0),
        "linalg.eigvals linalg.eigvalsh": lambda a, *_, **__: linalg.eigen("eigvals", a, d)[0],
        "linalg.eig linalg.eigh": lambda a, *_, **__: linalg.eigen("eig", a, d),
        "linalg.pinv": lambda a, *_, **__: linalg.pseudo_inverse(a, d),
        "linalg.svd": lambda a, full_matrices=True, compute_uv=True: linalg.svd(a, full_matrices, compute_uv, d),
        "linalg.solve": lambda a, b: linalg.solve(a, b, d),
        "linalg.lstsq": lambda a, b, rcond=None: linalg.least_squares(a, b, d),
    }


def _creation_rows(d: Dialect) -> Rows:
    def filled(name: str) -> Rule:
        return lambda shape, dtype=None, *_, **__: creation.filled(name, shape, dtype, d)

    def array(object: Fact, dtype: Fact = None, *_rows: Fact, ndmin: int = 0, **_: Fact) -> Tensor:
        result = creation.array(object, dtype, d)
        return result.result((*[1] * (ndmin - result.rank), *result.shape)) if ndmin else result

    def cast_to(dtype: str) -> Rule:
        return lambda x: creation.array(x, dtype, d)

    def linspace(start: Fact, stop: Fact, num: Fact = 50, endpoint: Fact = True, *, dtype: Fact = None) -> Tensor:
        return creation.linspace(start, stop, num, dtype, d)

    return {
        **{name: filled(name) for name in ("zeros", "ones", "empty")},
        **{name: cast_to(name) for name in ("float32", "float64", "uint8")},
        "full": lambda shape, fill_value, dtype=None, **_: creation.filled("full", shape, dtype, d, fill=fill_value),
        "zeros_like ones_like empty_like": lambda a, dtype=None, *, shape=None, **_: creation.like(
            unlabelled(a), dtype, d, shape=shape
        ),
        "full_like": lambda a, fill_value, dtype=None, *, shape=None, **_: creation.like(a, dtype, d, shape=shape),
        "array": array,
        "asarray asanyarray": lambda a, dtype=None, **_: creation.array(a, dtype, d),
        "ascontiguousarray": lambda a, dtype=None: array(a, dtype, ndmin=1),
        "eye": lambda N, M=None, k=0, dtype=None, **_: creation.eye(N, M, dtype, d),
        "identity": lambda n, dtype=None: creation.eye(n, None, dtype, d),
        "arange": lambda start=0, stop=None, step=1, dtype=None, **_: creation.arange(start, stop, step, dtype, d),
        "linspace logspace geomspace": linspace,
        "meshgrid": lambda *xi, indexing="xy": creation.meshgrid(xi, indexing, d),
        "ix_": lambda *args: creation.open_mesh(args, d),
    }


def function_rows(dialect: Dialect) -> Rows:
    """By their names within the library, such as `sum` and `linalg.inv`. No library has all of them but NumPy."""
    families = (_elementwise_rows, _reduction_rows, _shape_rows, _algebra_rows, _creation_rows)
    return {name: row for family in families for names, row in family(dialect).items() for name in names.split()}


def _item(a: Tensor) -> Fact:
    require_one_element(a, "item", "Reduce it first, as with `.mean()`, or take all with `.tolist()`.")
    return ACCEPTED


def method_rows(dialect: Dialect, *, immutable: bool = False) -> Rows:
    functions = function_rows(dialect)
    return {
        **operator_rows(dialect, immutable=immutable),
        **{name: functions[name] for name in _ALSO_METHODS.split()},
        "reshape": lambda a, *shape, **_: reshape.reshape(a, packed(shape), dialect),
        "transpose": lambda a, *axes: transpose.transpose(a, packed(axes) if axes else None, dialect),
        "flatten": functions["ravel"],
        "clip": lambda a, min=None, max=None: elementwise.clip(a, min, max, dialect),
        "item": _item,
    }


def attribute_rows(dialect: Dialect) -> Rows:
    return {
        "T": lambda x: transpose.transpose(x, None, dialect),
        "mT": lambda x: transpose.matrix_transpose(x, dialect),
        "real imag": lambda x: elementwise.unary(x, dialect, "real"),
        "size": lambda x: UNSEEN if (size := size_product(x.shape)) is None else size,
    }
