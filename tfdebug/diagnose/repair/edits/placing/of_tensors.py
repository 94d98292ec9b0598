"""A tensor that was not copied, or was made in the wrong place."""

from __future__ import annotations

import ast

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import parameter_names
from tfdebug.diagnose.repair.edits.placing.stray import Cause, Stray, edit_of
from tfdebug.diagnose.repair.text import Change, Edit, is_value, tight, with_argument
from tfdebug.diagnose.walks import arguments, is_seen, last_to_change, tensor_arguments
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries import placement
from tfdebug.rules.devices import HOST


def _can_wrap(node: Node) -> bool:
    return is_value(node) and not node.scope.library


def _can_move(node: Node) -> bool:
    return isinstance(node.fact, Tensor) and node.fact.framework == placement.LIBRARY and _can_wrap(node)


def not_copied_back(case: Case) -> list[Cause]:
    """NumPy stops at the first argument on a GPU, and would stop at the next."""
    astray = [node for node in arguments(case.node) if any(map(_is_on_a_gpu, tensors_in(node.fact)))]
    changes = [Change(node, code) for node in astray if _can_wrap(node) and (code := _copied_back(node))]
    if not astray or len(changes) < len(astray):
        return []
    names = " and ".join(f"`{node.name}`" for node in astray)
    return [Cause(astray[0], "", Edit("move", f"copy {names} to main memory first.", changes))]


def _is_on_a_gpu(fact: Fact) -> bool:
    return isinstance(fact, Tensor) and fact.device not in (HOST, None)


def _copied_back(node: Node) -> str | None:
    fact = node.fact
    if isinstance(fact, Tensor):
        return placement.on_host(tight(node), fact)
    items = [fact.item] if isinstance(fact, Repeated) else fact
    if isinstance(items, list) and all(map(_is_on_a_gpu, items)):
        return placement.each_on_host(tight(node), items[0])
    return None


def left_in_numpy(stray: Stray) -> list[Cause]:
    other = next((node for node in tensor_arguments(stray.case.node) if stray.is_like_the_other(node.fact)), None)
    if not other or _is_written_into(stray):
        return []
    found = []
    for node in stray.arguments:
        if not isinstance(node.fact, Tensor) or node.fact.framework != "numpy" or not _can_wrap(node):
            return []
        array, devices = stray.names.spelling(node), (stray.device_code(node), repr(stray.other.device))
        text, meaning = (placement.from_numpy(array, other.fact.framework, device) for device in devices)
        edit = edit_of(node, f"copy `{node.name}` to the GPU.", text, meaning) if text else None
        made = last_to_change(node, lambda tensor: tensor.framework)
        found.append(Cause(made if is_seen(made) else node, f"`{node.name}` is a NumPy array, in main memory.", edit))
    return found


def made_on_the_host(stray: Stray) -> list[Cause]:
    """A function's own new tensors, and those that an op writes into, are best made where they are needed."""
    calls = (node for node in stray.history if node.op and node.call and node.link is Link.EXPRESSION)
    births = [node for node in dict.fromkeys(calls) if not tensor_arguments(node)]
    is_passed_in = any(isinstance(node.site, ast.arg) for node in stray.history)
    is_local = not is_passed_in and all(node.scope.caller or node.place == stray.case.node.place for node in births)
    if not is_local and not _is_written_into(stray):
        return []
    by_line: dict[object, Cause] = {}
    for birth in births:
        device = stray.device_code(birth)
        if not device or not _takes_a_device(birth):
            return []
        text, meaning = (with_argument(birth, f"device={code}") for code in (device, repr(stray.other.device)))
        edit = edit_of(birth, "make the tensor on the device that needs it.", text, meaning)
        sentence = f"`{birth.name}` makes its tensor on the CPU unless it is given a device."
        first = by_line.setdefault(birth.place, Cause(birth, sentence, edit))
        if first.edit and first.edit is not edit:  # as for the two states of an LSTM
            first.edit.changes = [*first.edit.changes, *edit.changes]
    return list(by_line.values())


def _takes_a_device(birth: Node) -> bool:
    keywords = {keyword.arg for keyword in birth.call.keywords} if birth.call else set()
    return is_seen(birth) and "device" in parameter_names(birth) and not keywords & {"device", "generator"}


def _is_written_into(stray: Stray) -> bool:
    node = stray.case.node
    is_in_place = isinstance(node.site, ast.AugAssign) or node.op == "setitem" or (node.op or "").endswith("_")
    return is_in_place and next(arguments(node)) in stray.arguments


def never_copied(stray: Stray) -> list[Cause]:
    """Data is moved where it goes into the model, or else at the op."""
    call = stray.calls[-1].site if stray.calls else None
    given = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
    passed = [node for node in stray.history if node.site in given and not node.scope.library]
    nodes = list(dict.fromkeys(passed or stray.arguments))
    if _is_written_into(stray) or not all(map(_can_move, nodes)):
        return []
    found = []
    for node in nodes:
        codes = stray.device_code(node), repr(stray.other.device)
        text, meaning = (placement.moved(tight(node), code) for code in codes)
        edit = edit_of(node, f"move `{node.name}` to the device of `{stray.other.name}`.", text, meaning)
        found.append(Cause(node, f"`{node.name}` is not moved to {stray.other.device} on its way here.", edit))
    return found
