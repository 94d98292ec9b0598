"""What the axes mean to the ops that read them in a known way, and what people's names for sizes suggest."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Fact, Layer, Opaque, Tensor
from tfdebug.core.report import AxisRole
from tfdebug.libraries import registry
from tfdebug.libraries.families import Family

Roles = tuple[AxisRole | None, ...]
Reading = tuple[Tensor, Roles]

_SPACE: dict[int, Roles] = {1: ("time",), 2: ("height", "width"), 3: (None, "height", "width")}
_SPATIAL_RANK = re.compile(r"([123])[dD]")
_TAKES_CLASSES = re.compile(r"(?i)(?<!binary_)(?<!binary)cross_?entropy|nll")
_NAMES: dict[AxisRole, re.Pattern[str]] = {
    "batch": re.compile(r"(?i:batch|sample|^bs$)|^B$"),
    "head": re.compile(r"(?i)heads$"),
    "class": re.compile(r"(?i)class|labels$"),
    "time": re.compile(r"(?i:seq|time|steps|max_?len|window)|^T$"),
    "channel": re.compile(r"(?i)channel|filters"),
    "height": re.compile(r"(?i)height"),
    "feature": re.compile(r"(?i)feature|hidden|embed|units|d_model"),
}
_PATTERN_LETTERS: dict[str, AxisRole] = {"b": "batch", "t": "time", "c": "channel", "w": "width", "width": "width"}
_BLOCKS = ("encoder_layer", "decoder_layer")
_SIDES = {
    "target": ("target", "y_true", "labels", "targets"),
    "prediction": ("input", "y_pred", "logits", "predictions", "y_score", "y_proba"),
}

BATCH_FIRST = "batch_first"


def side_of(parameter: str) -> str | None:
    """Whether a loss's or a metric's parameter takes the target or the prediction."""
    return next((side for side, names in _SIDES.items() if parameter in names), None)


def is_a_scan(callee: Fact) -> bool:
    """Whether it is a function of a step, a first state and a tensor, that runs along that tensor's first axis."""
    stand_in = registry.index().stand_ins.get(callee.identity) if isinstance(callee, Opaque) else None
    return stand_in is not None and stand_in.__name__ == "scan"


def role_named(name: str) -> AxisRole | None:
    return next((role for role, pattern in _NAMES.items() if pattern.search(name)), None)


def readings(op: str, family: Family, args: Sequence[Fact], result: Fact) -> Iterator[Reading]:
    """Each operand or result whose axes the op gives a meaning. `args` start with a method's object or a layer."""
    layer = args[0] if args and isinstance(args[0], Layer) else None
    tensors = [arg for arg in args if isinstance(arg, Tensor) and arg.rank]
    results = [result] if isinstance(result, Tensor) and result.rank else []
    if family in (Family.CONVOLUTION, Family.POOL, Family.CHANNEL_NORM):
        for tensor in tensors[:1] + results:
            yield tensor, _of_maps(op, layer, tensor)
    elif family in (Family.RECURRENT, Family.ATTENTION):
        for tensor in tensors[:1]:
            yield tensor, _of_sequences(layer, tensor)
    elif family in (Family.DENSE, Family.EMBEDDING, Family.ENCODE):
        for tensor in results + (tensors[:1] if family is Family.DENSE else []):
            yield tensor, (*[None] * (tensor.rank - 1), "class" if family is Family.ENCODE else "feature")
    elif family is Family.LOSS:
        for tensor in tensors[:2]:
            yield tensor, _of_loss(op, tensor, max(other.rank for other in tensors[:2]))
    elif family in (Family.SAMPLES, Family.MODEL):
        for position, tensor in enumerate(tensors):
            is_table = tensor.rank == 2 and position == 0 and (layer is not None or len(tensors) > 1)
            yield tensor, ("batch", "feature") if is_table and family is Family.SAMPLES else ("batch",)
    elif op == "rearrange" and tensors and len(args) > 1 and isinstance(args[1], str):
        words = re.findall(r"\([^)]*\)|\S+", args[1].partition("->")[0])
        if len(words) == tensors[0].rank and "..." not in words:
            yield (
                tensors[0],
                tuple(_PATTERN_LETTERS.get(w) or (role_named(w) if w.isidentifier() else None) for w in words),
            )


def inherent_sizes(fact: Fact) -> Iterator[tuple[Fact, AxisRole]]:
    """The sizes that mean the same wherever the object goes: a table's, and a loader's."""
    if isinstance(fact, Layer) and "batch_size" in fact.config:
        if not fact.config.get("collate_fn"):  # which may put the samples on any axis
            yield fact.config["batch_size"], "batch"
    elif isinstance(fact, Tensor) and fact.framework == "pandas" and fact.rank == 2:  # a Series may be a summary
        yield from ((fact.shape[0], "batch"), (fact.shape[1], "feature"))


def _channels_first(layer: Layer | None, tensor: Tensor) -> bool:
    if layer and layer.config.get("data_format") == "channels_first":
        return True
    framework = layer.framework if layer else tensor.framework
    return framework in registry.ADAPTERS and registry.adapter(framework).channels_first


def _of_maps(op: str, layer: Layer | None, tensor: Tensor) -> Roles:
    digit = _SPATIAL_RANK.search(op)
    if not digit or tensor.rank != int(digit[1]) + 2:
        return ()
    space = _SPACE[int(digit[1])]
    return ("batch", "channel", *space) if _channels_first(layer, tensor) else ("batch", *space, "channel")


def _of_sequences(layer: Layer | None, tensor: Tensor) -> Roles:
    if not layer:
        return ("batch", "head", "time", "feature") if tensor.rank == 4 else ()
    layer = next((part for key, part in layer.config.items() if key in _BLOCKS and isinstance(part, Layer)), layer)
    batch_first = layer.config.get(BATCH_FIRST, None if _channels_first(layer, tensor) else True)
    if tensor.rank != 3 or batch_first is None:
        return ()
    return ("batch", "time", "feature") if batch_first else ("time", "batch", "feature")


def _of_loss(op: str, tensor: Tensor, rank_of_scores: int) -> Roles:
    if not _TAKES_CLASSES.search(op) or not 1 < tensor.rank == rank_of_scores:
        return ("batch",)
    return ("batch", "class") if _channels_first(None, tensor) else ("batch", *[None] * (tensor.rank - 2), "class")
