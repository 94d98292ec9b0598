"""Rows for scikit-learn's functions: metrics, splits, cross-validation and made-up data."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.sklearn.catalog import PIPELINE
from tfdebug.libraries.sklearn.estimators import PREDICTIONS, fit, unfitted
from tfdebug.rules.arguments import array_like
from tfdebug.rules.arrays import creation
from tfdebug.rules.arrays.linalg import require_same_length
from tfdebug.rules.axes import computed_from, known_size, same_size
from tfdebug.rules.data import metrics
from tfdebug.rules.data.estimators import require_flat, require_same_samples, require_table
from tfdebug.rules.data.labelling import require_one_for_each
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import expect

_DEFAULT_TEST_SHARE = 0.25
_DEFAULT_FOLDS = 5


def _of_labels(op: str, *, multilabel: bool) -> Op:
    def row(y_true: Fact, y_pred: Fact, *, labels: Fact = None, target_names: Fact = None, **_: Fact) -> Fact:
        true, predicted = _labels(y_true, "y_true", op), _labels(y_pred, "y_pred", op)
        metrics.compare_labels(true, predicted, op, multilabel=multilabel)
        if target_names is not None and labels is None and {true.shape[1:], predicted.shape[1:]} <= {(), (1,)}:
            names = array_like(target_names, "target_names")
            why = "The classes are those that occur in either argument. To count others too, list them in `labels`."
            require_one_for_each(names, _classes_to_name(true, predicted, names), "classes", op, why)
        if op != "confusion_matrix":
            return ACCEPTED
        classes = _classes_in(true, predicted) if labels is None else _count_of(labels)
        return Tensor((classes, classes))

    return Op(row, reads_values=True)


def _labels(given: Fact, name: str, op: str) -> Tensor:
    if isinstance(given, list) and all(isinstance(batch, Tensor) and batch.rank for batch in given):
        creation.array(given, None, Dialect.NUMPY, op=op)  # it rejects batches of unlike lengths
    return array_like(given, name)


def _count_of(labels: Fact) -> int | None:
    if isinstance(labels, Tensor):
        return labels.shape[0] if labels.rank == 1 else None
    return len(labels) if isinstance(labels, list | tuple | range) else None


def _classes_in(true: Tensor, predicted: Tensor) -> int | None:
    if true.values is None or predicted.values is None:
        return None
    labels = [*true.values.ravel().tolist(), *predicted.values.ravel().tolist()]
    kinds = set(map(type, labels))  # an object of the user's would be asked for its hash
    return len(set(labels)) if kinds == {str} or kinds <= {bool, int, float} else None


def _classes_to_name(true: Tensor, predicted: Tensor, names: Tensor) -> int | None:
    """The true labels by themselves can show that the names are too few."""
    if predicted.values is not None or true.values is None:
        return _classes_in(true, predicted)
    classes = _classes_in(true, true) or 0
    return classes if classes > (names.shape[0] or classes) else None


def _of_values(op: str) -> Rule:
    def row(y_true: Fact, y_pred: Fact, *, multioutput: Fact = None, **_: Fact) -> Fact:
        true = array_like(y_true, "y_true")
        metrics.compare_values(true, array_like(y_pred, "y_pred"), op)
        return Tensor(true.shape[1:] or (1,)) if multioutput == "raw_values" else ACCEPTED

    return row


def _roc_auc(y_true: Fact, y_score: Fact, **_: Fact) -> Fact:
    true, scores = array_like(y_true, "y_true"), array_like(y_score, "y_score")
    metrics.compare_scores(true, scores, "roc_auc_score", many_classes=True)
    return ACCEPTED


def _log_loss(y_true: Fact, y_proba: Fact, *, labels: Fact = None, **_: Fact) -> Fact:
    true, scores = array_like(y_true, "y_true"), array_like(y_proba, "y_proba")
    require_same_samples([true, scores], "log_loss")
    metrics.require_labels_first(true, scores, "log_loss")
    if true.rank > 2 or scores.rank > 2:
        return UNSEEN
    if labels is not None:
        classes = _count_of(labels)
    elif true.shape[1:] in ((), (1,)):
        classes = _classes_in(true, true)
    else:
        classes = true.shape[1]
    columns = 2 if scores.shape[1:] in ((), (1,)) else scores.shape[1]  # one column stands for two classes
    return ACCEPTED if same_size(classes, columns) else UNSEEN


def _curve(op: str) -> Op:
    def row(y_true: Fact, y_score: Fact, **_: Fact) -> Fact:
        metrics.compare_scores(array_like(y_true, "y_true"), array_like(y_score, "y_score"), op, many_classes=False)
        return (Tensor((None,)),) * 3

    return Op(row, reads_values=True)


def _of_samples(op: str) -> Rule:
    def row(first: Fact, second: Fact, /, **_: Fact) -> Fact:
        require_same_samples([array_like(first, "first"), array_like(second, "second")], op)
        return ACCEPTED

    return row


def _of_clusters(op: str) -> Rule:
    def row(X: Fact, labels: Fact, **_: Fact) -> Fact:
        x, found = array_like(X, "X"), array_like(labels, "labels")
        require_table(x, op, op)
        require_same_samples([x, found], op)
        require_flat(found, op, op, "label")
        return ACCEPTED

    return row


def _pairwise(op: str) -> Rule:
    def row(X: Fact, Y: Fact = None, *, dense_output: Fact = True, squared: Fact = False) -> Tensor:
        x, y = array_like(X, "X"), array_like(X if Y is None else Y, "Y")
        require_table(x, op, op, y.shape[1] if y.rank == 2 else None)
        require_table(y, op, op, x.shape[1])
        require_same_length(op, x, 1, y, 1, "Each row of one is compared with each row of the other.")
        return Tensor((x.shape[0], y.shape[0]))

    return row


def _train_test_split(
    *arrays: Fact, test_size: Fact = None, train_size: Fact = None, stratify: Fact = None, **_: Fact
) -> Fact:
    tensors = [array_like(array, f"array {position}") for position, array in enumerate(arrays)]
    if not tensors:
        return UNSEEN
    classes = [stratify.called("stratify")] if isinstance(stratify, Tensor) else []
    require_same_samples([*tensors, *classes], "train_test_split")
    counts = _split_counts(known_size(tensor.shape[0] for tensor in tensors), train_size, test_size)
    parts = []
    for array in arrays:
        for count in counts:
            parts.append(_some_rows(array, count) if isinstance(array, Tensor) else UNSEEN)
    return parts


def _some_rows(x: Tensor, count: int | None) -> Tensor:
    rows = x.result((count, *x.shape[1:]))
    return replace(rows, labels=x.labels, non_numbers=x.non_numbers) if x.rank == 2 else rows


def _shuffled(op: str) -> Rule:
    def row(*arrays: Tensor, n_samples: int | None = None, **_: Fact) -> Fact:
        tensors = [array.called(f"array {position}") for position, array in enumerate(arrays)]
        if not tensors:
            return UNSEEN
        require_same_samples(tensors, op)
        drawn = [_some_rows(x, n_samples or x.shape[0]) for x in tensors if x.rank]
        return UNSEEN if len(drawn) < len(tensors) else drawn if len(drawn) > 1 else drawn[0]

    return row


def _normalize(X: Fact, norm: Fact = "l2", *, axis: Fact = 1) -> Tensor:
    x = array_like(X, "X")
    require_table(x, "normalize", "normalize")
    return Tensor(x.shape, None, "scipy" if x.framework == "scipy" else "numpy")


def _label_binarize(y: Fact, *, classes: Fact) -> Fact:
    """Two classes share one column."""
    labels, names = array_like(y, "y"), array_like(classes, "classes")
    if labels.rank != 1 or names.rank != 1 or (count := names.shape[0]) is None:
        return UNSEEN
    return Tensor((labels.shape[0], count if count > 2 else computed_from(count, 1)), "int64")


def _split_counts(samples: int | None, train_size: Fact, test_size: Fact) -> tuple[int | None, int | None]:
    if train_size is None and test_size is None:
        test_size = _DEFAULT_TEST_SHARE
    train, test = _share(samples, train_size, math.floor), _share(samples, test_size, math.ceil)
    if samples is not None and train_size is None and test is not None:
        train = samples - test
    if samples is not None and test_size is None and train is not None:
        test = samples - train
    return train, test


def _share(samples: int | None, size: Fact, rounded: Callable[[float], int]) -> int | None:
    if isinstance(size, float) and samples is not None and 0 < size < 1:
        return computed_from(samples, rounded(size * samples))
    return size if isinstance(size, int) else None


def _cross_validate(estimator: Layer, X: Fact, y: Fact = None, **_: Fact) -> Fact:
    if y is not None:
        require_same_samples([array_like(X, "X"), array_like(y, "y")], "cross_validate")
    fit(estimator, X, y)
    return ACCEPTED


def _cross_val_score(estimator: Layer, X: Fact, y: Fact = None, *, cv: Fact = None, **_: Fact) -> Tensor:
    _cross_validate(estimator, X, y)
    return Tensor((_folds(cv),), "float64")


def _folds(cv: Fact) -> int | None:
    if isinstance(cv, Layer) and cv.kind.endswith((".KFold", ".StratifiedKFold", ".TimeSeriesSplit")):
        cv = cv.config.get("n_splits", UNSEEN)
    return _DEFAULT_FOLDS if cv is None else cv if isinstance(cv, int) else None


def _cross_val_predict(estimator: Layer, X: Fact, y: Fact = None, *, method: str = "predict", **_: Fact) -> Fact:
    _cross_validate(estimator, X, y)
    if method not in PREDICTIONS:
        return ACCEPTED
    result = Op(PREDICTIONS[method]).apply([fit(estimator, X, y), X], {})
    return result if isinstance(result, Tensor) else ACCEPTED


def _learning_curve(
    estimator: Layer, X: Fact, y: Fact, *, cv: Fact = None, return_times: bool = False, **_: Fact
) -> Fact:
    """Sizes that come to the same number of samples count once. A fit that fails only scores NaN."""
    require_same_samples([array_like(X, "X"), array_like(X if y is None else y, "y")], "learning_curve")
    scores = Tensor((None, _folds(cv)), "float64")
    return (Tensor((None,)), *[scores] * (4 if return_times else 2))


def _validation_curve(estimator: Layer, X: Fact, y: Fact, *, param_range: Fact, cv: Fact = None, **_: Fact) -> Fact:
    require_same_samples([array_like(X, "X"), array_like(X if y is None else y, "y")], "validation_curve")
    settings = array_like(param_range, "param_range")
    return (Tensor((settings.shape[0], _folds(cv)), "float64"),) * 2 if settings.rank else UNSEEN


def _calibration_curve(y_true: Fact, y_prob: Fact, **_: Fact) -> Fact:
    pair = [array_like(y_true, "y_true"), array_like(y_prob, "y_prob")]
    require_same_samples(pair, "calibration_curve")
    for each, holds in zip(pair, ("label", "score"), strict=True):
        require_flat(each, "calibration_curve", "calibration_curve", holds)
    return (Tensor((None,), "float64"),) * 2


def _make_pipeline(*steps: Fact, **_: Fact) -> Layer:
    named = [(step.kind.rpartition(".")[2].lower() if isinstance(step, Layer) else "", step) for step in steps]
    return Layer(PIPELINE, "sklearn", {"steps": named})


def _made_up(features: int) -> Rule:
    def row(n_samples: int = 100, n_features: int = features, *, centers: int | None = None, **options: Fact) -> Fact:
        if options.keys() & {"n_targets", "coef", "return_centers", "return_X_y"}:
            return UNSEEN
        return Tensor((n_samples, n_features), "float64"), Tensor((n_samples,))

    return row


_MULTILABEL = "accuracy_score f1_score precision_score recall_score jaccard_score classification_report hamming_loss"
_SINGLE_LABEL = "confusion_matrix balanced_accuracy_score matthews_corrcoef"
_REGRESSION = """
    mean_squared_error root_mean_squared_error mean_absolute_error mean_absolute_percentage_error r2_score
    mean_squared_log_error median_absolute_error explained_variance_score
