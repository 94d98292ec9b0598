"""The ops on Dask arrays: Dask's own functions build the graph, and nothing is computed."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tfdebug.core.errors import bad_argument


def _dask() -> Any:
    return sys.modules["dask.array"]


def is_lazy(obj: object) -> bool:
    return "dask.array" in sys.modules and isinstance(obj, _dask().Array)


def check_options(op: str, out: object, device: str | None) -> None:
    if out is not None or device is not None:
        option = "out" if out is not None else "device"
        advice = f"Leave `{option}` out, or call `.compute()` on the inputs first."
        raise bad_argument(op, f"`{option}` has no meaning for Dask arrays, whose result is lazy", advice)


def _lined_up(arrays: Sequence[Any], axes: Iterable[int], op: str) -> list[Any]:
    """The arrays as Dask's. On an axis of unknown size it pairs chunks blindly, and would repeat a lone one."""
    arrays = [_dask().asarray(array) for array in arrays]
    for axis in axes:
        layouts = {(array.numblocks[axis], math.isnan(array.shape[axis])) for array in arrays}
        if len(layouts) > 1 and any(unknown for _, unknown in layouts):
            summary = f"the chunks on axis {axis} cannot be lined up, since some of their sizes are unknown"
            raise bad_argument(op, summary, "Call `.compute_chunk_sizes()` on the arrays first.")
    return arrays


def _meta(source: Any, rank: int) -> Any:
    return _dask().utils.meta_from_array(source, rank, source.dtype)


def _on_chunks(op: Callable[..., Any], options: tuple[int, ...], *chunks: Any) -> Any:
    """Chunks go through tfdebug's own op, so a size that is unknown now is checked when it is known."""
    return op(chunks, *options)


def add_n(terms: Sequence[Any], add_chunks: Callable[..., Any]) -> Any:
    axes = tuple(range(terms[0].ndim))
    terms = _lined_up(terms, axes, "add_n")
    pairs = [item for term in terms for item in (term, axes)]
    meta = _meta(terms[0], len(axes))
    return _dask().blockwise(partial(_on_chunks, add_chunks, ()), axes, *pairs, token="add_n", meta=meta)


def concat(parts: Sequence[Any], axis: int, join_chunks: Callable[..., Any]) -> Any:
    axes = tuple(range(parts[0].ndim))
    before, after = axes[:axis], axes[axis + 1 :]
    parts = _lined_up(parts, before + after, "concat")
    if not any(math.isnan(parts[0].shape[other]) for other in before + after):
        return _dask().concatenate(parts, axis)
    pairs = [item for at, part in enumerate(parts) for item in (part, (*before, len(axes) + at, *after))]
    return _dask().blockwise(
        partial(_on_chunks, join_chunks, (axis,)),
        axes,
        *pairs,
        token="concat",
        concatenate=True,
        new_axes={axis: sum(part.shape[axis] for part in parts)},
        meta=_meta(parts[0], len(axes)),
    )


def gather_nd(source: Any, indices: Any, batch_dims: int, gather_chunk: Callable[..., Any]) -> Any:
    depth = indices.shape[-1]
    if not is_lazy(indices) and indices.size and not np.isnan(source.shape).any():
        # The indices are at hand, so each task reads just the chunk that its points lie in.
        picks = indices.shape[:-1]
        batch = np.indices(picks, sparse=True)[:batch_dims]
        points = [
            np.broadcast_to(axis, picks).astype(np.intp).ravel() for axis in (*batch, *np.moveaxis(indices, -1, 0))
        ]
        return source.vindex[tuple(points)].reshape(picks + source.shape[batch_dims + depth :])
    source, indices = _lined_up([source, indices], range(batch_dims), "gather_nd")
    source_axes = tuple(range(source.ndim))
    index_axes = (*range(batch_dims), *range(source.ndim, source.ndim + indices.ndim - batch_dims))
    result_axes = index_axes[:-1] + source_axes[batch_dims + depth :]
    return _dask().blockwise(
        partial(_gather_chunk, gather_chunk, batch_dims),
        result_axes,
        *(source, source_axes),
        *(indices, index_axes),
        token="gather_nd",
        concatenate=True,
        meta=_meta(source, len(result_axes)),
    )


def _gather_chunk(gather_chunk: Callable[..., Any], batch_dims: int, source: Any, indices: Any) -> Any:
    kept = source.shape[batch_dims + indices.shape[-1] :]
    if 0 in kept:  # an empty chunk of a source that is not empty
        return np.empty_like(source, shape=indices.shape[:-1] + kept)
    return gather_chunk(source, indices, batch_dims)
