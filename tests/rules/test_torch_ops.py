"""PyTorch's functions, methods and operators against their rows, on seeded random shapes."""

import random

import numpy as np
import pytest
import torch

from tests.rules.agreement import agree, agree_attribute, agree_function, agree_method, random_shape, unresolved_paths
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe
from tfdebug.libraries.torch import arithmetic, creation, layers, shapes

TURNS = 40


class Draw(random.Random):
    def shape(self, *ranks):
        return random_shape(self, ranks or (0, 1, 2, 3))

    def x(self, *ranks, dtype=torch.float32):
        return torch.ones(self.shape(*ranks), dtype=dtype)

    def mixed(self):
        return self.x(dtype=self.choice([torch.float32, torch.float64, torch.int64, torch.int32]))

    def mask(self):
        return self.x(dtype=self.choice([torch.bool, torch.bool, torch.int64]))

    def ids(self, *ranks):
        shape = self.shape(*ranks)
        return torch.tensor([self.choice([0, 0, 0, 0, 1, 2]) for _ in range(np.prod(shape, dtype=int))]).view(shape)

    def dim(self):
        return self.randint(-3, 3)

    def size(self):
        return self.randint(1, 3)

    def flag(self):
        return self.random() < 0.5


def call(*args, **kwargs):
    return args, kwargs


def by_name(table):
    return {name: make for names, make in table.items() for name in names.split()}


def along(r):
    return call(r.x(1, 2, 3), r.dim())


SHARED = by_name(
    {
        " ".join(arithmetic._UNARY.values()) + " log sigmoid": lambda r: call(r.mixed()),
        "frac": lambda r: call(r.x()),
        "bitwise_not": lambda r: call(r.ids()),
        " ".join(n for n in arithmetic._BINARY_ROWS if n not in ("hypot", "logaddexp") and "bitwise" not in n)
        + " pow max min": lambda r: call(r.mixed(), r.mixed()),
        "hypot logaddexp isclose": lambda r: call(r.x(), r.x()),
        "bitwise_and bitwise_or bitwise_xor": lambda r: call(r.ids(), r.ids()),
        "sum nansum prod mean nanmean logsumexp amax amin argmax argmin all any std var median nanmedian mode": (
            lambda r: call(r.mixed(), dim=r.dim(), keepdim=r.flag())
        ),
        "count_nonzero cumsum cumprod softmax log_softmax sort argsort unsqueeze squeeze unbind": along,
        "norm": lambda r: call(r.x(1, 2, 3), 2, r.dim(), r.flag()),
        "lerp addcmul addcdiv": lambda r: call(r.x(), r.x(), r.x()),
        "clamp clip": lambda r: call(r.mixed(), r.choice([0, 0.5]), 1),
        "clamp_min clamp_max": lambda r: call(r.x(), r.x()),
        "nonzero argwhere ravel t numel clone detach bernoulli tril triu": lambda r: call(r.x()),
        "topk": lambda r: call(r.x(1, 2, 3), r.size(), r.dim()),
        "diff": lambda r: call(r.x(1, 2, 3), 1, r.dim()),
        "matmul mm bmm mv dot outer ger inner": lambda r: call(r.x(1, 2, 2, 3), r.x(1, 2, 2, 3)),
        "addmm": lambda r: call(r.x(), r.x(2), r.x(2)),
        "baddbmm": lambda r: call(r.x(0, 1), r.x(3), r.x(3)),
        "flatten transpose swapdims swapaxes movedim moveaxis": lambda r: call(r.x(1, 2, 3), r.dim(), r.dim()),
        "unflatten": lambda r: call(r.x(1, 2, 3), r.dim(), (r.size(), r.choice([1, -1]))),
        "roll repeat_interleave chunk tensor_split": lambda r: call(r.x(1, 2, 3), r.size(), r.dim()),
        "select": lambda r: call(r.x(1, 2, 3), r.dim(), r.dim()),
        "narrow": lambda r: call(torch.ones(4, 5), r.dim(), r.choice([0, 1, -3]), r.size()),
        "masked_fill": lambda r: call(r.x(), r.mask(), 0),
        "masked_select": lambda r: call(r.x(), r.mask()),
        "gather index_select": lambda r: call(r.x(1, 2), r.dim(), r.ids(1, 2)),
        "take": lambda r: call(r.x(1, 2), r.ids()),
        "take_along_dim": lambda r: call(r.x(1, 2), r.ids(1, 2), r.dim()),
        "scatter scatter_add": lambda r: call(r.x(1, 2), r.randint(-1, 1), r.ids(1, 2), r.x(1, 2)),
        "scatter_reduce": lambda r: call(r.x(1, 2), r.randint(-1, 1), r.ids(1, 2), r.x(1, 2), "sum"),
        "multinomial": lambda r: call(r.x(1, 2), r.size(), True),
        "diagonal": lambda r: call(r.x(1, 2, 3), r.randint(-1, 1)),
        "inverse det": lambda r: call(torch.eye(r.size(), r.size())),
        "bincount": lambda r: call(r.choice([r.ids(1, 1, 2), r.x(1)])),
        "diag": lambda r: call(r.x(1, 2), r.randint(-1, 1)),
    }
)

