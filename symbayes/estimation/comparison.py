"""The best of finitely many points, as a formula that chooses between them."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import sympy

from symbayes.algebra.bridge import Expr, opaque
from symbayes.algebra.derivatives import poles
from symbayes.algebra.equality import canonical
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, essential, holds, sign
from symbayes.algebra.sums import joined
from symbayes.derivation.conditions import weakest
from symbayes.estimation.context import Decline, NoFeasiblePoint
from symbayes.estimation.region import furthest
from symbayes.estimation.side_conditions import SideConditions
from symbayes.syntax.chances import both
from symbayes.syntax.tree import Choice, Logic, Node
from symbayes.syntax.walk import walk

Point: TypeAlias = dict[Expr, Expr]  # a value for each of some unknowns

_ROUNDING = sympy.Rational(1, 10**13)  # a statistic at an irrational point comes as a float


class Candidate(NamedTuple):
    point: Point
    score: Expr
    slacks: list[Expr]  # the point is allowed, and its likelihood positive, when none of these is negative


def candidate_at(
    point: Point, objective: Expr, constraints: Iterable[Fact], conditions: SideConditions
) -> Candidate | None:
    """None where the point certainly breaks a constraint, or the likelihood is certainly 0 there."""
    context, givens = conditions.context, conditions.closed
    tests = [Fact(fact.expr.xreplace(point), fact.op) for fact in constraints]
    terms = linear_parts(objective, point.__contains__, powers=False)
    of_zero = [core for core in terms if isinstance(core, sympy.log) and core.args[0].xreplace(point) == 0]
    weights = [terms.pop(core) for core in of_zero]
    tests += (Fact(-weight, ">=") for weight in weights)  # 0^0 is 1
    slacks = []
    for test in tests:
        slack = conditions.worst(test)
        verdict = False if slack.has(sympy.zoo, sympy.nan) else holds(Fact(slack, test.op), givens)
        if verdict is False:
            return None
        if verdict is None and test.op == ">=":
            slacks.append(slack)
        elif verdict is None:
            conditions.require(slack, test.op)
    for weight in weights:
        conditions.require(weight, ">=")
    for pole in () if slacks else (pole for core in terms for pole in poles(core)):
        side = sign(pole, conditions.inside).side
        conditions.require((side or 1) * pole.xreplace(point), ">" if side else "!=")
    score = context.numbers_in(joined(terms).xreplace(point))
    if score.has(sympy.zoo, sympy.nan):
        raise Decline
    if conditions.of_data(score) and not all(
        value.is_number or type(value) is sympy.Symbol for value in point.values()
    ):
        score = opaque(context.show(score))  # it is far longer once multiplied out
        if any(isinstance(part, Choice) for value in point.values() for part in walk(context.show(value))):
            raise Decline  # SymPy cannot hold a choice that turns on another
    return Candidate(point, score, list(dict.fromkeys(slacks)))


def best_of(candidates: Sequence[Candidate], conditions: SideConditions) -> list[Point]:
    """Every best point, where the scores are numbers. Otherwise one, whose values are choices that the data make."""
    if not candidates:
        raise NoFeasiblePoint
    if all(each.slacks for each in candidates):
        conditions.require(furthest(1, [furthest(-1, each.slacks) for each in candidates]), ">=")
    gaps = {
        (j, k): essential(canonical(first.score - second.score, conditions.closed), conditions.closed)
        for (j, first), (k, second) in combinations(enumerate(candidates), 2)
    }
    if not all(map(conditions.of_data, (*gaps.values(), *(slack for each in candidates for slack in each.slacks)))):
        raise Decline
    if all(gap.is_number for gap in gaps.values()) and not any(each.slacks for each in candidates):
        are_rounded = conditions.context.value_of and any(
            not v.is_Rational for each in candidates for v in each.point.values()
        )
        if are_rounded:
            margin = _ROUNDING * max(abs(each.score) for each in candidates)
            gaps = {
                (j, k): gap for (j, k), gap in gaps.items() if abs(candidates[j].score - candidates[k].score) > margin
            }
        beaten = {pair[side > 0] for pair, gap in gaps.items() if gap and (side := sign(gap, conditions.closed).side)}
        return [each.point for place, each in enumerate(candidates) if place not in beaten]
    best = candidates[-1].point
    for place, candidate in reversed(list(enumerate(candidates[:-1]))):
        rivals = [(candidates[k], gaps[place, k]) for k in range(place + 1, len(candidates))]
        tests = _wins_when(candidate, rivals, conditions)
        own = candidate.point
        best = {each: conditions.context.either(own[each], both(tests), best[each]) for each in own} if tests else own
    return [best]


def _wins_when(candidate: Candidate, rivals: list[tuple[Candidate, Expr]], conditions: SideConditions) -> list[Node]:
    """What makes it allowed, and better than each allowed rival. A rival comes with the candidate's lead over it."""

    def stated(expr: Expr, op: str) -> Node:
        return conditions.context.state(Fact(expr, op), conditions.closed)

    tests = [stated(slack, ">=") for slack in candidate.slacks]
    decisive = weakest([Fact(lead, ">") for rival, lead in rivals if not rival.slacks], conditions.closed)
    for rival, lead in rivals:
        if lead == 0 and (slacks := [*candidate.slacks, *rival.slacks]):  # they tie unless one is impossible
            conditions.require(-furthest(-1, slacks))
        elif rival.slacks or Fact(lead, ">") in decisive:
            conditions.require(lead, "!=")
            if not sign(lead, conditions.closed).positive:
                ways = [stated(-slack, ">") for slack in rival.slacks]
                ways += [] if ways and sign(lead, conditions.closed).nonpositive else [stated(lead, ">")]
                tests.append(Logic("or", tuple(ways)) if ways[1:] else ways[0])
    return tests
