"""`tf.nn` and `tf.image`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.tensorflow.arrays import own
from tfdebug.libraries.tensorflow.paths import TF, under
from tfdebug.rules.arguments import as_shape, operand
from tfdebug.rules.arrays import elementwise, reduce
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers import activations, norms, pooling
from tfdebug.rules.layers.conv import conv
from tfdebug.rules.layers.weights import check_like_weight
from tfdebug.rules.layers.windows import CHANNELS_FIRST, CHANNELS_LAST, Window
from tfdebug.rules.losses.apply import apply_loss


@checked
def _layout(data_format: str | None) -> str:
    return CHANNELS_FIRST if (data_format or "").startswith("NC") else CHANNELS_LAST


def _spatial(setting: Fact, spatial: int, layout: str) -> Fact:
    """Strides and the like may also have entries for the batch and the channels."""
    if not isinstance(setting, list | tuple) or len(setting) != spatial + 2:
        return 1 if setting is None else setting
    return setting[2:] if layout == CHANNELS_FIRST else setting[1:-1]


def _conv(
    spatial: int,
    input: Fact,
    filters: Fact,
    strides: Fact = None,
    padding: Fact = None,
    data_format: Fact = None,
    dilations: Fact = None,
    **options: Fact,
) -> Tensor:
    layout = _layout(data_format)
    stride, pads, dilation = (
        _spatial(setting, spatial, layout) for setting in (options.get("stride", strides), padding, dilations)
    )
    kernel, window = own(operand(filters, "filters")), Window(stride, pads, dilation)
    return conv(own(input), kernel, window, TF, layout=layout, kernel_layout="*IO", groups=None, spatial=spatial)


def _pool(
    spatial: int | None, input: Fact, ksize: Fact, strides: Fact, padding: Fact, data_format: Fact = None, **_: Fact
) -> Tensor:
    x, layout = own(input), _layout(data_format)
    spatial = spatial or x.rank - 2
    size, stride, pads = (_spatial(setting, spatial, layout) for setting in (ksize, strides, padding))
    return pooling.pool(x, size, Window(stride, pads), TF, spatial=spatial, layout=layout)


def _bias_add(value: Fact, bias: Fact, data_format: Fact = None, **_: Fact) -> Fact:
    x, vector = own(value), operand(bias, "bias")
    if vector.rank != 1 or x.rank < 2:
        return UNSEEN
    norms.channel_norm(x, vector, TF, axis=1 if _layout(data_format) == CHANNELS_FIRST else -1, op="bias_add")
    if vector.framework == "tensorflow":
        check_like_weight(x, vector, "bias_add", TF)
    return replace(x.result(), activation=x.activation)


def _softmax(logits: Fact, axis: Fact = None, name: Fact = None, *, log: bool) -> Tensor:
    return activations.softmax(own(logits), -1 if axis is None else axis, log=log)


def _loss(loss: str) -> Op:
    def rule(labels: Fact, logits: Fact, axis: Fact = -1, **_: Fact) -> Fact:
        options = {"axis": axis} if loss.startswith("softmax") else {}
        return apply_loss(loss, operand(labels, "labels"), own(operand(logits, "logits")), TF, **options)

    return Op(rule, reads_values=True)


def _moments(x: Fact, axes: Fact, shift: Fact = None, keepdims: Fact = False, **_: Fact) -> tuple[Tensor, Tensor]:
    mean = reduce.reduce("moments", x, axes, keepdims, TF)
    return mean, mean


def _resize(
    images: Fact, size: Fact, method: Fact = "bilinear", preserve_aspect_ratio: Fact = False, **_: Fact
) -> Fact:
    x = own(images)
    sizes = as_shape(size, "resize")
    if preserve_aspect_ratio or None in sizes:
        return UNSEEN
    resized = pooling.resize(x, TF, spatial=2, size=sizes, layout="*C" if x.rank == 3 else CHANNELS_LAST)
    return replace(resized, dtype=x.dtype if method == "nearest" else "float32")


def _to_size(image: Fact, target_height: Fact, target_width: Fact) -> Fact:
    return _resize(image, (target_height, target_width), "nearest")


def _with_channels(channels: int) -> Rule:
    return lambda images, name=None: own(images).result((*own(images).shape[:-1], channels))


_LOSSES = "sigmoid weighted softmax sparse_softmax"

_NN: Table = {
    "relu relu6 leaky_relu elu selu gelu silu softsign": lambda features, *_, **__: replace(
        elementwise.unary(features, TF), dtype=own(features).dtype if own(features).is_float else None
    ),
    "sigmoid": lambda x, name=None: activations.sigmoid(own(x)),
    "softmax": partial(_softmax, log=False),
    "log_softmax": partial(_softmax, log=True),
    "dropout": lambda x, *_, **__: elementwise.same_values(x, TF),
    "bias_add": _bias_add,
    "moments": _moments,
    "l2_loss": lambda t, name=None: own(t).result(()),
    **{f"conv{n}d": partial(_conv, n) for n in (1, 2, 3)},
    **{f"max_pool{n}d avg_pool{n}d": partial(_pool, n) for n in (1, 2, 3)},
    "max_pool avg_pool": partial(_pool, None),
    **{f"{kind}_cross_entropy_with_logits": _loss(f"{kind}_cross_entropy_with_logits") for kind in _LOSSES.split()},
}

_IMAGE: Table = {
    "resize": _resize,
    "resize_with_crop_or_pad": _to_size,
    "convert_image_dtype": lambda image, dtype, *_, **__: own(image).result(dtype=dtype),
    "rgb_to_grayscale": _with_channels(1),
    "grayscale_to_rgb": _with_channels(3),
    """
    flip_left_right flip_up_down random_flip_left_right random_flip_up_down random_brightness random_contrast
    adjust_brightness adjust_contrast
    """: lambda image, *_, **__: own(image).result(),
}

FUNCTIONS: Table = {**under("nn", _NN), **under("image", _IMAGE)}
