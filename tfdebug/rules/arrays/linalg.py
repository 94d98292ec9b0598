"""Linear algebra and fitting: ops on square matrices, on systems of equations and on paired samples."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.rules import dtypes
from tfdebug.rules.arguments import as_axes, operand, unlabelled
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.arrays.elementwise import owner
from tfdebug.rules.axes import count_axes, same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked


def _matrices(op: str, x: Fact, dialect: Dialect) -> Tensor:
    tensor = owner([operand(unlabelled(x), "a")], dialect).called("a")
    if tensor.rank < 2:
        raise wrong_rank(op, tensor, "at least 2", "A column is a matrix too: `[:, None]` makes one of a vector.")
    return tensor


def wrong_rank(op: str, tensor: Tensor, needed: str, advice: str) -> ShapeError:
    summary = f"`{tensor.name}` has {count_axes(tensor.rank)}, but `{op}` needs {needed}"
    return ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, [tensor.operand()], advice=[advice]))


def _real_result(tensor: Tensor, shape: Shape, dialect: Dialect) -> Tensor:
    return replace(tensor.result(shape), dtype=dtypes.result_dtype("float", tensor.dtype, dialect))


def _square(op: str, x: Fact, dialect: Dialect) -> Tensor:
    tensor = _matrices(op, x, dialect)
    if not same_size(*tensor.shape[-2:]):
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"`{tensor.name}` is {tensor.shape[-2]} × {tensor.shape[-1]}, but `{op}` needs a square matrix",
                [tensor.operand([tensor.rank - 2, tensor.rank - 1])],
                advice=["Check how the matrix is built. For a least-squares fit, use `lstsq` or `pinv`."],
            )
        )
    return tensor


@checked
def of_square(op: str, x: Fact, dialect: Dialect, axes_left: int = 2) -> Tensor:
    """A matrix (`inv`), a vector (`eigvalsh`) or a number (`det`) for each square matrix."""
    tensor = _square(op, x, dialect)
    return _real_result(tensor, tensor.shape[: tensor.rank - 2 + axes_left], dialect)


def eigen(op: str, x: Fact, dialect: Dialect) -> tuple[Tensor, Tensor]:
    """The values and the vectors. Whether they are complex can depend on the data."""
    tensor = replace(_square(op, x, dialect), dtype=None)
    return tensor.result(tensor.shape[:-1]), tensor.result()


def pseudo_inverse(x: Fact, dialect: Dialect) -> Tensor:
    tensor = _matrices("pinv", x, dialect)
    return _real_result(tensor, (*tensor.shape[:-2], tensor.shape[-1], tensor.shape[-2]), dialect)


@checked
def svd(x: Fact, full_matrices: bool, compute_uv: bool, dialect: Dialect) -> Tensor | tuple[Tensor, ...]:
    tensor = replace(_matrices("svd", x, dialect), dtype=None)
    *batch, rows, columns = tensor.shape
    least = None if rows is None or columns is None else min(rows, columns)
    values = tensor.result((*batch, least))
    left = tensor.result((*batch, rows, rows if full_matrices else least))
    right = tensor.result((*batch, columns if full_matrices else least, columns))
    return (left, values, right) if compute_uv else values


def require_same_length(op: str, first: Tensor, first_axis: int, second: Tensor, second_axis: int, why: str) -> None:
    if not same_size(first.shape[first_axis], second.shape[second_axis]):
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"axis {first_axis} of `{first.name}` ({first.shape[first_axis]}) must equal "
                f"axis {second_axis} of `{second.name}` ({second.shape[second_axis]})",
                [first.operand([first_axis]), second.operand([second_axis])],
                notes=[why],
                advice=["Check that both come from the same samples, and that neither is transposed."],
            )
        )


def require_weights(x: Tensor, axis: int | None, weights: Tensor) -> None:
    """Those of an average: a vector along the axis, or one for each element. They do not broadcast."""
    if weights.rank == 1 and axis is not None and x.rank:
        require_same_length("average", x, axis % x.rank, weights, 0, "Each position along the axis needs one weight.")
    elif weights.rank == x.rank:
        for each in range(x.rank):
            require_same_length("average", x, each, weights, each, "Each element needs one weight.")
    else:
        advice = f"Give a vector of weights and the `axis` that it runs along, or weights of the shape of `{x.name}`."
        raise wrong_rank("average", weights, str(x.rank) if axis is None or x.rank < 2 else f"1 or {x.rank}", advice)


def require_covariance(op: str, mean: Tensor, cov: Tensor) -> None:
    """Of a normal distribution of vectors."""
    if mean.rank != 1:
        raise wrong_rank(op, mean, "exactly 1", "Give the mean as a flat vector, with one number for each variable.")
    if cov.rank != 2:
        raise wrong_rank(op, cov, "exactly 2", "From a vector of variances, `diag` makes the covariance matrix.")
    for axis in (0, 1):
        require_same_length(op, mean, 0, cov, axis, "The covariance has one row and one column for each variable.")


_ONE_ROW_EACH = "Each row of the matrix is one equation, and needs one value on the right-hand side."


def solve(a: Fact, b: Fact, dialect: Dialect) -> Tensor:
    matrix, side = _square("solve", a, dialect), operand(unlabelled(b), "b")
    if not side.rank or 1 < side.rank == matrix.rank - 1:
        raise NoVerdict("versions differ on whether this is a batch of vectors")
    kept = min(side.rank, 2)
    require_same_length("solve", matrix, matrix.rank - 2, side, side.rank - kept, _ONE_ROW_EACH)
    batches = [replace(matrix, shape=(*matrix.shape[:-2], 1, 1)), replace(side, shape=(*side.shape[:-2], 1, 1))]
    try:
        batch = broadcast_shape("solve", batches)[:-2]
    except ShapeError as error:
        error.finding.operands[0].shape, error.finding.operands[1].shape = matrix.shape, side.shape
        raise
    typed = replace(matrix, dtype=matrix.dtype if matrix.dtype == side.dtype else None)
    return _real_result(typed, (*batch, *side.shape[-kept:]), dialect)


def least_squares(a: Fact, b: Fact, dialect: Dialect) -> tuple[Tensor, ...]:
    """The solution, the residuals, the rank and the singular values."""
    matrix, side = replace(_matrices("lstsq", a, dialect), dtype=None), operand(unlabelled(b), "b")
    if matrix.rank > 2 or side.rank not in (1, 2):
        odd, needed = (matrix, "exactly 2") if matrix.rank > 2 else (side, "1 or 2")
        raise wrong_rank("lstsq", odd, needed, "Give it one row for each sample.")
    require_same_length("lstsq", matrix, 0, side, 0, _ONE_ROW_EACH)
    return tuple(matrix.result(shape) for shape in [(matrix.shape[1], *side.shape[1:]), (None,), (), (None,)])


def _vector(op: str, x: Fact, name: str) -> Tensor:
    tensor = operand(unlabelled(x), name)
    if tensor.rank != 1:
        raise wrong_rank(
            op, tensor, "exactly 1", "Pass a flat vector. From a matrix, take one column, as with `[:, 0]`."
        )
    return tensor


@checked
def polyfit(x: Fact, y: Fact, degree: int, dialect: Dialect) -> Tensor:
    points, heights = _vector("polyfit", x, "x"), operand(unlabelled(y), "y")
    if not heights.rank:
        raise wrong_rank("polyfit", heights, "1 or 2", "Give one y for each x.")
    require_same_length("polyfit", points, 0, heights, 0, "Each x needs one y.")
    return Tensor((degree + 1, *heights.shape[1:]), None, str(dialect))


def interpolate(x: Fact, known_x: Fact, known_y: Fact, dialect: Dialect) -> Tensor:
    points, heights = _vector("interp", known_x, "xp"), _vector("interp", known_y, "fp")
    require_same_length("interp", points, 0, heights, 0, "Each known x needs one y.")
    return Tensor(operand(unlabelled(x)).shape, None, str(dialect))


@checked
def convolve(op: str, a: Fact, v: Fact, mode: str, dialect: Dialect) -> Tensor:
    """NumPy's `convolve` and `correlate`, of two vectors."""
    sizes = [size for fact, name in ((a, "a"), (v, "v")) if (size := _vector(op, fact, name).shape[0])]
    if len(sizes) < 2 or mode not in ("full", "same", "valid"):
        raise NoVerdict("the length of the result is unknown")
    shorter, longer = sorted(sizes)
    length = {"full": longer + shorter - 1, "same": longer, "valid": longer - shorter + 1}[mode]
    return Tensor((length,), None, str(dialect))


