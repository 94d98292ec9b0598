"""Rows for PyTorch's losses, as functions and as classes."""

from __future__ import annotations

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.settings import Settings
from tfdebug.libraries.torch.tensors import require_no_arrays
from tfdebug.rules.arguments import operand
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.arrays.linalg import require_same_length
from tfdebug.rules.arrays.tensor_lists import same_rank
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import reject_dtype
from tfdebug.rules.kinds import bind, checked
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.catalog import Target, find_loss

TORCH = Dialect.TORCH

_WEIGH_CLASSES = ("cross_entropy", "nll_loss")
_REDUCTION = "size_average reduce reduction"

_OF_INPUT_AND_TARGET = {
    "mse_loss MSELoss": _REDUCTION,
    "l1_loss L1Loss": _REDUCTION,
    "smooth_l1_loss SmoothL1Loss": _REDUCTION,
    "huber_loss HuberLoss": "reduction",
    "soft_margin_loss SoftMarginLoss": _REDUCTION,
    "multilabel_margin_loss MultiLabelMarginLoss": _REDUCTION,
    "kl_div KLDivLoss": f"{_REDUCTION} log_target",
    "binary_cross_entropy BCELoss": f"weight {_REDUCTION}",
    "binary_cross_entropy_with_logits BCEWithLogitsLoss": f"weight {_REDUCTION} pos_weight",
    "multilabel_soft_margin_loss MultiLabelSoftMarginLoss": f"weight {_REDUCTION}",
    "cross_entropy CrossEntropyLoss": "weight size_average ignore_index reduce reduction",
    "nll_loss NLLLoss": "weight size_average ignore_index reduce reduction",
    "poisson_nll_loss PoissonNLLLoss": "log_input full size_average eps reduce reduction",
    "hinge_embedding_loss HingeEmbeddingLoss": f"margin {_REDUCTION}",
    "multi_margin_loss MultiMarginLoss": f"p margin weight {_REDUCTION}",
    "gaussian_nll_loss GaussianNLLLoss": "var full eps reduction",
}
"""The function and the class, and the function's positional parameters after the first two."""


def _options(parameters: str, args: tuple[Fact, ...], keywords: dict[str, Fact]) -> dict[str, Fact]:
    options = {"reduction": "mean", **dict(zip(parameters.split(), args, strict=False)), **keywords}
    old_style = [options.pop(name, None) for name in ("reduce", "size_average")]
    if old_style != [None, None]:
        options["reduction"] = "none" if old_style[0] is False else "mean"
    return options


@checked
def _apply(name: str, input: Tensor, target: Tensor, options: dict[str, Fact]) -> Fact:
    input, target = input.called("input"), target.called("target")
    require_no_arrays(name, [input, target])
    if input.framework != "torch" or target.framework != "torch":
        return UNSEEN
    weights = [weight.called(key) for key in ("weight", "pos_weight") if isinstance(weight := options.get(key), Tensor)]
    check_same_device([input, target, *weights], name, TORCH, host_scalars=True)  # before any warning can hide it
    result = apply_loss(name, target, input, TORCH, **options)
    if name.startswith("binary"):
        broadcast_shape(name, [input, *weights])
    weighs_classes = name in _WEIGH_CLASSES and target.is_integer and weights
    if weighs_classes and input.dtype and weights[0].dtype not in (None, input.dtype):
        why = "The weights of the classes must have the dtype of the scores. Those from NumPy are float64."
        reject_dtype(name, [input, weights[0]], 1, input.dtype, why)
    return result


def _function(name: str, parameters: str) -> Rule:
    return lambda input, target, *args, **keywords: _apply(name, input, target, _options(parameters, args, keywords))


def _settings(layer: Layer) -> dict[str, Fact]:
    names = ("reduction", "weight", "pos_weight", "ignore_index", "log_target")
    return {name: Settings(layer)[name] for name in names if name in layer.config}


def _class(name: str) -> Rule:
    return lambda layer, input, target, *_, **__: _apply(name, input, target, _settings(layer))


def _row(name: str, rule: Rule) -> Op:
    loss = find_loss(name)
    return Op(rule, reads_values=loss is not None and (loss.target is not Target.VALUES or loss.reads is not None))