FUNCTIONS = by_name(
    {
        "cat concat concatenate stack": lambda r: call([r.x(1, 2), r.x(1, 2)], **{r.choice(["dim", "axis"]): r.dim()}),
        "hstack vstack dstack column_stack": lambda r: call([r.x(1, 2), r.x(1, 2)]),
        "atleast_1d atleast_2d atleast_3d zeros_like ones_like empty_like rand_like randn_like nn.Parameter": (
            lambda r: call(r.x())
        ),
        "sum mean max min std var argmax linalg.norm linalg.vector_norm": lambda r: call(r.x()),
        "full_like randint_like": lambda r: call(r.x(), 3, dtype=r.choice([None, torch.int64])),
        "reshape tile broadcast_to": lambda r: call(r.x(), r.shape()),
        "permute flip": lambda r: call(r.x(2), [r.dim(), r.dim()]),
        "split": lambda r: call(r.x(1, 2), r.choice([1, 2, [1, 1], [2, 1]]), r.dim()),
        "where": lambda r: call(r.mask(), r.x(), r.mixed()),
        "einsum": lambda r: call("ij,jk->ki", *r.choice([lambda *xs: xs, lambda *xs: [xs]])(r.x(2, 2, 3), r.x(2))),
        "linalg.solve": lambda r: call(torch.eye(r.size(), r.size()), r.x(2)),
        "cdist": lambda r: call(r.x(2, 3), r.x(2, 3)),
        "cosine_similarity": lambda r: call(r.x(1, 2), r.x(1, 2), r.dim()),
        "pairwise_distance broadcast_tensors normal linalg.matmul": lambda r: call(r.x(1, 2), r.x(1, 2)),
        "zeros ones empty rand randn": lambda r: call(
            *r.choice([r.shape(1, 2), [r.shape()]]), dtype=r.choice([None, torch.float64])
        ),
        "full": lambda r: call(r.shape(), r.choice([1, 1.0, True])),
        "randint": lambda r: call(*r.choice([(5,), (1, 5)]), r.shape()),
        "randperm eye FloatTensor LongTensor Tensor": lambda r: call(r.size()),
        "arange": lambda r: call(*r.choice([(r.size(),), (1, 7), (0, 7, r.size()), (0, 1, 0.25)])),
        "linspace logspace": lambda r: call(0, 1, r.size()),
        "tensor as_tensor": lambda r: call(r.choice([r.mixed().tolist(), r.mixed().numpy(), [[1], [1, 2]]])),
        "from_numpy": lambda r: call(r.mixed().numpy()),
        "meshgrid": lambda r: call(r.x(1), r.x(1), indexing=r.choice(["ij", "xy"])),
        "nn.functional.pad": lambda r: call(r.x(1, 2), r.shape(2, 3, 4)),
        "nn.functional.one_hot": lambda r: call(r.ids(), r.choice([-1, 2, 3])),
        "nn.functional.softmax nn.functional.log_softmax nn.functional.glu": along,
        "nn.functional.normalize": lambda r: call(r.x(1, 2, 3), dim=r.dim()),
        "nn.functional.linear": lambda r: call(r.mixed(), r.x(2)),
        "nn.functional.embedding": lambda r: call(r.ids(), r.x(2)),
    }
)

METHODS = by_name(
    {
        "view reshape expand repeat tile new_zeros new_ones": lambda r: call(
            r.x(), *r.choice([r.shape(1, 2), [r.shape()]])
        ),
        "permute flip": lambda r: call(r.x(2), r.dim(), r.dim()),
        "view_as reshape_as expand_as type_as to copy_": lambda r: call(r.x(), r.mixed()),
        "add_ sub_ mul_ div_ __iadd__ __add__ __truediv__ __lt__": lambda r: call(r.mixed(), r.mixed()),
        "__matmul__": lambda r: call(r.mixed(), r.x()),
        "__getitem__": lambda r: call(r.x(1, 2, 3), (r.ids(0, 1), slice(1, None))),
        "masked_fill_": lambda r: call(r.x(), r.mask(), 0),
        "size unsqueeze_ squeeze_": along,
        "split": lambda r: call(r.x(1, 2), r.size(), dim=r.dim()),
        "unfold": lambda r: call(torch.ones(4, 5), r.dim(), r.size(), r.size()),
        "new_full": lambda r: call(r.mixed(), r.shape(), 1),
        "new_tensor": lambda r: call(r.mixed(), r.x().tolist()),
        "type": lambda r: call(r.x(), torch.int32),
        "dim nelement contiguous cpu numpy relu_ zero_ " + " ".join(creation.DTYPE_OF_METHOD): lambda r: call(r.x()),
    }
)


