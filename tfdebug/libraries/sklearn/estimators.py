"""Rows for the methods that all estimators share. `fit` leaves the data's own sizes in the estimator's config."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import ACCEPTED, UNSEEN, Activation, Fact, Layer, Tensor
from tfdebug.core.report import Shape
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.sklearn.catalog import (
    MAY_TAKE_TEXT,
    PIPELINE,
    SEARCHES,
    TAKE_NO_SPARSE_MATRIX,
    TRAITS,
    Traits,
    traits_of,
)
from tfdebug.rules.arguments import array_like
from tfdebug.rules.arrays.containers import not_an_array
from tfdebug.rules.axes import computed_from
from tfdebug.rules.data import metrics
from tfdebug.rules.data.contents import require_no_text
from tfdebug.rules.data.estimators import (
    require_at_most,
    require_features,
    require_flat,
    require_same_samples,
    require_table,
)
from tfdebug.rules.kinds import expect
from tfdebug.rules.layers.weights import layer_name

_SET_BY_FIT = ("n_features_out", "target_shape", "counts_features")
_HIGHEST_DEGREE = 50


def unfitted(estimator: Layer) -> Layer:
    config = {
        name: fact for name, fact in estimator.config.items() if not name.endswith("_") and name not in _SET_BY_FIT
    }
    if estimator.kind == PIPELINE:
        config["steps"] = [
            (name, unfitted(step) if isinstance(step, Layer) else step) for name, step in _steps(estimator)
        ]
    return replace(estimator, config=config)


def fit(estimator: Layer, X: Fact, y: Fact = None, sample_weight: Fact = None, **_: Fact) -> Layer:
    if estimator.kind == PIPELINE:
        return _fit_pipeline(estimator, X, y)
    fresh, traits, owner = unfitted(estimator), traits_of(estimator), layer_name(estimator)
    if estimator.kind in SEARCHES:
        best = fit(replace(_part(estimator, "estimator"), name=estimator.name), X, y)
        return replace(fresh, config={**fresh.config, "best_estimator_": replace(best, name="")})
    x = _seen(X, "X")
    if traits.takes == "anything" and traits.target:
        return replace(fresh, config={**fresh.config, "target_shape": _shape_of_one_target(traits, _seen(y, "y"))})
    if x is None or traits.takes == "anything":
        return fresh
    _require_form(x, traits, owner, "fit")
    _require_dense(estimator, x, "fit")
    if traits.takes != "table":
        return fresh
    _require_numbers(estimator, x, "fit")
    if traits.predicts and x.dtype == "object" and x.shape[1:] == (1,):
        raise NoVerdict("each cell of a column of objects may hold a whole vector")
    target = _seen(y, "y") if traits.target else None
    if target is not None:
        weights = (
            [sample_weight.called("sample_weight")] if isinstance(sample_weight, Tensor) and sample_weight.rank else []
        )
        require_same_samples([x, target, *weights], "fit")
        if traits.target == "one" or target.rank > 2:
            require_flat(target, owner, "fit", "value" if traits.predicts == "values" else "label")
    return replace(fresh, config={**fresh.config, **_learnt(estimator, traits, x, target)})


def _seen(fact: Fact, name: str) -> Tensor | None:
    """An estimator is fitted anew even where its data cannot be seen."""
    try:
        return array_like(fact, name)
    except NoVerdict:
        return None


def _require_form(x: Tensor, traits: Traits, owner: str, op: str, features: int | None = None) -> None:
    if traits.takes in ("table", "columns"):
        require_table(x, owner, op, features)
    elif traits.takes == "labels":
        require_flat(x, owner, op, "label")
    elif traits.takes == "texts" and x.framework != "pandas":  # a frame is read as its column names
        require_flat(x, owner, op, "text", takes_a_column=False)


def _require_dense(estimator: Layer, x: Tensor, op: str) -> None:
    if x.framework == "scipy" and estimator.kind.rpartition(".")[2] in TAKE_NO_SPARSE_MATRIX:
        raise not_an_array(x, op, f"which `{layer_name(estimator)}` does not take")


def _require_numbers(estimator: Layer, x: Tensor, op: str) -> None:
    if estimator.kind in TRAITS and not estimator.kind.endswith(MAY_TAKE_TEXT):
        require_no_text(x, layer_name(estimator), op)


def _learnt(estimator: Layer, traits: Traits, x: Tensor, target: Tensor | None) -> dict[str, Fact]:
    samples, features = x.shape
    width, target_shape = _width(estimator, traits, x), _shape_of_one_target(traits, target)
    learnt: dict[str, Fact] = {"n_features_in_": features, "n_features_out": width, "target_shape": target_shape}
    if x.labels is not None and all(isinstance(label, str) for label in x.labels):
        learnt["feature_names_in_"] = Tensor((features,), "object", labels=x.labels)
    shapes = {
        "feature_importances_": (features,),
        "labels_": (samples,),
        "cluster_centers_": (width, features),
        "components_": (width, features),
    }
    if traits.predicts == "classes":
        shapes["coef_"] = (None, features)
    elif target_shape is not None:
        shapes["coef_"] = (*target_shape, features)
    return learnt | {name: Tensor(shapes[name]) for name in traits.learns if name in shapes}


def _shape_of_one_target(traits: Traits, target: Tensor | None) -> Shape | None:
    if traits.target != "many":
        return ()
    if target is None or target.shape[1:] == (None,) or (target.shape[1:] == (1,) and traits.keeps_a_column is None):
        return None
    return () if target.shape[1:] == (1,) and not traits.keeps_a_column else target.shape[1:]


def _width(estimator: Layer, traits: Traits, x: Tensor) -> int | None:
    if traits.width is None:
        return None
    if traits.width == "same":
        return x.shape[1]
    if traits.width == "polynomial":
        return _polynomial_terms(estimator, x.shape[1])
    count = estimator.config.get(traits.width)
    if not isinstance(count, int) or count < 1:
        return None
    for axis in traits.bounded_by:
        require_at_most(x, axis, traits.width, count, layer_name(estimator))
    is_capped = not traits.bounded_by and x.shape[1] is not None and count > x.shape[1]
    return None if is_capped else count


def _polynomial_terms(estimator: Layer, features: int | None) -> int | None:
    degree, bias = estimator.config.get("degree"), estimator.config.get("include_bias")
    is_plain = estimator.config.get("interaction_only") is False and isinstance(bias, bool)
    if features is None or not is_plain or not isinstance(degree, int) or not 0 < degree <= _HIGHEST_DEGREE:
        return None
    return computed_from(features, math.comb(features + degree, degree) - (not bias))


def _size(estimator: Layer, name: str) -> int | None:
    size = estimator.config.get(name)
    return size if isinstance(size, int) else None


def _part(estimator: Layer, name: str) -> Layer:
    part: Layer = expect(estimator.config.get(name), Layer)
    return part


def _accepted(estimator: Layer, X: Fact, op: str) -> Tensor:
    """The data for a fitted estimator, once it is checked."""
    x, traits, owner = array_like(X, "X"), traits_of(estimator), layer_name(estimator)
    features, names = _size(estimator, "n_features_in_"), estimator.config.get("feature_names_in_")
    _require_form(x, traits, owner, op, features)
    _require_dense(estimator, x, op)
    if traits.takes == "table":
        labels = names.labels if isinstance(names, Tensor) else None
        require_features(x, Tensor((None, features), labels=labels), owner, op)
        _require_numbers(estimator, x, op)
    if traits.takes == "texts" and x.rank == 2:
        return x.result(x.shape[1:])  # a frame gives the names of its columns, and each counts as a text
    if not x.rank:
        raise NoVerdict("the samples cannot be counted")
    return x


def _last_step(estimator: Layer, X: Fact) -> tuple[Layer, Fact]:
    """The estimator that a search or a pipeline hands its calls to, and the data as it arrives there."""
    if estimator.kind in SEARCHES:
        return _last_step(replace(_part(estimator, "best_estimator_"), name=estimator.name), X)
    if estimator.kind != PIPELINE:
        return estimator, X
    *first, last = _named_steps(estimator)
    for step in first:
        X = _handed_on(step, X)
    return _last_step(expect(last, Layer), X)


def _predict(estimator: Layer, X: Fact, *, op: str = "predict") -> Fact:
    estimator, X = _last_step(estimator, X)
    x, traits = _accepted(estimator, X, op), traits_of(estimator)
    each = estimator.config.get("target_shape") if traits.target == "many" else ()
    if traits.predicts is None or not isinstance(each, tuple):
        return UNSEEN
    return Tensor((x.shape[0], *each))


def _class_scores(op: str, estimator: Layer, X: Fact) -> Fact:
    estimator, X = _last_step(estimator, X)
    x, classes = _accepted(estimator, X, op), estimator.config.get("classes_")
    if estimator.kind.endswith("GaussianMixture") and op == "predict_proba":
        return Tensor((x.shape[0], _size(estimator, "n_components")), activation=Activation("softmax", 1))
    if traits_of(estimator).predicts != "classes":
        return UNSEEN
    if estimator.config.get("target_shape") != ():
        if op == "decision_function" or not isinstance(classes, Tensor) or classes.rank != 1:
            return UNSEEN
        return Tensor((x.shape[0], *classes.shape))
    if op == "decision_function":  # one score for two classes, and for more their number depends on the method
        return Tensor(x.shape[:1]) if isinstance(classes, Tensor) and classes.shape == (2,) else UNSEEN
    count = classes.shape[0] if isinstance(classes, Tensor) and classes.rank else None
    return Tensor((x.shape[0], count), activation=Activation("softmax" if op == "predict_proba" else "log_softmax", 1))


def _score(estimator: Layer, X: Fact, y: Fact = None, sample_weight: Fact = None) -> Fact:
    predicted = _predict(estimator, X, op="score")
    predicts = traits_of(_last_step(estimator, X)[0]).predicts
    if isinstance(predicted, Tensor) and predicts in ("classes", "values"):
        target = array_like(y, "y")
        if isinstance(X, Tensor) and X.rank:
            require_same_samples([X.called("X"), target], "score")
        predicted = predicted.called(f"{layer_name(estimator)} output")
        if predicts == "values":
            metrics.compare_values(target, predicted, "score")
        else:
            metrics.compare_labels(target, predicted, "score", multilabel=True)
    return ACCEPTED


def _transform(estimator: Layer, X: Fact, *_: Fact, **__: Fact) -> Fact:
    estimator, X = _last_step(estimator, X)
    x, traits = _accepted(estimator, X, "transform"), traits_of(estimator)
    if estimator.kind not in TRAITS:
        return UNSEEN
    if traits.takes == "labels":
        return Tensor(x.shape[:1])
    is_sparse = traits.takes == "texts" or estimator.config.get("sparse_output") is True
    width = x.shape[1] if traits.width == "same" else _size(estimator, "n_features_out")
    return Tensor((x.shape[0], width), None, "scipy" if is_sparse else "numpy")


def _inverse_transform(estimator: Layer, X: Fact, *_: Fact, **__: Fact) -> Fact:
    op, owner, traits = "inverse_transform", layer_name(estimator), traits_of(estimator)
    if estimator.kind == PIPELINE:
        for step in reversed(_named_steps(estimator)):
            X = _inverse_transform(expect(step, Layer), X)
        return X
    x = array_like(X, "X")
    if traits.takes == "labels":
        require_flat(x, owner, op, "label")
        return Tensor(x.shape[:1])
    if traits.takes != "table" or estimator.kind not in TRAITS:
        return UNSEEN
    if x.rank != 2 and estimator.kind.endswith(".NMF"):
        return UNSEEN  # it only multiplies
    width, features = _size(estimator, "n_features_out"), _size(estimator, "n_features_in_")
    require_table(x, owner, op, width)
    _require_numbers(estimator, x, op)
    if traits.width == "same" and features == 1 and x.shape[1] != 1:
        return UNSEEN  # most scalers stretch their one column over any number
    require_features(x, Tensor((None, width)), owner, op, inverse=traits.width != "same")
    return Tensor((x.shape[0], features))


def _fit_transform(estimator: Layer, X: Fact, y: Fact = None, **_: Fact) -> Fact:
    return _transform(fit(estimator, X, y), X)


def _fit_predict(estimator: Layer, X: Fact, y: Fact = None, **_: Fact) -> Fact:
    return _predict(fit(estimator, X, y), X)


def _steps(pipeline: Layer) -> list[tuple[Fact, Fact]]:
    steps = expect(pipeline.config.get("steps"), Sequence[Sequence[Fact]])
    if not steps or any(len(step) != 2 for step in steps):
        raise NoVerdict("the steps are not pairs of a name and an estimator")
    return [(name, step) for name, step in steps]


def _named_steps(pipeline: Layer) -> list[Fact]:
    owner = layer_name(pipeline)
    return [
        replace(step, name=f"{owner}[{name!r}]") if isinstance(step, Layer) else step for name, step in _steps(pipeline)
    ]


def _step(pipeline: Layer, key: int | str) -> Fact:
    """As in `pipeline[-1]`."""
    steps = _steps(pipeline)
    for position, (name, step) in enumerate(steps):
        if key in (name, position, position - len(steps)):
            return step
    return UNSEEN


def _handed_on(step: Fact, X: Fact) -> Fact:
    if step in (None, "passthrough"):
        return X
    result = Op(_transform).apply([step, X], {})
    return replace(result, name=f"output of {step.name}") if isinstance(result, Tensor) else UNSEEN


def _fit_pipeline(pipeline: Layer, X: Fact, y: Fact) -> Layer:
    steps, named = [], _named_steps(pipeline)
    for (name, _), step in zip(_steps(pipeline), named, strict=True):
        fitted = fit(step, X, y) if isinstance(step, Layer) else step
        steps.append((name, replace(fitted, name="") if isinstance(fitted, Layer) else fitted))
        if len(steps) < len(named):
            X = _handed_on(fitted, X)
    return replace(pipeline, config={**pipeline.config, "steps": steps})


def with_output(transformer: Layer, output: Fact) -> Layer:
    if not isinstance(output, Tensor) or output.rank != 2:
        return transformer
    return replace(transformer, config={**transformer.config, "n_features_out": output.shape[1]})


def _neighbours(estimator: Layer, X: Fact, n_neighbors: int | None = None, return_distance: bool = True) -> Fact:
    shape = (_accepted(estimator, X, "kneighbors").shape[0], n_neighbors or _size(estimator, "n_neighbors"))
    return (Tensor(shape), Tensor(shape, "int64")) if return_distance else Tensor(shape, "int64")


def _feature_names(estimator: Layer, input_features: Fact = None) -> Tensor:
    return Tensor((_size(estimator, "n_features_out"),), "object")


def _support(estimator: Layer, indices: bool = False) -> Tensor:
    if indices:
        return Tensor((_size(estimator, "n_features_out"),), "int64")
    return Tensor((_size(estimator, "n_features_in_"),), "bool")


_FIT = Op(fit, updates_receiver=True)

PREDICTIONS: dict[str, Rule] = {
    "predict": lambda estimator, X: _predict(estimator, X),
    **{name: partial(_class_scores, name) for name in ("predict_proba", "predict_log_proba", "decision_function")},
}

METHODS: Table = {
    "__getitem__": _step,
    "fit": _FIT,
    "fit_transform": Op(_fit_transform, leaves_receiver=_FIT),
    "fit_predict": Op(_fit_predict, leaves_receiver=_FIT),
    **PREDICTIONS,
    "score": Op(_score, reads_values=True),
    "transform": _transform,
    "inverse_transform": _inverse_transform,
    "get_feature_names_out": _feature_names,
    "kneighbors": _neighbours,
    "get_support": _support,
}
