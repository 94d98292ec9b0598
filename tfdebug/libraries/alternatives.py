"""What else an author may have meant: the options that decide a shape, and the ops that get mixed up."""

from __future__ import annotations

import re

AXIS_PARAMETERS = frozenset(
    {"axis", "dim", "dims", "start_dim", "in_axes", "out_axes", "dim0", "dim1", "axis1", "axis2"}
)

KEEPS_THE_AXIS = ("keepdims", "keepdim")

WINDOW_SIZES = ("kernel_size", "pool_size")

NOT_SHAPES = AXIS_PARAMETERS | {*WINDOW_SIZES, "stride", "strides", "padding"}
"""These take several numbers too."""

FROM_THE_DATA = frozenset({"maxlen", "num_classes", "minlength"})
"""Sizes that a call works out from its input, unless it is told."""

AN_AXIS_FOR_EACH_ARGUMENT = "in_axes"

READS_RAW_SCORES = "from_logits"

TRANSPOSES = ("transpose_a", "transpose_b", "rowvar")

SWITCHES = frozenset({
    *KEEPS_THE_AXIS, *TRANSPOSES, "batch_first", "return_sequences", "bidirectional", READS_RAW_SCORES, "ceil_mode",
    "full_matrices", "return_state", "squeeze", "sparse_output",
})  # fmt: skip

CHOICES = {
    "padding": ("1", "2", "0", '"same"', '"valid"'),
    "output_padding": ("1",),
    "stride": ("1", "2"),
    "strides": ("1", "2"),
    "activation": ('"softmax"', '"sigmoid"', "None"),
    "batch_dims": ("0", "1"),
    "mode": ('"same"', '"valid"'),
    "color_mode": ('"grayscale"', '"rgb"'),
    "label_mode": ('"int"', '"categorical"', '"binary"'),
    "reduction": ('"mean"',),
    "indexing": ('"ij"', '"xy"'),
}
"""The usual values of an option, as code."""

_IN_MATH = ("exp", "log", "log2", "log10", "sqrt", "sin", "cos", "tan", "tanh", "floor", "ceil")
FOR_EACH_ELEMENT = {("max", 2): "maximum", ("min", 2): "minimum"} | {(f"math.{name}", 1): name for name in _IN_MATH}
"""Python's functions of so many single numbers, and their names in an array library."""

RESIZES_BY, RESIZES_TO = "scale_factor", "size"
"""A factor cannot bring back an odd size that pooling has rounded down."""

MISSING_STEPS = {"tensorflow.data.Dataset": ("batch", 32)}
"""For a kind of object, the method that people forget to call, and the usual size to give it."""

APPLIED_AGAIN = {"fit_transform": "transform"}
"""What stands for a call when its step is repeated on other data."""

FINDS_CATEGORIES = "get_dummies"
"""It gives a column to each category that it finds, and remembers none."""

DROPS_A_CATEGORY = "drop_first"
"""With this, an encoding leaves out the first category that it finds, which differs from table to table."""

DROPS_THE_LAST_BATCH = "drop_last"

FINDS_GRADIENTS = "backward"

SYMBOLIC = "keras"
"""Its tensors only wire a model together, and never stand in for data."""

ADDS_A_LAYER = "add"
"""The method by which a model is built up, one layer at a time."""

SYNONYMS = {"concatenate": "cat", "concat": "cat"}

ONLY_SHOW = frozenset({"head", "tail", "sample", "describe", "corr", "cov", "value_counts", "isna", "isnull"})
"""Alone on a line, these are there to be looked at."""

KEEPS_ITS_COLUMNS = ("Scaler", "Imputer", "Normalizer", "PowerTransformer", "QuantileTransformer", "OrdinalEncoder")
"""How the names of the transformers end that leave each column in its place."""

ADD_A_COLUMN = ("assign", "insert")
GROUPS_ROWS = "groupby"
SUM_UP_A_GROUP = frozenset({"mean", "sum", "min", "max", "median", "std", "var", "count", "size", "nunique"})
GIVES_WHAT_IT_CHANGES = {"shuffle": "permutation"}
"""For a call that works in place: the one that leaves its array as it is, and gives the result."""
HAS_NO_MAIN_RESULT = frozenset(
    {"max", "min", "topk", "top_k", "sort", "eig", "eigh", "svd", "qr", "unique", "meshgrid"}
)
"""These give several things, and their caller is as likely to want one as another."""
SCORES_ITS_OWN_PREDICTIONS = "score"
MAKES_A_TABLE = "pandas.DataFrame"
SPLITS_BY_LENGTHS = "random_split"
SUM_UP_BY_NAME = ("agg", "aggregate", "apply")

_SIBLINGS = """
    cat concatenate concat stack vstack hstack column_stack
    matmul dot mm bmm multiply mul outer
    add multiply concatenate
    Add Concatenate
    softmax log_softmax sigmoid
    Softmax LogSoftmax Sigmoid
    array concatenate column_stack
    zeros zeros_like array
    ones ones_like eye array
    empty empty_like
    arange linspace
    where nonzero argwhere
    split array_split chunk
    solve lstsq
    inv pinv
    index columns
    Conv2d ConvTranspose2d
    Conv2D Conv2DTranspose
    MaxPooling2D GlobalMaxPooling2D UpSampling2D
    MaxPooling1D GlobalMaxPooling1D
    AveragePooling2D GlobalAveragePooling2D
    BatchNorm1d LayerNorm
    LSTM GRU
    sort argsort
    values indices
    uniform integers randint
    item tolist numpy
    view reshape
    fit fit_transform
    from_tensors from_tensor_slices
    AvgPool2d AdaptiveAvgPool2d
    MaxPool2d AdaptiveMaxPool2d
    max argmax maximum
    min argmin minimum
    squeeze unsqueeze
    squeeze flatten ravel
    transpose permute
    transpose swapaxes
    repeat tile
    repeat repeat_interleave expand
    gather gather_nd
    take take_along_axis
    predict predict_proba
    transform fit_transform
    transform inverse_transform
    c_ r_
    T mT
    loc iloc
    fft rfft
    fftfreq rfftfreq
    FloatTensor LongTensor Tensor tensor
    FloatTensor BoolTensor
    float long
    CrossEntropyLoss NLLLoss BCELoss BCEWithLogitsLoss
    cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits
    sparse_categorical_crossentropy categorical_crossentropy binary_crossentropy
    SparseCategoricalCrossentropy CategoricalCrossentropy BinaryCrossentropy
    sparse_softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits sigmoid_cross_entropy_with_logits
    softmax_cross_entropy softmax_cross_entropy_with_integer_labels
"""
_GROUPS = [line.split() for line in _SIBLINGS.strip().splitlines()]
_RANK = re.compile(r"[123](?=[dD](Transpose)?$)")


def takes_the_width_first(callee: str, framework: str | None) -> bool:
    """`callee` is as the user wrote it, and `framework` is that of the image."""
    return framework == "PIL" or callee.startswith(("cv2.", "cv.", "Image."))


def siblings(name: str) -> list[str]:
    """Whether a library has one of them is found out when the edit is replayed."""
    listed = [other for group in _GROUPS if name in group for other in group]
    for_other_ranks = [_RANK.sub(rank, name) for rank in "123"]
    return [other for other in dict.fromkeys([*listed, *for_other_ranks]) if other != name]