def check_turns(make, compare):
    draw = Draw(0)
    outcomes = [compare(*args, **kwargs) for args, kwargs in (make(draw) for _ in range(TURNS))]
    assert any(outcome.accepted for outcome in outcomes)


@pytest.mark.parametrize("name", SHARED)
def test_function_and_method(name):
    check_turns(SHARED[name], lambda *args, **kwargs: agree_function(f"torch.{name}", *args, **kwargs))
    check_turns(SHARED[name], lambda x, *args, **kwargs: agree_method(x, name, *args, **kwargs))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    check_turns(FUNCTIONS[name], lambda *args, **kwargs: agree_function(f"torch.{name}", *args, **kwargs))


@pytest.mark.parametrize("name", METHODS)
def test_method(name):
    check_turns(METHODS[name], lambda x, *args, **kwargs: agree_method(x, name, *args, **kwargs))


@pytest.mark.parametrize("name", ["T", "data", "dtype"])
def test_attribute(name):
    check_turns(lambda r: call(r.x(2, 3)), lambda x: agree_attribute(x, name))


def test_activations_and_dropout_keep_the_shape():
    for name in f"{layers._ELEMENTWISE_FUNCTIONS} {layers._DROPOUT_FUNCTIONS}".split():
        extra = (0.0, 0.0) if name == "threshold" else ()
        assert agree_function(f"torch.nn.functional.{name}", torch.ones(2, 3, 4), *extra).accepted


def test_every_shared_row_is_compared():
    rows = {name for table in (arithmetic, shapes, creation) for names in table.SHARED for name in names.split()}
    assert rows - set(SHARED) == {"allclose"}


def test_every_name_exists():
    assert unresolved_paths("torch") == []
    names = [*registry.rows("torch", "methods"), *registry.rows("torch", "attributes")]
    assert [name for name in names if not hasattr(torch.Tensor, name)] == ["__imatmul__"]


@pytest.mark.parametrize("name", ["item", "backward"])
def test_needs_one_element(name):
    for shape in [(), (1, 1), (3,)]:
        outcome = agree_method(torch.ones(shape, requires_grad=True), name, abstain=True)
        assert (outcome.finding is None) == outcome.accepted == (shape != (3,))


@pytest.mark.parametrize(
    ("args", "dtype", "device"),
    [
        ((torch.float64,), "float64", "cpu"),
        (("meta",), "float32", "meta"),
        (("meta", torch.int32), "int32", "meta"),
        ((torch.device("meta"),), "float32", "meta"),
    ],
)
def test_to_tells_a_dtype_from_a_device(args, dtype, device):
    moved = agree_method(torch.ones(2), "to", *args).predicted
    assert (moved.dtype, moved.device) == (dtype, device)


def test_tensors_on_two_devices():
    here, there = torch.ones(2, 2), torch.ones(2, 2, device="meta")
    outcomes = [
        agree_method(here, "__add__", there),
        agree_function("torch.nn.functional.linear", here, there, there[0]),
        agree_function("torch.nn.functional.mse_loss", here, there),
        agree_method(there, "numpy"),
    ]
    assert [outcome.finding.kind for outcome in outcomes] == ["device-mismatch"] * 4


def test_log_of_softmax_is_log_softmax():
    methods = registry.rows("torch", "methods")
    probabilities = methods["softmax"].rule(describe(torch.ones(2, 3)), -1)
    assert methods["log"].rule(probabilities).activation == ("log_softmax", 1)


def test_view_goes_by_the_strides():
    draw, refused = Draw(0), 0
    for _ in range(5 * TURNS):
        x = draw.x(3, 4)
        order = draw.sample(range(x.ndim), x.ndim)
        x = draw.choice([x, x[:, 1:], x[..., :1].expand(x.shape), x @ torch.ones(x.shape[-1], 2)])
        moved = x.permute(order)
        shape = draw.choice([(-1,), (len(moved), -1), (-1, moved.shape[-1]), moved.shape[::-1]])
        if moved.numel():
            outcome = agree_method(moved, "view", shape)
            view = registry.rows("torch", "methods")["view"]
            predicted = agree_method(x, "permute", order).predicted
            agree(lambda shape, view=view, predicted=predicted: view.apply([predicted, shape], {}), moved.view, shape)
            refused += not outcome.accepted
    assert refused > TURNS


def test_calls_that_are_refused_for_a_rank_or_a_dtype():
    assert agree_function("torch.topk", torch.tensor(1.0), 2).finding
    assert agree_function("torch.nn.utils.rnn.pack_padded_sequence", torch.ones(4, 1, 2), torch.tensor(4)).finding
    for name in ("tensor", "from_numpy", "FloatTensor"):
        assert agree_function(f"torch.{name}", np.ones((2, 2), object)).finding
