"""A table's columns are followed by name, into any library that is given it."""

import pytest

from tests.diagnose.helpers import run_all

TABLES = """
import numpy as np, pandas as pd
train = pd.DataFrame({"Age": np.arange(6.0), "port": list("SCQSCQ")})
test = pd.DataFrame({"Age": np.arange(5.0), "port": list("SCSCS")})
"""
ENCODED = "X = pd.get_dummies(train).astype('float32')\nX_test = pd.get_dummies(test).astype('float32')"
SKLEARN = "from sklearn.linear_model import Ridge\nmodel = Ridge().fit(X, train.Age)"
KERAS = "import keras\nmodel = keras.Sequential([keras.Input((X.shape[1],)), keras.layers.Dense(1)])"


@pytest.mark.parametrize("model", [SKLEARN, KERAS], ids=["sklearn", "keras"])
def test_a_missing_column_is_named(notebook, model):
    finding = run_all(notebook, TABLES, ENCODED, model, "model.predict(X_test)")
    assert "`X_test` lacks `port_Q`" in " ".join([finding.summary, *finding.notes])
    assert "reindex(columns=" in " ".join(finding.advice)


@pytest.mark.parametrize(("option", "is_filled"), [("", True), (", drop_first=True", False)])
def test_columns_are_filled_with_zeros_only_if_no_row_belongs_in_them(notebook, option, is_filled):
    encoded = f"X = pd.get_dummies(train{option})\nX_test = pd.get_dummies(train[train.port != 'C']{option})"
    finding = run_all(notebook, TABLES, encoded, SKLEARN, "model.predict(X_test)")
    assert any("reindex" in line for fix in finding.fixes for line in fix.diff) is is_filled


def test_a_column_read_as_an_attribute_has_its_tables_rows(notebook):
    finding = run_all(notebook, TABLES, "np.stack([train.Age * 2, test.Age * 2])")
    assert [operand.shape for operand in finding.operands] == [(6,), (5,)]
    assert "line 2 of cell [1]" in finding.story[0]


@pytest.mark.parametrize("cell", ["confusion_matrix(y, y)", "np.unique(y)"])
def test_an_array_whose_length_the_data_decides_is_unpacked(notebook, cell):
    setup = "import numpy as np\nfrom sklearn.metrics import confusion_matrix\ny = np.arange(6) % 2"
    assert "has size 2 on axis 0" in run_all(notebook, setup, f"tn, fp, fn, tp = {cell}").summary


@pytest.mark.parametrize("dense", ["", ".toarray()"])
def test_a_vectorizer_fitted_again_on_the_test_set(notebook, dense):
    finding = run_all(
        notebook,
        "from sklearn.feature_extraction.text import CountVectorizer\nfrom sklearn.linear_model import Ridge",
        f"words = CountVectorizer()\nseen = words.fit_transform(['aa bb cc', 'dd ee aa']){dense}",
        f"new = words.fit_transform(['aa bb']){dense}",
        "Ridge().fit(seen, [0, 1]).predict(new)",
    )
    assert "`words` was fitted a second time" in finding.notes[0]
    assert [(cell.cell, cell.source) for cell in finding.fixes[0].cells] == [
        (3, f"new = words.transform(['aa bb']){dense}")
    ]
    assert 2 in finding.fixes[0].rerun


TRAINING = """
import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
seen, new, y = np.random.rand(30, 7), np.random.rand(9, 7), np.arange(30) % 2
scaler, pca, best = StandardScaler(), PCA(6), SelectKBest(k=3)
"""


@pytest.mark.parametrize(
    ("prepared", "meant"),
    [
        ("Z = pca.fit_transform(seen)", "pca.transform(new)"),
        ("Z = best.fit_transform(seen, y)", "best.transform(new)"),
        ("S = scaler.fit_transform(seen)\nZ = pca.fit_transform(S)", "pca.transform(scaler.transform(new))"),
        ("S = scaler.fit_transform(seen)\npca.fit(S)\nZ = pca.transform(S)", "pca.transform(scaler.transform(new))"),
    ],
)
def test_new_data_goes_through_every_transformer_that_the_training_data_did(notebook, prepared, meant):
    finding = run_all(notebook, TRAINING, prepared, "model = Ridge().fit(Z, y)", "model.predict(new)")
    assert [fix.diff[-1] for fix in finding.fixes] == [f"+ model.predict({meant})"]


def test_a_transformer_is_not_widened_to_let_raw_data_in(notebook):
    prepared = "Z = pca.fit_transform(StandardScaler().fit_transform(seen))"
    finding = run_all(notebook, TRAINING, prepared, "model = Ridge().fit(Z, y)", "model.predict(new)")
    assert not finding.fixes and "in place of `6`" not in " ".join(finding.advice)


@pytest.mark.parametrize(
    "cell",
    [
        "pd.DataFrame(StandardScaler().fit_transform(X), columns={}.columns)",
        "pd.Series(Ridge().fit(X, table.price).coef_, index={}.columns)",
    ],
)
def test_values_are_named_by_the_table_that_they_came_from(notebook, cell):
    table = "import pandas as pd\ntable = pd.DataFrame(seen[:, :3], columns=['age', 'rooms', 'price'])"
    finding = run_all(notebook, TRAINING, table, "X = table.drop(columns='price')", cell.format("table"))
    assert finding.fixes[0].diff[-1] == f"+ {cell.format('X')}"
    assert finding.advice == ["Take the names from `X`, the table that the values came from."]


def test_as_many_columns_as_rows_are_still_columns(notebook):
    finding = run_all(notebook, TABLES, "train = train[:4]", ENCODED, SKLEARN, "model.predict(X_test)")
    assert not any("samples" in sentence for sentence in finding.story)
    assert "get_dummies(train)" in finding.story[-1]


def test_a_column_of_an_unknown_calls_result_is_made_where_it_is_picked(notebook):
    table = "import numpy as np, pandas as pd, seaborn\ntable = pd.DataFrame({'a': np.arange(6.0), 'b': np.ones(6)})"
    finding = run_all(notebook, table, "links = table.corr()['a']", "seaborn.heatmap(links)")
    assert finding.story == ["`links` gets its one axis on line 1 of cell [2], `links = table.corr()['a']`."]


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("Ridge().fit(train, train.Age)", "`train` has text in its column `port`"),
        ("cross_val_score(Ridge(), train.values, train.Age, cv=2)", "has text in its column `port`"),
        ("cells = train.to_numpy()\nHuberRegressor().fit(cells, train.Age)", "`cells` has text in its column `1`"),
        ("torch.tensor(train.values)", "has text in its column `port`"),
        ("pd.DataFrame(np.ones((2, 3)), columns=[f'{n}%' for n in range(2)])", "has 2 names"),
        ("pd.DataFrame(sorted([[1, 2, 3]])[0], columns=['a', 'b'])", "has 2 names"),
        ("make_pipeline(FunctionTransformer(), Ridge()).fit([[1, 2]], [0]).predict(np.ones((1, 3)))", "on 2"),
    ],
)
def test_a_table_that_does_not_suit_its_reader(notebook, cell, said):
    imports = """
    import torch
    from sklearn.linear_model import HuberRegressor, Ridge
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer
    """
    finding = run_all(notebook, TABLES, imports, cell)
    assert said in finding.summary
    assert "text" not in said or not finding.fixes


def test_booleans_beside_numbers_make_an_array_of_objects(notebook):
    finding = run_all(notebook, TABLES, "import torch\nX = pd.get_dummies(train)", "torch.tensor(X.values)")
    assert "holds Python objects" in finding.summary and "float32" in finding.fixes[0].diff[-1]
