"""scikit-learn's estimators as data: what each takes, and how the width of what it gives comes about."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from tfdebug.core.facts import Layer

BASE = "sklearn.base.BaseEstimator"
PIPELINE = "sklearn.pipeline.Pipeline"
SEARCHES = ("sklearn.model_selection.GridSearchCV", "sklearn.model_selection.RandomizedSearchCV")


@dataclass(frozen=True)
class Traits:
    takes: Literal["table", "columns", "texts", "labels", "anything"] = "table"
    """`columns` is a table of which it reads only some."""
    predicts: Literal["classes", "values", "clusters"] | None = None
    target: Literal["one", "many"] | None = None
    """How many columns `y` may have. `None` where `y` is not read, or nothing is known of it."""
    keeps_a_column: bool | None = False
    """Fitted on a `y` of one column, it predicts a column and not a flat vector. `None` if that is not known."""
    width: str | None = None
    """Of what `transform` gives: `same`, `polynomial`, or the setting that holds it. `None` if the data decides."""
    bounded_by: tuple[int, ...] = ()
    """The axes of the data whose sizes that setting may not exceed."""
    learns: tuple[str, ...] = ()
    """Attributes that `fit` sets, and whose shapes follow from the data's."""


_CLASSIFIER = Traits(predicts="classes", target="one")
_REGRESSOR = Traits(predicts="values", target="one")
_MULTI_CLASSIFIER = replace(_CLASSIFIER, target="many")
_MULTI_REGRESSOR = replace(_REGRESSOR, target="many")
_LINEAR = ("coef_",)
_TREES = ("feature_importances_",)
_CLUSTERS = Traits(predicts="clusters", learns=("labels_",))

_TRAITS = {
    "linear_model.LogisticRegression linear_model.LogisticRegressionCV linear_model.SGDClassifier "
    "linear_model.Perceptron svm.LinearSVC": replace(_CLASSIFIER, learns=_LINEAR),
    "svm.SVC naive_bayes.GaussianNB naive_bayes.MultinomialNB naive_bayes.BernoulliNB naive_bayes.ComplementNB "
    "ensemble.HistGradientBoostingClassifier discriminant_analysis.QuadraticDiscriminantAnalysis": _CLASSIFIER,
    "discriminant_analysis.LinearDiscriminantAnalysis": replace(_CLASSIFIER, width="n_components", bounded_by=(1,)),
    "ensemble.GradientBoostingClassifier ensemble.AdaBoostClassifier": replace(_CLASSIFIER, learns=_TREES),
    "tree.DecisionTreeClassifier ensemble.RandomForestClassifier ensemble.ExtraTreesClassifier": replace(
        _MULTI_CLASSIFIER, learns=_TREES
    ),
    "neighbors.KNeighborsClassifier neural_network.MLPClassifier": _MULTI_CLASSIFIER,
    "linear_model.LinearRegression": replace(_MULTI_REGRESSOR, keeps_a_column=True, learns=_LINEAR),
    "linear_model.Ridge linear_model.RidgeCV linear_model.Lasso linear_model.ElasticNet": replace(
        _MULTI_REGRESSOR, learns=_LINEAR
    ),
    "linear_model.SGDRegressor linear_model.LassoCV linear_model.BayesianRidge svm.LinearSVR": replace(
        _REGRESSOR, learns=_LINEAR
    ),
    "svm.SVR ensemble.HistGradientBoostingRegressor": _REGRESSOR,
    "ensemble.GradientBoostingRegressor ensemble.AdaBoostRegressor": replace(_REGRESSOR, learns=_TREES),
    "tree.DecisionTreeRegressor ensemble.RandomForestRegressor ensemble.ExtraTreesRegressor": replace(
        _MULTI_REGRESSOR, learns=_TREES
    ),
    "neighbors.KNeighborsRegressor": replace(_MULTI_REGRESSOR, keeps_a_column=True),
    "neighbors.NearestNeighbors": Traits(),
    "neural_network.MLPRegressor": _MULTI_REGRESSOR,
    "cluster.KMeans cluster.MiniBatchKMeans": replace(
        _CLUSTERS, width="n_clusters", bounded_by=(0,), learns=("labels_", "cluster_centers_")
    ),
    "cluster.DBSCAN cluster.AgglomerativeClustering": _CLUSTERS,
    "mixture.GaussianMixture ensemble.IsolationForest": Traits(predicts="clusters"),
    "preprocessing.StandardScaler preprocessing.MinMaxScaler preprocessing.RobustScaler preprocessing.MaxAbsScaler "
    "preprocessing.Normalizer preprocessing.OrdinalEncoder preprocessing.PowerTransformer "
    "preprocessing.QuantileTransformer": Traits(width="same"),
    "preprocessing.OneHotEncoder impute.SimpleImputer impute.KNNImputer feature_selection.VarianceThreshold": Traits(),
    "preprocessing.PolynomialFeatures": Traits(width="polynomial"),
    "preprocessing.LabelEncoder": Traits(takes="labels"),
    "decomposition.PCA": Traits(width="n_components", bounded_by=(1, 0), learns=("components_",)),
    "decomposition.NMF decomposition.FactorAnalysis decomposition.FastICA decomposition.LatentDirichletAllocation": (
        Traits(width="n_components", learns=("components_",))
    ),
    "decomposition.TruncatedSVD manifold.TSNE": Traits(width="n_components"),
    "feature_selection.SelectKBest": Traits(target="one", width="k"),
    "feature_extraction.text.CountVectorizer feature_extraction.text.TfidfVectorizer": Traits(takes="texts"),
    "compose.ColumnTransformer": Traits(takes="columns"),
}

TRAITS = {f"sklearn.{name}": traits for names, traits in _TRAITS.items() for name in names.split()}

TAKE_NO_SPARSE_MATRIX = (
    "GaussianNB",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "GaussianMixture",
    "LinearDiscriminantAnalysis",
    "QuadraticDiscriminantAnalysis",
    "AgglomerativeClustering",
    "MinMaxScaler",
)

MAY_TAKE_TEXT = ("Encoder", "SimpleImputer", "HistGradientBoostingClassifier", "HistGradientBoostingRegressor")
"""How their names end."""

_UNLISTED = {
    "classes": replace(_MULTI_CLASSIFIER, keeps_a_column=None),
    "values": replace(_MULTI_REGRESSOR, keeps_a_column=None),
    "clusters": Traits(predicts="clusters"),
}


def traits_of(estimator: Layer) -> Traits:
    """One that is not listed is held to the protocol only as far as its class or its `fit` shows that it follows it."""
    if estimator.kind in TRAITS:
        return TRAITS[estimator.kind]
    config = estimator.config
    predicts = config.get("predicts")
    traits = _UNLISTED.get(predicts, Traits()) if isinstance(predicts, str) else Traits()
    takes_a_table = config.get("counts_features") is True or config.get("needs_a_table") is True
    return traits if takes_a_table else replace(traits, takes="anything")