def bincount(x: Fact, dialect: Dialect) -> Tensor:
    values = _vector("bincount", x, "x")
    if values.is_float and values.framework != "python":
        dtypes.reject_dtype("bincount", [values], 0, "int64", "Each value names a bin, so it has to be an integer.")
    return Tensor((None,), None, str(dialect))


@checked
def covariance(op: str, x: Fact, y: Fact, rows_are_variables: bool, dialect: Dialect) -> Tensor:
    """`cov` and `corrcoef`. A vector is one variable."""
    tensors = [operand(unlabelled(fact), name) for fact, name in ((x, "x"), (y, "y")) if fact is not None]
    if x is None or any(
        tensor.rank not in (1, 2) or (not rows_are_variables and tensor.shape[0] == 1) for tensor in tensors
    ):
        raise NoVerdict("versions differ on this layout")
    samples = [tensor.rank - 1 if rows_are_variables else 0 for tensor in tensors]
    why = f"Each {'row' if rows_are_variables else 'column'} is a variable, and all need the same number of samples."
    require_same_length(op, tensors[0], samples[0], tensors[-1], samples[-1], why)
    counts = [t.shape[1 - axis] if t.rank == 2 else 1 for t, axis in zip(tensors, samples, strict=True)]
    known = [count for count in counts if count is not None]
    total = sum(known[1:], known[0]) if len(known) == len(counts) else None
    return Tensor(() if total == 1 else (total, total), None, str(dialect))


@checked
def diagonal(x: Fact, offset: int, first: int, second: int, dialect: Dialect, op: str = "diagonal") -> Tensor:
    """The two axes go, and the diagonal comes last."""
    tensor = _matrices(op, x, dialect)
    axes = as_axes([first, second], tensor, op, dialect)
    rows, columns = (tensor.shape[axis] for axis in axes)
    length = None
    if rows is not None and columns is not None:
        length = max(min(rows + offset if offset < 0 else rows, columns - offset if offset > 0 else columns), 0)
    return tensor.result((*(size for axis, size in enumerate(tensor.shape) if axis not in axes), length))
