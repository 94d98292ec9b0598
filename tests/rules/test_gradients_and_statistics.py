"""Backward passes, splitters and SciPy's statistics, against the libraries."""

import itertools

import numpy as np
import pytest
import scipy.spatial
import scipy.special
import scipy.stats  # noqa: F401
import torch
from sklearn import model_selection  # noqa: F401

from tests.rules.agreement import agree, agree_function, agree_method, assert_predicts
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe
from tfdebug.libraries.sklearn.splitters import CLASSES

SHAPES = [(), (1,), (4,), (3,), (4, 1), (4, 3)]


def test_the_start_of_a_backward_pass():
    for shape, given in itertools.product(SHAPES, [None, *SHAPES]):
        x, gradient = torch.ones(shape, requires_grad=True), None if given is None else torch.ones(given)
        outcomes = [
            agree_method(x * 2, "backward", gradient, abstain=True),
            agree_function("torch.autograd.grad", x * 2, x, gradient),
        ]
        assert all(outcome.accepted or outcome.finding for outcome in outcomes)


def test_a_backward_pass_of_the_users_own(notebook):
    finding = notebook.run("""
        import torch
        class RowSum(torch.autograd.Function):
            forward = staticmethod(lambda context, x: x.sum(1))
            backward = staticmethod(lambda context, gradient: gradient)
        loss = RowSum.apply(torch.ones(4, 3, requires_grad=True)).sum()
        loss.backward()
    """).finding
    assert finding.summary == "`RowSum.backward` gives a gradient of shape (4,) for an input of (4, 3)"


@pytest.mark.parametrize("mode", ["errors", "on"])
def test_a_dtype_that_fails_only_in_the_backward_pass(notebook, mode):
    notebook.shell.run_line_magic("tfcheck", mode)
    notebook.setup("import numpy as np, torch\nprices = torch.from_numpy(np.ones((4, 1)))")
    finding = notebook.run("""
        loss = torch.nn.functional.huber_loss(torch.nn.Linear(3, 1)(torch.ones(4, 3)), prices)
        (loss / 2).backward()
    """).finding
    assert (finding.kind, finding.operands[1].name, finding.at.line) == ("dtype-mismatch", "prices", 2)
    assert finding.fixes[0].diff[1] == "+ prices = torch.from_numpy(np.ones((4, 1))).float()"


@pytest.mark.parametrize("path", CLASSES)
def test_a_splitter(path):
    splitter, rows = registry.resolve(path)(), registry.rows("sklearn", "layer_methods")
    labels = np.arange(40) % 2

    def run(*args):
        assert_predicts(rows["__iter__"].apply([folds], {}), describe(next(splitter.split(*args))), path)

    folds = rows["split"].apply([describe(splitter), describe(labels)], {})
    groups = np.arange(40) if "Group" in path else None
    targets = [labels, labels[:30], labels[:, None], np.eye(2)[labels]]
    outcomes = [agree(rows["split"], run, np.ones((40, 3)), y, groups, receiver=splitter) for y in targets]
    assert outcomes[0].accepted and (outcomes[1].finding or "TimeSeries" in path)


@pytest.mark.parametrize("name", ["pearsonr", "spearmanr", "kendalltau", "linregress", "ttest_rel", "wilcoxon"])
def test_a_statistic_of_two_samples(name):
    rng = np.random.default_rng(0)
    assert agree_function(f"scipy.stats.{name}", rng.random(9), rng.random(9), abstain=True).accepted
    assert agree_function(f"scipy.stats.{name}", rng.random(9), rng.random(8)).finding


def test_functions_of_one_table():
    for shape, axis in itertools.product(SHAPES[2:], (0, 1, None)):
        agree_function("scipy.stats.zscore", np.ones(shape), axis=axis)
        agree_function("scipy.special.log_softmax", np.ones(shape), axis=axis)
        agree_function("scipy.spatial.distance.pdist", np.ones(shape))
        for name in ["expit", "logit", "erf", "erfc", "gamma", "gammaln", "digamma"]:
            agree_function(f"scipy.special.{name}", np.ones(shape))
    for name, first, second in itertools.product(["xlogy", "rel_entr", "kl_div"], SHAPES[2:], SHAPES[2:]):
        agree_function(f"scipy.special.{name}", np.ones(first), np.ones(second))
