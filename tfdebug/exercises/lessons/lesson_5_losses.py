import numpy as np

from tfdebug import losses
from tfdebug.exercises import define


def _probabilities(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


@define(
    lambda draw: [draw("batch", below="classes"), _probabilities(draw("batch classes"))],
    hints=[
        "`labels` has one whole number for each sample. Are those class ids or one-hot rows?",
        "The loss for class ids has `sparse` in its name.",
    ],
)
def loss_for_ids(labels, probabilities):
    return losses.sparse_categorical_crossentropy(labels, probabilities)


@define(
    lambda draw: [draw("batch", below=draw.size("classes") - 1), draw.size("classes")],
    hints=[
        "A batch need not hold every class, so its largest label does not say how many there are.",
        "`np.eye` is float64 unless you give it a `dtype`.",
        "Take the rows from `np.eye(classes, dtype=np.float32)`.",
    ],
    wrong=[lambda labels, classes: np.eye(labels.max() + 1, dtype=np.float32)[labels]],
)
def one_hot(labels, classes):
    return np.eye(classes, dtype=np.float32)[labels]


@define(
    lambda draw: [draw("batch classes")],
    hints=[
        "Each sample's probabilities should add up to 1. Which axis do the starter's add up along?",
        "Sum over the classes, and keep that axis so that the division lines up.",
    ],
    wrong=[lambda logits: np.exp(logits) / np.exp(logits).sum()],
)
def softmax(logits):
    powers = np.exp(logits)
    return powers / powers.sum(axis=-1, keepdims=True)


@define(
    lambda draw: [np.append(draw("batch", below=5)[1:] + 1, 5), draw("batch 5")],
    hints=[
        "Five output units have the class ids 0 to 4. Which unit stands for one star?",
        "Check this too: `logits` are not probabilities, and the loss has an argument that tells it so.",
        "Pass `stars - 1` as the class ids, with `from_logits=True`.",
    ],
    wrong=[lambda stars, logits: losses.sparse_categorical_crossentropy(stars.clip(0, 4), logits, from_logits=True)],
)
def rating_loss(stars, logits):
    return losses.sparse_categorical_crossentropy(stars - 1, logits, from_logits=True)


@define(
    lambda draw: [draw("batch tags", below=2).astype(np.float32), draw("batch tags")],
    hints=[
        "Categorical cross-entropy makes the classes compete. Do a photo's tags compete?",
        "Each tag is its own yes-or-no question, and there is a cross-entropy for those.",
    ],
    also_right=[lambda tags, logits: losses.binary_crossentropy(tags, logits, from_logits=True) * tags.shape[1]],
)
def tag_loss(tags, logits):
    return losses.binary_crossentropy(tags, logits, from_logits=True)
