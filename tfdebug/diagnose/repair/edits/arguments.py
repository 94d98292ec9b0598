"""What the edits of a call share."""

from __future__ import annotations

from tfdebug.core.violations import LossMisfit
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments
from tfdebug.diagnose.repair.text import (
    Change,
    with_argument,
    without_item,
)
from tfdebug.diagnose.walks import callee_name
from tfdebug.infer.graph import Node


def set_argument(call: Node, name: str, value: str) -> Change:
    given = named_arguments(call).get(name)
    return Change(given, value) if given else Change(call, with_argument(call, f"{name}={value}"))


def drop_argument(call: Node, name: str) -> Change | None:
    assert call.call
    given = named_arguments(call)[name].site
    keyword = next((keyword for keyword in call.call.keywords if keyword.arg == name), None)
    is_the_last = call.call.args[-1:] == [given]
    return Change(call, without_item(call, keyword or given)) if keyword or is_the_last else None


def name_of(call: Node) -> str:
    return f"`{callee_name(call).rpartition('.')[2]}`"


def is_asked_for(case: Case, name: str) -> bool:
    """Whether the rule that rejected the op named this as what would fit."""
    misfit = case.finding.violated(LossMisfit)
    cause = misfit.cause if misfit else case.finding.violation
    wanted = [misfit and misfit.fitting_loss, getattr(cause, "wanted", None)]
    return any(isinstance(word, str) and _letters(word) == _letters(name) for word in wanted)


def _letters(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("loss")
