"""The operand that should have been like the other: where it has been, and how code can name the other's device."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from tfdebug.core.facts import Device, Fact, Tensor
from tfdebug.core.report import Kind, Operand
from tfdebug.diagnose import models
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, variable
from tfdebug.diagnose.repair.text import Change, Edit
from tfdebug.diagnose.walks import ancestors, arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries import placement
from tfdebug.rules.devices import device_of, may_be_one


@dataclass
class Cause:
    node: Node
    sentence: str
    edit: Edit | None
    can_replay: bool = True
    """A replay does not follow what moving a model does to the layers inside it."""


def edit_of(node: Node, title: str, text: str, meaning: str | None = None) -> Edit:
    return Edit("move", title, [Change(node, text, meaning)])


class Stray:
    def __init__(self, case: Case, names: Names, operand: Operand, other: Operand) -> None:
        self.case, self.names, self.operand, self.other = case, names, operand, other
        self.of_devices = case.finding.kind is Kind.DEVICE_MISMATCH
        self.calls = models.model_calls(case)
        self.arguments = [node for node in arguments(case.node) if any(map(self._is_astray, tensors_in(node.fact)))]
        """Those that are or hold such a tensor. There are none if it is a layer's weight."""
        self.history = [node for given in self.arguments for node in ancestors(given, self._may_hold_it) if node.ran]

    def _is_astray(self, tensor: Tensor) -> bool:
        if self.of_devices:
            return tensor.rank > 0 and device_of(tensor) == self.operand.device
        return tensor.dtype == self.operand.dtype

    def _may_hold_it(self, node: Node) -> bool:
        return not all(map(self.is_like_the_other, tensors_in(node.fact)))

    def is_like_the_other(self, fact: Fact) -> bool:
        if not isinstance(fact, Tensor):
            return False
        return self._names_the_device(fact.device) if self.of_devices else fact.dtype == self.other.dtype

    def _names_the_device(self, fact: Fact) -> bool:
        name = fact.name if isinstance(fact, Device) else fact
        return isinstance(name, str) and may_be_one(name, self.other.device or "")

    def device_code(self, at: Node) -> str | None:
        """Code for the other's device that holds on any machine: the user's own name for it, or that of its holder."""
        scope = at.scope
        of_module = self._visible(at, scope.module_names)
        local = self._visible(at, scope.names) if scope.caller else of_module
        named = [name for name, fact in local + of_module if self._names_the_device(fact)]
        tensors = [placement.device_of_tensor(name) for name, fact in local if self.is_like_the_other(fact)]
        weights = [placement.device_of_model(name) for name in self._model_that_holds_the_other(at)]
        ways = tensors + named + weights if models.is_of_a_model(scope) else named + weights + tensors
        return ways[0] if ways else None

    def _model_that_holds_the_other(self, at: Node) -> list[str]:
        if self.other.node is not None or not self.calls:
            return []
        if models.is_of_a_model(at.scope):
            return [name] if (name := models.own_name(at.scope)) else []
        model = self.calls[-1].model
        is_at_hand = isinstance(model.site, ast.Name) and model.scope is at.scope and variable(at, model.name)
        return [model.name] if is_at_hand else []

    def _visible(self, at: Node, names: Iterable[str]) -> list[tuple[str, Fact]]:
        """Those that the op was computed from come first."""
        distance = self.case.distance
        values = [(name, value) for name in names if name[0] != "_" and (value := variable(at, name)) and value.ran]
        values.sort(key=lambda pair: distance.get(pair[1], len(distance)))
        return [(name, value.fact) for name, value in values if not value.scope.source.is_gone(value.site)]
