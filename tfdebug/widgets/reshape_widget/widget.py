"""The controls of the reshape widget."""

from __future__ import annotations

import operator
from dataclasses import replace
from math import prod
from typing import Any

from tfdebug.core.report import Finding, Shape, format_shape
from tfdebug.render.scene import Scene
from tfdebug.widgets.common.base import LARGEST_COUNTER, ShapeWidget, row
from tfdebug.widgets.common.given import given_tensor, is_shape
from tfdebug.widgets.common.typed import parse_new_shape, parse_shape
from tfdebug.widgets.reshape_widget.moves import Moves, Position
from tfdebug.widgets.reshape_widget.picture import draw_moves

EXAMPLE = (6, 5)


def given_moves(tensor: object, shape: Any, axes: Any) -> Moves:
    source = given_tensor(EXAMPLE if tensor is None else tensor, "tensor")
    order = None if axes is None else _given_order(axes, source.rank)
    if shape is None:
        asked = source.shape[::-1] if order is None else tuple(source.shape[axis] for axis in order)
    else:
        asked = _given_new_shape(shape)
    return Moves(source.name, source.shape, asked, order)


def _given_new_shape(shape: Any) -> Shape:
    if isinstance(shape, int) or (isinstance(shape, tuple | list) and is_shape(shape)):
        shape = format_shape((shape,) if isinstance(shape, int) else tuple(shape))
    if not isinstance(shape, str):
        return given_tensor(shape, "shape").shape
    try:
        return parse_new_shape(shape)
    except ValueError as error:
        raise ValueError(f"shape: {error}") from None


def _given_order(axes: Any, rank: int) -> Position:
    try:
        order = [operator.index(axis) for axis in axes]
    except TypeError:
        raise TypeError("axes: expected a list of whole numbers, such as (1, 0)") from None
    try:
        return _checked_order(tuple(axis + rank if axis < 0 else axis for axis in order), rank)
    except ValueError as error:
        raise ValueError(f"axes: {error}") from None


def _checked_order(order: Shape, rank: int) -> Position:
    named = tuple(axis for axis in order if axis is not None)
    if len(order) != rank or sorted(named) != list(range(rank)):
        raise ValueError(f"Name each of the {rank} axes once, as in {tuple(reversed(range(rank)))}.")
    return named


class ReshapeWidget(ShapeWidget):
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        # The second element is the first that a reshape and a transpose treat differently.
        self._element = 1
        super().__init__("reshape")
        self._shape = self._field("Shape", parse_shape, lambda shape: self._change(given_shape=shape), 240)
        self._asked = self._field("Reshape to", parse_new_shape, lambda shape: self._change(asked=shape), 270)
        self._order = self._field("Transpose axes", self._parse_order, lambda new: self._change(chosen_order=new), 270)
        self._follow = self._counter("Follow element", self._choose)
        self._open(row(self._shape, self._asked), row(self._order, self._follow))

    def finding(self) -> Finding | None:
        outcome = self._moves.outcome
        return outcome if isinstance(outcome, Finding) else None

    def _change(self, **changes: Any) -> None:
        self._moves = replace(self._moves, **changes)

    def _parse_order(self, text: str) -> Position:
        return _checked_order(parse_shape(text), len(self._moves.shape))

    def _choose(self, element: int) -> None:
        self._element = element

    def _act(self, verb: str, argument: str) -> None:
        self._choose(int(argument.split()[0]))

    def _last_element(self) -> int:
        return min(max(prod(self._moves.shape) - 1, 0), LARGEST_COUNTER)

    def _sync(self) -> None:
        moves = self._moves
        self._shape.show(format_shape(moves.given_shape))
        self._asked.show(format_shape(moves.written))
        self._order.show(format_shape(moves.order))
        self._follow.max = self._last_element()
        self._follow.value = min(self._element, self._last_element())

    def _draw(self, scene: Scene) -> None:
        draw_moves(scene, self._moves, min(self._element, self._last_element()))
