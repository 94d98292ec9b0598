"""One call of a built-in loss: its verdict, and the shape of its result."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Tensor, as_tensor
from tfdebug.core.report import Shape
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.activations import check_activation
from tfdebug.rules.losses.call import LossCall, without_axis
from tfdebug.rules.losses.catalog import Loss, Target, find_loss
from tfdebug.rules.losses.labels import check_class_weights, check_dtypes, check_labels
from tfdebug.rules.losses.shapes import check_shapes, warn_of_broadcast

_ONE_TERM_A_ROW = {"multilabel_margin_loss", "softmax_cross_entropy_with_logits"}
_ONE_TERM_IN_ALL = {"dice", "tversky"}


def apply_loss(
    loss: object,
    target: Fact,
    prediction: Fact,
    dialect: Dialect,
    *,
    reduction: str | None = "none",
    weight: Fact = None,
    backend: str = "tensorflow",
    masked: bool = False,
    batched: bool = False,
    **options: Any,
) -> Fact:
    """The result of a loss, named in any way that `find_loss` takes. No verdict on a user's own.

    `options` are the call's other keywords, such as `from_logits`, `axis` and `ignore_index`; those that change no
    verdict are passed over. `weight` is PyTorch's weight for each class. `backend` is what Keras runs on. `masked` says
    that sample weights may leave out some labels, and `batched` that axis 0 of both tensors is surely the batch.
    Labels and probabilities are checked where the tensors have `values`.
    """
    found = find_loss(loss)
    if found is None or found.target is Target.OTHER:
        return UNSEEN
    found = found.using(options)
    reduced = reduction not in ("none", None)
    target, prediction = as_tensor(target).called("target"), as_tensor(prediction).called("prediction")
    if found.axis is not None:
        normalize_axis(found.axis, prediction, found.name)
    call = LossCall(found, target, prediction, _home(found, dialect), backend, reduced and not masked)
    call = _with_known_encoding(call)
    terms = check_shapes(call, batched=batched)
    check_dtypes(call)
    check_class_weights(call, weight)
    check_labels(call)
    warn_of_broadcast(call, terms)
    check_activation(call)
    result = prediction.result(() if reduced else _unreduced_shape(call, terms))
    return replace(result, dtype=_result_dtype(call))


def _home(loss: Loss, dialect: Dialect) -> Dialect:
    """TensorFlow's own losses are those of `tf.nn`. The others that it offers are Keras's."""
    return Dialect.KERAS if dialect is Dialect.TENSORFLOW and loss.keras else dialect


def _with_known_encoding(call: LossCall) -> LossCall:
    """PyTorch's cross-entropy reads a target as probabilities if it looks like the prediction, and else as ids."""
    if call.loss.target is not Target.IDS_OR_ONE_HOT:
        return call
    target = call.target
    rows = target.rank == call.prediction.rank > 0 and (target.shape[call.class_axis] != 1 or call.classes == 1)
    encoding = Target.ONE_HOT if rows and not target.is_integer and target.dtype != "bool" else Target.CLASS_IDS
    return replace(call, loss=replace(call.loss, target=encoding))


def _unreduced_shape(call: LossCall, terms: Shape) -> Shape:
    loss = call.loss
    if loss.target in (Target.CLASS_IDS, Target.PER_SAMPLE, Target.SEQUENCES):
        return terms
    if loss.target is Target.ONE_HOT:
        return without_axis(terms, call.class_axis + len(terms) - call.prediction.rank)
    if loss.name in _ONE_TERM_IN_ALL and loss.axis is None:
        return ()
    if loss.name == "multilabel_soft_margin_loss":  # the prediction's last axis, counted before any broadcast
        return without_axis(terms, call.prediction.rank - 1)
    if (loss.keras and call.dialect not in (Dialect.TORCH, Dialect.JAX)) or loss.name in _ONE_TERM_A_ROW:
        return without_axis(terms, (-1 if loss.axis is None else loss.axis) % max(len(terms), 1))
    return terms


def _result_dtype(call: LossCall) -> str | None:
    """Frameworks differ on mixed precisions, so only the plain cases are told."""
    target: Tensor = call.target
    prediction = call.prediction
    if call.dialect is Dialect.KERAS and prediction.dtype != "float32":
        return None
    mixed = target.is_float and target.dtype != prediction.dtype and call.dialect is not Dialect.KERAS
    return prediction.dtype if prediction.is_float and not mixed else None
