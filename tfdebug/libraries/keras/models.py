"""Calling a functional or a sequential model, and the methods that set one up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import UNCHECKED, UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.families import family_of
from tfdebug.libraries.keras.calls import call_layer, compute_dtype, on_backend, with_config
from tfdebug.libraries.keras.live import FUNCTIONAL, MODEL, SEQUENTIAL, backend, unbuilt
from tfdebug.libraries.keras.versions import is_keras_3
from tfdebug.libraries.settings import Settings
from tfdebug.rules.data.model_data import check_numbers, input_mismatch, leaves, match_structure, with_rank
from tfdebug.rules.kinds import Count, expect
from tfdebug.rules.layers.weights import layer_name


class Run(NamedTuple):
    outputs: Fact
    warning: ShapeError | None = None
    """The first one on the way. It waits, so that an error further on comes first."""


def model_name(model: Layer) -> str:
    return model.name or "model"


def run_model(model: Layer, x: Fact, op: str, *, from_dataset: bool = False) -> Run:
    if model.kind == FUNCTIONAL:
        return Run(_run_functional(model, x, op, from_dataset))
    if model.kind == SEQUENTIAL:
        return _run_sequential(model, x, op, from_dataset)
    returned = Settings(model).get("returned")  # by the user's own `call`, as the tracer saw it
    if isinstance(returned, Tensor) and returned.rank and isinstance(x, Tensor):
        return Run(_for_batch(returned, x, returned.shape[0]))
    return Run(UNSEEN)


def match_inputs(model: Layer, x: Fact, op: str) -> list[Fact] | None:
    """The data for each of the model's inputs, or `None` if that cannot be told."""
    declared = Settings(model)["inputs"] if model.kind == FUNCTIONAL else declared_input(model)
    if declared is None or (model.kind != FUNCTIONAL and isinstance(x, dict)):
        return [x.called("x")] if isinstance(x, Tensor) else None
    try:
        return match_structure(x, declared, Settings(model).get("input_names", []), "x", "input", op)
    except ShapeError as error:
        first = next(leaves(x, "x"), None)
        counts_inputs = model.kind == FUNCTIONAL and (op != "predict" or backend() != "jax")
        takes_first = isinstance(declared, Tensor) and not isinstance(x, dict) and not counts_inputs
        if takes_first and isinstance(first, Tensor) and input_mismatch(first, declared.shape, "", op) is None:
            error.finding.severity = "warning"
            error.finding.notes.append("The model takes the first, and drops the others without a word.")
        raise


def _run_functional(model: Layer, x: Fact, op: str, from_dataset: bool) -> Fact:
    data = match_inputs(model, x, op)
    if not data or not all(isinstance(item, Tensor) for item in data):
        return UNSEEN
    declared = expect(list(leaves(Settings(model)["inputs"], "input")), Sequence[Tensor])
    for given, wanted in zip(data, declared, strict=True):
        check_numbers([given] if wanted.dtype != "string" else [], op)
        if finding := input_mismatch(given, wanted.shape, model_name(model), op, from_dataset=from_dataset):
            fits_another = [other for other in declared if input_mismatch(given, other.shape, "", op) is None]
            if fits_another:
                finding.advice.insert(0, f"`{given.name}` would fit another of the model's inputs: check their order.")
            raise ShapeError(finding)
    for given, embeddings in zip(data, Settings(model).get("lookups", []), strict=False):
        for embedding in embeddings:
            call_layer(embedding, given)
    return _for_batch(Settings(model)["outputs"], data[0], next(iter(declared[0].shape), None))


def _for_batch(outputs: Fact, x: Tensor, declared_batch: int | None) -> Fact:
    """Symbolic outputs as they come out for `x`."""
    if isinstance(outputs, dict):
        return {key: _for_batch(item, x, declared_batch) for key, item in outputs.items()}
    if isinstance(outputs, list | tuple):
        return type(outputs)(_for_batch(item, x, declared_batch) for item in outputs)
    if not isinstance(outputs, Tensor) or not x.rank:
        return UNSEEN
    shape = (x.shape[0], *outputs.shape[1:]) if outputs.shape[:1] == (declared_batch,) else outputs.shape
    return replace(on_backend(x).result(shape), dtype=outputs.dtype, activation=outputs.activation)


def with_input_shape(layer: Layer) -> Layer:
    """`input_dim=4` is short for `input_shape=(4,)`, except in an embedding."""
    if layer.config.get("input_dim") is None or "output_dim" in layer.config:
        return layer
    return with_config(layer, input_shape=(layer.config["input_dim"],))


def declared_input(model: Layer) -> Tensor | None:
    first = next(iter(Settings(model).get("layers") or []), None)
    if isinstance(first, Layer) and Settings(first).get("input_shape") is not None:
        return Tensor((None, *Settings(first)["input_shape"]), compute_dtype(first), "keras")
    return first if isinstance(first, Tensor) else None


