"""What a replay finds out, and the repair that this makes of an edit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfdebug.core.facts import Fact
from tfdebug.core.report import Finding
from tfdebug.diagnose.repair.text import Edit
from tfdebug.infer.graph import Node


@dataclass
class Outcome:
    """Of edits that mend the op at fault, and break nothing that worked."""

    facts: dict[Node, Fact]
    """Those that are different now."""
    certain: bool
    """No op without a rule lies between an edit and that op."""
    later: list[tuple[Node, Finding]] = field(default_factory=list)
    """What then goes wrong in the code that never ran."""

    passes_blindly: bool = False
    """A size that the op at fault got is no longer known."""
    leaves_turns_out: bool = False
    """The loop that failed goes on with tensors of other shapes."""
    accepted: list[Node] = field(default_factory=list)
    """The ops with no result to follow that took the new facts."""

    def now(self, node: Node) -> Fact:
        return self.facts.get(node, node.fact)

    def uncovers_a_fault_of(self, op: Node) -> bool:
        return any(node is op and finding.severity == "error" for node, finding in self.later)


@dataclass(eq=False, repr=False)
class Repair:
    edits: Sequence[Edit]
    outcome: Outcome
    features: dict[str, float]
    probability: float = 0.0
    effect: object = None
    """The same for repairs that do the same thing."""
    breaks_below: Node | None = None
    """The first step that it breaks in the cells below the one that failed."""

    @property
    def checked(self) -> bool:
        fails_further_on = self.outcome.later or self.breaks_below
        return self.outcome.certain and not fails_further_on and not self.outcome.leaves_turns_out
