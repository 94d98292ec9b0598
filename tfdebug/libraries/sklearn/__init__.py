"""scikit-learn, and the estimators of other libraries that follow its protocol. An estimator is a `Layer`."""

from __future__ import annotations

from tfdebug.core.facts import UNSEEN
from tfdebug.libraries.base import Framework
from tfdebug.libraries.sklearn import splitters, unlisted
from tfdebug.libraries.sklearn.catalog import BASE, PIPELINE, SEARCHES, TRAITS
from tfdebug.libraries.sklearn.estimators import METHODS, with_output
from tfdebug.libraries.sklearn.failures import from_frame
from tfdebug.libraries.sklearn.functions import FUNCTIONS
from tfdebug.libraries.sklearn.snapshots import describe_estimator

FRAMEWORK = Framework(
    "sklearn",
    functions=FUNCTIONS,
    layers=dict.fromkeys([BASE, PIPELINE, *SEARCHES, *TRAITS, *splitters.CLASSES], lambda *_, **__: UNSEEN),
    layer_methods={**METHODS, **splitters.METHODS},
    layer=describe_estimator,
    class_row=unlisted.class_row,
    with_output=with_output,
    from_frame=from_frame,
)
