"""Redraw time and size of each widget, for small and for huge input: `python -m benchmarks.widgets`.

A redraw is everything that the kernel does for one change of a control: verdict, layout and SVG.
"""

import sys
import time
from itertools import cycle
from statistics import median

import numpy as np

from tests.render.samples import step, traced
from tests.widgets.driving import choose, enter, svg
from tfdebug import widgets

LIMIT_MS = 50
REPEATS = 30
IMAGES = (64, 224, 224, 3)
BILLIONS = (10**9, 10**9)


def hovering(widget, turn):
    choose(widget, f"row {turn}")


def stepping(widget, turn):
    choose(widget, f"axis 0 {2 + turn}")


def following(widget, turn):
    choose(widget, f"element {turn}")


def typing(description, shape):
    return lambda widget, turn: enter(widget, description, str((shape[0] + 1 + turn, *shape[1:])))


def choosing_loss(widget, turn):
    enter(widget, "Loss", ("categorical_crossentropy", "sparse_categorical_crossentropy")[turn])


def chain(length):
    return traced([step(number, f"layer{number}(x)", inputs=[number - 1]) for number in range(length)])


def cases():
    million = np.zeros((10**6, 2), int)
    yield "gather", "(2, 3, 4)", widgets.gather(), hovering
    yield "gather", f"an array of {IMAGES}", widgets.gather(np.zeros(IMAGES, "uint8"), [[5, 6], [30, 100]]), hovering
    yield "gather", "(10⁹, 10⁹), a million indices", widgets.gather(BILLIONS, million), hovering
    for name, widget_of in (("concat", lambda shapes: widgets.concat(shapes, 1)), ("add_n", widgets.add_n)):
        for title, shape, count in (
            ("3 of (4, 3)", (4, 3), 3),
            (f"3 of {IMAGES}", IMAGES, 3),
            ("3 of (10⁹, 10⁹)", BILLIONS, 3),
            ("1,000 of (4, 3)", (4, 3), 1000),
        ):
            yield name, title, widget_of([shape] * count), typing("A", shape)
    for title, shape in (("(4, 3)", (4, 3)), (str(IMAGES), IMAGES)):
        yield "matmul", f"two of {title}", widgets.matmul(shape, shape), typing("A", shape)
    for shape in ((6, 5), IMAGES):
        yield "reshape", str(shape), widgets.reshape(shape), following
    yield "loss", "(32,) and (32, 4)", widgets.loss(), choosing_loss
    yield "loss", "a million labels, 50,000 classes", widgets.loss(million[:, 0], (10**6, 50_000)), choosing_loss
    for length in (10, 10_000):
        yield "flow", f"{length:,} steps", widgets.flow(chain(length)), stepping


def redraw_ms(widget, change):
    times = []
    for _, turn in zip(range(REPEATS), cycle((1, 0))):
        start = time.perf_counter()
        change(widget, turn)
        times.append((time.perf_counter() - start) * 1000)
    return median(times)


def main():
    print("| Widget | Input | Redraw (ms) | SVG (KB) |\n|---|---|--:|--:|")
    slowest = 0
    for name, title, widget, change in cases():
        milliseconds = redraw_ms(widget, change)
        slowest = max(slowest, milliseconds)
        print(f"| {name} | {title} | {milliseconds:.1f} | {len(svg(widget).encode()) / 1000:.0f} |")
    if slowest > LIMIT_MS:
        sys.exit(f"A redraw took {slowest:.0f} ms, and the limit is {LIMIT_MS}.")


if __name__ == "__main__":
    main()
