"""The controls of the matmul widget."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Shape, format_shape
from tfdebug.render.scene import Scene
from tfdebug.widgets.common.base import ShapeWidget, field_label
from tfdebug.widgets.common.given import given_tensor
from tfdebug.widgets.common.typed import parse_shape
from tfdebug.widgets.matmul_widget.picture import draw_product
from tfdebug.widgets.matmul_widget.product import ARRANGEMENTS, Product

EXAMPLE = (4, 3), (5, 3)


def given_product(a: object, b: object) -> Product:
    if (a is None) != (b is None):
        raise TypeError("matmul takes two arrays or shapes, or nothing for an example")
    given = EXAMPLE if a is None else (a, b)
    # Only shapes are judged, since dtypes and devices have no control here.
    first, second = (given_tensor(each, name) for each, name in zip(given, "AB", strict=True))
    return Product(Tensor(first.shape, name=first.name), Tensor(second.shape, name=second.name))


class MatmulWidget(ShapeWidget):
    def __init__(self, product: Product) -> None:
        self._product = product
        super().__init__("matmul")
        self._first = self._field(field_label(product.first.name), parse_shape, self._resize_first, 260)
        self._second = self._field(field_label(product.second.name), parse_shape, self._resize_second, 260)
        self._open(self._first, self._second)

    def finding(self) -> Finding | None:
        outcome = self._product.outcome
        return outcome if isinstance(outcome, Finding) else None

    def _resize_first(self, shape: Shape) -> None:
        self._product = replace(self._product, first=replace(self._product.first, shape=shape))

    def _resize_second(self, shape: Shape) -> None:
        self._product = replace(self._product, second=replace(self._product.second, shape=shape))

    def _act(self, verb: str, argument: str) -> None:
        self._product = replace(self._product, arrangement=ARRANGEMENTS[int(argument)])

    def _sync(self) -> None:
        self._first.show(format_shape(self._product.first.shape))
        self._second.show(format_shape(self._product.second.shape))

    def _draw(self, scene: Scene) -> None:
        draw_product(scene, self._product)
