"""Keras 2 and `tf_keras`, where one is installed. `.ci/run` has such an environment."""

import importlib
import importlib.metadata

import numpy as np
import pytest

from tests.rules.agreement import agree, agree_layer
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe


def is_version_2(name):
    try:
        return importlib.metadata.version(name).startswith("2.")
    except importlib.metadata.PackageNotFoundError:
        return False


@pytest.fixture(params=["keras", "tf_keras"])
def keras(request):
    if not is_version_2(request.param):
        pytest.skip(f"{request.param} 2 is not installed")
    return importlib.import_module(request.param)


def ones(*shape):
    return np.ones(shape, "float32")


def call(model, name, *args):
    row = registry.rows("keras", "layer_methods")[name]
    return agree(row, getattr(model, name), *args, receiver=model, abstain=True, verbose=0)


def test_layers(keras):
    layers = keras.layers
    for layer, fitting, wrong in [
        (layers.Dense(2, activation="softmax"), (4, 3), (4, 5)),
        (layers.Conv2D(2, 3, strides=2), (1, 7, 7, 3), (1, 7, 7, 4)),
        (layers.MaxPooling1D(), (1, 6, 3), (1, 6)),
        (layers.LSTM(2, return_sequences=True), (4, 5, 3), (4, 5)),
        (layers.Bidirectional(layers.GRU(2)), (4, 5, 3), (4, 5, 2)),
        (layers.BatchNormalization(), (4, 3), (4, 5)),
        (layers.Reshape((2, 3)), (4, 6), (4, 5)),
    ]:
        assert agree_layer(layer, ones(*fitting)).accepted
        assert agree_layer(layer, ones(*wrong)).finding
    assert describe(layers.Dense(2)(keras.Input((3,)))).shape == (None, 2)


@pytest.mark.parametrize("style", ["input", "input_dim", "functional"])
def test_models(keras, style):
    head = keras.layers.Dense(3, activation="softmax", **({"input_dim": 4} if style == "input_dim" else {}))
    inputs = keras.Input((4,))
    if style == "functional":
        model = keras.Model(inputs, head(inputs))
    else:
        model = keras.Sequential([inputs, head] if style == "input" else [head])
    model.compile("sgd", "categorical_crossentropy")
    assert call(model, "predict", ones(5, 4)).predicted.shape == (5, 3)
    assert call(model, "predict", ones(5, 6)).finding.kind == "dim-mismatch"
    assert call(model, "fit", ones(5, 4), ones(5, 3)).accepted
    assert call(model, "fit", ones(5, 4), np.arange(5) % 3).finding.kind == "target-encoding"


def test_a_cell_gets_its_card(keras, notebook):
    notebook.setup(f"import numpy as np, {keras.__name__} as keras")
    assert notebook.run("np.ones(3) + np.ones(4)").finding.kind == "dim-mismatch"
    notebook.setup("model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])\nmodel.compile('sgd', 'mse')")
    assert notebook.run("model.fit(np.ones((6, 5)), np.ones(6), verbose=0)").finding.kind == "dim-mismatch"
    assert notebook.check("model.fit(np.ones((6, 4)), np.ones(6), verbose=0)").report.findings == []
