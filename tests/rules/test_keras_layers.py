"""Keras's layers, ops and losses against their rows, on the backend that `KERAS_BACKEND` names."""

import random

import keras
import numpy as np
import pytest
from keras import layers

from tests.rules.agreement import agree_function, agree_layer, agree_method, random_shape, unresolved_paths
from tfdebug.rules.losses.catalog import LOSSES, Target, find_loss

TRIALS = 8 if keras.backend.backend() == "tensorflow" else 2  # JAX compiles each new shape


def ones(*shape, dtype="float32"):
    return keras.ops.ones(shape, dtype)


def near(rng, shape):
    """The shape, or the shape with an axis resized, dropped or added."""
    shape, axis = list(shape), rng.randrange(1, len(shape))
    change = rng.choice(["keep", "resize", "resize", "drop", "add"])
    shape[axis : axis + 1] = {"keep": [shape[axis]], "resize": [rng.choice([2, 5, 7])], "drop": [], "add": [2, 3]}[
        change
    ]
    return tuple(shape)


SEQUENCE, IMAGE, VOLUME = (2, 6, 4), (2, 6, 7, 4), (2, 4, 5, 4, 2)
LAYERS = {
    "dense": (lambda: layers.Dense(3, activation="relu"), (2, 4)),
    "dense on sequences": (lambda: layers.Dense(3, activation="softmax"), SEQUENCE),
    "conv1d causal": (lambda: layers.Conv1D(3, 3, padding="causal", dilation_rate=2), SEQUENCE),
    "conv2d": (lambda: layers.Conv2D(3, (3, 2), strides=2), IMAGE),
    "conv2d same": (lambda: layers.Conv2D(3, 3, strides=2, padding="same"), IMAGE),
    "conv3d": (lambda: layers.Conv3D(3, 2), VOLUME),
    "depthwise": (lambda: layers.DepthwiseConv2D(2, depth_multiplier=2), IMAGE),
    "separable": (lambda: layers.SeparableConv2D(5, 2), IMAGE),
    "transposed": (lambda: layers.Conv2DTranspose(3, 3, strides=2), IMAGE),
    "transposed same": (lambda: layers.Conv2DTranspose(3, 3, strides=2, padding="same"), IMAGE),
    "max pool": (lambda: layers.MaxPooling2D(), IMAGE),
    "average pool": (lambda: layers.AveragePooling1D(2, strides=1, padding="same"), SEQUENCE),
    "global pool": (lambda: layers.GlobalAveragePooling2D(keepdims=True), IMAGE),
    "global pool first": (lambda: layers.GlobalMaxPooling1D(data_format="channels_first"), SEQUENCE),
    "up sampling": (lambda: layers.UpSampling2D((2, 3)), IMAGE),
    "up sampling 1d": (lambda: layers.UpSampling1D(2), SEQUENCE),
    "zero padding": (lambda: layers.ZeroPadding2D(((1, 2), (0, 1))), IMAGE),
    "zero padding 1d": (lambda: layers.ZeroPadding1D((1, 2)), SEQUENCE),
    "cropping": (lambda: layers.Cropping2D((1, 2)), IMAGE),
    "resizing": (lambda: layers.Resizing(3, 4), IMAGE),
    "flatten": (layers.Flatten, IMAGE),
    "reshape": (lambda: layers.Reshape((3, 8)), SEQUENCE),
    "reshape rest": (lambda: layers.Reshape((-1, 4)), SEQUENCE),
    "permute": (lambda: layers.Permute((2, 1)), SEQUENCE),
    "repeat": (lambda: layers.RepeatVector(3), (2, 4)),
    "batch norm": (layers.BatchNormalization, SEQUENCE),
    "layer norm": (layers.LayerNormalization, SEQUENCE),
    "group norm": (lambda: layers.GroupNormalization(2), SEQUENCE),
    "softmax": (lambda: layers.Softmax(axis=1), SEQUENCE),
    "activation": (lambda: layers.Activation("sigmoid"), SEQUENCE),
    "dropout": (lambda: layers.Dropout(0.1), SEQUENCE),
    "lstm": (lambda: layers.LSTM(3, return_state=True), SEQUENCE),
    "gru": (lambda: layers.GRU(3, return_sequences=True), SEQUENCE),
    "bidirectional": (lambda: layers.Bidirectional(layers.SimpleRNN(3, return_state=True)), SEQUENCE),
    "time distributed": (lambda: layers.TimeDistributed(layers.Dense(3)), SEQUENCE),
}


