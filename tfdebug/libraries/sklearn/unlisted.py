"""The predictors that the catalog does not list. Their base classes say which part of the protocol they follow."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer
from tfdebug.libraries.base import Op
from tfdebug.libraries.sklearn.catalog import TRAITS

HAND_DATA_ON = ("steps", "estimator", "transformers", "transformer_list", "estimators", "func", "regressor")
"""An estimator with one of these settings may take whatever its parts do."""

LENIENT_MODULES = ("sklearn.dummy", "sklearn.isotonic")

_PREDICTS = {
    "ClassifierMixin": "classes",
    "RegressorMixin": "values",
    "ClusterMixin": "clusters",
    "OutlierMixin": "clusters",
    "BaseMixture": "clusters",
}
_LISTED = frozenset(path.rpartition(".")[2] for path in TRAITS)
_PLAIN = (int, float, bool, str, type(None))


def _predicts(cls: type) -> str | None:
    # Versions differ on the shape that a cross decomposition predicts for a flat target.
    if not cls.__module__.startswith("sklearn.") or cls.__module__.startswith("sklearn.cross_decomposition"):
        return None
    return next((_PREDICTS[base.__name__] for base in cls.__mro__ if base.__name__ in _PREDICTS), None)


def protocol_of(cls: type, settings: Mapping[str, Any]) -> dict[str, Fact]:
    """What `traits_of` reads. A kernel that is an object may compare samples of any kind."""
    if (predicts := _predicts(cls)) is None:
        return {}
    hands_on = any(name in settings for name in (*HAND_DATA_ON, "base_estimator"))
    is_lenient = cls.__module__ in LENIENT_MODULES or type(settings.get("kernel", "")) is not str
    return {"predicts": predicts, "needs_a_table": not hands_on and not is_lenient}


def class_row(cls: type, method: str) -> tuple[str, Op] | None:
    if method or cls.__name__ in _LISTED or _predicts(cls) is None:
        return None
    return cls.__name__, _constructor(cls)


@lru_cache(maxsize=256)
def _constructor(cls: type) -> Op:
    signature = inspect.signature(cls)
    defaults = {name: p.default if type(p.default) in _PLAIN else UNSEEN for name, p in signature.parameters.items()}

    def row(*args: Fact, **kwargs: Fact) -> Fact:
        try:
            settings = defaults | signature.bind(*args, **kwargs).arguments
        except TypeError:
            return UNSEEN
        return Layer(f"{cls.__module__}.{cls.__name__}", "sklearn", settings | protocol_of(cls, settings))

    return Op(row, library="sklearn")
