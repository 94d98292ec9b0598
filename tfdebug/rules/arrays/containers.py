"""An array stands where one of its items belongs, or something that holds numbers where an array does."""

from __future__ import annotations

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind, format_shape
from tfdebug.core.ways_out import Converted, OneRow
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.layers.weights import counted

MOST_SHOWN = 4

_TO_AN_ARRAY = {"pandas": ".to_numpy()", "scipy": ".toarray()", "PIL": "numpy.array"}
_IN_WORDS = {"pandas": "a pandas object", "scipy": "a sparse matrix", "PIL": "a Pillow image"}


def require_one_item(x: Fact, item: str, attribute: str) -> Fact:
    """`item` is the class of the array's items, which have the attribute."""
    if not isinstance(x, Tensor):
        return ACCEPTED if isinstance(x, Layer) else UNSEEN
    if not x.rank:
        return ACCEPTED
    x = x.called("array")
    first = followed_by(x, f"[{', '.join('0' * x.rank)}]")
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            attribute,
            f"`{x.name}` is an array of `{item}`, of shape {format_shape(x.shape)}, but `{attribute}` belongs to one",
            [x.operand(range(x.rank))],
            notes=["It takes one index for each axis of the whole array to reach an item."],
            advice=[f"Pick one, as with `{first}`, or loop over them all with `.flat`."],
            ways_out=[OneRow()],
        )
    )


def require_an_array(value: Fact, name: str, use: str) -> Fact:
    if isinstance(value, Tensor):
        return ACCEPTED
    if value is UNSEEN:
        return UNSEEN
    items = value if isinstance(value, tuple | list) else []
    tensors = [item.called(f"{name}[{n}]") for n, item in enumerate(items) if isinstance(item, Tensor) and item.rank]
    what = type(value).__name__ if isinstance(value, tuple | range) else "list"
    length = f" of {counted(len(items), 'item')}" if items else ""
    finding = Finding(
        Kind.BAD_ARGUMENT,
        what,
        f"`{name}` is a {what}{length}, and so {use}",
        [tensor.operand() for tensor in tensors[:MOST_SHOWN]],
        advice=[f"Make an array of it first, as with `np.array({name})`."],
    )
    if tensors:
        finding.advice = [
            "If it holds several results, or the parts of a batch, unpack it or take the item that you mean.",
            "If it holds the pieces of one array, stack or join them.",
        ]
    if all(tensor.framework == "numpy" for tensor in tensors) and (what == "list" or not tensors):
        finding.ways_out = [Converted("numpy.array")]
    raise ShapeError(finding)


def not_an_array(x: Tensor, op: str, consequence: str) -> ShapeError:
    """For a pandas object, a sparse matrix or a Pillow image."""
    conversion = _TO_AN_ARRAY[x.framework]
    code = followed_by(x, conversion) if conversion.startswith(".") else f"np.array({x.name})"
    return ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            op,
            f"`{x.name}` is {_IN_WORDS[x.framework]}, {consequence}",
            [x.operand()],
            advice=[f"Take its array: `{code}`."],
            ways_out=[Converted(conversion)],
        )
    )
