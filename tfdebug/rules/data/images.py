"""What image libraries ask of a picture: its kind, its channels, and a size of two numbers."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.core.violations import WrongDtype, WrongLayout
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.axes import count_axes, differing_axes, same_shape
from tfdebug.rules.layers.weights import counted

_KIND_OF_OBJECT = {"PIL": "a Pillow image", "numpy": "a NumPy array", "torch": "a PyTorch tensor"}


def height_and_width(size: Fact, op: str) -> Shape:
    """From a size that is written as (width, height)."""
    if not isinstance(size, tuple | list):
        raise NoVerdict("the size was not seen")
    sizes = tuple(number if isinstance(number, int) and number > 0 else None for number in size)
    if len(sizes) == 2:
        return sizes[::-1]
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"the size has {counted(len(sizes), 'number')}, but `{op}` takes 2",
            [Operand("size", sizes), Operand("expected", (None, None), role="expected")],
            notes=["It reads a size as (width, height), without the channels."],
            advice=["From an array's shape, take `shape[1::-1]`."],
        )
    )


def require_channels(x: Tensor, counts: Collection[int], op: str) -> None:
    """For an array of (height, width, channels). One of two axes has one channel."""
    channels = x.shape[2] if x.rank == 3 else 1
    if x.rank in (2, 3) and (channels is None or channels in counts):
        return
    takes = " or ".join(", ".join(map(str, counts)).rsplit(", ", 1))
    finding = Finding(
        Kind.DIM_MISMATCH if x.rank == 3 else Kind.RANK_MISMATCH,
        op,
        f"`{x.name}` has {counted(channels, 'channel')}, but this `{op}` takes {takes}"
        if x.rank in (2, 3)
        else f"`{x.name}` has {count_axes(x.rank)}, but an image has 2 or 3",
        [x.operand([2] if x.rank == 3 else [])],
        notes=["It reads an image as (height, width), or as (height, width, channels)."],
        advice=[f"Check whether `{x.name}` is grey or in colour, and that it is one image."],
    )
    if x.rank == 3 and x.shape[0] in counts and x.shape[0] != 1:
        finding.advice = [f"The channels of `{x.name}` seem to come first. Reorder its axes to (1, 2, 0)."]
        finding.restate(WrongLayout(permutation=(1, 2, 0)))
    elif x.rank == 3 and 1 in x.shape and 1 not in counts and op == "fromarray":
        finding.advice = [f"A grey image has no axis of channels here. Drop it: `{followed_by(x, '.squeeze()')}`."]
    raise ShapeError(finding)


def require_bytes(x: Tensor, op: str) -> None:
    """No cast is offered, since it would turn values from 0 to 1 into black."""
    if x.dtype not in (None, "uint8"):
        raise ShapeError(
            Finding(
                Kind.DTYPE_MISMATCH,
                op,
                f"`{x.name}` is {x.dtype}, but a colour image holds uint8",
                [x.operand()],
                advice=["Scale its values to 0 to 255, and then convert it to uint8."],
                violation=WrongDtype(0, None),
            )
        )


def require_same_picture(first: Tensor, second: Tensor, op: str) -> None:
    if same_shape(first.shape, second.shape):
        return
    axes = differing_axes(first.shape, second.shape)
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
            op,
            f"`{first.name}` and `{second.name}` differ in their {'size' if {0, 1} & set(axes) else 'channels'}",
            [first.operand(axes), second.operand(axes)],
            advice=["Resize or convert one of them to match the other."],
            captions=["height", "width", "channels"],
        )
    )


def require_kind(x: Tensor, kinds: Sequence[str], owner: str, advice: str) -> None:
    """`kinds` are the frameworks whose objects `owner` takes."""
    if x.framework in kinds:
        return
    if x.framework not in _KIND_OF_OBJECT:
        raise NoVerdict("it is not known how this object is read")
    takes = " or ".join(_KIND_OF_OBJECT[kind] for kind in kinds)
    summary = f"`{x.name}` is {_KIND_OF_OBJECT[x.framework]}, but `{owner}` takes {takes}"
    raise bad_argument("transform", summary, advice, [x.operand()])


def require_channels_first(x: Tensor, owner: str) -> None:
    if x.rank < 3:
        summary = f"`{x.name}` has {count_axes(x.rank)}, but `{owner}` takes at least 3"
        notes = ["It reads an image as (channels, height, width)."]
        advice = [f"If `{x.name}` is a grey image, give it one channel on axis 0."]
        raise ShapeError(Finding(Kind.RANK_MISMATCH, "transform", summary, [x.operand()], notes=notes, advice=advice))


def require_one_for_each_channel(x: Tensor, statistic: Tensor, owner: str) -> None:
    """A mean or a spread is one number, or one for each channel."""
    axis = x.rank - 3
    channels, count = x.shape[axis], statistic.shape[0] if statistic.rank else 1
    if channels is None or count in (None, 1, channels):
        return
    finding = Finding(
        Kind.DIM_MISMATCH,
        "normalize",
        f"`{x.name}` has {counted(channels, 'channel')}, but `{owner}` has values for {count}",
        [x.operand([axis]), statistic.operand([0], "weight")],
        notes=["It reads an image as (channels, height, width)."],
        advice=[
            f"Give `{owner}` {counted(channels, 'value')} for its mean and for its spread.",
            f"Or convert the images to {counted(count, 'channel')} when they are loaded.",
        ],
    )
    if x.shape[-1] == count:
        finding.advice = [f"The channels of `{x.name}` seem to come last. Move them before its height and width."]
        finding.restate(WrongLayout(permutation=(*range(axis), axis + 2, axis, axis + 1)))
    raise ShapeError(finding)


def require_room(x: Tensor, sides: Shape, crop: Shape, first_axis: int, owner: str) -> None:
    """`sides` are the height and the width of `x`, which start at `first_axis`."""
    pairs = enumerate(zip(sides, crop, strict=True))
    short = [axis for axis, (side, cut) in pairs if side is not None and cut is not None and cut > side]
    if short:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                "crop",
                f"`{x.name}` is {sides[0]} × {sides[1]}, but `{owner}` cuts out {crop[0]} × {crop[1]}",
                [x.operand(first_axis + axis for axis in short), Operand("crop", crop, None, short, "expected")],
                advice=["Resize or pad the images first, or crop less."],
            )
        )
