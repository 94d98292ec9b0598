"""PyTorch's layers and losses against their rows, with seeded random settings and shapes."""

import inspect
import random

import pytest
import torch
from torch import nn

from tests.rules.agreement import agree_function, agree_layer
from tfdebug.libraries import registry
from tfdebug.libraries.torch import losses

TURNS = 80


@pytest.fixture(autouse=True)
def plain_kernels(monkeypatch):
    """On tiny tensors, threads only wait for each other, and oneDNN spends its time compiling."""
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


class Draw(random.Random):
    def size(self):
        return self.randint(1, 3)

    def flag(self):
        return self.random() < 0.5

    def each(self, count, low, high):
        """One setting for all axes, or one for each."""
        values = tuple(self.randint(low, high) for _ in range(count))
        return values if self.flag() else values[0]

    def near(self, *shape, dtype=torch.float32):
        """Mostly this shape, and sometimes one with a size or an axis too many or too few."""
        shape, roll = list(shape), self.random()
        if roll < 0.15 and shape:
            shape[self.randrange(len(shape))] += 1
        elif roll < 0.22:
            shape = shape[1:]
        elif roll < 0.27:
            shape.insert(0, 2)
        return torch.zeros(shape, dtype=dtype)

    def data(self, *shape):
        return self.near(*shape, dtype=torch.float64 if self.random() < 0.08 else torch.float32)

    def image(self, channels, spatial):
        return self.data(self.size(), channels, *(self.randint(1, 6) for _ in range(spatial)))

    def maybe(self, *shape, dtype=torch.bool):
        return self.near(*shape, dtype=dtype) if self.flag() else None


def conv(r):
    n, groups = r.size(), r.randint(1, 2)
    padding = r.choice([r.each(n, 0, 2), "valid", "same"])
    stride = 1 if padding == "same" else r.each(n, 1, 3)
    layer = getattr(nn, f"Conv{n}d")(2 * groups, 4, r.each(n, 1, 3), stride, padding, r.each(n, 1, 2), groups)
    return layer, r.image(2 * groups, n)


def conv_transpose(r):
    n, groups, stride = r.size(), r.randint(1, 2), r.size()
    settings = r.each(n, 3, 4), stride, r.each(n, 0, 1), r.randrange(stride), groups, True, r.each(n, 1, 2)
    return getattr(nn, f"ConvTranspose{n}d")(2 * groups, 4, *settings), r.image(2 * groups, n)


def pool(r):
    n, stride = r.size(), r.choice([None, 1, 2, 3])
    kernel, padding = r.each(n, 2, 4), r.each(n, 0, 1)
    layer = r.choice(
        [
            getattr(nn, f"MaxPool{n}d")(kernel, stride, padding, r.each(n, 1, 2), r.flag(), r.flag()),
            getattr(nn, f"AvgPool{min(n, 2)}d")(r.each(min(n, 2), 2, 4), stride, r.randint(0, 1), r.flag()),
            getattr(nn, f"LPPool{min(n, 2)}d")(2, r.randint(2, 4), stride, r.flag()),
        ]
    )
    return layer, r.image(2, n)


def adaptive_pool(r):
    n = r.size()
    return getattr(nn, f"Adaptive{r.choice(['Avg', 'Max'])}Pool{n}d")(r.each(n, 1, 2)), r.image(2, n)


def upsample(r):
    n = r.size()
    target = r.choice([{"size": r.each(n, 1, 5)}, {"scale_factor": r.choice([2, 1.5, 1.7, (2.0,) * n])}])
    return nn.Upsample(mode=r.choice(["nearest", "nearest", "linear", "bilinear"]), **target), r.image(2, n)


def pixel_shuffle(r):
    return r.choice([nn.PixelShuffle, nn.PixelUnshuffle])(2), torch.zeros(1, r.randint(3, 4), r.randint(3, 4), 4)


def channel_norm(r):
    n = r.size()
    kind = getattr(nn, f"{r.choice(['Batch', 'Instance'])}Norm{n}d")
    layer = kind(2, affine=r.flag(), track_running_stats=r.flag()).train(r.flag())
    return layer, r.near(r.size(), 2, *(r.randint(1, 2) for _ in range(n)))


def batch_norm_of_rows(r):
    return nn.BatchNorm1d(3).train(r.flag()), r.data(r.size(), 3)


def group_norm(r):
    return nn.GroupNorm(2, 4, affine=r.flag()), r.data(2, 4, r.size())


def layer_norm(r):
    shape = [r.size() for _ in range(r.randint(1, 2))]
    return r.choice([nn.LayerNorm, nn.RMSNorm])(shape, elementwise_affine=r.flag()), r.data(2, *shape)


def linear(r):
    return nn.Linear(3, 2), r.data(*[2] * r.randint(0, 2), 3)


