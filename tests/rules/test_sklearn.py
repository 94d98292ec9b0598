"""The rows of scikit-learn, against scikit-learn."""

import contextlib
import importlib
import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import base, dummy, linear_model, model_selection, neighbors, pipeline, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.utils import all_estimators

from tests.rules.agreement import agree, agree_function, assert_predicts, unresolved_paths
from tfdebug.core.facts import ACCEPTED, Opaque, Tensor
from tfdebug.core.violations import NotLabels, OtherColumns
from tfdebug.infer.sizes import Size
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe
from tfdebug.libraries.sklearn.catalog import MAY_TAKE_TEXT, TRAITS
from tfdebug.libraries.sklearn.functions import FUNCTIONS

METHODS = registry.rows("sklearn", "layer_methods")
ROWS = 18
SMALL = {"n_estimators": 2, "max_iter": 5, "n_components": 2, "n_clusters": 2, "k": 2, "n_neighbors": 2, "cv": 2}
SPECIAL = {"TSNE": {"perplexity": 2, "max_iter": 250}, "LogisticRegressionCV": {"Cs": 1}}

for module in {path.rpartition(".")[0] for names in (*TRAITS, *FUNCTIONS) for path in names.split()}:
    importlib.import_module(module)


def data(*shape):
    return np.random.default_rng(0).random(shape)


def labels(*shape):
    return np.arange(np.prod(shape)).reshape(shape[::-1]).T % (3 if len(shape) == 1 or shape[1] == 1 else 2)


def made(path):
    cls = registry.resolve(path)
    if cls is ColumnTransformer:
        return cls([("scaled", preprocessing.StandardScaler(), [0, 1])])
    known = cls().get_params()
    return cls(**{name: value for name, value in SMALL.items() if name in known} | SPECIAL.get(cls.__name__, {}))


def call(estimator, name, *args, fact=None, abstain=True):
    """With `fact`, the row gets the estimator as the row of `fit` predicted it."""
    row = METHODS[name]
    if fact is not None:
        return agree(
            replace(row, rule=lambda *facts: row.apply([fact, *facts], {})),
            getattr(estimator, name),
            *args,
            abstain=abstain,
        )
    return agree(row, getattr(estimator, name), *args, receiver=estimator, abstain=abstain)


def check_use(estimator, predicted, features):
    for fact, name in itertools.product(
        (None, predicted), ("predict", "predict_proba", "decision_function", "transform")
    ):
        if hasattr(estimator, name):
            assert call(estimator, name, data(5, features), fact=fact).accepted
            for shape in [(features,), (5, features + 1), (5, features, 1), (0, features)]:
                assert call(estimator, name, data(*shape), fact=fact).finding


def test_paths_resolve():
    assert unresolved_paths("sklearn") == []


@pytest.mark.parametrize("path", [path for path, traits in TRAITS.items() if traits.takes == "table"])
def test_an_estimator_of_tables(path):
    traits, x = TRAITS[path], data(ROWS, 4)
    for shape in [(ROWS,), (ROWS, 2, 2)]:
        assert call(made(path), "fit", data(*shape), labels(ROWS)).finding
    if traits.target:
        assert call(made(path), "fit", x, labels(ROWS - 1)).finding
    for shape in [(ROWS,), (ROWS, 1), (ROWS, 2)] if traits.target else [(ROWS,)]:
        estimator = made(path)
        outcome = call(estimator, "fit", x, labels(*shape), abstain=False)
        if outcome.accepted:
            observed = describe(estimator).config
            for name, fact in outcome.predicted.config.items():
                if not isinstance(fact, float):
                    assert_predicts(fact, observed[name], f"{path}.{name}, for y of {shape}")
            check_use(estimator, outcome.predicted, 4)
            if traits.target and hasattr(estimator, "score"):
                call(estimator, "score", x, labels(*shape))
                assert call(estimator, "score", x, labels(ROWS - 1)).finding
    estimator = made(path).fit(x, labels(ROWS))
    if hasattr(estimator, "inverse_transform") and (width := describe(estimator).config["n_features_out"]):
        for shape in [(width,), (3, width + 1), (3, 1)]:
            call(estimator, "inverse_transform", np.zeros(shape))


def test_texts_and_labels():
    texts, words = ["cold soup", "warm soup", "rude waiter"], made("sklearn.feature_extraction.text.TfidfVectorizer")
    assert call(words, "fit", np.array(texts)[:, None]).finding
    assert call(words, "fit_transform", texts, abstain=False).predicted.shape == (3, None)
    assert call(words, "transform", pd.Series(texts[:2]), abstain=False).predicted.shape == (2, 5)
    for shape in [(6,), (6, 1), (6, 2)]:
        call(preprocessing.LabelEncoder(), "fit_transform", labels(*shape), abstain=False)


