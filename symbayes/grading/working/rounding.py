"""`≈` beside a formula whose own numbers were rounded, as in `P(A | B) ≈ 0.2/0.527`."""

from collections.abc import Callable

from symbayes.notation.evaluation.comparing import last_place
from symbayes.notation.tree import ZERO, Node, Num, Rel, add, call, node, relation
from symbayes.notation.walk import substitute, walk
from symbayes.steps.audit import Finding

_GROSS = 10  # times the error that rounding can explain


def with_rounded_inputs(claim: Node, check: Callable[[Node], Finding | None]) -> Finding | None:
    """Right if rounding those numbers explains the gap, wrong if it is far from doing so, and else for a person."""
    finding = check(claim)
    if finding is None or finding.fails or not isinstance(claim, Rel) or claim.ops != ("≈",):
        return finding
    left, right = claim.terms
    gap, slack = call("abs", left - right), _slack(left) + _slack(right)
    if slack == ZERO:
        return finding
    if (gross := check(relation(gap, "<=", _GROSS * slack))) and gross.fails:
        return check(relation(left, "=", right))
    return check(relation(gap, "<=", slack)) and Finding(claim, reason="its rounded numbers leave it in doubt")


def _decimals(side: Node) -> list[Num]:
    return list({part: None for part in walk(side) if isinstance(part, Num) and part.digits})


def _slack(side: Node) -> Node:
    """How far `side` moves when each of its decimals moves by half its last digit."""
    moves = (substitute(side, {each: node(each.value + last_place(each) / 2)}) - side for each in _decimals(side))
    return add(call("abs", move) for move in moves)