def bilinear(r):
    return nn.Bilinear(2, 3, 4), r.data(5, 2), r.data(5, 3)


def embedding(r):
    return nn.Embedding(3, 2), r.near(2, 2, dtype=r.choice([torch.int64, torch.int32, torch.float32])) + r.size()


def simple(r):
    layers = [
        nn.Flatten(r.randint(0, 3)),
        nn.Unflatten(r.randint(0, 3), (2, 2)),
        nn.Softmax(r.choice([None, -1, 3])),
        nn.LogSoftmax(1),
        nn.GLU(r.randint(0, 2)),
        nn.PReLU(r.choice([1, 4])),
        nn.ZeroPad2d(r.choice([1, (1, 2, 0, 1)])),
        *(nn.GELU(), nn.Sigmoid(), nn.Dropout(), nn.Identity()),
    ]
    return r.choice(layers), r.near(2, 4, 3)


def sequential(r):
    features = nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(), nn.MaxPool2d(2))
    return nn.Sequential(features, nn.Flatten(), nn.Linear(12, 2)), r.data(2, 2, 6, r.randint(5, 7))


def recurrent(r):
    kind, both_ways, batch_first, depth = r.choice([nn.RNN, nn.GRU, nn.LSTM]), r.flag(), r.flag(), r.randint(1, 2)
    projection = {"proj_size": 2} if kind is nn.LSTM and r.flag() else {}
    layer = kind(3, 4, depth, batch_first=batch_first, bidirectional=both_ways, **projection)
    batch = r.choice([(2,), (2,), ()])
    hidden, cell = (r.data(depth * (1 + both_ways), *batch, size) for size in (2 if projection else 4, 4))
    state = r.choice([None, (hidden, cell), hidden, (hidden, cell) if kind is nn.LSTM else hidden])
    return layer, r.data(*((*batch, 5) if batch_first else (5, *batch)), 3), state


def cell(r):
    kind, batch = r.choice([nn.RNNCell, nn.GRUCell, nn.LSTMCell]), r.choice([(5,), (5,), ()])
    hidden = torch.zeros(*r.choice([batch, batch, (2,)]), r.choice([4, 4, 5]))
    return kind(3, 4), r.data(*batch, 3), r.choice([None, (hidden, hidden) if kind is nn.LSTMCell else hidden])


def sequence(r, batch_first, length, width=4):
    return (
        r.near(*((3, length) if batch_first else (length, 3)), width)
        if r.random() < 0.4
        else (torch.zeros(*((3, length) if batch_first else (length, 3)), width))
    )


def attention(r):
    batch_first, width = r.flag(), r.choice([4, 5])
    layer = nn.MultiheadAttention(4, 2, kdim=width, vdim=width, batch_first=batch_first, add_zero_attn=r.flag())
    inputs = sequence(r, batch_first, 2), sequence(r, batch_first, 5, width), sequence(r, batch_first, 5, width)
    mask = r.maybe(*r.choice([(2, 5), (6, 2, 5)]), dtype=r.choice([torch.bool] * 5 + [torch.int64]))
    return layer, *inputs, r.maybe(3, 5), r.flag(), mask, r.flag()


def encoder(r):
    batch_first = r.flag()
    block = nn.TransformerEncoderLayer(4, 2, 4, batch_first=batch_first, norm_first=r.flag())
    layer = block if r.flag() else nn.TransformerEncoder(block, 2, enable_nested_tensor=False)
    return layer, sequence(r, batch_first, 5), r.maybe(5, 5), r.maybe(3, 5)


def decoder(r):
    batch_first = r.flag()
    block = nn.TransformerDecoderLayer(4, 2, 4, batch_first=batch_first)
    layer = block if r.flag() else nn.TransformerDecoder(block, 1)
    return layer, sequence(r, batch_first, 2), sequence(r, batch_first, 5), r.maybe(2, 2), r.maybe(2, 5)


def transformer(r):
    layer = nn.Transformer(4, 2, 1, 1, 4, batch_first=True)
    return layer, sequence(r, True, 5), sequence(r, True, 2), r.maybe(5, 5), r.maybe(2, 2)


@pytest.mark.parametrize(
    "make",
    [
        *(conv, conv_transpose, pool, adaptive_pool, upsample, pixel_shuffle),
        *(channel_norm, batch_norm_of_rows, group_norm, layer_norm),
        *(linear, bilinear, embedding, simple, sequential),
        *(recurrent, cell, attention, encoder, decoder, transformer),
    ],
)
def test_layer(make):
    draw = Draw(0)
    assert {agree_layer(*make(draw)).accepted for _ in range(TURNS)} == {True, False}


