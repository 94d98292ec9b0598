"""Every built-in loss of TensorFlow.js, TensorFlow, Keras, PyTorch and Optax, and how to find one by any name."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from types import FunctionType
from typing import Any, Literal, NoReturn

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Layer
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import UnknownLoss
from tfdebug.rules.dialects import Dialect

LONGEST_NAME = 200


class Target(Enum):
    """What a loss wants as its target."""

    VALUES = auto()
    """One number for each predicted number."""
    BINARY = auto()
    """One number from 0 to 1 for each predicted number."""
    ONE_HOT = auto()
    CLASS_IDS = auto()
    IDS_OR_ONE_HOT = auto()
    PER_SAMPLE = auto()
    """One label for each predicted vector, whatever its length."""
    SEQUENCES = auto()
    OTHER = auto()
    """It cannot be judged from a target and a prediction alone."""


Reads = Literal["probabilities", "log_probabilities", "logits"]


@dataclass(frozen=True)
class Loss:
    name: str
    target: Target
    reads: Reads | None = None
    """What it takes the prediction to be."""
    broadcasts: bool = False
    """Its framework stretches a target and a prediction of different shapes, where others refuse them."""
    keras: str | None = None
    """Its function in `keras.losses`."""
    torch: str | None = None
    """Its class in `torch.nn`."""
    tfjs: str | None = None
    tensorflow: str | None = None
    """Its function in `tf.nn`."""
    optax: str | None = None
    aliases: str = ""
    axis: int | None = None
    """The class axis, where the user has chosen one."""
    ignored: int | None = None
    """The label that marks padding."""
    is_object: bool = False
    """It runs as an instance of its class, as in `compile`, and not as a bare function."""

    def spelling(self, dialect: Dialect) -> str:
        """Its name as that framework's users write it."""
        spellings = {
            Dialect.TORCH: self.torch,
            Dialect.TFJS: self.tfjs,
            Dialect.TENSORFLOW: self.tensorflow,
            Dialect.JAX: self.optax,
        }
        return spellings.get(dialect) or self.keras or self.torch or self.name

    def using(self, options: Mapping[str, Any]) -> Loss:
        """This loss as set up by its keyword arguments, of which it reads those that change a verdict."""
        loss = self
        if options.get("from_logits") is True and loss.reads:
            loss = replace(loss, reads="logits")
        if isinstance(axis := options.get("axis"), int):
            loss = replace(loss, axis=axis)
        for key in ("ignore_index", "ignore_class"):
            if isinstance(ignored := options.get(key), int):
                loss = replace(loss, ignored=ignored)
        return loss


def _keras(name: str, target: Target = Target.VALUES, reads: Reads | None = None, **more: Any) -> Loss:
    return Loss(name, target, reads, **{"broadcasts": target is Target.VALUES, "keras": name, **more})


def _torch(name: str, cls: str, target: Target = Target.VALUES, reads: Reads | None = None, **more: Any) -> Loss:
    return Loss(name, target, reads, **{"broadcasts": target is Target.VALUES, "torch": cls, **more})


def _tensorflow(name: str, target: Target, **more: Any) -> Loss:
    return Loss(name, target, "logits", tensorflow=name, **more)


