"""Seeded random use of every widget: whatever the shapes and the clicks, it draws a picture of bounded size."""

import random

import ipywidgets
import pytest

from tests.widgets.driving import actions, choose, controls, picture, press, said, svg
from tfdebug import widgets
from tfdebug.rules.losses.catalog import LOSSES, Target

SIZES = [0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 32, 224, None, 10**9]
LOSS_NAMES = [name for name, loss in LOSSES.items() if loss.target is not Target.OTHER]
SESSIONS = 15


def shape(rng):
    return tuple(rng.choice(SIZES) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 4, 5, 6])))


def similar(rng, base):
    changed = [rng.choice(SIZES) if rng.random() < 0.25 else size for size in base]
    return rng.choice([tuple(changed), tuple(changed), base, base[:-1], (*base, 1)])


def indices(rng):
    depth = rng.randint(0, 3)
    return rng.choice([shape(rng), [[rng.randint(-2, 5) for _ in range(depth)] for _ in range(rng.randint(1, 9))]])


OPENERS = {
    "gather": lambda rng, base: widgets.gather(base, indices(rng)),
    "concat": lambda rng, base: widgets.concat(
        [similar(rng, base) for _ in range(rng.randint(1, 8))], rng.randint(-3, 3)
    ),
    "add_n": lambda rng, base: widgets.add_n([similar(rng, base) for _ in range(rng.randint(1, 8))]),
    "loss": lambda rng, base: widgets.loss(similar(rng, base), base, rng.choice(LOSS_NAMES)),
    "matmul": lambda rng, base: widgets.matmul(base, similar(rng, base[::-1])),
    "reshape": lambda rng, base: widgets.reshape(base, rng.choice([None, (-1,), similar(rng, base[::-1])])),
    "flow": lambda rng, base: widgets.flow(),
}


def use(widget, rng, base):
    usable = (ipywidgets.Text, ipywidgets.Button, ipywidgets.Dropdown, ipywidgets.ToggleButtons, ipywidgets.Checkbox)
    control = rng.choice(list(controls(widget, (*usable, ipywidgets.BoundedIntText, ipywidgets.IntSlider))))
    if actions(widget) and rng.random() < 0.3:
        choose(widget, rng.choice(actions(widget)))
    elif isinstance(control, ipywidgets.Button):
        if not control.disabled:
            press(widget, control.description)
    elif isinstance(control, ipywidgets.Text):
        control.value = str(indices(rng) if control.description == "Indices" else similar(rng, base))
    elif isinstance(control, ipywidgets.Checkbox):
        control.value = not control.value
    elif hasattr(control, "options"):
        control.index = rng.randrange(len(control.options))
    else:
        control.value = rng.randint(control.min, control.max)


@pytest.mark.parametrize("name", OPENERS)
def test_random_use_always_gives_a_bounded_picture(name):
    for seed in range(SESSIONS):
        rng = random.Random(seed)
        base = shape(rng)
        widget = OPENERS[name](rng, base)
        for _ in range(8):
            assert said(widget), seed
            assert len(svg(widget)) < 150_000, seed
            assert int(picture(widget).get("width")) < 1700, seed
            assert int(picture(widget).get("height")) < 1500, seed
            use(widget, rng, base)