FUNCTIONS = {
    "conv2d": lambda r: (r.image(4, 2), r.near(4, 2, 2, 2), None, r.each(2, 1, 2), r.each(2, 0, 1), 1, 2),
    "conv_transpose1d": lambda r: (r.image(4, 1), r.near(4, 2, 3), None, 2, 1, 1),
    "max_pool2d": lambda r: (r.image(2, 2), r.each(2, 2, 3)),
    "avg_pool1d": lambda r: (r.image(2, 1), 3, 2, 1, r.flag()),
    "adaptive_avg_pool2d": lambda r: (r.image(2, 2), r.choice([1, (2, None), (2, 2, 2)])),
    "interpolate": lambda r: (r.image(2, 2), r.each(2, 1, 4)),
    "batch_norm": lambda r: (r.data(r.size(), 3), r.near(3), torch.ones(3), None, None, r.flag()),
    "layer_norm": lambda r: (r.data(2, 3), (3,), torch.ones(3)),
    "scaled_dot_product_attention": lambda r: (
        r.near(2, 3, 4, 5),
        *[r.near(r.choice([1, 2]), 3, 6, 5)] * 2,
        r.maybe(*r.choice([(4, 6), (2, 1, 1, 6), (2, 4, 6)])),
    ),
    "margin_ranking_loss": lambda r: (r.near(3), r.near(3), r.near(3)),
    "cosine_embedding_loss": lambda r: (r.near(3, 2), r.near(3, 2), r.near(3)),
    "triplet_margin_loss": lambda r: (r.near(3, 2), r.near(3, 2), r.near(3, 2)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    draw = Draw(0)
    outcomes = [agree_function(f"torch.nn.functional.{name}", *FUNCTIONS[name](draw)) for _ in range(TURNS)]
    assert {outcome.accepted for outcome in outcomes} == {True, False}


@pytest.mark.parametrize(("name", "cls"), [pair[:2] for pair in losses._PAIRS])
def test_loss(name, cls):
    draw, accepted = Draw(0), set()
    for _ in range(TURNS // 2):
        takes_ids = name in ("cross_entropy", "nll_loss", "multi_margin_loss")
        dtype = torch.int64 if takes_ids or name == "multilabel_margin_loss" else torch.float32
        tensors = [torch.full((4, 3), 0.5), draw.near(*((4,) if takes_ids else (4, 3)), dtype=dtype)]
        tensors += [1.0] * (name == "gaussian_nll_loss")
        reduction = draw.choice(["mean", "none"])
        accepted.add(agree_function(f"torch.nn.functional.{name}", *tensors, reduction=reduction).accepted)
        accepted.add(agree_layer(getattr(nn, cls)(reduction=reduction), *tensors).accepted)
    assert accepted == {True, False}


def test_a_loss_object_brings_its_weights_and_ignored_label():
    scores, labels = torch.zeros(2, 3), torch.tensor([0, 7])
    assert agree_layer(nn.CrossEntropyLoss(ignore_index=7), scores, labels).finding is None
    assert agree_layer(nn.CrossEntropyLoss(), scores, labels).finding.kind == "label-out-of-range"
    assert not agree_layer(nn.CrossEntropyLoss(torch.ones(2)), scores, labels * 0).accepted
    assert not agree_layer(nn.BCEWithLogitsLoss(pos_weight=torch.ones(2)), scores, scores).accepted


def test_ctc_loss():
    lengths = torch.tensor([5, 5]), torch.tensor([2, 2])
    arguments = torch.zeros(5, 2, 4).log_softmax(2), torch.ones(2, 2, dtype=torch.int64), *lengths
    assert agree_layer(nn.CTCLoss(reduction="none"), *arguments).predicted.shape == (2,)
    scores, targets, steps, counts = arguments
    for wrong in [
        (scores.transpose(0, 1), targets, steps, counts),
        (scores, targets[:1], steps, counts),
        (scores, targets, steps.float(), counts),
        (scores, targets, steps, counts[:1]),
    ]:
        assert agree_layer(nn.CTCLoss(), *wrong).finding
    assert agree_layer(nn.CTCLoss(), scores, targets.flatten(), (5, 5), (2, 2)).accepted


@pytest.mark.parametrize("name", ["MultiheadAttention", "TransformerEncoderLayer"])
def test_heads_must_divide_the_width(name):
    assert agree_function(f"torch.nn.{name}", 10, 3).finding.summary == "10 features do not split evenly among 3 heads"
    assert agree_function(f"torch.nn.{name}", 10, 2, abstain=True).accepted


def test_every_layer_has_the_parameter_names_of_its_forward():
    for path, op in registry.rows("torch", "layers").items():
        if forward := getattr(registry.resolve(path), "forward", None):
            names = list(inspect.signature(forward).parameters)[1:]
            inspect.signature(op.rule).bind("layer", **dict.fromkeys(names))
