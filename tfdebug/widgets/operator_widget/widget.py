"""An elementwise operator on the user's own operands, judged as their library judges it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.render.scene import Scene
from tfdebug.render.sizes import table_for
from tfdebug.rules.arrays.elementwise import elementwise
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import Returns
from tfdebug.widgets.common.base import row
from tfdebug.widgets.common.drawing import attempt, sentence, shape_text, verdict
from tfdebug.widgets.common.stretching import draw_stretched, growth, how_it_stretches
from tfdebug.widgets.common.tensor_list import TensorListWidget, exhibits, side_by_side

_RETURNS: dict[str, Returns] = {"divide": "float", "compare": "bool"}


@dataclass(frozen=True)
class Operator:
    op: str
    sign: str
    """As the user wrote it, such as `-` or `+=`."""
    dialect: Dialect | None
    """`None` where the library is not known, so that only shapes can be judged."""
    in_place: bool = False

    def apply(self, tensors: Sequence[Tensor]) -> Tensor | Finding:
        dialect, returns = self.dialect or Dialect.NUMPY, _RETURNS.get(self.op, "same")
        own = [replace(each, framework=str(dialect), dtype=each.dtype if self.dialect else None) for each in tensors]
        return attempt(elementwise, self.op, own, dialect, returns, in_place=self.in_place)


class OperatorWidget(TensorListWidget):
    def __init__(self, tensors: Sequence[Tensor], operator: Operator) -> None:
        self._operator = operator
        super().__init__("operator", tensors, with_dtypes=operator.dialect is not None)
        self._lay_out_rows()
        self._open(self._rows, row(self._add))

    def finding(self) -> Finding | None:
        outcome = self._outcome()
        if isinstance(outcome, Finding):
            return outcome
        grown = growth(self._tensors, outcome)
        return Finding(Kind.SILENT_BROADCAST, self._operator.op, grown, severity="warning") if grown else None

    def _outcome(self) -> Tensor | Finding:
        return self._operator.apply(self._tensors)

    def _draw(self, scene: Scene) -> None:
        outcome, shown, sign = self._outcome(), self._shown(), self._operator.sign
        subject = f"`{sign}` in {dialect.display_name}" if (dialect := self._operator.dialect) else f"`{sign}`"
        if isinstance(outcome, Finding):
            y = verdict(scene, 0, "error", f"{subject} fails.", [sentence(outcome), *outcome.notes, *outcome.advice])
            y = side_by_side(scene, y - 12, exhibits(shown, sign, [False] * len(shown)))
            if table := table_for(outcome):
                scene.table(0, y, table)
            return
        headline, reasons = f"{subject} gives {shape_text(outcome.shape)}.", how_it_stretches(self._tensors, outcome)
        if growth(self._tensors, outcome):
            headline = f"{subject} raises nothing, but gives {shape_text(outcome.shape)}."
        y = verdict(scene, 0, "warning" if self.finding() else "fits", headline, [*reasons, *self._left_out()])
        draw_stretched(scene, y - 12, shown, sign, outcome)
