"""What the auditor reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from symbayes.derivation.result import Counterexample
from symbayes.derivation.step import Step
from symbayes.syntax.evaluation import Environment, Value, as_node
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Name, Node
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Breach:
    """A world in which a claim is false, and what its two sides come to there."""

    env: Environment
    left: Value
    right: Value
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """A claim that fails, or, with no `breach`, one that could not be checked for the `reason` given."""

    claim: Node
    breach: Breach | None = None
    reason: str = ""
    step: Step | None = None

    @property
    def fails(self) -> bool:
        return self.breach is not None

    @property
    def counterexample(self) -> Counterexample | None:
        if self.breach is None:
            return None
        known = self.breach.env.values
        shown = (name for name in names(self.claim) if not isinstance(known.get(name), Node | str | None))
        values = tuple((Name(name), as_node(known[name])) for name in shown)
        return Counterexample(values, as_node(self.breach.left), as_node(self.breach.right))

    def __str__(self) -> str:
        where = f"\n  in the step: {prose_text(self.step.reason)}" if self.step else ""
        if self.breach is None or (example := self.counterexample) is None:
            return f"could not be checked ({self.reason}): {plain(self.claim)}{where}"
        values = ", ".join(f"{plain(name)} = {plain(number)}" for name, number in example.values)
        sides = f"{plain(example.left)} against {plain(example.right)} {self.breach.remark}".strip()
        return f"fails: {plain(self.claim)}\n  {sides}{' at ' * bool(values)}{values}{where}"

    __repr__ = __str__


def gravest(findings: Iterable[Finding | None]) -> Finding | None:
    """The first that fails, or else the first that could not be checked."""
    unchecked = None
    for finding in filter(None, findings):
        if finding.fails:
            return finding
        unchecked = unchecked or finding
    return unchecked
