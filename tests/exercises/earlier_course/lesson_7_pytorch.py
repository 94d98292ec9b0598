import torch
from torch.nn import functional as F

from tfdebug.exercises import define


def _tensors(*shapes):
    return lambda draw: [torch.from_numpy(draw(shape)) for shape in shapes]


def _attention_scores_and_padding(draw):
    padding = draw("batch tokens") > 0
    padding[:, 0] = False  # a row with nothing to attend to has no softmax
    return [torch.from_numpy(draw("batch 2 tokens tokens")), torch.from_numpy(padding)]


@define(
    _tensors("batch height width 3"),
    hints=[
        "A reshape keeps the numbers in their order in memory, and only cuts them up anew.",
        "To move an axis with its numbers, use `permute`. It lists the old axes in their new order.",
    ],
)
def channels_first(images):
    return images.permute(0, 3, 1, 2)


@define(
    _tensors("batch queries width", "batch keys width"),
    hints=[
        "`@` multiplies the last two axes: `(queries, width) @ (width, keys)`.",
        "`transpose` swaps the two axes that you name. The batch axis should stay where it is.",
    ],
)
def attention_scores(q, k):
    return q @ k.transpose(-2, -1) / q.shape[-1] ** 0.5


@define(
    _tensors("batch 2 height width"),
    hints=[
        "Pooling rounds an odd size down, and doubling does not bring the lost row back.",
        "`F.interpolate` takes a `size` in place of a `scale_factor`. Which tensor has the size that you want?",
    ],
)
def join_skip(skip):
    low = F.max_pool2d(skip, 2)
    up = F.interpolate(low, size=skip.shape[2:])
    return torch.cat([skip, up], dim=1)


@define(
    lambda draw: [torch.from_numpy(draw("batch tokens heads size")).flatten(2), draw.size("heads")],
    hints=[
        "Only the last axis is to be cut up, so the reshape must leave `batch` and `tokens` where they are.",
        "Take two steps: reshape to `(batch, tokens, heads, size)`, then swap two axes.",
    ],
)
def split_heads(x, heads):
    batch, tokens, width = x.shape
    return x.reshape(batch, tokens, heads, width // heads).transpose(1, 2)


@define(
    _attention_scores_and_padding,
    hints=[
        "Write the mask's shape under that of `scores`, flush right. Where does its batch axis land?",
        "Every head and every query share the mask, so it needs the shape `(batch, 1, 1, keys)`.",
    ],
)
def masked_weights(scores, padding):
    return scores.masked_fill(padding[:, None, None, :], -torch.inf).softmax(dim=-1)
