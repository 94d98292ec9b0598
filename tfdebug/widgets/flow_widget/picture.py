"""The flow widget's picture: the source beside a graph of ops and tensors, and the chosen step in full."""

from __future__ import annotations

from collections.abc import Container, Sequence

from tfdebug.core.report import Axis, Location, Operand, Step
from tfdebug.render.document import ELLIPSIS, in_view, literal, one_line
from tfdebug.render.palette import AMBER, BLUE, FAULT, GREY, series
from tfdebug.render.quotes import without_comments
from tfdebug.render.scene import Box, Scene, Target, text_width
from tfdebug.render.shape_flow import assigned_name, short_place
from tfdebug.widgets.common.drawing import GAP, SMALL, code, number, sentence, verdict
from tfdebug.widgets.flow_widget.graph import FlowGraph, line_key, sizes_of

STEPS = 11
LINES = 16
SOURCE_CHARACTERS = 44
OPERANDS = 4
AXES = 6
BIRTHS = 4
_LINE_PITCH = 22
_STEP_PITCH = 34
_NODE_HEIGHT = 26
_GUTTER = 56
_OP_WIDTH = 124
_INDENT = 10
_DEEPEST = 4


class FlowPicture:
    def __init__(self, scene: Scene, graph: FlowGraph, current: int, axis: int | None) -> None:
        self.graph, self.current, self.axis = graph, current, axis
        self.step = graph.steps[current]
        self.lineage = frozenset() if axis is None else graph.lineage(axis)
        self.births = [] if axis is None else graph.births(axis)[:BIRTHS]
        self.computed = graph.axes[axis] if axis is not None and graph.parents(axis) else None
        self.finding = graph.finding_at(self.step)
        self.scene = scene

    def draw(self, y: float) -> None:
        left, source_bottom = self._draw_source(y)
        if self.scene.room < left + _GUTTER + _OP_WIDTH:
            left, y = 0, source_bottom + GAP
        y = max(source_bottom, self._draw_graph(left + _GUTTER + 10, y)) + 12
        self.scene.stroke([(0, y), (max(self.scene.room, self.scene.right), y)], weight=0.6)
        self._draw_verdicts(self._draw_step(y + 12) + GAP - 8)

    def _starred(self) -> list[Axis]:
        return [self.computed, *self.births] if self.computed else self.births

    def _draw_source(self, y: float) -> tuple[float, float]:
        """The lines that have a step. Returns the right edge and the bottom."""
        graph, scene = self.graph, self.scene
        here = graph.line_places[line_key(self.step.at)]
        failed = None if graph.failed is None else graph.line_places[line_key(graph.steps[graph.failed].at)]
        born = [graph.line_places[line_key(axis.born)] for axis in self._starred() if axis.born]
        near = [here + offset for distance in range(1, 5) for offset in (-distance, distance)]
        shown = in_view(len(graph.lines), LINES, [here, *([] if failed is None else [failed]), *born, *near])
        lines = [graph.lines[place] for place in shown if place is not None]
        margin = max(text_width(short_place(at), 11) for at in lines) + 22
        right = margin + 14 + text_width(" " * SOURCE_CHARACTERS, SMALL)
        for place in shown:
            middle = y + _LINE_PITCH / 2
            if place is None:
                scene.text(margin + 10, middle, "⋮", muted=True)
            else:
                at = graph.lines[place]
                marks = [(here, "▶", BLUE), (failed, "✗", FAULT), *((line, "★", AMBER) for line in born)]
                for sign, colour in [(sign, colour) for line, sign, colour in marks if line == place][:1]:
                    scene.box(Box(0, y, right, _LINE_PITCH, colour, 0.22 if place == here else 0.12, 0))
                    scene.text(4, middle, sign, size=11)
                scene.text(margin, middle, short_place(at), anchor="end", size=11, muted=True)
                scene.text(margin + 10, middle, code(_narrowed(at.source)), size=SMALL, bold=place == here)
            y += _LINE_PITCH
        return right, y

    def _draw_graph(self, x: float, y: float) -> float:
        graph, current = self.graph, self.current
        born = [graph.places[axis.step] for axis in self.births if axis.step in graph.places]
        failed = [] if graph.failed is None else [graph.failed]
        made = [graph.places[axis.step] for axis in self._starred() if axis.step in graph.places]
        near = [current + offset for offset in (-1, 1, -2, 2, -3, -4)]
        tops = {}
        for place in in_view(len(graph.steps), STEPS, [current, *failed, *made, *graph.inputs(self.step)[:2], *near]):
            if place is None:
                self.scene.text(x + _OP_WIDTH / 2, y + 5, "⋮", anchor="middle", muted=True)
                y += 18
            else:
                tops[place] = y
                y += _STEP_PITCH
        path = self._path(tops)
        for place in tops:
            for source in graph.inputs(graph.steps[place])[:STEPS]:
                if source in tops and source != place:
                    self._draw_edge(x, source, place, tops, lit=(source, place) in path)
        for place, top in tops.items():
            self._draw_node(x, top, place, is_birth=place in born)
        return y - (_STEP_PITCH - _NODE_HEIGHT)

    def _path(self, shown: Container[int]) -> set[tuple[int, int]]:
        """The edges along which the picked axis reached the current step, as far as they are in view."""
        edges, pending = set(), [self.current]
        while pending:
            place = pending.pop()
            inputs = self.graph.inputs(self.graph.steps[place])
            carried = {source: self._lineage_in(source) for source in inputs}
            # Where an axis and one of its own ancestors both come in, the axis is the one to follow.
            ancestors = {old for axes in carried.values() for axis in axes for old in self.graph.lineage(axis) - {axis}}
            for source, axes in carried.items():
                if axes - ancestors and source in shown and (source, place) not in edges:
                    edges.add((source, place))
                    pending.append(source)
        return edges

    def _lineage_in(self, place: int) -> set[int]:
        return {axis for axis, _ in sizes_of(self.graph.steps[place].results) if axis in self.lineage}

    def _draw_edge(self, x: float, source: int, place: int, tops: dict[int, float], *, lit: bool) -> None:
        source_top, top = tops[source], tops[place]
        colour, weight = (AMBER, 3) if lit else (BLUE, 2) if place == self.current else (GREY, 1.2)
        start = (x + _indent(self.graph.steps[source]), source_top + _NODE_HEIGHT * 0.72)
        tip_x, tip_y = x + _indent(self.graph.steps[place]), top + _NODE_HEIGHT * 0.32
        bulge = x - min(_GUTTER + 14, 16 + abs(top - source_top) * 0.22)
        self.scene.stroke([start, (bulge, start[1]), (bulge, tip_y), (tip_x, tip_y)], colour, weight, curved=True)
        self.scene.stroke([(tip_x - 6, tip_y - 5), (tip_x, tip_y), (tip_x - 7, tip_y + 3)], colour, min(weight, 2))

    def _draw_node(self, x: float, y: float, place: int, *, is_birth: bool) -> None:
        scene, step, is_current = self.scene, self.graph.steps[place], place == self.current
        colour = FAULT if step.failed else BLUE if is_current else GREY
        indent, middle = _indent(step), y + _NODE_HEIGHT / 2
        box = Box(
            x + indent, y, _OP_WIDTH - indent, _NODE_HEIGHT, colour, 0.3 if is_current else 0.1, 1 + 1.5 * is_current
        )
        scene.box(box, one_line(step.op, 16), size=SMALL + 1, bold=is_current)
        scene.targets.append(Target(box, f"step {place}", f"step {place + 1}, {literal(step.op, 40)}"))
        scene.arrow(x + _OP_WIDTH + 3, middle, 18)
        x += _OP_WIDTH + 26
        remarks = ["✗ fails" if place == self.graph.failed else "fails inside"] if step.failed else []
        for result in step.results[:1]:
            x = self._draw_sizes(x, y, result, f"{place}") + 6
        if name := one_line(assigned_name(step) or "", 12):
            scene.text(x, middle, code(name), size=SMALL)
            x += text_width(name, SMALL) + 8
        remarks += [f"+{len(step.results) - 1} more"] * (len(step.results) > 1) + [f"×{step.count:,}"] * (
            step.count > 1
        )
        if remarks := remarks + ["★ born"] * is_birth:
            scene.text(x, middle, " ".join(remarks), size=SMALL, bold=True)

    def _draw_sizes(self, x: float, y: float, operand: Operand, key: str, offending: Sequence[int] = ()) -> float:
        """One box for each axis, with its size and its label. Returns the right edge."""
        scene, shape = self.scene, operand.shape
        if not shape:
            box = scene.box(Box(x, y, 56, _NODE_HEIGHT, fill=0.05), "None" if shape is None else "scalar", size=SMALL)
            return x + box.width
        keep = [*offending, *(at for at, axis in enumerate(operand.axis_ids) if axis in self.lineage)]
        for at in in_view(len(shape), AXES, keep):
            if at is None:
                scene.text(x + 8, y + _NODE_HEIGHT / 2, ELLIPSIS, anchor="middle")
                x += 16
                continue
            axis = self.graph.axes.get(operand.axis_ids[at]) if at < len(operand.axis_ids) else None
            size, label = number(shape[at]), literal(axis.label, 8) if axis else ""
            lit = axis is not None and axis.id in self.lineage
            width = max(30, text_width(size) + text_width(label, 10) + 12)
            fill = 0.08 if axis is None or (self.lineage and not lit) else 0.32
            box = scene.box(Box(x, y, width, _NODE_HEIGHT, series(axis.id) if axis else GREY, fill, 3 if lit else 1))
            split = x + (width + text_width(size) - text_width(label, 10)) / 2
            scene.text(split, y + _NODE_HEIGHT / 2, size, anchor="end", bold=lit)
            if axis:
                scene.text(split + 1, y + _NODE_HEIGHT / 2 + 4, label, size=10)
                scene.targets.append(Target(box, f"axis {axis.id} {key}", f"follow axis {label} of size {size}"))
            if at in offending:
                scene.text(x + width / 2, y + _NODE_HEIGHT + 9, "✗", anchor="middle", size=SMALL, bold=True)
            x += width + 3
        return x

    def _draw_step(self, y: float) -> float:
        """The chosen step's expression, operands and results. Returns the `y` below them."""
        scene, step = self.scene, self.step
        title = f"Step {self.current + 1} of {len(self.graph.steps):,}, {step.at}"
        scene.description = f"{scene.description} {literal(title)}: {one_line(step.source, 80)}.".strip()
        y = scene.paragraph(0, y, scene.room, title, bold=True)
        scene.text(0, y + 12, code(one_line(step.source, 100)))
        x, y = 0.0, y + 34
        tensors = [(operand, False) for operand in step.operands[:OPERANDS]] + [
            (made, True) for made in step.results[:2]
        ]
        for place, (operand, is_result) in enumerate(tensors):
            if x and x > scene.room - 220:
                x, y = 0, y + 64
            if is_result and place == len(step.operands[:OPERANDS]):
                scene.arrow(x, y + 18 + _NODE_HEIGHT / 2, 30, weight=2)
                x += 44
            device = operand.device if "cpu" not in (operand.device or "").lower() else None
            words = [one_line(operand.name, 22), operand.dtype, device]
            caption = " ".join(filter(None, words))
            scene.text(x, y + 6, code(caption), size=SMALL)
            right = self._draw_sizes(x, y + 18, operand, f"{self.current} {place}", self._offending(operand))
            x = max(right, x + text_width(caption, SMALL)) + 22
        return y + 56

    def _offending(self, operand: Operand) -> list[int]:
        blamed = self.finding.operands if self.finding else []
        return next((each.axes for each in blamed if (each.name, each.shape) == (operand.name, operand.shape)), [])

    def _draw_verdicts(self, y: float) -> None:
        if finding := self.finding:
            y = verdict(self.scene, y, finding.severity, sentence(finding), finding.notes[:2]) - 10
        for text in self._history():
            y = self.scene.paragraph(0, y, self.scene.room, f"★ {text}")
            self.scene.description += " " + literal(text).replace("`", "")

    def _history(self) -> list[str]:
        """Where the picked axis was computed and from what, and where each of its sources was born."""
        if self.axis is None:
            return []
        sentences, subject = [], f"Axis `{self.graph.axes[self.axis].label}`"
        if self.computed and self.computed.born:
            parents = [self._named(parent) for parent in self.graph.parents(self.axis)]
            listed = f"{', '.join(parents[:-1])} and {parents[-1]}" if len(parents) > 1 else parents[0]
            sentences.append(f"{subject} was computed from {listed} on {_quoted(self.computed.born)}")
        for axis in self.births:
            if axis.born:
                start = "was born" if axis.id == self.axis else f"comes from axis `{axis.label}`, born"
                sentences.append(f"{subject} {start} on {_quoted(axis.born)}")
        return sentences

    def _named(self, axis: Axis) -> str:
        size = self.graph.sizes.get(axis.id)
        return f"`{axis.label}`" if size is None else f"`{axis.label}` ({number(size)})"


def _quoted(at: Location) -> str:
    return f"{at}: `{one_line(without_comments(at.source), 90)}`"


def _indent(step: Step) -> float:
    return min(step.depth, _DEEPEST) * _INDENT


def _narrowed(source: str) -> str:
    """A line with a quarter of its indentation, so that more of it fits."""
    text = source.expandtabs(4)
    return literal(
        " " * min((len(text) - len(text.lstrip())) // 4, 6) + one_line(without_comments(text), 200), SOURCE_CHARACTERS
    )
