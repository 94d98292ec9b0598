"""The rows that CuPy shares with NumPy, against CuPy itself."""

import pytest

from tests.rules.agreement import agree_function, agree_method
from tests.rules.arrays import CALLS, Draw
from tfdebug.libraries import registry

TAKES_MORE = "convolve fft.fft fft.ifft fft.rfft float64 full nanmedian percentile quantile"
"""CuPy runs some calls that NumPy and the rule reject, such as those with an axis out of range."""
TAKES_LESS = "column_stack count_nonzero linalg.solve"
PARTS = 4


@pytest.mark.parametrize("part", range(PARTS))
def test_functions(real_gpu, part):
    import cupy

    names = [name for name in CALLS if name not in f"{TAKES_MORE} {TAKES_LESS}".split()]
    for name in names[part::PARTS]:
        if registry.resolve(f"cupy.{name}"):
            draw = Draw(name, cupy.asarray)
            for args, kwargs in (CALLS[name](draw) for _ in range(25)):
                agree_function(f"cupy.{name}", *args, **kwargs)


@pytest.mark.parametrize("seed", range(4))
def test_indexing(real_gpu, seed):
    import cupy

    draw = Draw(seed, cupy.asarray)
    outcomes = [agree_method(draw.some(), "__getitem__", draw.key(), abstain=True) for _ in range(25)]
    assert {outcome.accepted for outcome in outcomes} == {True, False}


def test_an_index_out_of_range_wraps_around(real_gpu, notebook):
    notebook.setup("import cupy\ntable = cupy.arange(6).reshape(2, 3)")
    ran = notebook.check("table[cupy.array([0]), cupy.array([4])].tolist()")
    assert ran.result == [1] and "wraps around to entry 1" in ran.text