def _together(name: str, tensors: dict[str, Tensor]) -> Tensor:
    """Inputs that are compared with each other: of one rank, and broadcast."""
    parts = [tensor.called(parameter) for parameter, tensor in tensors.items()]
    same_rank(parts, name)
    check_same_device(parts, name, TORCH)
    return parts[0].result(broadcast_shape(name, parts))


@checked
def _margin_ranking(input1: Tensor, input2: Tensor, target: Tensor, *args: Fact, **keywords: Fact) -> Tensor:
    terms = _together("margin_ranking_loss", {"input1": input1, "input2": input2, "target": target})
    return _reduced(terms, _options(f"margin {_REDUCTION}", args, keywords))


@checked
def _cosine_embedding(input1: Tensor, input2: Tensor, target: Tensor, *args: Fact, **keywords: Fact) -> Fact:
    name = "cosine_embedding_loss"
    pairs = _together(name, {"input1": input1, "input2": input2})
    options = _options(f"margin {_REDUCTION}", args, keywords)
    one_label_for_all = target.shape == (1,) and pairs.rank == 2
    if one_label_for_all or pairs.shape != input1.shape or pairs.shape[:-1] == (1,):
        return UNSEEN
    return _apply(name, input1, target, options)


@checked
def _triplet(anchor: Tensor, positive: Tensor, negative: Tensor, *args: Fact, **keywords: Fact) -> Fact:
    if keywords.get("distance_function") is not None:
        return UNSEEN
    rows = _together("triplet_margin_loss", {"anchor": anchor, "positive": positive, "negative": negative})
    return _reduced(rows.result(rows.shape[:-1]), _options(f"margin p eps swap {_REDUCTION}", args, keywords))


def _ctc(log_probs: Tensor, targets: Tensor, *args: Fact, **keywords: Fact) -> Fact:
    options = _options("input_lengths target_lengths blank reduction", args, keywords)
    result = apply_loss("ctc_loss", targets, log_probs, TORCH, reduction=options["reduction"])
    if log_probs.rank == 3:
        scores = log_probs.called("log_probs")
        why = "`ctc_loss` reads its scores as (steps, batch, classes), and each sample has its own lengths and labels."
        for name in ("input_lengths", "target_lengths"):
            if isinstance(options.get(name), Tensor | list | tuple):
                lengths = operand(options[name], name)
                if lengths.rank == 1:
                    require_same_length("ctc_loss", scores, 1, lengths, 0, why)
                if lengths.is_float:
                    reject_dtype("ctc_loss", [lengths], 0, "int64", "Lengths are whole numbers.")
        if targets.rank == 2:
            require_same_length("ctc_loss", scores, 1, targets.called("targets"), 0, why)
    return result


def _reduced(terms: Tensor, options: dict[str, Fact]) -> Tensor:
    return terms if options["reduction"] == "none" else terms.result(())


_PAIRS = [(*names.split(), parameters) for names, parameters in _OF_INPUT_AND_TARGET.items()]

FUNCTIONS: Table = {
    **{f"torch.nn.functional.{name}": _row(name, _function(name, parameters)) for name, _, parameters in _PAIRS},
    "torch.nn.functional.margin_ranking_loss": _margin_ranking,
    "torch.nn.functional.cosine_embedding_loss": _cosine_embedding,
    "torch.nn.functional.triplet_margin_loss torch.nn.functional.triplet_margin_with_distance_loss": _triplet,
    "torch.nn.functional.ctc_loss": _ctc,
}

LAYERS: Table = {
    **{f"torch.nn.{cls}": _row(name, _class(name)) for name, cls, _ in _PAIRS},
    "torch.nn.PoissonNLLLoss": lambda layer, log_input, target: _class("poisson_nll_loss")(layer, log_input, target),
    "torch.nn.MarginRankingLoss": lambda layer, input1, input2, target: _margin_ranking(
        input1, input2, target, **_settings(layer)
    ),
    "torch.nn.CosineEmbeddingLoss": lambda layer, input1, input2, target: _cosine_embedding(
        input1, input2, target, **_settings(layer)
    ),
    "torch.nn.TripletMarginLoss": lambda layer, anchor, positive, negative: _triplet(
        anchor, positive, negative, **_settings(layer)
    ),
    "torch.nn.CTCLoss": lambda layer, *args, **keywords: bind(_ctc, args, keywords | _settings(layer)),
}
