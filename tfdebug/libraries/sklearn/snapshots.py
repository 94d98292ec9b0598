"""Turns a live estimator into a `Layer`, from its own dictionary alone.

Besides its settings and the arrays that it has learnt, the config holds `n_features_out`, the width of what
`transform` gives, and `target_shape`, the shape of what `predict` gives for one sample.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tfdebug.core.facts import AS_PREDICTED, Fact, Layer, Tensor
from tfdebug.core.limits import MOST_LABELS
from tfdebug.libraries.base import Describe
from tfdebug.libraries.sklearn.catalog import TRAITS, Traits
from tfdebug.libraries.sklearn.unlisted import HAND_DATA_ON, LENIENT_MODULES, protocol_of

_FOLLOW_THE_PROTOCOL = ("sklearn", "xgboost", "lightgbm", "imblearn")
_PLAIN = (int, float, bool, str, type(None))
_PARTS = ("steps", "estimator", "best_estimator_")


def describe_estimator(obj: Any, path: str, describe: Describe) -> Layer | None:
    cls, state = type(obj), vars(obj)
    if cls.__module__.partition(".")[0] not in _FOLLOW_THE_PROTOCOL:
        return None  # the user's own, whose methods are followed as code
    config: dict[str, Fact] = {}
    for name, value in state.items():
        is_learnt = name.endswith("_") and issubclass(type(value), np.ndarray | np.integer)
        if not name.startswith("_") and (type(value) in _PLAIN or is_learnt or name in _PARTS):
            config[name] = describe(value)
    features = config.get("n_features_in_")
    if isinstance(names := state.get("feature_names_in_"), np.ndarray) and names.size <= MOST_LABELS:
        config["feature_names_in_"] = Tensor(names.shape, "object", labels=tuple(map(str, names)))
    if path.rpartition(".")[2] != cls.__name__:
        counts = features is not None and not any(name in state for name in HAND_DATA_ON)
        config |= {"counts_features": counts and cls.__module__ not in LENIENT_MODULES, **protocol_of(cls, state)}
        if "predicts" in config:
            config["target_shape"] = () if _has_a_flat_target(state, config) else AS_PREDICTED
        return Layer(f"{cls.__module__}.{cls.__name__}", "sklearn", config)
    if traits := TRAITS.get(path):
        config["n_features_out"] = features if traits.width == "same" else _width(state, config)
        config["target_shape"] = _target_shape(state, traits) if features is not None else None
        if features is not None and "feature_importances_" in traits.learns:  # a property, which is not run
            config["feature_importances_"] = Tensor((features,), "float64")
    return Layer(path, "sklearn", config)


def _has_a_flat_target(state: dict[str, Any], config: dict[str, Fact]) -> bool:
    """Of a predictor that is not listed. `False` where its attributes do not show it."""
    for name in ("label_binarizer_", "_label_binarizer"):
        if name in state and str(vars(state[name]).get("y_type_")).startswith("multilabel"):
            return False
    learnt = config.get("classes_" if config["predicts"] == "classes" else "coef_")
    return isinstance(learnt, Tensor) and learnt.rank == 1


def _width(state: dict[str, Any], config: dict[str, Fact]) -> Fact:
    for name in ("components_", "cluster_centers_"):
        if isinstance(rows := config.get(name), Tensor):
            return rows.shape[0]
    if isinstance(points := config.get("embedding_"), Tensor):
        return points.shape[-1]
    if "vocabulary_" in state:
        return len(state["vocabulary_"])
    if "_n_features_outs" in state:
        return int(sum(state["_n_features_outs"]))
    if state.get("output_indices_"):
        return max(int(columns.stop) for columns in state["output_indices_"].values())
    if "scores_" in state and type(state.get("k")) is int:
        return min(state["k"], len(state["scores_"]))
    if isinstance(scalings := config.get("scalings_"), Tensor) and "_max_components" in state:
        return min(int(state["_max_components"]), scalings.shape[-1] or 0)
    return config.get("n_output_features_")


def _target_shape(state: dict[str, Any], traits: Traits) -> tuple[int, ...] | None:
    if traits.target != "many":
        return ()
    for name, axes in (("coef_", slice(-1)), ("_y", slice(1, None))):
        if isinstance(array := state.get(name), np.ndarray):
            shape: tuple[int, ...] = array.shape[axes]
            return () if shape == (1,) and not traits.keeps_a_column else shape
    if "_label_binarizer" in state and not str(vars(state["_label_binarizer"]).get("y_type_")).startswith("multilabel"):
        return ()  # its outputs are the classes
    outputs = state.get("n_outputs_")
    return None if outputs is None else () if outputs == 1 else (int(outputs),)
