"""Stand-ins for JAX's transformations. `libraries/stand_ins.py` says how they are read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Opaque, Tensor
from tfdebug.libraries.stand_ins import on_facts, unknown_result, wrap_unchanged
from tfdebug.rules.arrays import transforms
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.dtypes import BOOL, INTEGER, category, reject_dtype


def _each(change: Callable[[Tensor, int], Fact], tree: Fact, axes: Fact) -> Fact:
    """`axes` is one axis for the whole tree, or a tree of them. `None` leaves a part as it is."""
    if axes is None or tree is None:
        return tree
    if isinstance(tree, tuple | list):
        listed = axes if isinstance(axes, tuple | list) else [axes] * len(tree)
        if len(listed) != len(tree):
            raise NoVerdict("the axes do not follow the tree")
        return type(tree)(_each(change, part, axis) for part, axis in zip(tree, listed, strict=True))
    if isinstance(tree, dict):
        return {
            key: _each(change, part, axes.get(key) if isinstance(axes, dict) else axes) for key, part in tree.items()
        }
    return change(tree, axes) if isinstance(tree, Tensor) and isinstance(axes, int) else UNSEEN


def _leaves(tree: Fact, axes: Fact = 0) -> list[tuple[Tensor, int]]:
    found: list[tuple[Tensor, int]] = []
    _each(lambda tensor, axis: found.append((tensor, axis)), tree, axes)
    return found


@on_facts
def mapped_size(tree: Fact, axes: Fact, op: str) -> Fact:
    mapped = _leaves(tree, axes)
    transforms.mapped_size(mapped, op)
    size = mapped[0][0].shape[mapped[0][1]] if mapped else None
    return UNSEEN if size is None else size


@on_facts
def one_slice(tree: Fact, axes: Fact) -> Fact:
    def cut(tensor: Tensor, axis: int) -> Tensor:
        axis = normalize_axis(axis, tensor, "vmap")
        return Tensor(tensor.shape[:axis] + tensor.shape[axis + 1 :], tensor.dtype, "jax")

    return _each(cut, tree, axes)


@on_facts
def stacked(tree: Fact, size: Fact, axes: Fact) -> Fact:
    def stack(tensor: Tensor, axis: int) -> Tensor:
        axis = normalize_axis(axis, tensor, "vmap", new_axes=1)
        return tensor.result((*tensor.shape[:axis], size if isinstance(size, int) else None, *tensor.shape[axis:]))

    return _each(stack, tree, axes)


@on_facts
def gradient_of(result: Fact, args: Fact, argnums: Fact) -> Fact:
    if not isinstance(result, Tensor) or not isinstance(args, tuple):
        return UNSEEN
    transforms.scalar_output(result)
    numbers = argnums if isinstance(argnums, tuple) else (argnums,)
    if not all(isinstance(number, int) and 0 <= number < len(args) for number in numbers):
        return UNSEEN
    chosen = tuple(_each(lambda tensor, _: tensor.result(), args[number], 0) for number in numbers)
    return chosen if isinstance(argnums, tuple) else chosen[0]


@on_facts
def differentiable(args: Fact, argnums: Fact, allow_int: Fact) -> Fact:
    if allow_int is not False or not isinstance(args, tuple):
        return UNSEEN
    for number in argnums if isinstance(argnums, tuple) else (argnums,):
        if isinstance(number, int) and 0 <= number < len(args):
            given = args[number]
            for leaf, _ in _leaves(Tensor((), "int32", "jax") if isinstance(given, int) else given):
                require_float_input(leaf.called(f"argument {number}"))
    return ACCEPTED


def require_float_input(leaf: Tensor) -> None:
    if category(leaf.dtype) in (BOOL, INTEGER):
        why = "A gradient is taken with respect to floats: those of the first argument, unless `argnums` names another."
        advice = "Start from floats, as `1.0` in place of `1`, and pass the parameters before the data."
        reject_dtype("grad", [leaf], 0, "float32", why, advice)


@on_facts
def same_carry(given: Fact, returned: Fact, op: str) -> Fact:
    before, after = _leaves(given), _leaves(returned)
    if isinstance(returned, Opaque) or len(before) != len(after):
        return UNSEEN
    for (first, _), (second, _) in zip(before, after, strict=True):
        transforms.same_carry(first.called("carry"), second.called("next carry"), op)
    return returned


@on_facts
def is_a(tree: Fact, container: str) -> Fact:
    return type(tree).__name__ == container


def wrap_value_and_grad(fun: Any, argnums: Any = 0, has_aux: bool = False, *, allow_int: Any = False, **_: Any) -> Any:
    def value_and_gradient(*args: Any, **kwargs: Any) -> Any:
        differentiable(args, argnums, allow_int)
        result = fun(*args, **kwargs)
        return result, gradient_of(result[0] if has_aux else result, args, argnums)

    return value_and_gradient


def wrap_grad(fun: Any, argnums: Any = 0, has_aux: bool = False, *, allow_int: Any = False, **_: Any) -> Any:
    def gradient(*args: Any, **kwargs: Any) -> Any:
        differentiable(args, argnums, allow_int)
        result = fun(*args, **kwargs)
        if has_aux:
            return gradient_of(result[0], args, argnums), result[1]
        return gradient_of(result, args, argnums)

    return gradient


def wrap_vmap(fun: Any, in_axes: Any = 0, out_axes: Any = 0, **_: Any) -> Any:
    def mapped(*args: Any) -> Any:
        size = mapped_size(args, in_axes, "vmap")
        return stacked(fun(*one_slice(args, in_axes)), size, out_axes)

    return mapped


def scan(f: Any, init: Any, xs: Any = None, length: Any = None, **_: Any) -> Any:
    steps = length if xs is None else mapped_size(xs, 0, "scan")
    result = f(init, one_slice(xs, 0))
    return same_carry(init, result[0], "scan"), stacked(result[1], steps, 0)


def fori_loop(lower: Any, upper: Any, body_fun: Any, init_val: Any, **_: Any) -> Any:
    return same_carry(init_val, body_fun(lower, init_val), "fori_loop")


def tree_map(f: Any, tree: Any, *rest: Any) -> Any:
    if is_a(tree, "dict"):
        return {key: tree_map(f, tree[key], *[other[key] for other in rest]) for key in tree}
    if is_a(tree, "list") or is_a(tree, "tuple"):
        return [tree_map(f, part, *[other[number] for other in rest]) for number, part in enumerate(tree)]
    return f(tree, *rest)


STAND_INS: dict[str, Any] = {
    "jax.jit jax.checkpoint": wrap_unchanged,
    "jax.grad": wrap_grad,
    "jax.value_and_grad": wrap_value_and_grad,
    "jax.vmap": wrap_vmap,
    "jax.lax.scan": scan,
    "jax.lax.fori_loop": fori_loop,
    "jax.tree.map jax.tree_util.tree_map": tree_map,
}


def apply_module(self: Any, variables: Any, *args: Any, rngs: Any = None, mutable: Any = False, **kwargs: Any) -> Any:
    return (self(*args, **kwargs), variables) if mutable else self(*args, **kwargs)


def init_module(self: Any, rngs: Any, *args: Any, method: Any = None, **kwargs: Any) -> Any:
    if method is None:
        self(*args, **kwargs)
    return unknown_result()


FLAX_STAND_INS: dict[str, Any] = {
    "flax.linen.Module.init": init_module,
    "flax.linen.Module.apply": apply_module,
    "flax.nnx.jit": wrap_unchanged,
    "flax.nnx.grad": wrap_grad,
    "flax.nnx.value_and_grad": wrap_value_and_grad,
}
