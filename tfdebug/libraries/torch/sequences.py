"""Rows for recurrent layers, attention and transformers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Shape
from tfdebug.libraries.base import Table
from tfdebug.libraries.settings import Settings
from tfdebug.rules.arguments import operand
from tfdebug.rules.arrays.broadcast import require_fit
from tfdebug.rules.arrays.linalg import require_same_length, wrong_rank
from tfdebug.rules.arrays.tensor_lists import item
from tfdebug.rules.axes import size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked, expect
from tfdebug.rules.layers import attention, recurrent
from tfdebug.rules.layers.weights import layer_name, layer_weight

TORCH = Dialect.TORCH

_GATES = {"rnn": 1, "gru": 3, "lstm": 4}


def _input_weight(op: str, layer: Layer, attribute: str) -> Tensor:
    return layer_weight(layer, (Settings(layer)["hidden_size"] * _GATES[op], Settings(layer)["input_size"]), attribute)


def _final_state(input: Tensor, shapes: list[Shape]) -> Fact:
    states = tuple(input.result(shape) for shape in shapes)
    return states if len(states) > 1 else states[0]


def _recurrent(op: str, layer: Layer, input: Tensor, hx: Fact = None) -> Fact:
    config = Settings(layer)
    order = ["batch", "time", "features"] if config["batch_first"] else ["time", "batch", "features"]
    names = recurrent.check_sequence(input, _input_weight(op, layer, "weight_ih_l0"), order, TORCH, op)
    batch = {"batch": input.shape[names.index("batch")]} if "batch" in names else {}
    hidden, width, layers = config["hidden_size"], config["proj_size"] or config["hidden_size"], config["num_layers"]
    both_ways = config["bidirectional"]
    leading = ({"layers × 2 directions": layers * 2} if both_ways else {"layers": layers}) | batch
    shapes: list[Shape] = [(*leading.values(), size) for size in ((width, hidden) if op == "lstm" else (width,))]
    recurrent.check_states(hx, shapes, [*leading, "hidden size"], input, TORCH, op)
    return input.result((*input.shape[:-1], width * 2 if both_ways else width)), _final_state(input, shapes)


def _cell(op: str, layer: Layer, input: Tensor, hx: Fact = None) -> Fact:
    names = recurrent.check_sequence(input, _input_weight(op, layer, "weight_ih"), ["batch", "features"], TORCH, op)
    shapes: list[Shape] = [(*input.shape[:-1], Settings(layer)["hidden_size"])] * (2 if op == "lstm" else 1)
    recurrent.check_states(hx, shapes, [*names[:-1], "hidden size"], input, TORCH, op)
    return _final_state(input, shapes)


def _projections(layer: Layer) -> list[Tensor]:
    width = Settings(layer)["embed_dim"]
    widths = {"q": width, "k": Settings(layer).get("kdim") or width, "v": Settings(layer).get("vdim") or width}
    if all(size == width for size in widths.values()):
        return [layer_weight(layer, (width * 3, width), "in_proj_weight")] * 3
    return [layer_weight(layer, (width, size), f"{letter}_proj_weight") for letter, size in widths.items()]


@checked
def _multihead_attention(
    layer: Layer,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool | None = False,
) -> Fact:
    config, heads = Settings(layer), Settings(layer)["num_heads"]
    batch, queries, keys = attention.multi_head_attention(
        [query, key, value], _projections(layer), TORCH, batch_first=config["batch_first"]
    )
    if key_padding_mask is not None:
        form = {"batch, keys" if batch else "keys": (*batch, keys)}
        attention.check_exact_mask(key_padding_mask.called("key_padding_mask"), form)
    mask_is_only_a_hint = is_causal and key_padding_mask is None and not need_weights
    if attn_mask is not None and not mask_is_only_a_hint:
        per_head = f"{'batch × ' if batch else ''}heads, queries, keys"
        forms = {"queries, keys": (queries, keys), per_head: (size_product((*batch, heads)), queries, keys)}
        attention.check_exact_mask(attn_mask.called("attn_mask"), forms, batch)
    if keys is not None and (added := sum(bool(config.get(option)) for option in ("add_bias_kv", "add_zero_attn"))):
        keys += added
    weights = query.result((*batch, *(() if average_attn_weights else (heads,)), queries, keys))
    return query.result(), weights if need_weights else None


def _attend(
    block: Layer, part: str, query: Tensor, source: Tensor, mask: Fact, padding_mask: Fact, is_causal: Fact
) -> Tensor:
    """The attention inside a transformer block."""
    config = block.config | {"embed_dim": Settings(block)["d_model"], "num_heads": Settings(block)["nhead"]}
    inner = replace(block, config=config, name=f"{layer_name(block)}.{part}")
    _multihead_attention(inner, query, source, source, padding_mask, False, mask, is_causal=is_causal)
    return query.result()


@checked
def _encoder_layer(
    layer: Layer, src: Tensor, src_mask: Fact = None, src_key_padding_mask: Fact = None, is_causal: Fact = False
) -> Tensor:
    src = src.called("src")
    return _attend(layer, "self_attn", src, src, src_mask, src_key_padding_mask, is_causal)


@checked
def _decoder_layer(
    layer: Layer,
    tgt: Tensor,
    memory: Tensor,
    tgt_mask: Fact = None,
    memory_mask: Fact = None,
    tgt_key_padding_mask: Fact = None,
    memory_key_padding_mask: Fact = None,
    tgt_is_causal: Fact = False,
    memory_is_causal: Fact = False,
) -> Tensor:
    tgt, memory = tgt.called("tgt"), memory.called("memory")
    _attend(layer, "self_attn", tgt, tgt, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
    return _attend(layer, "multihead_attn", tgt, memory, memory_mask, memory_key_padding_mask, memory_is_causal)


def _first_block(stack: Layer, side: str) -> Layer:
    block: Layer = Settings(stack)[f"{side}_layer"]
    if block.kind != f"torch.nn.Transformer{side.title()}Layer":
        raise NoVerdict("the blocks are the user's own")
    return replace(block, name=f"{layer_name(stack)}.layers[0]")


def _encoder(
    layer: Layer, src: Tensor, mask: Fact = None, src_key_padding_mask: Fact = None, is_causal: Fact = None
) -> Tensor:
    return _encoder_layer(_first_block(layer, "encoder"), src, mask, src_key_padding_mask, is_causal)


def _transformer(
    layer: Layer,
    src: Tensor,
    tgt: Tensor,
    src_mask: Fact = None,
    tgt_mask: Fact = None,
    memory_mask: Fact = None,
    src_key_padding_mask: Fact = None,
    tgt_key_padding_mask: Fact = None,
    memory_key_padding_mask: Fact = None,
    src_is_causal: Fact = None,
    tgt_is_causal: Fact = None,
    memory_is_causal: Fact = False,
) -> Tensor:
    encoder, decoder = (replace(layer, name=f"{layer_name(layer)}.{side}.layers[0]") for side in ("encoder", "decoder"))
    _encoder_layer(encoder, src, src_mask, src_key_padding_mask, src_is_causal)
    masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
    return _decoder_layer(decoder, tgt, src.called("src"), *masks, tgt_is_causal, memory_is_causal)


def _scaled_dot_product_attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Fact = None, *_: Fact, enable_gqa: bool = False, **__: Fact
) -> Tensor:
    return attention.dot_product_attention(query, key, value, attn_mask, TORCH, shared_heads=enable_gqa)


def _pad_sequence(sequences: Sequence[Tensor], batch_first: bool = False, *_: Fact, **__: Fact) -> Fact:
    if not sequences or not all(part.rank and part.framework == "torch" for part in sequences):
        return UNSEEN
    first = item(sequences, 0)
    for position in range(1, len(sequences)):
        part = item(sequences, position)
        if part.rank != first.rank:
            return UNSEEN
        slot, step = (replace(x, shape=(1, *x.shape[1:])) for x in (first, part))
        try:
            require_fit("pad_sequence", slot, step, "Only axis 0 is padded, so the other sizes must be equal.")
        except ShapeError as error:
            error.finding.operands[0].shape, error.finding.operands[1].shape = first.shape, part.shape
            raise
    lengths = [part.shape[0] for part in sequences if part.shape[0] is not None]
    longest = max(lengths) if len(lengths) == len(sequences) else None
    leading = (len(sequences), longest) if batch_first else (longest, len(sequences))
    return first.result((*leading, *first.shape[1:]))


def _pack(input: Tensor, lengths: Fact, batch_first: bool = False, enforce_sorted: Fact = True) -> Fact:
    counts = operand(lengths, "lengths")
    if counts.rank != 1:
        raise wrong_rank("pack_padded_sequence", counts, "1", "Give one length for each sample, even for only one.")
    if input.rank > 1 and (counts.shape[0] or 0) > (input.shape[not batch_first] or math.inf):
        why = f"With `batch_first={bool(batch_first)}` that axis is the batch, and each sample has one length."
        require_same_length("pack_padded_sequence", input.called("input"), int(not batch_first), counts, 0, why)
    if input.rank < 2:
        return UNSEEN
    return _packed(input.result((None, *input.shape[2:])), counts.shape[0], enforce_sorted)


def _packed(steps: Tensor, samples: int | None, is_sorted: Fact) -> Fact:
    """The fields of a `PackedSequence`. Only one that had to be sorted shows how many samples it has."""
    order = None if is_sorted is True else Tensor((samples,), "int64", "torch")
    return steps, Tensor((None,), "int64", "torch"), order, order


def _is_packed(fact: Fact) -> bool:
    return isinstance(fact, tuple) and len(fact) == 4 and isinstance(fact[0], Tensor) and fact[0].rank > 0


def _unpack(
    sequence: Fact, batch_first: bool = False, padding_value: Fact = 0, total_length: int | None = None
) -> Fact:
    if not _is_packed(sequence):
        return UNSEEN
    steps, sizes, order, _ = sequence
    samples = order.shape[0] if isinstance(order, Tensor) and order.rank else None
    length = total_length or (sizes.shape[0] if isinstance(sizes, Tensor) and sizes.rank else None)
    leading = (samples, length) if batch_first else (length, samples)
    return steps.result((*leading, *steps.shape[1:])), Tensor((samples,), "int64", "torch")


def _recurrent_on_any(op: str, layer: Layer, input: Fact, hx: Fact = None) -> Fact:
    if not _is_packed(input):
        return _recurrent(op, layer, expect(input, Tensor), hx)
    steps, sizes, order, back = input
    if steps.rank != 2:
        return UNSEEN
    samples = order.shape[0] if isinstance(order, Tensor) and order.rank else None
    leading = (samples, None) if Settings(layer)["batch_first"] else (None, samples)
    outputs, state = _recurrent(op, layer, replace(steps, shape=(*leading, steps.shape[1])), hx)
    return (outputs.result((steps.shape[0], outputs.shape[-1])), sizes, order, back), state


def _heads(width: int, heads: int) -> Fact:
    attention.check_heads(width, heads)
    return ACCEPTED


FUNCTIONS: Table = {
    "torch.nn.utils.rnn.pad_sequence": _pad_sequence,
    "torch.nn.utils.rnn.pack_padded_sequence": _pack,
    "torch.nn.utils.rnn.pad_packed_sequence": _unpack,
    "torch.nn.functional.scaled_dot_product_attention": _scaled_dot_product_attention,
    "torch.nn.MultiheadAttention": lambda embed_dim, num_heads, *_, **__: _heads(embed_dim, num_heads),
    "torch.nn.TransformerEncoderLayer torch.nn.TransformerDecoderLayer torch.nn.Transformer": (
        lambda d_model=512, nhead=8, *_, **__: _heads(d_model, nhead)
    ),
    "torch.nn.Transformer.generate_square_subsequent_mask": lambda sz, device=None, dtype=None: Tensor(
        (sz, sz), dtype, "torch"
    ),
}

LAYERS: Table = {
    **{f"torch.nn.{op.upper()}": partial(_recurrent_on_any, op) for op in _GATES},
    **{f"torch.nn.{op.upper()}Cell": partial(_cell, op) for op in _GATES},
    "torch.nn.MultiheadAttention": _multihead_attention,
    "torch.nn.TransformerEncoderLayer": _encoder_layer,
    "torch.nn.TransformerDecoderLayer": _decoder_layer,
    "torch.nn.TransformerEncoder": _encoder,
    "torch.nn.TransformerDecoder": lambda layer, tgt, memory, *masks, **options: _decoder_layer(
        _first_block(layer, "decoder"), tgt, memory, *masks, **options
    ),
    "torch.nn.Transformer": _transformer,
}
