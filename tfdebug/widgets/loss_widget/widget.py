"""The controls of the loss widget."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import ipywidgets

from tfdebug.core.report import Finding, Shape, format_shape
from tfdebug.render.scene import Scene
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.catalog import LOSSES, Loss, Target
from tfdebug.widgets.common.base import ShapeWidget, row
from tfdebug.widgets.common.typed import parse_shape
from tfdebug.widgets.loss_widget.pair import FRAMEWORKS, Holds, Pair, offers
from tfdebug.widgets.loss_widget.picture import draw_loss
from tfdebug.widgets.loss_widget.ways import ways_out

WAYS = 2
ACTIVATIONS = {
    "what the loss wants": "",
    "raw scores (logits)": "linear",
    "a softmax": "softmax",
    "a log_softmax": "log_softmax",
    "a sigmoid": "sigmoid",
}


class LossWidget(ShapeWidget):
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._chosen = pair.loss
        """The loss that the user asked for, which a framework without it has only set aside."""
        super().__init__("loss")
        frameworks = [(dialect.display_name, dialect) for dialect in FRAMEWORKS]
        self._framework = self._dropdown("Framework", frameworks, self._choose_framework)
        self._loss = self._dropdown("Loss", [], self._choose_loss)
        logits = ipywidgets.Checkbox(description="from_logits", indent=False, layout={"width": "auto"})
        self._logits = self._watch(logits, self._read_logits)
        self._target = self._field("Target shape", parse_shape, self._reshape_target, 260)
        self._holds = self._dropdown("holds", [str(holds) for holds in Holds], self._choose_holds)
        self._output = self._field("Output shape", parse_shape, self._reshape_output, 260)
        self._activation = self._dropdown("is", list(ACTIVATIONS.items()), self._choose_activation)
        self._ways = [self._button("", partial(self._take_way, way), button_style="primary") for way in range(WAYS)]
        self._open(
            row(self._framework, self._loss, self._logits),
            row(self._target.text, self._holds, self._target.problem),
            row(self._output.text, self._activation, self._output.problem),
            row(*self._ways),
        )

    def finding(self) -> Finding | None:
        return self._pair.finding

    def _choose_framework(self, dialect: Dialect) -> None:
        pair = replace(self._pair, dialect=dialect, loss=self._chosen)
        if not offers(dialect, pair.loss):
            wants = pair.loss.target
            if wants is Target.IDS_OR_ONE_HOT:
                wants = Target.ONE_HOT if pair.holds is Holds.ONE_HOT else Target.CLASS_IDS
            usual = wants in (Target.CLASS_IDS, Target.ONE_HOT, Target.BINARY)
            offered = {loss.spelling(dialect): loss for loss in LOSSES.values() if offers(dialect, loss)}
            pair = replace(pair, loss=offered[pair.call.loss_for(wants) if usual else next(iter(offered))])
        elif dialect is not Dialect.KERAS and pair.loss.reads != LOSSES[pair.loss.name].reads:
            pair = replace(pair, loss=LOSSES[pair.loss.name])
        self._reshape(pair)

    def _choose_loss(self, name: str) -> None:
        self._use(LOSSES[name])

    def _read_logits(self, from_logits: bool) -> None:
        self._use(LOSSES[self._pair.loss.name].using({"from_logits": from_logits}))

    def _use(self, loss: Loss) -> None:
        self._chosen, self._pair = loss, replace(self._pair, loss=loss)

    def _reshape_target(self, shape: Shape) -> None:
        if shape != self._pair.target.shape:
            self._pair = self._pair.with_target(shape, self._pair.holds)

    def _choose_holds(self, holds: str) -> None:
        self._pair = self._pair.with_target(self._pair.target.shape, Holds(holds))

    def _reshape_output(self, shape: Shape) -> None:
        self._reshape(replace(self._pair, output=replace(self._pair.output, shape=shape)))

    def _reshape(self, pair: Pair) -> None:
        """Take a pair whose class axis may have moved, and with it the axis of its softmax."""
        self._pair = pair.with_activation(pair.output.activation and pair.output.activation.name)

    def _choose_activation(self, name: str) -> None:
        self._pair = self._pair.with_activation(name or None)

    def _take_way(self, way: int) -> None:
        # A second click can arrive after the first has mended the pair.
        for _, pair in ways_out(self._pair)[way : way + 1]:
            if pair.loss != self._pair.loss:
                self._chosen = pair.loss
            self._pair = pair

    def _act(self, verb: str, argument: str) -> None:
        if offers(self._pair.dialect, LOSSES[argument]):
            self._choose_loss(argument)

    def _sync(self) -> None:
        pair = self._pair
        options = tuple(
            (loss.spelling(pair.dialect), loss.name) for loss in LOSSES.values() if offers(pair.dialect, loss)
        )
        if options != self._loss.options:
            self._loss.options = options
        self._framework.value, self._loss.value, self._holds.value = pair.dialect, pair.loss.name, str(pair.holds)
        self._activation.value = pair.output.activation.name if pair.output.activation else ""
        has_option = pair.dialect is Dialect.KERAS and LOSSES[pair.loss.name].reads == "probabilities"
        self._logits.layout.display = None if has_option else "none"
        self._logits.value = pair.loss.reads == "logits"
        self._target.show(format_shape(pair.target.shape))
        self._output.show(format_shape(pair.output.shape))
        titles = [title for title, _ in ways_out(pair)]
        for button, title in zip(self._ways, [*titles, *[""] * WAYS], strict=False):
            button.description, button.layout.display = title, None if title else "none"

    def _draw(self, scene: Scene) -> None:
        draw_loss(scene, self._pair, self._substitution())

    def _substitution(self) -> str:
        """Says so if the framework's loss is not the one that was chosen."""
        shown, chosen, dialect = self._pair.loss, self._chosen, self._pair.dialect
        if shown.name != chosen.name:
            missing = f"`{chosen.spelling(dialect)}`"
        elif shown.reads != chosen.reads:
            missing = "`from_logits` for this loss"
        else:
            return ""
        return f"{dialect.display_name} has no {missing}, so this shows its `{shown.spelling(dialect)}`."
