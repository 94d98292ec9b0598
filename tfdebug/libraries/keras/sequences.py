"""Recurrent layers, their wrappers, and attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Activation, Fact, Layer, Tensor
from tfdebug.libraries.base import Table
from tfdebug.libraries.keras.calls import KERAS, arriving, built_size, call_layer, compute_dtype, paths, with_config
from tfdebug.libraries.settings import Settings
from tfdebug.rules.axes import size_sum
from tfdebug.rules.kinds import Positive, expect
from tfdebug.rules.layers.attention import check_broadcast_mask, dot_product_attention, require_equal
from tfdebug.rules.layers.dense import dense
from tfdebug.rules.layers.recurrent import check_sequence, check_states
from tfdebug.rules.layers.weights import layer_name, layer_weight, rank_error

_GATES = {"LSTM": 4, "GRU": 3, "SimpleRNN": 1}


def _recurrent(layer: Layer, sequences: Fact, initial_state: Fact = None, **_: Fact) -> Fact:
    x, config, cell = arriving(layer, sequences), Settings(layer), layer.kind.rpartition(".")[2]
    units, op = expect(config["units"], Positive), cell.lower()
    features = built_size(layer, x, -1) if "built_for" in config or x.rank == 3 else None
    kernel = layer_weight(layer, (features, units * _GATES[cell]), "kernel")
    try:
        check_sequence(x, kernel, ["batch", "time", "features"], KERAS, op)
    except ShapeError as error:
        if x.rank == 2:
            error.finding.advice = [
                f"If `{x.name}` comes from another recurrent layer, give that layer `return_sequences=True`.",
                "If each step is one number, add a last axis of size 1.",
            ]
        raise
    state = x.result((x.shape[0], units), compute_dtype(layer))
    states = [state] * (2 if cell == "LSTM" else 1)
    check_states(initial_state, [state.shape for state in states], ["batch", "units"], x, KERAS, op)
    output = x.result((*x.shape[:2], units), compute_dtype(layer)) if config["return_sequences"] else state
    return (output, *states) if config["return_state"] else output


def _bidirectional(layer: Layer, sequences: Fact, initial_state: Fact = None, **_: Fact) -> Fact:
    config = Settings(layer)
    built = {"built_for": config["built_for"]} if "built_for" in config else {}
    forward, backward = (
        call_layer(replace(with_config(inner, **built), name=layer.name), sequences)
        for inner in (config["layer"], config.get("backward_layer") or config["layer"])
    )
    ahead, *states = forward if isinstance(forward, tuple) else (forward,)
    behind, *more_states = backward if isinstance(backward, tuple) else (backward,)
    if not isinstance(ahead, Tensor) or not isinstance(behind, Tensor):
        return UNSEEN
    outputs = [ahead, behind] if config["merge_mode"] is None else [ahead]
    if config["merge_mode"] == "concat":
        outputs = [ahead.result((*ahead.shape[:-1], size_sum([*ahead.shape[-1:], *behind.shape[-1:]])))]
    results = (*outputs, *states, *more_states)
    return results if len(results) > 1 else results[0]


def _time_distributed(layer: Layer, inputs: Fact, **_: Fact) -> Fact:
    x = arriving(layer, inputs)
    if x.rank < 3:
        raise rank_error(x, ["batch", "time", "features"], "time_distributed", layer_name(layer))
    batch, steps, *rest = x.shape
    one_step = replace(x, shape=(batch, *rest), name=f"{x.name}[:, 0]", activation=None, values=None)
    result = call_layer(Settings(layer)["layer"], one_step)
    if not isinstance(result, Tensor):
        return UNSEEN
    activation = result.activation
    if activation and activation.axis:
        activation = Activation(activation.name, activation.axis + 1)
    return replace(result, shape=(batch, steps, *result.shape[1:]), activation=activation)


def _multi_head(
    layer: Layer,
    query: Tensor,
    value: Tensor,
    key: Tensor | None = None,
    *,
    attention_mask: Fact = None,
    return_attention_scores: bool = False,
    **_: Fact,
) -> Fact:
    config = Settings(layer)
    given = {"query": query, "value": value, "key": value if key is None else key}
    query, value, key = (arriving(layer, x.called(name)) for name, x in given.items())
    if {query.rank, value.rank, key.rank} != {3}:
        return UNSEEN
    for position, (name, x) in enumerate(zip(given, (query, value, key), strict=True)):
        built = config.get("built_for", [])
        features = built_size(layer, x, -1, 1 if position == 2 and not any(built[2:]) else position)
        projected = config["num_heads"] * config["key_dim"] if name != "value" else None
        dense(x, layer_weight(layer, (features, projected), f"{name}_kernel"), KERAS, "attention")
    require_equal(key, value, 1, "Each key belongs to one value. Keras takes them in the order query, value, key.")
    if 1 not in (query.shape[0], value.shape[0]):
        require_equal(query, value, 0, "It reads its inputs as (batch, positions, features).")
    elif query.shape[0] != value.shape[0]:
        return UNSEEN
    scores = (query.shape[0], config["num_heads"], query.shape[1], value.shape[1])
    if isinstance(attention_mask, Tensor) and attention_mask.rank in (2, 3):
        mask = replace(attention_mask, dtype="bool")
        check_broadcast_mask(mask, (scores[0], *scores[2:]), "batch, queries, keys")
    last = config.get("output_shape") or query.shape[-1:]
    output = query.result((*query.shape[:2], *(last if isinstance(last, list | tuple) else [last])))
    return (output, query.result(scores)) if return_attention_scores else output


def _attention(layer: Layer, inputs: Sequence[Tensor], *, return_attention_scores: bool = False, **_: Fact) -> Fact:
    if len(inputs) not in (2, 3):
        return UNSEEN
    query, value, key = (arriving(layer, x) for x in (*inputs[:2], inputs[-1]))
    if return_attention_scores or {query.rank, value.rank, key.rank} != {3}:
        return UNSEEN
    return dot_product_attention(query, key, value, None, KERAS)


LAYERS: Table = {
    paths("keras.layers", " ".join(_GATES)): _recurrent,
    "keras.layers.Bidirectional": _bidirectional,
    "keras.layers.TimeDistributed": _time_distributed,
    "keras.layers.MultiHeadAttention": _multi_head,
    "keras.layers.Attention": _attention,
}