_ALL = (
    _keras("mean_squared_error", torch="MSELoss", tfjs="meanSquaredError", aliases="mse squared_error l2_loss"),
    _keras("mean_absolute_error", torch="L1Loss", tfjs="meanAbsoluteError", aliases="mae absolute_difference"),
    _keras("mean_absolute_percentage_error", tfjs="meanAbsolutePercentageError", aliases="mape"),
    _keras("mean_squared_logarithmic_error", tfjs="meanSquaredLogarithmicError", aliases="msle"),
    _keras("cosine_similarity", tfjs="cosineProximity", aliases="cosine cosine_distance"),
    _keras("huber", torch="HuberLoss"),
    _keras("log_cosh", tfjs="logcosh"),
    _keras("hinge", tfjs="hinge"),
    _keras("squared_hinge", tfjs="squaredHinge"),
    _keras("categorical_hinge", tfjs="categoricalHinge"),
    _keras("kl_divergence", tfjs="kullbackLeiblerDivergence", aliases="kld"),
    _keras("poisson", tfjs="poisson"),
    _keras("dice"),
    _keras("tversky"),
    _keras(
        "binary_crossentropy",
        Target.BINARY,
        "probabilities",
        torch="BCELoss",
        tfjs="binaryCrossentropy",
        aliases="log_loss",
    ),
    _keras("binary_focal_crossentropy", Target.BINARY, "probabilities"),
    _keras("categorical_crossentropy", Target.ONE_HOT, "probabilities", tfjs="categoricalCrossentropy"),
    _keras("categorical_focal_crossentropy", Target.ONE_HOT, "probabilities", broadcasts=True),
    _keras("sparse_categorical_crossentropy", Target.CLASS_IDS, "probabilities", tfjs="sparseCategoricalCrossentropy"),
    _keras("sparse_categorical_focal_crossentropy", Target.CLASS_IDS, "probabilities"),
    _keras("categorical_generalized_cross_entropy", Target.CLASS_IDS),
    _keras("circle", Target.PER_SAMPLE),
    _keras("ctc", Target.SEQUENCES, torch="CTCLoss"),
    _torch("smooth_l1_loss", "SmoothL1Loss"),
    _torch("poisson_nll_loss", "PoissonNLLLoss"),
    _torch("gaussian_nll_loss", "GaussianNLLLoss"),
    _torch("kl_div", "KLDivLoss", reads="log_probabilities"),
    _torch("hinge_embedding_loss", "HingeEmbeddingLoss"),
    _torch("soft_margin_loss", "SoftMarginLoss"),
    _torch("multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss", Target.BINARY, "logits", broadcasts=True),
    _torch("multilabel_margin_loss", "MultiLabelMarginLoss", broadcasts=False),
    _torch("margin_ranking_loss", "MarginRankingLoss"),
    _torch("triplet_margin_loss", "TripletMarginLoss"),
    _torch("triplet_margin_with_distance_loss", "TripletMarginWithDistanceLoss"),
    _torch("cosine_embedding_loss", "CosineEmbeddingLoss", Target.PER_SAMPLE),
    _torch("binary_cross_entropy_with_logits", "BCEWithLogitsLoss", Target.BINARY, "logits"),
    _torch("cross_entropy", "CrossEntropyLoss", Target.IDS_OR_ONE_HOT, "logits", ignored=-100),
    _torch("nll_loss", "NLLLoss", Target.CLASS_IDS, "log_probabilities", ignored=-100, aliases="NLLLoss2d"),
    _torch("multi_margin_loss", "MultiMarginLoss", Target.CLASS_IDS),
    _torch("linear_cross_entropy", "LinearCrossEntropyLoss", Target.OTHER),
    _tensorflow(
        "sigmoid_cross_entropy_with_logits",
        Target.BINARY,
        optax="sigmoid_binary_cross_entropy",
        aliases="sigmoid_cross_entropy",
    ),
    _tensorflow("weighted_cross_entropy_with_logits", Target.BINARY),
    _tensorflow("softmax_cross_entropy_with_logits", Target.ONE_HOT, broadcasts=True, optax="softmax_cross_entropy"),
    _tensorflow(
        "sparse_softmax_cross_entropy_with_logits", Target.CLASS_IDS, optax="softmax_cross_entropy_with_integer_labels"
    ),
)

LOSSES = {loss.name: loss for loss in _ALL}

_FRAMEWORK_PACKAGES = frozenset({"keras", "tf_keras", "tensorflow", "torch", "tfdebug"})


def _plain(name: str) -> str:
    """A name without its module, case, separators and the endings that frameworks add."""
    word = re.sub(r"[\s_-]", "", name.strip().removesuffix("()").rpartition(".")[2].lower())
    return word.removesuffix("v2").removesuffix("loss")


_SPELLINGS = {
    _plain(spelling): (spelling, loss)
    for loss in _ALL
    for spelling in (*loss.aliases.split(), loss.optax, loss.tfjs, loss.torch, loss.name)
    if spelling
}


def find_loss(loss: object) -> Loss | None:
    """The built-in loss that a name, function, class, instance or `Layer` fact stands for. `None` for a user's own.

    An instance brings its settings along. A name that no framework has raises `ShapeError`.
    """
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str):
        return _known(loss) or _misspelt(loss)
    if isinstance(loss, Layer):
        found = _known(loss.kind) if "." in loss.kind else None  # a user's subclass has its bare name as its kind
        return found and replace(found.using(loss.config), is_object=True)
    definition: Any = loss if isinstance(loss, type | FunctionType) else type(loss)
    if str(definition.__module__).partition(".")[0] not in _FRAMEWORK_PACKAGES:
        return None
    found = _known(definition.__name__)
    if found is None or definition is loss:
        return found
    return found.using({**vars(loss), **vars(loss).get("_fn_kwargs", {})})


def _known(name: str) -> Loss | None:
    spelled = _SPELLINGS.get(_plain(name))
    return spelled and spelled[1]


def _misspelt(name: str) -> NoReturn:
    name = name[:LONGEST_NAME]
    nearest = [_SPELLINGS[word][0] for word in difflib.get_close_matches(_plain(name), _SPELLINGS, n=1)]
    raise ShapeError(
        Finding(
            Kind.BAD_ARGUMENT,
            "loss",
            f"there is no built-in loss called `{name}`",
            advice=[f"Did you mean `{spelling}`?" for spelling in nearest]
            or ["Name one such as `mse` or `categorical_crossentropy`, or pass your own function in place of a name."],
            violation=UnknownLoss(nearest[0] if nearest else None),
        )
    )
