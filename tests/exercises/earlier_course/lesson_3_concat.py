import numpy as np

from tfdebug.exercises import define


@define(
    lambda draw: [draw("rows old"), draw("rows new")],
    hints=[
        "Sizes may differ on the joined axis only. On which axis do these two differ?",
        "`np.concatenate` joins on axis 0 unless you give it `axis`.",
    ],
)
def add_features(table, extra):
    return np.concatenate([table, extra], axis=1)


@define(
    lambda draw: [list(draw("count height width"))],
    hints=[
        "Each image has two axes, and the batch should have three.",
        "Concat never adds an axis. Which op does?",
    ],
)
def make_batch(images):
    return np.stack(images)


@define(
    lambda draw: [draw("rows cols")],
    hints=[
        "Concat never broadcasts, so the ones need two axes, like `table`: `(rows, 1)`.",
        "`np.ones` is float64 unless you say otherwise, and NumPy then promotes the whole result.",
    ],
)
def append_ones(table):
    ones = np.ones((len(table), 1), dtype=table.dtype)
    return np.concatenate([table, ones], axis=1)


@define(
    lambda draw: list(draw("3 height width")),
    hints=[
        "`stack` puts its new axis first, unless you give it `axis`.",
        "A reshape reaches the right shape with the wrong pixels. Make the new axis in the right place at once.",
    ],
)
def to_rgb(red, green, blue):
    return np.stack([red, green, blue], axis=-1)


@define(
    lambda draw: [draw("batch steps width"), draw("width")],
    hints=[
        "To be joined on axis 1, the token needs the shape `(batch, 1, width)`.",
        "Concat will not stretch a size of 1 to `batch`. `np.broadcast_to` will.",
    ],
)
def prepend_token(sequences, token):
    batch, _, width = sequences.shape
    return np.concatenate([np.broadcast_to(token, (batch, 1, width)), sequences], axis=1)