def test_every_path_resolves():
    assert unresolved_paths("keras") == []


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_agrees_unbuilt_and_built(name):
    (make, shape), rng = LAYERS[name], random.Random(name)
    layer = make()
    assert agree_layer(layer, ones(*shape)).accepted
    assert agree_layer(make(), keras.Input(shape[1:])).accepted
    for _ in range(TRIALS):
        agree_layer(layer, ones(*near(rng, shape)), abstain=True)


@pytest.mark.parametrize("make", [layers.Add, layers.Multiply, layers.Concatenate, lambda: layers.Concatenate(1)])
def test_merging_layers_agree(make):
    rng = random.Random(0)
    for _ in range(2 * TRIALS):
        agree_layer(make(), [keras.Input(random_shape(rng, (1, 2), (1, 2, 3))) for _ in range(2)])


@pytest.mark.parametrize(("axes", "other"), [(1, (4, 2)), (1, (5, 3)), (-1, (5, 3)), ((1, 2), (5, 4))])
def test_dot_agrees(axes, other):
    agree_layer(layers.Dot(axes), [keras.Input((4, 3)), keras.Input(other)])


def test_reshape_is_judged_by_sample_where_the_batch_is_unknown():
    assert agree_layer(layers.Reshape((-1, 5)), keras.Input((10,))).predicted.shape == (None, 2, 5)
    assert agree_layer(layers.Reshape((3, 4)), keras.Input((10,))).finding.kind == "size-mismatch"


def test_embedding_agrees():
    layer = layers.Embedding(5, 3)
    assert agree_layer(layer, np.array([[0, 4]])).finding is None
    assert agree_layer(layer, np.array([[0, 5]])).finding.kind == "index-out-of-range"


def test_a_recurrent_state_must_fit():
    assert agree_layer(layers.GRU(3), ones(*SEQUENCE), initial_state=ones(2, 3)).accepted
    assert not agree_layer(layers.GRU(3), ones(*SEQUENCE), initial_state=ones(2, 5)).accepted


def test_attention_agrees():
    layer, query, value = layers.MultiHeadAttention(2, 3), ones(2, 5, 4), ones(2, 6, 7)
    assert agree_layer(layer, query, value, return_attention_scores=True).accepted
    assert agree_layer(layer, query, value, attention_mask=ones(2, 5, 6, dtype="bool")).accepted
    assert not agree_layer(layer, query, value, attention_mask=ones(2, 6, 5, dtype="bool")).accepted
    assert not agree_layer(layers.MultiHeadAttention(2, 3), query, value, ones(2, 5, 7)).accepted
    assert not agree_layer(layer, value, value).accepted
    assert agree_layer(layers.Attention(), [query, ones(2, 6, 4)]).accepted
    assert not agree_layer(layers.Attention(), [query, value]).accepted


OPS = {
    "add": lambda x, rng: (x(), x()),
    "greater": lambda x, rng: (x(), x()),
    "exp": lambda x, rng: (x(),),
    "sum": lambda x, rng: (x(), rng.randint(-3, 3)),
    "argmax": lambda x, rng: (x(), rng.randint(-3, 3)),
    "concatenate": lambda x, rng: ([x(), x()], rng.randint(-1, 1)),
    "stack": lambda x, rng: ([x(), x()], rng.randint(-1, 1)),
    "reshape": lambda x, rng: (x(), (-1, rng.choice([2, 3]))),
    "expand_dims": lambda x, rng: (x(), rng.randint(-3, 3)),
    "transpose": lambda x, rng: (x(), (1, 0)),
    "split": lambda x, rng: (x(), 2),
    "tile": lambda x, rng: (x(), (2, 1)),
    "matmul": lambda x, rng: (x(), x()),
    "einsum": lambda x, rng: ("ij,jk->ik", x(), x()),
    "softmax": lambda x, rng: (x(),),
}


