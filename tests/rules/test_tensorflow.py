import random
import traceback

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.rules.agreement import agree, agree_function, agree_method, random_shape, unresolved_paths
from tfdebug.core.facts import Opaque, Tensor
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe

TRIALS = 40


class Draw:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def x(self, *ranks, dtype="float32", sizes=(1, 2, 3)):
        return tf.ones(random_shape(self.rng, ranks or (1, 2, 2, 3), sizes), dtype)

    def mixed(self):
        return self.x(dtype=self.pick(*["float32"] * 6, "float64", "int32"))

    def ids(self, *ranks):
        shape = random_shape(self.rng, ranks)
        return tf.constant(np.reshape([self.rng.randint(0, 2) for _ in range(int(np.prod(shape)))], shape), "int32")

    def image(self):
        return self.x(4, 4, 4, 3, sizes=(2, 3, 5))

    def axis(self):
        return self.rng.randint(-3, 2)

    def pick(self, *options):
        return self.rng.choice(options)


CALLS = {
    "add maximum equal divide": lambda d: (d.mixed(), d.mixed()),
    "exp abs square math.log nn.relu identity zeros_like": lambda d: (d.mixed(),),
    "sigmoid nn.softmax nn.l2_loss transpose squeeze unstack linalg.matrix_transpose": lambda d: (d.x(),),
    "reduce_sum reduce_mean argmax cumsum math.count_nonzero": lambda d: (d.mixed(), d.axis()),
    "expand_dims squeeze nn.log_softmax": lambda d: (d.x(), d.axis()),
    "concat stack": lambda d: ([d.x(2, sizes=(2, 3)), d.pick(d.x(2, sizes=(2, 3)), d.mixed())], d.axis()),
    "add_n": lambda d: ([d.x(1, 2, sizes=(1, 2)), d.x(1, 2, sizes=(1, 2))],),
    "matmul": lambda d: (d.mixed(), d.mixed()),
    "linalg.matvec nn.bias_add": lambda d: (d.x(2, 3), d.x(1)),
    "linalg.inv linalg.det linalg.cholesky": lambda d: (tf.eye(d.pick(2, 3), d.pick(2, 3)),),
    "tensordot": lambda d: (d.x(), d.x(), 1),
    "einsum": lambda d: ("ij,jk->ik", d.x(), d.x()),
    "where": lambda d: (d.x(dtype="bool"), d.x(), d.x()),
    "reshape": lambda d: (d.x(), d.pick((-1, 2), (3, 2), [-1])),
    "transpose": lambda d: (d.x(), d.pick((1, 0), (0, 2, 1))),
    "tile broadcast_to": lambda d: (d.x(), d.pick((2, 3), (1, 2, 3))),
    "split": lambda d: (d.x(), d.pick(2, [1, -1], [1, 2])),
    "slice": lambda d: (d.x(2), [0, 1], d.pick([1, -1], [2, 1], [1, 2])),
    "pad": lambda d: (d.x(), [[1, 0], [2, 2]]),
    "repeat": lambda d: (d.x(2, 3), 2, d.pick(None, 0, 1)),
    "zeros random.normal": lambda d: (random_shape(d.rng),),
    "fill": lambda d: (random_shape(d.rng), d.pick(1, 1.0)),
    "range": lambda d: (d.pick(1, 2), d.pick(2, 7)),
    "eye": lambda d: (2, d.pick(None, 3), d.pick(None, [4])),
    "constant Variable convert_to_tensor": lambda d: (d.pick([1, 2], [[1.0], [2]], np.ones(3), 2.0),),
    "cast": lambda d: (d.mixed(), d.pick(tf.int64, "float16")),
    "gather nn.embedding_lookup": lambda d: (d.x(), d.ids(0, 1, 2)),
    "gather_nd": lambda d: (d.x(), d.ids(1, 2)),
    "tensor_scatter_nd_update": lambda d: (d.x(1, 2), d.ids(2), d.x(1, 2)),
    "one_hot sequence_mask": lambda d: (d.ids(1, 2), 3),
    "boolean_mask": lambda d: (d.x(), d.x(1, 2, dtype="bool")),
    "math.top_k": lambda d: (d.x(), 2),
    "nn.conv2d": lambda d: (
        d.image(),
        tf.ones((2, 2, d.pick(2, 3), 30)),
        d.pick(1, [1, 2, 2, 1]),
        d.pick("SAME", "VALID"),
    ),
    "nn.max_pool2d nn.avg_pool2d": lambda d: (d.image(), 2, d.pick(1, [1, 2, 2, 1]), d.pick("SAME", "VALID")),
    "image.resize": lambda d: (d.x(2, 3, 4), (4, 5)),
    "nn.sigmoid_cross_entropy_with_logits": lambda d: (d.mixed(), d.x(1, 2)),
    "nn.softmax_cross_entropy_with_logits": lambda d: (d.x(1, 2), d.x(2)),
    "nn.sparse_softmax_cross_entropy_with_logits": lambda d: (d.ids(1, 1, 2), d.x(2, 3)),
}


def test_every_path_resolves():
    assert unresolved_paths("tensorflow") == []


