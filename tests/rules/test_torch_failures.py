"""Checkpoints and batches that PyTorch rejects, explained from its dead frames."""

import traceback

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset

from tfdebug.libraries.torch import FRAMEWORK


def explain(action):
    with pytest.raises(Exception) as caught:
        action()
    frames = [frame for frame, _ in traceback.walk_tb(caught.tb)]
    return next(filter(None, (FRAMEWORK.from_frame(frame, caught.value) for frame in reversed(frames))), None)


def network(hidden=6, classes=10, head="head"):
    return nn.ModuleDict(
        {"body": nn.Linear(4, hidden), "norm": nn.BatchNorm1d(hidden), head: nn.Linear(hidden, classes)}
    )


def load(saved, model=None, **options):
    return explain(lambda: (model or network()).load_state_dict(saved, **options))


def test_another_number_of_classes():
    finding = load(network(classes=1000).state_dict())
    assert finding.summary == "the head (`head`) has 10 outputs, but in the checkpoint it has 1,000"
    assert finding.table == [
        ["parameter", "saved", "current"],
        ["head.weight", "(1000, 6)", "(10, 6)"],
        ["head.bias", "(1000,)", "(10,)"],
    ]


def test_another_width_is_named_once():
    finding = load(network(hidden=8).state_dict())
    assert finding.summary == "a size that is 6 in the model is 8 in the checkpoint, in 7 parameters"


def test_strict_false_still_checks_shapes_and_reports_no_keys():
    finding = load({"head.bias": torch.ones(3), "other": torch.ones(1)}, strict=False)
    assert [row[0] for row in finding.table[1:]] == ["head.bias"]
    assert "strict=False" in finding.notes[-1]


def test_a_prefix_on_either_side():
    saved = load(nn.DataParallel(network()).state_dict())
    assert saved.details["prefix"] == "module." and saved.details["prefixed"] == "checkpoint"
    assert saved.table[-1][0].startswith("and ") and len(saved.table) <= 10
    assert load(network().state_dict(), nn.DataParallel(network())).details["prefixed"] == "model"


def test_a_renamed_layer():
    finding = load(network(head="fc").state_dict())
    assert finding.summary == "the model has `head`, where the checkpoint has `fc`"
    assert "renamed" in finding.notes[-1]


def test_a_missing_layer():
    saved = {key: value for key, value in network().state_dict().items() if not key.startswith("head")}
    assert load(saved).table[1] == ["head.weight", "absent", "(10, 6)"]


def test_the_parameters_inside_a_training_checkpoint():
    saved = {"epoch": 3, "optimizer": {"state": {0: {"step": torch.ones(1)}}}, "model": network().state_dict()}
    assert load(saved).advice == ["Load its entry `['model']`."]


def test_a_load_that_fails_for_another_reason_has_no_finding():
    assert load("weights.pt") is None
    assert load(network().state_dict() | {"head.bias": [0.0] * 10}) is None


class Samples(Dataset):
    def __init__(self, make):
        self.make, self.reads = make, []

    def __len__(self):
        return 8

    def __getitem__(self, index):
        self.reads.append(index)
        return self.make(index)


def one_grey(index):
    return torch.ones(1 if index == 4 else 3, 5, 5), index


def batches(dataset):
    return explain(lambda: list(DataLoader(dataset, batch_size=4)))


def test_the_odd_sample_is_named_and_not_read_again():
    dataset = Samples(one_grey)
    finding = batches(dataset)
    assert finding.summary == "`dataset[4][0]` has shape (1, 5, 5), but 3 others in its batch have (3, 5, 5)"
    assert "RGB" in finding.advice[0]
    assert dataset.reads == list(range(8))


def test_a_subset_is_followed_to_the_whole_dataset():
    finding = batches(Subset(Samples(one_grey), [7, 4, 0]))
    assert finding.details["sample"] == 1 and finding.notes[-1].endswith("sample 4.")


@pytest.mark.parametrize("sequence", [np.ones, lambda length: [0] * length])
def test_ragged_sequences(sequence):
    finding = batches(Samples(lambda index: {"label": 0, "ids": sequence(index + 1)}))
    assert finding.summary == "`dataset[1]['ids']` has shape (2,), but `dataset[0]['ids']` has (1,)"
    assert "pad" in finding.advice[0]


def test_a_stream_has_only_places_in_the_batch():
    class Stream(IterableDataset):
        def __iter__(self):
            return map(one_grey, range(8))

    assert batches(Stream()).operands[0].name == "batch[0][0]"


def test_a_batch_that_fails_for_another_reason_has_no_finding():
    assert batches(Samples(lambda index: None)) is None
    assert batches(Samples(lambda index: torch.ones(2).to_sparse())) is None


def batches_from_a_worker(dataset):
    loading = iter(DataLoader(dataset, batch_size=4, num_workers=1))
    finding = explain(lambda: list(loading))
    loading._shutdown_workers()  # left to the garbage collector, this waits for a timeout
    return finding


def one_large(index):
    return torch.ones(9 if index == 0 else 2)


def bad_product(index):
    return torch.stack([torch.ones(2), torch.ones(3)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [one_grey, one_large])
def test_a_worker_that_cannot_stack(make):
    assert "num_workers=0" in batches_from_a_worker(Samples(make)).advice[0]


@pytest.mark.filterwarnings("ignore")
def test_a_worker_that_fails_in_the_dataset_has_no_finding():
    assert batches_from_a_worker(Samples(bad_product)) is None