def test_fit_keeps_the_very_sizes_that_it_was_given():
    rows, columns = Size(ROWS), Size(4)
    scaler = METHODS["fit_transform"].leaves_receiver.apply(
        [describe(preprocessing.StandardScaler()), Tensor((rows, columns))], {}
    )
    assert scaler.config["n_features_in_"] is columns
    assert METHODS["inverse_transform"].apply([scaler, Tensor((2, 4))], {}).shape[1] is columns


def test_more_components_than_features():
    assert "`n_components=5`" in call(PCA(5), "fit", data(ROWS, 4)).finding.summary


def test_pipelines_and_searches():
    steps = preprocessing.StandardScaler(), "passthrough", PCA(2), linear_model.LogisticRegression()
    search = model_selection.GridSearchCV(linear_model.Ridge(), {"alpha": [1, 2]}, cv=2)
    for estimator in (pipeline.make_pipeline(*steps), search):
        assert call(estimator, "fit", data(ROWS, 4), labels(ROWS - 1)).finding
        fitted = call(estimator, "fit", data(ROWS, 4), labels(ROWS), abstain=False).predicted
        check_use(estimator, fitted, 4)
        assert call(estimator, "predict", data(3, 4), fact=fitted, abstain=False).predicted.shape == (3,)
    assert call(pipeline.make_pipeline(PCA(3), PCA(4)), "fit", data(ROWS, 5)).finding


def test_columns_are_compared_by_name():
    train = pd.get_dummies(pd.DataFrame({"age": data(6), "port": list("SCQSCQ")}))
    model = linear_model.Ridge().fit(train, data(6))
    finding = call(model, "predict", train.drop(columns="port_Q")).finding
    assert "lacks `port_Q`" in finding.summary and finding.violation == OtherColumns(("port_Q",), ())
    assert call(model, "predict", train[train.columns[::-1]]).finding.violation == OtherColumns((), ())
    assert call(model, "predict", train.to_numpy(float), abstain=False).accepted


def test_estimators_that_are_not_listed():
    class Own(base.BaseEstimator):
        pass

    assert isinstance(describe(Own()), Opaque)
    assert call(linear_model.HuberRegressor().fit(data(9, 4), data(9)), "predict", data(2, 3)).finding
    assert call(dummy.DummyRegressor().fit(data(9, 4), data(9)), "predict", data(2)).accepted


@pytest.mark.parametrize("path", [path for path in FUNCTIONS if ".metrics." in path])
def test_a_metric(path):
    shapes = [(6,), (5,), (6, 1), (6, 2), (6, 3), (6, 2, 2)]
    arrays = [labels(*shape) % 2 for shape in shapes] + [data(6), data(6, 2)]
    findings = 0
    for true, predicted in itertools.product(arrays, repeat=2):
        with contextlib.redirect_stdout(None):
            findings += bool(agree_function(path, true, predicted, abstain=True).finding)
    assert findings >= 10


def test_scores_in_place_of_labels():
    for scores, conversion in [(data(6), "threshold"), (data(6, 3), "argmax")]:
        finding = agree_function("sklearn.metrics.accuracy_score", labels(6), scores).finding
        assert finding.violation == NotLabels(1, conversion)


@pytest.mark.parametrize(
    "sizes", [{}, {"test_size": 0.3}, {"test_size": 4}, {"train_size": 0.7}, {"train_size": 5, "test_size": 0.2}]
)
def test_a_split(sizes):
    path = "sklearn.model_selection.train_test_split"
    for rows in range(10, 24):
        parts = agree_function(path, pd.DataFrame(data(rows, 3)), labels(rows), **sizes).predicted
        assert all(None not in part.shape for part in parts)
    assert agree_function(path, data(12, 3), labels(11), **sizes).finding
    assert agree_function(path, data(12, 3), stratify=labels(11), **sizes).finding


def test_cross_validation_and_made_up_data():
    for x, y in [((ROWS, 3), (ROWS,)), ((ROWS, 3), (9,)), ((ROWS,), (ROWS,))]:
        agree_function("sklearn.model_selection.cross_val_score", linear_model.Ridge(), data(*x), data(*y), cv=3)
    for name in ("make_blobs", "make_classification", "make_regression"):
        agree_function(f"sklearn.datasets.{name}")
        agree_function(f"sklearn.datasets.{name}", n_samples=12, n_features=7)


