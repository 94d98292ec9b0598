"""A replay sees more than the ops' rules do: what Python asks of a value, and the turns that are still to come."""

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, places, run_all


def failing_later(repairs):
    return {text for text, repair in repairs.items() if repair.outcome.later}


@pytest.mark.parametrize(
    ("use", "is_misused"),
    [
        ("letters[best]", True),
        ("np.arange(9)[best]", True),
        ("for part in best:\n    pass", True),
        ("[].extend(best)", True),
        ("low, high = best", True),
        ("best[0]", True),
        ("best[None]", False),
        ("print(f'{best:.2f}')", False),
        ("{0.5: 'half'}.get(best)", False),
    ],
)
def test_a_fraction_is_no_position_and_no_sequence(kernel, repairs, use, is_misused):
    setup = "letters, scores = list('abcdef'), np.random.rand(6)"
    run_all(kernel, NUMPY, setup, f"best = scores\nnumber = best.item()\n{use}")
    assert "scores.mean()" in list(repairs)
    assert ("scores.mean()" in failing_later(repairs)) == is_misused


@pytest.mark.parametrize(
    ("use", "is_misused"),
    [
        ("print(f'{gaps:.2f}')", True),
        ("print(f'{gaps}')", False),
        ("if gaps:\n    pass", True),
        ("first, second = gaps", True),
        ("a, b, c, d = gaps", False),
        ("first, *rest = gaps", False),
    ],
)
def test_several_numbers_are_not_one(kernel, repairs, use, is_misused):
    run_all(kernel, NUMPY, "a, b = np.ones(4), np.ones(5)", f"gaps = a - b\n{use}")
    assert "4" in list(repairs)
    assert ("4" in failing_later(repairs)) == is_misused


def test_an_edit_must_suit_the_next_turn(kernel, repairs):
    setup = "step, window = nn.Linear(3, 3), torch.rand(1, 6, 3)"
    loop = "for _ in range(9):\n    last = step(window[:, -1, :])\n    window = torch.cat([window[:, 1:], last], dim=1)"
    run_all(kernel, TORCH, setup, loop)
    failing = failing_later(repairs)
    assert ":, 1" in failing and ":, -1:, :" in repairs.keys() - failing


def test_an_array_is_not_cut_short_of_a_loop_that_writes_one_ahead(kernel, repairs):
    setup = "years = 25\ncounts = np.ones(years + 1)\nfor year in range(years):\n    counts[year + 1] = counts[year]"
    run_all(kernel, NUMPY, setup, "np.arange(years) * counts")
    lines = {repair.edits[0].node.place[1] for repair in repairs.values() if repair.edits[0].kind == "other size"}
    assert lines == {1}


def test_a_second_edit_is_sought_after_a_first_that_turns_a_tensor_into_a_tuple(kernel):
    setup = "lstm, x = nn.LSTM(3, 4, batch_first=True), torch.rand(6, 5, 3)\nstate, out = lstm(x)\nlast = state[0]"
    finding = run_all(kernel, TORCH, setup, "summary = out.mean(dim=1)\nsummary + torch.ones(7)")
    assert (2, 2) in places(finding, 3)
