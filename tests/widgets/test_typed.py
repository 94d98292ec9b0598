import ast
import random

import numpy as np
import pytest

from tfdebug.widgets.common.typed import MOST_AXES, parse_indices, parse_shape

STYLES = ["{}", "({})", "[{}]", " ( {} ) ", "torch.Size([{}])", "TensorShape([{}])", "shape=({})"]
PIECES = [
    *"0123456789(),[]x× ?-_.*\t\n²٣\uff0c",
    "None",
    "torch.Size(",
    "TensorShape(",
    "array(",
    "__import__",
    "<b>",
    "\x1b",
]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("32, 10", (32, 10)),
        ("(32,10)", (32, 10)),
        ("[None, 10]", (None, 10)),
        ("32x10", (32, 10)),
        ("32 × 10", (32, 10)),
        ("(?, 10)", (None, 10)),
        ("torch.Size([32, 10])", (32, 10)),
        ("TensorShape([None, 10])", (None, 10)),
        ("[null,10]", (None, 10)),
        ("[32 10]", (32, 10)),
        ("（３２，\xa010）", (32, 10)),  # noqa: RUF001
        ("(5,)", (5,)),
        ("0x10", (0, 10)),
        ("60_000", (60000,)),
        ("()", ()),
        ("torch.Size([])", ()),
    ],
)
def test_shapes_as_people_write_them(text, shape):
    assert parse_shape(text) == shape


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Type a shape"),
        ("(32, 10", "matching brackets"),
        ("(2, 3), (4, 5)", "one list of sizes"),
        ("32,,10", "A size is missing"),
        ("-1, 10", "‘-1’ is not a size"),
        ("3.5", "‘3.5’ is not a size"),
        ("28*28", r"‘28\*28’ is not a size"),
        ("60,000", "‘000’ is not a size"),
        ("3²", "is not a size"),
        ("batch, 10", "‘batch’ is not a size"),
        ("__import__('os').getpid()", "matching brackets"),
        ("1," * 17, "at most 16 axes"),
        ("9" * 19, "at most 18 digits"),
        ("1" * 5000, "longer than 2,000 characters"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_shape(text)


@pytest.mark.parametrize(
    "text",
    ["[[0, 4], [1, -2]]", "(0, 4), (1, -2)", "[[ 0  4]\n [ 1 -2]]", "tensor([[0, 4], [1, −2]])", "[[0,4,],[1,-2],]"],
)
def test_indices_as_people_write_them(text):
    assert parse_indices(text).tolist() == [[0, 4], [1, -2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[0, 1], [2]]", "same number of coordinates"),
        ("[0, [1]]", "same number of coordinates"),
        ("[[0, 1]", "still open"),
        ("[0, 1)", "do not match"),
        ("[0,, 1]", "missing before a comma"),
        ("[0.5]", "not a whole number"),
        ("[" * 500, "at most 16 axes"),
    ],
)
def test_bad_indices_are_refused_with_their_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_indices(text)


def test_every_style_of_any_shape_reads_back():
    rng = random.Random(0)
    for _ in range(3000):
        shape = tuple(rng.choice([None, 0, rng.randrange(10 ** rng.randint(1, 18))]) for _ in range(rng.randint(1, 8)))
        words = [rng.choice(["None", "?"]) if size is None else str(size) for size in shape]
        text = rng.choice(STYLES).format(rng.choice([",", ", ", " , ", "x", " × "]).join(words))
        assert parse_shape(text) == shape, text


def noise(count):
    rng = random.Random(1)
    return ("".join(rng.choices(PIECES, k=rng.randint(0, 9))) for _ in range(count))


def as_python(text):
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, TypeError):
        return None


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_noise_is_refused_in_printable_words_or_read_as_python_would():
    read = compared = 0
    for text in noise(30_000):
        try:
            shape = parse_shape(text)
        except ValueError as error:
            assert str(error).isprintable(), text
            assert str(error).endswith("."), text
            continue
        read += 1
        assert len(shape) <= MOST_AXES, text
        assert all(size is None or (type(size) is int and size >= 0) for size in shape), text
        if "x" not in text and isinstance(literal := as_python(text), tuple | list):
            compared += 1
            assert shape == tuple(literal), text
    assert read > 1000
    assert compared > 50


def test_noise_never_gives_anything_but_integer_indices():
    read = 0
    for text in noise(10_000):
        try:
            indices = parse_indices(text)
        except ValueError as error:
            assert str(error).isprintable(), text
            continue
        read += 1
        assert indices.dtype == np.int64, text
        assert indices.ndim >= 1, text
    assert read > 300