"""

_METRICS: Table = {
    **{name: _of_labels(name, multilabel=True) for name in _MULTILABEL.split()},
    **{name: _of_labels(name, multilabel=False) for name in _SINGLE_LABEL.split()},
    **{name: _of_values(name) for name in _REGRESSION.split()},
    **{name: _curve(name) for name in ("roc_curve", "precision_recall_curve")},
    **{name: _of_samples(name) for name in ("average_precision_score", "auc", "adjusted_rand_score")},
    **{name: _of_clusters(name) for name in ("silhouette_score", "davies_bouldin_score", "calinski_harabasz_score")},
    **{f"pairwise.{name}": _pairwise(name) for name in ("cosine_similarity", "euclidean_distances")},
    "log_loss": Op(_log_loss, reads_values=True),
    "roc_auc_score": Op(_roc_auc, reads_values=True),
}

FUNCTIONS: Table = {
    **{f"sklearn.metrics.{name}": row for name, row in _METRICS.items()},
    "sklearn.model_selection.train_test_split": _train_test_split,
    "sklearn.model_selection.cross_validate": _cross_validate,
    "sklearn.model_selection.cross_val_predict": _cross_val_predict,
    "sklearn.model_selection.learning_curve": _learning_curve,
    "sklearn.model_selection.validation_curve": _validation_curve,
    "sklearn.calibration.calibration_curve": _calibration_curve,
    "sklearn.model_selection.cross_val_score": _cross_val_score,
    **{f"sklearn.utils.{name}": _shuffled(name) for name in ("shuffle", "resample")},
    "sklearn.preprocessing.normalize": _normalize,
    "sklearn.preprocessing.label_binarize": _label_binarize,
    "sklearn.pipeline.make_pipeline": _make_pipeline,
    "sklearn.base.clone": lambda estimator, *, safe=True: replace(unfitted(expect(estimator, Layer)), identity=0),
    "sklearn.datasets.make_blobs sklearn.datasets.make_moons sklearn.datasets.make_circles": _made_up(2),
    "sklearn.datasets.make_classification": _made_up(20),
    "sklearn.datasets.make_regression": _made_up(100),
}
