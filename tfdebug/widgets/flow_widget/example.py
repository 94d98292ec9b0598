"""The report that the flow widget opens on when no cell has been traced: a skip connection that meets an odd width."""

from __future__ import annotations

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Axis, Finding, Location, Operand, Report, Step
from tfdebug.rules.arrays.concat import concat
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import attempt

NOTICE = "This is an example, and not your code. Run a cell that starts with `%%tfcheck` to see its own flow."

_SIZES = {"a": 8, "b": 16, "c": 15, "d": 8, "e": 7, "f": 16, "g": 14}
_PARENTS = {"d": "b", "e": "c", "f": "d", "g": "e"}
_LINES: tuple[tuple[str, str, str, list[int], str], ...] = (
    # name, expression, op, the steps that it reads, the axes of its result
    ("images", "np.ones((8, 16, 15))", "ones", [], "abc"),
    ("skip", "np.maximum(images, 0)", "maximum", [0], "abc"),
    ("down", "skip[:, 1::2, 1::2]", "index", [1], "ade"),
    ("tall", "down.repeat(2, axis=1)", "repeat", [2], "afe"),
    ("up", "tall.repeat(2, axis=2)", "repeat", [3], "afg"),
    ("both", "np.concatenate([skip, up])", "concat", [1, 4], ""),
)


def example_report() -> Report:
    ids = {label: place for place, label in enumerate(_SIZES)}
    steps: list[Step] = []
    axes: dict[str, Axis] = {}
    for place, (name, source, op, inputs, labels) in enumerate(_LINES):
        at = Location(line=place + 2, source=f"{name} = {source}")
        shape = tuple(_SIZES[label] for label in labels)
        results = [Operand(name, shape, "float64", axis_ids=[ids[label] for label in labels])] if labels else []
        operands = [steps[earlier].results[0] for earlier in inputs]
        steps.append(Step(place, at.line, at, source, op, inputs, operands, results, failed=not labels))
        for label in labels:
            axes.setdefault(label, Axis(ids[label], label, at, place, [ids[each] for each in _PARENTS.get(label, "")]))
    joined = [Tensor(operand.shape or (), name=operand.name) for operand in steps[-1].operands]
    finding = attempt(concat, joined, 0, Dialect.NUMPY)
    assert isinstance(finding, Finding)
    finding.at = steps[-1].at
    return Report([finding], steps, list(axes.values()), traced=True)
