import numpy as np
import torch
from torch.nn import functional as F

from tfdebug.exercises import define


@define(
    lambda draw: [draw("batch 1"), draw("batch")],
    hints=[
        "What is the shape of `predictions - targets`? Open the shapes under the card to see.",
        "Give both the same shape before you subtract.",
    ],
)
def squared_error(predictions, targets):
    return ((predictions[:, 0] - targets) ** 2).mean()


@define(
    lambda draw: [torch.from_numpy(draw("batch classes")), torch.from_numpy(draw("batch", below="classes"))],
    hints=[
        "What does `F.cross_entropy` do to its input first?",
        "It applies a softmax itself, so it wants the logits as they are.",
    ],
)
def class_loss(logits, labels):
    return F.cross_entropy(logits, labels)


@define(
    lambda draw: [draw("batch classes"), draw("batch 1", below="classes")],
    hints=[
        "`==` broadcasts just as `-` does. How many comparisons does the starter make?",
        "`argmax` gives `(batch,)`, and `labels` is a column.",
    ],
)
def accuracy(logits, labels):
    return (logits.argmax(axis=1) == labels[:, 0]).mean()


@define(
    lambda draw: [draw("batch steps") ** 2, np.arange(draw.size("steps")) <= draw("batch 1", below="steps")],
    hints=[
        "Every shape is right here, so no tool can warn you. What does `mean` divide by?",
        "Padding adds nothing to the sum, but is still counted. Count each row's real steps.",
        "`errors[i][real[i]].mean()` is what row `i` should give. `mean` has a `where` argument.",
    ],
)
def mean_of_real_steps(errors, real):
    return errors.mean(axis=1, where=real)
