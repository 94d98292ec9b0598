"""What is usual in working code is counted from notebooks, and tips the ranking of edits."""

from benchmarks.mutation.usage import counted, uses_in
from tfdebug.diagnose.repair.usage import Usage, Use, known_usage


def test_a_notebook_shows_its_ops_and_names():
    uses = uses_in(["import numpy as np", "y_true = np.ones((5, 3)) @ np.ones((3, 1))"])
    assert uses == {
        Use("op", "matmul", "ab b1 a1"),
        *(Use("shape", word, "n1") for word in ("y", "true")),
        *(Use("dtype", word, "flo") for word in ("y", "true")),
    }


def test_what_few_notebooks_show_is_left_out():
    common, rare = Use("shape", "loss", ""), Use("shape", "zebra", "n")
    assert counted([{common, rare}, {common, rare}, {common}]) == {common: 3}


def test_a_word_that_was_never_seen_says_nothing():
    usage = Usage({Use("shape", "loss", ""): 9, Use("shape", "x", "nn"): 9})
    assert usage.score(Use("shape", "loss", "")) > 0 > usage.score(Use("shape", "loss", "nn"))
    assert abs(usage.score(Use("shape", "zebra", "nn"))) < 1e-9


def test_the_stored_counts_know_a_loss_for_one_number():
    score = known_usage().score
    assert score(Use("shape", "loss", "")) > score(Use("shape", "loss", "nn"))


def test_an_op_that_was_never_seen_is_not_judged():
    usage = Usage({Use("op", "matmul", "ab bc ac"): 9})
    assert usage.knows(Use("op", "matmul", "ab b a"))
    assert not usage.knows(Use("op", "kron", "ab bc ac"))
