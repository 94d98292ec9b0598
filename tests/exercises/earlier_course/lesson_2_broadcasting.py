import numpy as np

import tfdebug
from tfdebug.exercises import define


@define(
    lambda draw: [draw("days cities")],
    hints=[
        "The axis that you name in a reduction is the one that disappears.",
        "One number for each city is left when the axis of days has gone.",
    ],
)
def city_means(temperatures):
    return temperatures.mean(axis=0)


@define(
    lambda draw: [np.abs(draw("rows cols")) + 1],
    hints=[
        "What is the shape of the sum? Write it under the shape of `counts`, flush right.",
        "The sums should be a column, `(rows, 1)`. `sum` has an argument that keeps the summed axis.",
    ],
)
def row_shares(counts):
    return counts / counts.sum(axis=1, keepdims=True)


@define(
    lambda draw: [draw("batch 3 height width"), draw("3")],
    hints=[
        "Flush right, the 3 of `gains` lands under the width. It belongs under axis 1.",
        "Axes that are missing on the left are added for you. You must add those on the right: aim for `(3, 1, 1)`.",
    ],
)
def scale_channels(images, gains):
    return images * gains[:, None, None]


@define(
    lambda draw: [draw("rows cols"), draw("rows cols"), draw("cols")],
    hints=[
        "`add_n` takes tensors of one shape only. Which of the three is the odd one out?",
        "Stretch it yourself with `np.broadcast_to`, or add it afterwards with `+`.",
    ],
)
def sum_with_bias(first, second, bias):
    return tfdebug.add_n([first, second, np.broadcast_to(bias, first.shape)])


@define(
    lambda draw: [draw("n coords"), draw("m coords")],
    hints=[
        "Every pair needs its own difference, so the differences have shape `(n, m, coords)`.",
        "`(n, 1, coords)` and `(1, m, coords)` broadcast to that.",
        "Now that there are three axes, check which one you sum over.",
    ],
)
def distances(shops, homes):
    differences = shops[:, None, :] - homes[None, :, :]
    return np.sqrt((differences**2).sum(axis=-1))
