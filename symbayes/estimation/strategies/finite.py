"""An unknown with a finite range: compare the values."""

from itertools import combinations
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.equality import canonical
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, essential, holds, sign
from symbayes.derivation.step import Step
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.needs import weakest
from symbayes.estimation.region import furthest
from symbayes.estimation.setting import Decline
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, Node, equal


class _Candidate(NamedTuple):
    value: Expr
    score: Expr
    slacks: list[Expr]  # the likelihood is positive there when none of these is negative


def compare_values(line: Line) -> Peak:
    if line.values is None:
        raise Decline
    needs, setting = line.needs, line.setting
    candidates = [each for value in line.values if (each := _candidate(line, setting.numbers_in(value)))]
    if not candidates:
        reason = say("The {} is 0 at every value of {}.", line.setting.objective, line.node)
        return Peak(line.values[0], (Step(reason),), Ties("{}", line.values))
    if all(each.slacks for each in candidates):
        needs(furthest(1, [furthest(-1, each.slacks) for each in candidates]), ">=")
    reference = min(candidates, key=lambda each: len(each.slacks))
    steps = tuple(_scoring(line, reference, each) for each in candidates if each is not reference)
    reason = say("{} has finitely many values, so compare {} at each of them.", line.node, line.name)
    opening = (
        Step(reason, steps=steps)
        if len(steps) > 1
        else Step(reason, *((steps[0].claim, steps[0].conditions) if steps else ()))
    )
    gaps = {
        (a.value, b.value): essential(canonical(a.score - b.score, needs.closed), needs.closed)
        for a, b in combinations(candidates, 2)
    }
    if not all(map(needs.of_data, (*gaps.values(), *(slack for each in candidates for slack in each.slacks)))):
        raise Decline
    gaps |= {(b, a): -gap for (a, b), gap in gaps.items()}
    if all(gap.is_number for gap in gaps.values()) and not any(each.slacks for each in candidates):
        beaten = {a for (a, _), gap in gaps.items() if sign(gap, needs.closed).negative}
        best = tuple(each.value for each in candidates if each.value not in beaten)
        return Peak(best[0], (opening,), Ties("{}", best) if len(best) > 1 else None)
    value = candidates[-1].value
    for place in reversed(range(len(candidates) - 1)):
        candidate = candidates[place]
        tests = [_stated(line, slack, ">=") for slack in candidate.slacks]
        later = candidates[place + 1 :]
        sure = weakest(
            [Fact(gaps[candidate.value, rival.value], ">") for rival in later if not rival.slacks], needs.closed
        )
        for rival in later:
            gap = gaps[candidate.value, rival.value]
            if not rival.slacks and Fact(gap, ">") not in sure:
                continue
            if gap == 0 and (both := [*candidate.slacks, *rival.slacks]):  # they tie unless one is impossible
                needs(-furthest(-1, both))
                continue
            needs(gap, "!=")
            if not sign(gap, needs.closed).positive:
                ways = [_stated(line, -slack, ">") for slack in rival.slacks]
                ways += [] if ways and sign(gap, needs.closed).nonpositive else [_stated(line, gap, ">")]
                tests.append(_joined("or", ways))
        value = setting.either(candidate.value, _joined("and", tests), value) if tests else candidate.value
    return Peak(value, (opening,))


def _candidate(line: Line, value: Expr) -> _Candidate | None:
    """None where the likelihood is certainly 0."""
    setting, givens = line.setting, line.needs.closed
    tests = [Fact(line.at(value, fact.expr), fact.op) for fact in line.constraints]
    terms = []
    for core, coefficient in linear_parts(line.objective, line.unknown.__eq__, powers=False).items():
        if isinstance(core, sympy.log) and line.at(value, core.args[0]) == 0:
            line.needs(coefficient, ">=")
            tests.append(Fact(-coefficient, ">="))  # 0^0 is 1
        else:
            terms.append(coefficient * line.at(value, core))
    slacks = []
    for test in tests:
        slack = setting.numbers_in(setting.extreme("min", test.expr, givens))
        verdict = holds(Fact(slack, test.op), givens)
        if verdict is False:
            return None
        if verdict is None and test.op == ">=":
            slacks.append(slack)
        elif verdict is None:
            line.needs(slack, test.op)
    score = setting.numbers_in(sympy.Add(*terms))
    if score.has(sympy.zoo, sympy.nan):
        raise Decline
    return _Candidate(value, score, list(dict.fromkeys(slacks)))


def _scoring(line: Line, first: _Candidate, other: _Candidate) -> Step:
    at_first, at_other = (line.label_at(line.show(each.value)) for each in (first, other))
    gap = sympy.expand_mul(canonical(other.score - first.score, line.needs.closed))
    where = tuple(_stated(line, slack, ">=") for slack in (*first.slacks, *other.slacks))
    reason = say("At {}:", equal(line.node, line.show(other.value)))
    return Step(reason, equal(at_other - at_first, line.show(gap)), where)


def _stated(line: Line, expr: Expr, op: str) -> Node:
    return line.setting.state(Fact(expr, op), line.needs.closed)


def _joined(op: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Logic(op, tuple(parts))
