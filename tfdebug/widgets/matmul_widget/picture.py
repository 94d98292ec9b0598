"""The matmul widget's picture: the verdict, what each axis is for, the matrices to scale, and what else would fit."""

from __future__ import annotations

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.render.document import ELLIPSIS, in_view, one_line
from tfdebug.render.palette import AMBER, BLUE, FAULT, GREEN, GREY, series
from tfdebug.render.scene import Box, Scene, text_width
from tfdebug.rules.axes import same_size
from tfdebug.widgets.common.drawing import (
    CELL_HEIGHT,
    GAP,
    SIGNS,
    SKIP,
    SMALL,
    Chip,
    Scale,
    block,
    chips,
    code,
    number,
    sentence,
    shape_text,
    verdict,
)
from tfdebug.widgets.matmul_widget.product import ARRANGEMENTS, NAME_LIMIT, Product

AXES = 6
_COLOURS = {"batch": GREY, "rows": BLUE, "columns": series(3), "paired": AMBER}
_SIGN_WIDTH = 44
_LONGEST_SIDE = 150


def draw_product(scene: Scene, product: Product) -> None:
    outcome = product.outcome
    if isinstance(outcome, Finding):
        y = verdict(scene, 0, "error", sentence(outcome), [*outcome.notes, *outcome.advice])
    else:
        y = verdict(scene, 0, "fits", f"`{product.code}` gives {shape_text(outcome.shape)}.", _how(product, outcome))
    if all(factor.rank for factor in product.factors):
        y = _draw_factors(scene, y, product) + GAP
    _draw_alternatives(scene, y, product)


def _how(product: Product, result: Tensor) -> list[str]:
    (left, right), (of_left, of_right) = product.factors, product.paired_axes
    reasons = [
        f"Axis {of_left} of `{left.name}` is paired with axis {of_right} of `{right.name}`. Each element of the result "
        f"is the sum of {number(left.shape[of_left])} products along them, so they are not in the result."
    ]
    if max(left.rank, right.rank) > 2:
        batch = result.shape[: max(left.rank, right.rank) - 2]
        reasons.append(f"The batch axes broadcast to {shape_text(batch)}, with one matrix product for each entry.")
    return reasons


def _draw_factors(scene: Scene, y: float, product: Product) -> float:
    """Each tensor's sizes, above one of its matrices. Returns the `y` below them."""
    (left, right), outcome = product.factors, product.outcome
    of_left, of_right = product.paired_axes
    blamed = [operand.axes for operand in outcome.operands] if isinstance(outcome, Finding) else [[], []]
    rows = left.shape[-2] if left.rank > 1 else 1
    columns = right.shape[-1] if right.rank > 1 else 1
    scale = Scale.fitting([rows, columns, left.shape[of_left], right.shape[of_right]], _LONGEST_SIDE)
    pair_colour = AMBER if same_size(left.shape[of_left], right.shape[of_right]) else FAULT

    left_roles = _roles(left.rank, ["rows", "paired"][-left.rank :])
    right_roles = _roles(right.rank, ["paired", "columns"][: right.rank])
    exhibits = [
        ("", left, left_roles, blamed[0], (rows, left.shape[of_left]), BLUE),
        ("@", right, right_roles, blamed[1], (right.shape[of_right], columns), _COLOURS["columns"]),
    ]
    if isinstance(outcome, Tensor):
        kept = [role for role in (*left_roles, *right_roles) if role in ("rows", "columns")]
        exhibits.append(("=", outcome.called("result"), _roles(outcome.rank, kept), [], (rows, columns), GREEN))

    x, bottom = 0.0, y
    for sign, tensor, roles, offending, (down, across), colour in exhibits:
        if x and x + _SIGN_WIDTH + max(scale(across), 64 * min(tensor.rank, AXES)) > scene.room:
            x, y = 0, bottom + GAP
        if sign:
            scene.text(x + _SIGN_WIDTH / 2, y + 24 + CELL_HEIGHT / 2, sign, anchor="middle", size=22)
            x += _SIGN_WIDTH
        right_edge = _draw_sizes(scene, x, y, tensor, roles, offending)
        box = Box(x + 3, y + 90, scale(across), scale(down), colour, 0.2, 1.2, dashed=None in (down, across))
        block(scene, box, down, across)
        if sign != "=":
            # The two edges that have to be equally long.
            end = (box.x, box.y + box.height) if sign else (box.x + box.width, box.y)
            scene.stroke([(box.x, box.y), end], pair_colour, 6)
        x, bottom = max(right_edge, box.x + box.width), max(bottom, box.y + box.height)
    return bottom


def _roles(rank: int, last: list[str]) -> list[str]:
    return ["batch"] * (rank - len(last)) + last


def _draw_sizes(scene: Scene, x: float, y: float, tensor: Tensor, roles: list[str], offending: list[int]) -> float:
    """Returns the right edge."""
    name = one_line(tensor.name, NAME_LIMIT)
    scene.text(x, y + 9, code(name), bold=True)
    name_end, top = x + text_width(name), y + 24
    if not tensor.rank:
        scene.text(x, top + CELL_HEIGHT / 2, "a single number", muted=True)
    for axis in in_view(tensor.rank, AXES, [tensor.rank - 1, tensor.rank - 2, *offending]):
        if axis is None:
            scene.text(x + SKIP / 2, top + CELL_HEIGHT / 2, ELLIPSIS, anchor="middle")
            x += SKIP
            continue
        size, role, is_odd = number(tensor.shape[axis]), roles[axis], axis in offending
        width = max(60, text_width(size) + 12)
        stands_out = is_odd or role == "paired"
        box = Box(x, top, width, CELL_HEIGHT, FAULT if is_odd else _COLOURS[role], 0.25, 2.5 if stands_out else 1)
        scene.box(box, size, bold=stands_out)
        caption = f"{SIGNS['error']} {role}" if is_odd else role
        scene.text(x + width / 2, top + CELL_HEIGHT + 12, caption, anchor="middle", size=SMALL, bold=stands_out)
        x += width + 4
    return max(x, name_end)


def _draw_alternatives(scene: Scene, y: float, product: Product) -> None:
    scene.text(0, y + 8, "Which order or transpose fits", bold=True)
    offered, fitting = [], []
    for other in product.alternatives():
        action, chosen = f"arrange {ARRANGEMENTS.index(other.arrangement)}", other.arrangement == product.arrangement
        if isinstance(other.outcome, Tensor):
            text = f"{other.code} → {shape_text(other.outcome.shape)}"
            offered.append(Chip(text, "fits", action, f"choose {other.code}", chosen))
            fitting.append(other.code)
        else:
            offered.append(Chip(other.code, "error", action, f"choose {other.code}", chosen))
    chips(scene, y + 24, offered)
    scene.description += f" These fit: {'; '.join(fitting)}." if fitting else " No order or transpose fits."
