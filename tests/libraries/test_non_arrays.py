"""A dict, a loader or a model that stands in an array's place is named."""

import pytest

SETUP = """
import numpy as np, torch
from sklearn.cluster import KMeans
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from torch.utils.data import DataLoader, TensorDataset
X, y = np.arange(24.0).reshape(8, 3), np.arange(8) % 2
weights, batch = {"W": np.ones((3, 2)), "b": np.ones(2)}, {"x": torch.ones(4, 3)}
dataset = TensorDataset(torch.ones(8, 3))
loader, scaler, clusters = DataLoader(dataset), StandardScaler().fit(X), KMeans(2, n_init=1).fit(X)
"""

CASES = {
    "X @ weights['W'] + weights": "`weights` is a dict, where an array belongs",
    "torch.nn.Linear(3, 2)(batch)": "`batch` is a dict",
    "np.argmax(loader, axis=1)": "`loader` is an object of the class `DataLoader`",
    "confusion_matrix(loader, y)": "`loader` is an object",
    "clusters.predict(scaler)": "`scaler` is an object of the class `StandardScaler`",
}


@pytest.fixture
def kernel(kernel):
    kernel.setup(SETUP)
    return kernel


@pytest.mark.parametrize("cell", CASES)
def test_the_card_names_it(kernel, cell):
    assert CASES[cell] in kernel.run(cell).finding.summary


@pytest.mark.parametrize(
    "cell", ["train_test_split(dataset, test_size='half')", "weights + 1", "np.mean(X, axes=scaler)"]
)
def test_another_error_is_not_blamed_on_it(kernel, cell):
    ran = kernel.run(cell)
    assert ran.error is not None and not ran.cards