def _run_sequential(model: Layer, x: Fact, op: str, from_dataset: bool) -> Run:
    data = match_inputs(model, x, op)
    if not data or not isinstance(data[0], Tensor):
        return Run(UNSEEN)
    x, declared = data[0], declared_input(model)
    children = [child for child in Settings(model)["layers"] or [] if not isinstance(child, Tensor)]
    if declared is None:
        kinds = [child.kind.rpartition(".")[2] for child in children[:1] if isinstance(child, Layer)]
        check_numbers([x] if any(family_of(kind).is_learnt for kind in kinds) else [], op)  # some layers read text
        return _run_children(children, x)[0]
    check_numbers([x] if declared.dtype != "string" else [], op)
    mismatch = input_mismatch(x, declared.shape, model_name(model), op, from_dataset=from_dataset)
    if mismatch is None:
        x = replace(with_rank(x, declared.rank), dtype=declared.dtype)
        run, _ = _run_children(children, x, rebuild=True)
        if run.outputs is UNSEEN and "outputs" in model.config:
            return run._replace(outputs=_for_batch(Settings(model)["outputs"], x, next(iter(declared.shape), None)))
        return run
    if mismatch.operands[0].axes or (x.rank == declared.rank + 1 and x.shape[-1] == 1):
        # A Sequential checks only the rank itself, so other sizes pass if its layers can take them.
        _, built = _run_children(children, declared, rebuild=True)
        try:
            return _run_children(built, replace(with_rank(x, declared.rank), dtype=declared.dtype))[0]
        except ShapeError:
            pass
    raise ShapeError(mismatch)


def _run_children(children: list[Fact], x: Fact, *, rebuild: bool = False) -> tuple[Run, list[Fact]]:
    """Also gives the children as this run would leave them built."""
    warning, given = None, x
    built: list[Fact] = []
    for child in children:
        if x is UNSEEN and isinstance(child, Layer) and (shape := Settings(child).get("built_for", [None])[0]):
            # The layer before has no rule, but this one remembers what it got from it.
            x = replace(on_backend(given).result((given.shape[0], *shape[1:])), dtype=None, name="input")
        if not isinstance(x, Tensor) or not isinstance(child, Layer):
            built.append(child)
            x = UNSEEN
            continue
        child = unbuilt(child) if rebuild else child  # a layer before it may have been changed
        built.append(with_config(child, built_for=[x.shape]))
        try:
            x = call_layer(child, x)
        except ShapeError as error:
            if error.finding.severity == "error":
                raise
            warning = warning or error
            x = call_layer(with_config(child, activation=None), replace(x, activation=None, values=None))
            x = x.result() if isinstance(x, Tensor) else x
        if isinstance(x, Tensor):
            x = replace(x, name=f"{layer_name(child)} output")
    return Run(replace(x, name="") if isinstance(x, Tensor) else x, warning), built


def _call(model: Layer, inputs: Fact, *_: Fact, **__: Fact) -> Fact:
    run = run_model(model, inputs, "model")
    if run.warning:
        raise run.warning
    return run.outputs


def _compile(model: Layer, optimizer: Fact = None, loss: Fact = None, *_: Fact, **__: Fact) -> Layer:
    return model if "compile" in Settings(model).get("own_steps", ()) else with_config(model, loss=loss)


def _add(model: Layer, layer: Fact, **_: Fact) -> Fact:
    if model.kind != SEQUENTIAL:
        return UNSEEN
    config = {key: value for key, value in model.config.items() if key != "outputs"}
    return _built(replace(model, config={**config, "layers": [*(Settings(model)["layers"] or []), layer]}))


def _sequential(layers: Sequence[Fact] | None = None, *_: Fact, **__: Fact) -> Layer:
    return _built(Layer(SEQUENTIAL, "keras", {"layers": list(layers or [])}))


def _built(model: Layer) -> Layer:
    """A Sequential that knows its input runs its layers at once."""
    if (declared := declared_input(model)) is None:
        return model
    run = _run_sequential(model, replace(declared, name="input"), "model", from_dataset=False)
    return model if isinstance(run.outputs, Tensor) else with_config(model, verdict=UNCHECKED)


def _functional(inputs: Fact, outputs: Fact, *_: Fact, **__: Fact) -> Layer:
    return Layer(FUNCTIONAL, "keras", {"inputs": inputs, "outputs": outputs})


def _input(
    shape: Sequence[Fact] | int | None = None, batch_size: Fact = None, dtype: Fact = None, *_: Fact, **options: Fact
) -> Tensor:
    if isinstance(shape, int):
        if not is_keras_3():
            raise NoVerdict("Keras 2 takes a number for a shape")
        advice = f"Brackets alone make no tuple. Write `({shape},)`, with the comma."
        raise bad_argument("Input", f"the shape is given as the number {shape}, where a tuple belongs", advice)
    given = options.get("batch_shape") if shape is None else (batch_size, *shape)
    sizes = tuple(expect(given, Sequence[Count | None]))
    return Tensor(sizes, dtype or "float32", "keras")


FUNCTIONS: Table = {SEQUENTIAL: _sequential, MODEL: _functional, "keras.Input": _input}


LAYERS: Table = {f"{SEQUENTIAL} {FUNCTIONAL}": Op(_call, reads_values=True), MODEL: lambda *_, **__: UNSEEN}

METHODS: Table = {"compile": Op(_compile, updates_receiver=True), "add": Op(_add, updates_receiver=True)}
