"""Rows for the ops that join, split, rearrange and index tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.torch.strides import reordering, require_viewable
from tfdebug.rules.arguments import as_axes, operand, packed
from tfdebug.rules.arrays import concat, gather, reduce, repeat, reshape, split, transpose
from tfdebug.rules.arrays.broadcast import broadcast_to, require_fit
from tfdebug.rules.arrays.elementwise import masked_fill, same_values
from tfdebug.rules.arrays.indexing import getitem
from tfdebug.rules.axes import normalize_axis, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, checked

TORCH = Dialect.TORCH


def _listed(rule: Rule, keyword: str) -> Rule:
    """A method that takes `2, 3`, `(2, 3)` or `keyword=(2, 3)`."""
    return lambda input, *sizes, **named: rule(input, named.get(keyword, UNSEEN) if named else packed(sizes))


def _view(input: Tensor, shape: Fact) -> Fact:
    if isinstance(shape, str):
        return UNSEEN
    result = reshape.reshape(input, shape, TORCH, "view")
    require_viewable(input.called("input"), result)
    return result


def _reshape(input: Tensor, shape: Fact) -> Tensor:
    return reshape.reshape(input, shape, TORCH)


def _permute(input: Tensor, dims: Fact) -> Tensor:
    return transpose.transpose(input, dims, TORCH, "permute")


def _transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    return transpose.swap_axes(input, dim0, dim1, TORCH, "transpose")


def _t(input: Tensor) -> Tensor:
    return transpose.transpose(input, None if input.rank <= 2 else (1, 0), TORCH, "t")


def _squeeze(input: Tensor, dim: Fact = None, *more: int) -> Tensor:
    return reshape.squeeze(input, (dim, *more) if more else dim, TORCH)


def _unsqueeze(input: Tensor, dim: int) -> Tensor:
    return reshape.expand_dims(input, dim, "unsqueeze")


def _flip(input: Tensor, dims: Fact) -> Tensor:
    as_axes(dims, input, "flip", TORCH)
    return input.result()


def _tile(input: Tensor, dims: Fact) -> Tensor:
    return repeat.tile(input, dims, TORCH)


@checked
def _split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> Fact:
    if isinstance(split_size_or_sections, int):
        return split.split_every(tensor, split_size_or_sections, dim)
    return split.split_sizes(tensor, list(split_size_or_sections), dim, TORCH)


@checked
def _on_axis(input: Tensor, dim: int, key: Fact, op: str) -> Tensor:
    return getitem(input, (*[slice(None)] * normalize_axis(dim, input, op), key), TORCH)


def _narrow(input: Tensor, dim: int, start: int, length: int) -> Fact:
    result = _on_axis(input, dim, slice(start, None if start < 0 == start + length else start + length), "narrow")
    return result if result.shape[dim] == length and abs(start) <= (input.shape[dim] or 0) else UNSEEN


def _unfold(input: Tensor, dimension: int, size: int, step: Positive) -> Fact:
    axis = normalize_axis(dimension, input, "unfold")
    if (length := input.shape[axis]) is None or length < size:
        return UNSEEN
    return input.result((*input.shape[:axis], (length - size) // step + 1, *input.shape[axis + 1 :], size))


def _scatter(input: Tensor, dim: int, index: Fact, src: Fact = None, *_: Fact, **__: Fact) -> Tensor:
    return gather.scatter_elements(input, index, src, dim)


def _copy(input: Tensor, other: Tensor, non_blocking: bool = False) -> Tensor:
    require_fit("copy_", input, other, "`copy_` overwrites a tensor's values, and cannot resize it.")
    return input.result()


def _one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    return gather.one_hot(input, None if num_classes == -1 else num_classes, TORCH, dtype="int64")


def _size(input: Tensor, dim: int | None = None) -> Fact:
    return input.shape if dim is None else input.shape[normalize_axis(dim, input, "size")]


def _triangle(input: Tensor, diagonal: int = 0) -> Tensor:
    normalize_axis(-2, input, "tril")
    return input.result()


def _checks_indices(rule: Rule) -> Op:
    return Op(rule, reads_values=True)


SHARED: Table = {
    "flatten": lambda input, start_dim=0, end_dim=-1: reshape.flatten(input, TORCH, start_dim, end_dim),
    "ravel": lambda input: reshape.flatten(input, TORCH),
    "unflatten": lambda input, dim, sizes: reshape.unflatten(input, dim, sizes, TORCH),
    "squeeze": _squeeze,
    "unsqueeze": _unsqueeze,
    "transpose swapdims swapaxes": reordering(_transpose),
    "t": reordering(_t),
    "movedim moveaxis": lambda input, source, destination: transpose.move_axes(input, source, destination, TORCH),
    "roll": lambda input, shifts, dims=None: reduce.along("roll", input, dims, TORCH),
    "tril triu": _triangle,
    "repeat_interleave": lambda input, repeats, dim=None, **_: repeat.repeat(input, repeats, dim, "repeat_interleave"),
    "chunk": lambda input, chunks, dim=0: split.chunk(input, chunks, dim),
    "tensor_split": lambda input, sections, dim=0: split.split(input, sections, dim, "tensor_split", even=False),
    "unbind": lambda input, dim=0: split.unstack(input, dim, "unbind"),
    "select": lambda input, dim, index: _on_axis(input, dim, index, "select"),
    "narrow": _narrow,
    "numel": lambda input: size_product(operand(input).shape),
    "clone detach": lambda input, **_: same_values(input, TORCH),
    "masked_select": lambda input, mask: masked_fill(input, mask, TORCH).result((None,)),
    "gather": _checks_indices(lambda input, dim, index, **_: gather.gather_elements(input, index, dim)),
    "index_select": _checks_indices(lambda input, dim, index: gather.index_select(input, index, dim)),
    "take": _checks_indices(lambda input, index: gather.take_flat(input, index)),
    "take_along_dim": _checks_indices(
        lambda input, indices, dim=None: gather.take_along_axis(input, indices, dim, TORCH)
    ),
    "scatter scatter_add scatter_reduce": _checks_indices(_scatter),
}

FUNCTIONS: Table = {
    "torch.cat torch.concat torch.concatenate": lambda tensors, dim=0: concat.concat(tensors, dim, TORCH),
    "torch.stack": lambda tensors, dim=0: concat.stack(tensors, dim, TORCH),
    **{
        f"torch.{name}": partial(
            lambda name, tensors, second=None: concat.lifted_concat(name, tensors, TORCH, second=second), name
        )
        for name in ("hstack", "vstack", "dstack", "column_stack")
    },
    **{f"torch.atleast_{rank}d": partial(reshape.at_least, rank=rank) for rank in (1, 2, 3)},
    "torch.reshape": _reshape,
    "torch.permute": reordering(_permute),
    "torch.flip": _flip,
    "torch.tile": _tile,
    "torch.split": _split,
    "torch.broadcast_to": lambda input, size: broadcast_to(input, size, TORCH),
    "torch.nn.functional.pad": lambda input, pad, mode="constant", value=None: repeat.pad_from_last(input, pad),
    "torch.nn.functional.one_hot": _checks_indices(_one_hot),
}

_expand = partial(broadcast_to, dialect=TORCH, op="expand")

METHODS: Table = {
    "view": _listed(_view, "size"),
    "reshape": _listed(_reshape, "shape"),
    "view_as reshape_as": lambda input, other: _reshape(input, operand(other).shape),
    "permute": _listed(reordering(_permute), "dims"),
    "flip": _listed(_flip, "dims"),
    "tile": _listed(_tile, "dims"),
    "repeat": _listed(partial(repeat.tile, dialect=TORCH, op="repeat"), "repeats"),
    "expand broadcast_to": _listed(_expand, "size"),
    "expand_as": lambda input, other: _expand(input, operand(other).shape),
    "split": lambda input, split_size, dim=0: _split(input, split_size, dim),
    "unfold": _unfold,
    "size": _size,
    "dim ndimension": lambda input: input.rank,
    "nelement": SHARED["numel"],
    "contiguous detach_ requires_grad_ pin_memory": lambda input, *_, **__: same_values(input, TORCH),
    "copy_": _copy,
    "scatter_ scatter_add_ scatter_reduce_": _checks_indices(_scatter),
    "tril_ triu_": _triangle,
    "squeeze_": Op(_squeeze, updates_receiver=True),
    "unsqueeze_": Op(_unsqueeze, updates_receiver=True),
    "transpose_": Op(_transpose, updates_receiver=True),
    "t_": Op(_t, updates_receiver=True),
}

ATTRIBUTES: Table = {
    "T": reordering(lambda input: transpose.transpose(input, None, TORCH)),
    "mT mH": lambda input: transpose.matrix_transpose(input, TORCH),
    "data": lambda input: same_values(input, TORCH),
    "grad": lambda input: Tensor(input.shape, None, "torch", input.device),
    "dtype": lambda input: input.dtype or UNSEEN,
}