@pytest.mark.parametrize(("name", "names"), [(name, names) for names in CALLS for name in names.split()])
def test_a_function_agrees(name, names):
    draw = Draw(name)
    outcomes = [agree_function(f"tensorflow.{name}", *CALLS[names](draw)) for _ in range(TRIALS)]
    assert any(outcome.accepted for outcome in outcomes)


@pytest.mark.parametrize("name", ["__add__", "__mul__", "__truediv__", "__lt__", "__matmul__"])
def test_an_operator_agrees(name):
    draw = Draw(name)
    for _ in range(TRIALS):
        agree_method(draw.mixed(), name, draw.mixed())
        agree_method(draw.mixed(), name, draw.mixed().numpy(), abstain=True)


@pytest.mark.parametrize("name", ["assign", "assign_sub"])
def test_assignment_agrees(name):
    draw = Draw(name)
    for _ in range(TRIALS):
        agree_method(tf.Variable(draw.x(1, 2, sizes=(1, 2))), name, draw.x(1, 2, sizes=(1, 2)))


def test_odd_tensors_stay_opaque():
    seen = []
    tf.function(lambda x: seen.append(describe(x, read_values=True))).get_concrete_function(tf.TensorSpec(None))
    odd = [tf.ragged.constant([[1], [2, 3]]), tf.sparse.from_dense([[1, 0]]), tf.IndexedSlices([1.0], [0])]
    assert all(isinstance(fact, Opaque) for fact in [*seen, *map(describe, odd)])


def test_a_graph_tensor_has_a_shape_and_no_values():
    seen = []
    tf.function(lambda x: seen.append(describe(x, read_values=True))).get_concrete_function(tf.TensorSpec((None, 3)))
    assert seen == [Tensor((None, 3), "float32", "tensorflow")] and seen[0].values is None


def test_a_dataset_keeps_track_of_its_element():
    rows, data = registry.rows("tensorflow", "layer_methods"), ({"a": np.ones((6, 2))}, [1, 2, 3, 4, 5, 6])
    dataset = tf.data.Dataset.from_tensor_slices(data)
    assert agree_function("tensorflow.data.Dataset.from_tensor_slices", data).predicted == describe(dataset)
    for name, args in [("shuffle", [3]), ("batch", [4]), ("unbatch", []), ("batch", [2, True])]:
        predicted = rows[name].rule(describe(dataset), *args)
        dataset = getattr(dataset, name)(*args)
        assert predicted == describe(dataset)
    assert agree(rows["__iter__"], lambda: next(iter(dataset)), receiver=dataset).accepted
    assert not agree_function("tensorflow.data.Dataset.from_tensor_slices", (np.ones((6, 2)), np.ones(5))).accepted


def from_dead_frames(call):
    for framework in (tf.debugging, keras.config):
        framework.disable_traceback_filtering()
    try:
        with pytest.raises(tf.errors.InvalidArgumentError) as caught:
            call()
    finally:
        for framework in (tf.debugging, keras.config):
            framework.enable_traceback_filtering()
    frames = [frame for frame, _ in traceback.walk_tb(caught.tb)][::-1]
    return next(filter(None, (registry.adapter("tensorflow").from_frame(f, caught.value) for f in frames)), None)


def classifier():
    model = keras.Sequential([keras.layers.GlobalMaxPooling1D(), keras.layers.Dense(3, "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy", jit_compile=False)
    return model


@pytest.mark.parametrize("read", [list, lambda dataset: classifier().fit(dataset, verbose=0)])
def test_a_batch_of_unequal_elements(read):
    dataset = tf.data.Dataset.range(2, 6).map(lambda n: (tf.ones((n, 2)), 0)).batch(2)
    finding = from_dead_frames(lambda: read(dataset))
    assert [(operand.shape, operand.axes) for operand in finding.operands] == [((2, 2), [0]), ((3, 2), [0])]


def test_a_label_out_of_range_in_a_running_graph():
    dataset = tf.data.Dataset.from_tensor_slices((np.ones((4, 5, 2), "float32"), [1, 2, 3, 1])).batch(4)
    finding = from_dead_frames(lambda: classifier().fit(dataset, verbose=0))
    assert (finding.kind, finding.details["index"], finding.details["size"]) == ("label-out-of-range", 3, 3)


def test_an_id_out_of_range_in_a_running_graph():
    model = keras.Sequential([keras.layers.Embedding(5, 3), classifier()])
    model.compile("sgd", "sparse_categorical_crossentropy", jit_compile=False)
    dataset = tf.data.Dataset.from_tensor_slices(([[1, 2], [7, 0]], [0, 1])).batch(2)
    finding = from_dead_frames(lambda: model.fit(dataset, verbose=0))
    assert (finding.kind, finding.details["index"]) == ("index-out-of-range", 7)
    assert [operand.shape for operand in finding.operands] == [(5, 3), (2, 2)]


def test_another_failure_in_a_dataset_gets_no_finding():
    dataset = tf.data.Dataset.from_tensor_slices(["one"]).map(tf.strings.to_number)
    assert from_dead_frames(lambda: list(dataset)) is None


def test_an_item_of_a_shape_is_an_integer_tensor(notebook):
    notebook.setup("import tensorflow as tf\nx = tf.ones((2, 3))")
    assert notebook.run("x / tf.shape(x)[0]").finding.kind == "dtype-mismatch"
