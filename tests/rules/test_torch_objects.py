"""Describing PyTorch's live objects is safe: it runs none of the user's code, warns of nothing and changes nothing."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils import parametrize
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader, Dataset, Subset, TensorDataset

from tests.rules.agreement import agree, agree_function, agree_layer, agree_method, assert_predicts
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Layer, Opaque
from tfdebug.infer.semantics import constructor_arguments
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe


def read(obj):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return describe(obj, read_values=True)


@pytest.mark.filterwarnings("ignore")
def test_a_tensor_without_readable_values_still_has_its_shape():
    dense = torch.ones(2, 3)
    with FakeTensorMode():
        fake = torch.ones(2, 3)
    for tensor in (dense.to("meta"), dense.to_sparse(), dense.to_sparse_csr(), dense.to(torch.float8_e5m2), fake):
        fact = read(tensor)
        assert (fact.shape, fact.values) == ((2, 3), None)


@pytest.mark.filterwarnings("ignore")
def test_a_tensor_without_a_plain_shape_is_opaque():
    rows = [torch.ones(2, 3), torch.ones(1, 3)]
    lazy = nn.LazyLinear(3)
    for obj in (
        torch.nested.nested_tensor(rows),
        torch.nested.nested_tensor(rows, layout=torch.jagged),
        lazy.weight,
        lazy,
    ):
        assert isinstance(read(obj), Opaque)
    lazy(torch.ones(2, 5))
    assert read(lazy).config["in_features"] == 5


def test_a_symbolic_size_is_unknown():
    seen = []
    make_fx(lambda x: seen.append(read(x)) or x, tracing_mode="symbolic")(torch.ones(4, 3))
    assert seen[0].shape == (None, None)


def test_under_vmap_and_grad_only_plain_tensors_have_values():
    labels, seen = torch.tensor([1, 2]), []

    def total(x):
        seen.extend([read(x), read(labels)])
        return x.sum()

    torch.func.vmap(torch.func.grad(total))(torch.ones(4, 3))
    assert (seen[0].shape, seen[0].values) == ((3,), None)
    assert seen[1].values.tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore")
def test_nothing_is_added_to_a_jit_trace():
    seen = []
    torch.jit.trace(lambda x: seen.append(read(x)) or x + 1, torch.ones(2), check_trace=False)
    assert isinstance(seen[0], Opaque)


def test_no_subclass_or_mode_sees_the_read():
    calls = []

    class Spy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            calls.append(func)

        @property
        def shape(self):
            calls.append("shape")

    class Functions(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            calls.append(func)

    class Kernels(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            calls.append(func)

    objects = [torch.arange(3).as_subclass(Spy), torch.arange(3), nn.Linear(2, 3)]
    with Functions(), Kernels():
        spy, plain, layer = read(objects)
    assert calls == []
    assert spy.values.tolist() == plain.values.tolist() == [0, 1, 2]
    assert layer.config["dtype"] == "float32"


def test_a_tensor_can_still_be_resized_after_its_values_are_read():
    tensor = torch.ones(2, dtype=torch.bfloat16), torch.ones(2)
    assert [fact.values.tolist() for fact in read(tensor)] == [[1, 1], [1, 1]]
    assert tensor[1].resize_(100).shape == (100,)


def test_a_parametrization_is_not_run():
    class Counting(nn.Module):
        calls = 0

        def forward(self, weight):
            Counting.calls += 1
            return weight

    layer = parametrize.register_parametrization(nn.Linear(3, 2), "weight", Counting())
    before = Counting.calls
    assert read(layer).config["in_features"] == 3
    assert Counting.calls == before


def test_the_weight_outranks_the_attribute():
    layer = nn.Linear(3, 2)
    layer.out_features = 10
    assert agree_layer(layer, torch.ones(4, 3)).predicted.shape == (4, 2)


def test_a_sequential_gives_no_verdict_past_the_users_own_layer():
    class Doubling(nn.Linear):
        def forward(self, x):
            return super().forward(x).repeat(1, 2)

    outcome = agree_layer(nn.Sequential(Doubling(3, 2), nn.Linear(4, 1)), torch.ones(5, 3), abstain=True)
    assert outcome.accepted and isinstance(outcome.predicted, Opaque)


def test_converting_a_container_converts_its_children():
    model = nn.Sequential(nn.Sequential(nn.Linear(2, 2)), nn.BatchNorm1d(2))
    methods = registry.rows("torch", "layer_methods")
    predicted = methods["eval"].rule(methods["double"].rule(describe(model)))
    actual = describe(model.double().eval())
    assert predicted == actual


def test_a_constructor_argument_can_be_overwritten_as_it_is_written():
    layer = describe(nn.Conv2d(3, 4, (1, 1)))
    edited = replace(layer, config=layer.config | {"kernel_size": 3, "stride": 2, "in_channels": 1})
    image = torch.ones(2, 1, 9, 9)
    row = registry.rows("torch", "layers")[layer.kind].rule
    assert row(edited, describe(image)).shape == nn.Conv2d(1, 4, 3, 2)(image).shape


@pytest.mark.parametrize(
    "dataset",
    [
        TensorDataset(torch.ones(10, 3), torch.arange(10)),
        Subset(TensorDataset(torch.ones(10, 3)), [1, 2]),
        torch.ones(3, 2),
        np.ones((10, 2)),
    ],
)
def test_the_first_batch_of_a_loader(dataset):
    loader = DataLoader(dataset, batch_size=4)
    row = registry.rows("torch", "layer_methods")["__iter__"]
    assert agree(row, lambda: next(iter(loader)), receiver=loader).accepted


def test_the_batches_of_a_loader_that_runs_the_users_code_are_unknown():
    class Untouchable(Dataset):
        def __len__(self):
            return 3

    first_batch = registry.rows("torch", "layer_methods")["__iter__"]
    assert isinstance(first_batch.apply([read(DataLoader(Untouchable()))], {}), Opaque)
    assert isinstance(first_batch.apply([read(DataLoader(torch.ones(3, 2), collate_fn=list))], {}), Opaque)


def test_a_datasets_tensors_need_equally_many_rows():
    finding = agree_function("torch.utils.data.TensorDataset", torch.ones(10, 3), torch.ones(8)).finding
    assert [(operand.shape, operand.axes) for operand in finding.operands] == [((10, 3), [0]), ((8,), [0])]


def as_written(cls, *args, **kwargs):
    config = constructor_arguments(cls, args, kwargs)
    return registry.adapter("torch").constructed(Layer(f"torch.nn.{cls.__name__}", "torch", config))


@pytest.mark.parametrize(
    ("cls", "args", "kwargs"),
    [
        (nn.Linear, (3, 4), {}),
        (nn.Embedding, (5, 2), {}),
        (nn.Conv1d, (2, 6, 3), {}),
        (nn.Conv2d, (4, 6, (3, 5)), {"groups": 2}),
        (nn.ConvTranspose2d, (4, 6, 3), {"groups": 2}),
    ],
)
def test_the_parameters_of_a_layer_that_was_never_made(cls, args, kwargs):
    predicted = as_written(cls, *args, **kwargs).config
    for name, parameter in cls(*args, **kwargs).named_parameters():
        assert predicted[name].shape == parameter.shape


def test_an_embedding_of_a_given_table():
    row = registry.class_row(nn.Embedding, "from_pretrained")[1]
    table, ids = torch.ones(5, 2, dtype=torch.float64), torch.arange(3)
    layer = row.apply([Opaque(), describe(table)], {"freeze": False})
    predicted = registry.rows("torch", "layers")[layer.kind].apply([layer, describe(ids)], {})
    assert_predicts(predicted, describe(nn.Embedding.from_pretrained(table)(ids)), "from_pretrained")
    assert agree(row, nn.Embedding.from_pretrained, torch.ones(5), receiver=nn.Embedding).finding


@pytest.mark.parametrize("stride", [2, (1, 2)])
def test_same_padding_takes_no_stride(stride):
    image = torch.ones(1, 1, 8, 8)
    assert agree_function("torch.conv2d", image, torch.ones(2, 1, 3, 3), stride=stride, padding="same").finding
    with pytest.raises(ValueError, match="strided"):
        nn.Conv2d(1, 2, 3, stride, "same")
    layer = as_written(nn.Conv2d, 1, 2, 3, stride, "same")
    with pytest.raises(ShapeError, match="needs a stride of 1"):
        registry.rows("torch", "layers")[layer.kind].apply([layer, describe(image)], {})


@pytest.mark.parametrize("key", [slice(10), slice(None), (None, slice(None)), (..., slice(1)), (slice(None),)])
def test_a_single_number_has_no_slices(key):
    assert agree_method(torch.tensor(1.0), "__getitem__", key).finding
    assert agree_method(torch.tensor(1.0), "__setitem__", key, 2.0).finding


def test_a_gradient_has_the_shape_of_its_tensor():
    x = torch.ones(2, 3, requires_grad=True)
    x.sum().backward()
    assert registry.rows("torch", "attributes")["grad"].apply([describe(x)], {}).shape == x.grad.shape
