"""What the auditor reports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, Value, as_node
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Node
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Breach:
    """An environment in which a claim is false, and what its two sides come to there."""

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
    place: str = ""  # the result or step that makes the claim

    @property
    def fails(self) -> bool:
        return self.breach is not None

    @property
    def values(self) -> tuple[tuple[Node, Node], ...]:
        """Those of the claim's names where it fails."""
        known = self.breach.env.values if self.breach else {}
        shown = (name for name in names(self.claim) if not isinstance(known.get(name), Node | str | None))
        return tuple((Name(name), as_node(known[name])) for name in shown)

    def __str__(self) -> str:
        where = f"\n  in {self.place}" if self.place else ""
        if (breach := self.breach) is None:
            return f"could not be checked ({self.reason}): {plain(self.claim)}{where}"
        values = ", ".join(f"{plain(name)} = {plain(number)}" for name, number in self.values)
        sides = f"{plain(as_node(breach.left))} against {plain(as_node(breach.right))} {breach.remark}".strip()
        return f"fails: {plain(self.claim)}\n  {sides}{' at ' * bool(values)}{values}{where}"

    __repr__ = __str__


@contextmanager
def unless_undefined() -> Iterator[None]:
    """Passes over what has no value. What has one that cannot be computed still raises."""
    try:
        yield
    except Undefined as error:
        if isinstance(error, Unevaluable):
            raise


def gravest(findings: Iterable[Finding | None]) -> Finding | None:
    """The first that fails, or else the first that could not be checked."""
    unchecked = None
    for finding in filter(None, findings):
        if finding.fails:
            return finding
        unchecked = unchecked or finding
    return unchecked
