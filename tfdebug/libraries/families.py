"""What kind of thing each op does, whatever a library calls it. The diagnosis knows ops only by these families."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cache


class Family(Enum):
    ARITHMETIC = auto()
    COMPARISON = auto()
    SELECTION = auto()
    """`where` and masks: element by element, like arithmetic."""
    PRODUCT = auto()
    JOIN = auto()
    STACK = auto()
    RESHAPE = auto()
    FLATTEN = auto()
    REORDER = auto()
    ADD_AXIS = auto()
    DROP_AXIS = auto()
    STRETCH = auto()
    INDEX = auto()
    GATHER = auto()
    REDUCE = auto()
    STATISTIC = auto()
    """A mean or a spread, which is more often taken over the samples than a sum or a maximum is."""
    PICK = auto()
    """The position of a largest value."""
    READ_PAIRS = auto()
    """It makes sense only of a table of pairs, as a diagonal or a sort does."""
    CAST = auto()
    COPY = auto()
    FROM_DATA = auto()
    COUNT = auto()
    """0, 1, 2 and so on."""
    ENCODE = auto()
    SOFTMAX = auto()
    SIGMOID = auto()
    UNIT_LENGTH = auto()
    """It scales each vector to length 1."""
    LAYER_NORM = auto()
    INPUT = auto()
    DENSE = auto()
    CONVOLUTION = auto()
    POOL = auto()
    CHANNEL_NORM = auto()
    EMBEDDING = auto()
    RECURRENT = auto()
    ATTENTION = auto()
    MODEL = auto()
    IMAGE = auto()
    """It draws a picture."""
    LOSS = auto()
    SAMPLES = auto()
    """It takes whole datasets, with one sample in each row."""
    OTHER = auto()

    @property
    def broadcasts(self) -> bool:
        return self in (Family.ARITHMETIC, Family.COMPARISON, Family.SELECTION)

    @property
    def joins(self) -> bool:
        return self in (Family.JOIN, Family.STACK)

    @property
    def reduces(self) -> bool:
        return self in (Family.REDUCE, Family.STATISTIC, Family.PICK)

    @property
    def is_learnt(self) -> bool:
        """It is a layer with weights, or a model."""
        return self in _HAVE_WEIGHTS

    @property
    def lays_out(self) -> bool:
        """Its result has the same elements in another shape."""
        return self in (Family.RESHAPE, Family.FLATTEN, Family.REORDER, Family.ADD_AXIS, Family.DROP_AXIS)

    @property
    def keeps_values(self) -> bool:
        """Every value in its result was in an operand."""
        return self.lays_out or self.joins or self in _MOVE_VALUES


_MOVE_VALUES = (Family.INDEX, Family.STRETCH, Family.CAST, Family.COPY, Family.FROM_DATA)
_HAVE_WEIGHTS = (Family.DENSE, Family.CONVOLUTION, Family.EMBEDDING, Family.RECURRENT, Family.ATTENTION, Family.MODEL)

_NAMES = {
    Family.ARITHMETIC: """i?(add|sub|mul|truediv|floordiv|mod|pow)_? subtract multiply div_? divide true_divide power
        maximum minimum squared_difference add_n Add Subtract Multiply Average Maximum Minimum""",
    Family.COMPARISON: "eq ne lt le gt ge equal not_equal (less|greater)(_equal)? isclose",
    Family.SELECTION: "where masked_fill_? i?(and|or|xor) logical_(and|or|xor) setitem",
    Family.PRODUCT: "i?matmul dot b?mm mv inner matvec tensordot",
    Family.JOIN: "cat concat concatenate Concatenate [hvd]stack column_stack append",
    Family.STACK: "stack",
    Family.RESHAPE: "(reshape|view)(_as)? Reshape [uU]nflatten [rR]earrange",
    Family.FLATTEN: "[fF]latten ravel",
    Family.REORDER: "m?T t_? transpose_? [pP]ermute swapaxes swapdims moveaxis movedim matrix_transpose",
    Family.ADD_AXIS: "unsqueeze_? expand_dims atleast_[123]d ix_",
    Family.DROP_AXIS: "squeeze_?",
    Family.STRETCH: "expand(_as)? broadcast_to repeat(_interleave)? tile RepeatVector",
    Family.INDEX: "getitem select narrow index_select take",
    Family.GATHER: "gather(_nd)? take_along_(axis|dim)",
    Family.REDUCE: "(reduce_|nan)?(sum|a?max|a?min|prod|any|all) (vector_)?norm Global.*",
    Family.STATISTIC: "(reduce_|nan)?(mean|std|var|variance|median) average",
    Family.PICK: "argmax",
    Family.READ_PAIRS: """argmin top_?k (reduce_)?logsumexp (arg)?sort diag(onal|_part)? trace tri[lu] band_part
        fill_diagonal_?""",
    Family.CAST: "astype cast to type(_as)? float(32|64)? double half long int bool cpu cuda",
    Family.COPY: "copy clone detach contiguous numpy to_numpy values data from_numpy stop_gradient Parameter Variable",
    Family.FROM_DATA: r"(as)?array (as_|convert_to_)?tensor \w*Tensor constant",
    Family.COUNT: "a?range",
    Family.ENCODE: "one_hot to_categorical",
    Family.SOFTMAX: "(log_)?softmax (Log)?Softmax",
    Family.SIGMOID: "[sS]igmoid",
    Family.UNIT_LENGTH: "(l2_)?normalize",
    Family.LAYER_NORM: "layer_norm LayerNorm(alization)?",
    Family.INPUT: "Input",
    Family.DENSE: "[lL]inear Dense",
    Family.CONVOLUTION: r"\w*Conv\w* conv(_transpose)?[123]d",
    Family.POOL: r"\w*Pool\w* \w*pool[123]d Up[sS]ampl\w* interpolate",
    Family.CHANNEL_NORM: "(Batch|Instance)Norm[123]d GroupNorm",
    Family.EMBEDDING: "[eE]mbedding(_lookup)? Embed",
    Family.RECURRENT: "LSTM GRU (Simple)?RNN Bidirectional",
    Family.ATTENTION: r"Multi[hH]eadAttention Transformer\w* scaled_dot_product_attention",
    Family.IMAGE: "imshow fromarray",
    Family.MODEL: "Sequential Functional",
    Family.LOSS: r"\w*_loss \w*Loss \w*[cC]ross_?[eE]ntropy\w* [mM]ean_?([sS]quared|[aA]bsolute)\w* [hH]uber kl_div",
    Family.SAMPLES: r"""fit(_\w+)? evaluate predict(_\w+)? \w+_on_batch (inverse_)?transform \w*score train_test_split
        TensorDataset from_tensor_slices""",
}
"""Patterns for the names of the rows. Libraries share most of their words, so one list serves them all."""

_PATTERNS = {family: re.compile("|".join(names.split())) for family, names in _NAMES.items()}


@cache
def family_of(op: str | None) -> Family:
    for family, pattern in _PATTERNS.items():
        if op and pattern.fullmatch(op):
            return family
    return Family.OTHER


GRIDS = ("c_", "r_", "ogrid")
"""The objects whose indexing makes axes of size 1 on purpose."""


class Formula(Enum):
    """The steps by which a softmax, a norm or a loss is known when it is written by hand."""

    ADD = "i?add_?"
    SUBTRACT = "i?sub_?|subtract"
    MULTIPLY = "i?mul_?|multiply"
    DIVIDE = "i?truediv|div_?|(true_)?divide"
    NEGATE = "neg(ative)?"
    POWER = "i?pow(er)?"
    SQUARE = "square"
    ROOT = "sqrt"
    ABSOLUTE = "abs(olute)?"
    EXP = "exp"
    LOG = "log"
    LOG_SOFTMAX = "log_softmax|LogSoftmax"
    SPREAD = "(reduce_|nan)?(std|var|variance)"
    LIMIT = "clamp(_min)?|clip|maximum"
    SUM = "(reduce_)?sum"
    COMBINE = "(reduce_)?(sum|all|any)"
    MEAN = "(reduce_)?mean|average"
    LOG_SUM_EXP = "(reduce_)?logsumexp"
    NORM = "(vector_)?norm"
    PAD = "pad"
    EINSUM = "einsum"
    PREDICT = r"predict\w*|decision_function"

    def names(self, op: str | None) -> bool:
        return op is not None and re.fullmatch(self.value, op) is not None


_PAIRS_ELEMENTS = re.compile(
    r"i?(add|sub|mul|truediv)|subtract|multiply|div|(true_)?divide|squared_difference|[lg][te]"
)
_IN_WORDS = {"sub": "subtract", "mul": "multiply", "truediv": "divide", "eq": "compare"}


def tests_equality(op: str | None) -> bool:
    return op in ("eq", "ne", "equal", "not_equal")


def pairs_elements(op: str | None) -> bool:
    """Whether it is one of the ops that people apply to two tensors that are meant to match element by element."""
    return op is not None and (tests_equality(op) or _PAIRS_ELEMENTS.fullmatch(op) is not None)


def makes_a_blank(op: str | None) -> bool:
    return op in ("zeros", "empty", "zeros_like", "empty_like")


def finds_a_position(op: str | None) -> bool:
    return op in ("argmax", "argmin")


def picks_a_class(op: str | None) -> bool:
    return op in ("argmax", "argmin", "topk", "max")


def in_words(op: str) -> str:
    return _IN_WORDS.get(op, op)


_HAS_A_SIDE = re.compile(r"(?i).*(cross_?entropy|nll|bce).*|log_loss|(r2|precision|recall)_score|classification_report")


def treats_target_and_prediction_apart(op: str | None) -> bool:
    """A squared error, for one, is the same either way round."""
    return op is not None and _HAS_A_SIDE.fullmatch(op) is not None


def names_its_axes(op: str | None) -> bool:
    """Whether a reshape goes by a pattern, and so moves axes where that is called for."""
    return op in ("rearrange", "Rearrange")


_DRAWS = re.compile(r"rand(n|int|om|perm)?(_like)?|(standard_)?normal|uniform|integers|choice|poisson|make_\w+")


def draws_at_random(op: str | None) -> bool:
    """Its result stands for data that is given, or is a weight's first value."""
    return op is not None and _DRAWS.fullmatch(op) is not None


def takes_one_number(op: str | None) -> bool:
    """And as a rule a loss or a score, where `int` takes a class or a count."""
    return op in ("backward", "grad", "item", "float")
