"""Apart from lesson 8's other exercises, so that a copy of the notebook that lacks these still counts four."""

import torch
from torch.nn import functional as F

from tfdebug.exercises import define


@define(
    lambda draw: [torch.from_numpy(draw("batch 1")), torch.from_numpy(draw("batch"))],
    hints=[
        'What is the shape of `predictions - targets`? Open "The shapes in your function" to see.',
        "Give both the same shape before you subtract: `targets.unsqueeze(1)` is a column too.",
    ],
    wrong=[lambda predictions, targets: (predictions - targets).mean().abs()],
)
def absolute_error(predictions, targets):
    return (predictions - targets.unsqueeze(1)).abs().mean()


@define(
    lambda draw: [
        torch.from_numpy(draw("batch classes")),
        torch.from_numpy(draw("batch", below="classes")),
        torch.from_numpy(draw("batch 1")).abs(),
    ],
    hints=[
        '`reduction="none"` gives one loss for each sample, with shape `(batch,)`. What is the shape of `weights`?',
        "Their product pairs every loss with every weight. `weights.squeeze(1)` has the shape of the losses.",
    ],
    wrong=[lambda logits, labels, weights: F.cross_entropy(logits, labels) * weights.mean()],
)
def weighted_loss(logits, labels, weights):
    losses = F.cross_entropy(logits, labels, reduction="none")
    return (losses * weights.squeeze(1)).mean()