@pytest.mark.parametrize("name", OPS)
def test_an_op_agrees(name):
    rng = random.Random(name)
    for _ in range(TRIALS):
        agree_function(f"keras.ops.{name}", *OPS[name](lambda: ones(*random_shape(rng, (1, 2, 2), (2, 3))), rng))


def test_symbolic_operators_agree():
    assert agree_method(keras.Input((4, 3)), "__mul__", keras.Input((1, 3))).accepted
    assert not agree_method(keras.Input((4, 3)), "__add__", keras.Input((4, 2))).accepted
    assert agree_method(keras.Input((4, 3)), "__getitem__", (slice(None), -1)).accepted
    assert agree_function("keras.Input", (4, None), dtype="int32").accepted


def test_to_categorical_agrees():
    assert agree_function("keras.utils.to_categorical", np.array([[0], [2]])).predicted.shape == (2, 3)
    assert not agree_function("keras.utils.to_categorical", np.array([1, 3]), 3).accepted


def loss_classes():
    classes = (getattr(keras.losses, name) for name in dir(keras.losses))
    return [cls for cls in classes if isinstance(cls, type) and cls is not keras.losses.Loss]


def test_the_catalogue_has_every_loss():
    classes = [cls for cls in loss_classes() if issubclass(cls, keras.losses.Loss)]
    assert {find_loss(cls).keras for cls in classes} == {loss.keras for loss in LOSSES.values() if loss.keras}
    assert all(find_loss(cls()).name == find_loss(cls().fn).name for cls in classes)


SHAPES = [(4,), (4, 1), (4, 3), (4, 2), (5, 3), (4, 2, 3), (4, 2, 1)]
# Keras checks no shapes for these, so what passes is an accident of broadcasting.
UNCHECKED = ("circle", "ctc", "categorical_generalized_cross_entropy")


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.keras and name not in UNCHECKED])
def test_a_loss_agrees(name):
    rng, cls = random.Random(name), next(c for c in loss_classes() if getattr(find_loss(c), "name", "") == name)
    fitting = [((4,) if LOSSES[name].target is Target.CLASS_IDS else (4, 3), (4, 3)), ((4,), (4, 1))]
    for target, prediction in [*fitting, *(rng.choices(SHAPES, k=2) for _ in range(TRIALS))]:
        y_true, y_pred = ones(*target) * 0, ones(*prediction) / 2
        agree_function(f"keras.losses.{name}", y_true, y_pred)
        agree_layer(cls(), y_true, y_pred)


def test_a_label_without_a_unit_is_an_error_or_a_warning_as_the_backend_has_it():
    outcome = agree_layer(keras.losses.SparseCategoricalCrossentropy(), np.array([0, 3]), ones(2, 3) / 3)
    assert outcome.finding.kind == "label-out-of-range"
    assert outcome.accepted == (keras.backend.backend() == "jax")


def test_a_loss_that_compile_has_wrapped_is_known_unless_it_is_the_users():
    wrap = keras.src.losses.losses.LossFunctionWrapper
    assert (
        agree_layer(wrap(keras.losses.categorical_crossentropy), ones(4), ones(4, 3)).finding.kind == "target-encoding"
    )
    assert agree_layer(wrap(lambda a, b: a - b), ones(4, 1), ones(4, 3), abstain=True).finding is None


def test_distances_from_one_vector_to_many_are_quiet():
    assert agree_function("keras.losses.cosine_similarity", ones(1, 3), ones(4, 3)).finding is None


def test_an_ignored_class_is_quiet():
    loss = keras.losses.SparseCategoricalCrossentropy(ignore_class=255)
    assert agree_layer(loss, np.array([0, 255]), ones(2, 3) / 3).finding is None
