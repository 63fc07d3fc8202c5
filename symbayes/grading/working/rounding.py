"""`≈` beside a formula whose own numbers were rounded, as in `P(A | B) ≈ 0.2/0.527`."""

from collections.abc import Callable, Collection, Iterable

from symbayes.syntax.evaluation.comparing import last_place
from symbayes.syntax.tree import Node, Num, Rel, add, call, node, relation
from symbayes.syntax.walk import substitute, walk
from symbayes.verify import Finding

_GROSS = 10  # times the error that rounding can explain
_FINE = 100  # a number of this many last places has three digits: too many to hide a slip


def with_rounded_inputs(claim: Node, shown: Collection[Num], check: Callable[[Node], Finding | None]) -> Finding | None:
    """Right if rounding those numbers explains the gap, wrong if it is far from doing so, and else for a person.

    A short number such as 0.2 explains nothing, unless the working has `shown` it to be rounded.
    """
    finding = check(claim)
    if finding is None or finding.fails or not isinstance(claim, Rel) or claim.ops != ("≈",):
        return finding
    left, right = claim.terms
    gap, every = call("abs", left - right), decimals(claim)
    if not every:
        return finding
    if (gross := check(relation(gap, "<=", _GROSS * _slack(claim, every)))) and gross.fails:
        return check(relation(left, "=", right))
    rounded = [each for each in every if each in shown or each.value >= _FINE * last_place(each)]
    doubt = Finding(claim, reason="its rounded numbers leave it in doubt")
    return check(relation(gap, "<=", _slack(claim, rounded))) and doubt


def decimals(formula: Node) -> list[Num]:
    return list({part: None for part in walk(formula) if isinstance(part, Num) and part.digits})


def _slack(link: Rel, rounded: Iterable[Num]) -> Node:
    """How far the sides move when each rounded number moves by half its last digit."""
    nudges: list[dict[Node, Node]] = [{each: node(each.value + last_place(each) / 2)} for each in rounded]
    moves = (substitute(side, nudge) - side for side in link.terms for nudge in nudges)
    return add(call("abs", move) for move in moves)