def test_looking_paths_up_imports_no_more_of_the_library():
    script = """
import sys, sklearn.base
from tfdebug.libraries import registry
assert "sklearn.base.clone" in registry.index().objects and "sklearn.cluster" not in sys.modules
import sklearn.cluster
assert sklearn.cluster.KMeans in registry.index().layers
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("path", [path for path, traits in TRAITS.items() if traits.takes == "table"])
def test_a_column_of_text(path):
    table = pd.DataFrame({"age": data(ROWS), "fare": data(ROWS), "port": list("SCQ") * (ROWS // 3)})
    if path.endswith(MAY_TAKE_TEXT):
        METHODS["fit"].apply([describe(made(path)), describe(table)], {})
    else:
        assert "column `port`" in call(made(path), "fit", table, labels(ROWS)).finding.summary


def test_model_selection():
    model, x, folds = linear_model.LogisticRegression(), data(ROWS, 3), model_selection.StratifiedKFold(2)
    for y, cv in itertools.product((labels(ROWS), labels(9)), (3, folds)):
        for name, options in [
            ("cross_val_score", {}),
            ("cross_val_predict", {}),
            ("cross_val_predict", {"method": "predict_proba"}),
            ("learning_curve", {"train_sizes": [0.5, 1.0]}),
            ("learning_curve", {"train_sizes": [1.0], "return_times": True}),
            ("validation_curve", {"param_name": "C", "param_range": [1, 2]}),
        ]:
            agree_function(f"sklearn.model_selection.{name}", model, x, y, cv=cv, **options)
    for shape in [(6,), (5,), (6, 1), (6, 2)]:
        agree_function("sklearn.calibration.calibration_curve", labels(6) % 2, data(*shape))
        agree_function("sklearn.metrics.r2_score", data(*shape), data(*shape), multioutput="raw_values")
    for name in ("make_moons", "make_circles"):
        agree_function(f"sklearn.datasets.{name}", 12)
    steps = pipeline.make_pipeline(PCA(2), model)
    assert call(steps, "__getitem__", -1).predicted == call(steps, "__getitem__", "logisticregression").predicted


UNLISTED = [cls for _, cls in all_estimators() if registry.class_row(cls, "")]


def settings_for(cls):
    inner = neighbors.KNeighborsClassifier(2) if issubclass(cls, base.ClassifierMixin) else linear_model.Ridge()
    wanted = {"estimator": inner, "estimators": [("inner", inner)], "cv": 2, "radius": 9.0}
    if cls.__name__.startswith(("RANSAC", "Bagging")):
        return {}
    return {name: value for name, value in wanted.items() if name in cls._get_param_names()}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cls", UNLISTED, ids=lambda cls: cls.__name__)
def test_a_predictor_that_is_known_by_its_base_classes(cls):
    settings = settings_for(cls)
    written = registry.class_row(cls, "")[1].apply([], describe(settings))
    for name in ("kind", "framework"):
        assert getattr(written, name) == getattr(describe(cls(**settings)), name)
    for x in (data(ROWS), data(ROWS, 2, 2), data(ROWS - 1, 4)):
        if written.config["needs_a_table"] and (x.ndim != 2 or written.config["predicts"] != "clusters"):
            assert call(cls(**settings), "fit", x, labels(ROWS), fact=written).finding
    for y in (labels(ROWS), labels(ROWS) % 2, labels(ROWS, 1), labels(ROWS, 2), data(ROWS, 3) > 0.5):
        try:
            estimator = cls(**settings).fit(data(ROWS, 4), y + 0)
        except (ValueError, TypeError, IndexError, NotImplementedError):
            continue
        predicted = METHODS["fit"].apply([written, describe(data(ROWS, 4)), describe(y + 0)], {})
        for fact, name in itertools.product((None, predicted), ("predict", "predict_proba", "decision_function")):
            if hasattr(estimator, name):
                outcome = call(estimator, name, data(5, 4), fact=fact)
                if fact and name == "predict" and y.ndim == 1:
                    assert outcome.predicted.shape == (5,)


def test_scores_for_each_component_or_label():
    mixture = made("sklearn.mixture.GaussianMixture").fit(data(ROWS, 4))
    assert call(mixture, "predict_proba", data(5, 4), abstain=False).predicted.shape == (5, 2)


def test_metrics_that_count_the_classes():
    for y, shape in itertools.product((labels(6), labels(6) % 2, np.eye(3)[labels(6)]), [(6,), (6, 2), (6, 3)]):
        outcome = agree_function("sklearn.metrics.log_loss", y, data(*shape), abstain=True)
        assert outcome.accepted == (outcome.predicted is ACCEPTED)
    matrix = agree_function("sklearn.metrics.confusion_matrix", labels(6), labels(6), labels=[0, 1, 2, 3])
    assert matrix.predicted.shape == (4, 4)
