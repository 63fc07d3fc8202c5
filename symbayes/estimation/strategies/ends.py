"""What any formula, unlike a likelihood, often does: run away at an end of its range, or turn several times."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.derivatives import NotSmooth
from symbayes.algebra.derivatives import derivative as differentiated
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.roots import branches, domain_of
from symbayes.algebra.signs import Fact, holds, sign
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import Candidate, best_of, candidate_at
from symbayes.estimation.context import Decline
from symbayes.estimation.derivative import derivative_of, differentiating, summed_derivative
from symbayes.estimation.transforms import INFINITE
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import INFINITY, Limit, Rel, equal

_TRIED = tuple(map(sympy.Rational, ("1", "-1", "1/2", "0", "2")))  # at which another unknown may be held
_MOST_HELD = 3


def runaway(problem: UnivariateProblem) -> Maximiser:
    """The objective tends to infinity at an end, with any other unknowns held at allowed values."""
    if problem.values is not None:
        raise Decline
    for held, side in product(_allowed_points(problem), (1, -1)):
        end, *more = (bound.value.xreplace(held) for bound in problem.interval.towards(side))
        if more or (problem.integer and end not in INFINITE) or not (end in INFINITE or _has_room(problem, held)):
            continue
        if _limit(problem, end, side, held) == sympy.oo:
            values = {unknown: problem.show(value) for unknown, value in held.items()}
            where = listed(equal(problem.context.nodes[unknown], value) for unknown, value in values.items())
            approach = say("{} tends to {}{}", problem.node, problem.show(end), say(" with {}", where) if held else "")
            limit = _towards(problem, end, side)
            claim = equal(Limit(problem.context.put(limit.of, values), problem.node, limit.to, limit.side), INFINITY)
            reason = say("The {} grows without bound as {}.", problem.context.objective, approach)
            return Maximiser(None, (Step(say("See what happens as {}.", approach), claim),), reason=reason)
    degree, lead = _leading_power(problem, problem.objective)
    if problem.others or problem.interval.lows or problem.interval.highs or degree < 0 or degree % 2:
        raise Decline
    problem.conditions.require(lead, "!=")
    reason = say(
        "The {} has a leading power that is odd, so it grows without bound at one end.", problem.context.objective
    )
    return Maximiser(None, (), reason=reason)


def _allowed_points(problem: UnivariateProblem) -> Iterator[dict[Expr, Expr]]:
    others = [each for each in problem.conditions.unknowns if each in problem.others]
    is_listed = any(isinstance(fact, Rel) and fact.ops == ("in",) for fact in problem.context.model.assumed)
    facts = [fact for fact in problem.constraints if not problem.involves(fact.expr)]
    facts += (each for each in domain_of(problem.objective) if not problem.involves(each.expr))
    for values in () if len(others) > _MOST_HELD or (others and is_listed) else product(_TRIED, repeat=len(others)):
        held = dict(zip(others, values, strict=True))
        own = (Fact(fact.expr.xreplace(held), fact.op) for fact in facts if symbols_of(fact.expr) & problem.others)
        if all(holds(fact, problem.conditions.closed) for fact in own):
            yield held


def _has_room(problem: UnivariateProblem, held: dict[Expr, Expr]) -> bool:
    return all(
        holds(Fact(each.expr.xreplace(held), ">"), problem.conditions.closed) for each in problem.interval.room()
    )


def _towards(problem: UnivariateProblem, end: Expr, side: int) -> Limit:
    return Limit(problem.label, problem.node, problem.show(end), "" if end in INFINITE else "-" if side > 0 else "+")


def _limit(problem: UnivariateProblem, end: Expr, side: int, held: dict[Expr, Expr]) -> Expr | None:
    """Of the terms in the unknown, if it can be found."""
    u, objective = problem.unknown, problem.objective.xreplace(held)
    degree, lead = _leading_power(problem, objective) if end in INFINITE else (-1, sympy.S.Zero)
    if degree >= 0 and (known := sign(lead, problem.conditions.closed)).nonzero and known.side:
        return known.side * side ** (degree + 1) * sympy.oo
    is_tame = all(isinstance(each, sympy.exp | sympy.log | sympy.Abs) for each in objective.atoms(sympy.Function))
    constants = (symbols_of(objective) | symbols_of(end)) - {u}
    if not is_tame or not all(type(each) is sympy.Symbol for each in constants) or objective.has(sympy.zoo, sympy.nan):
        return None
    if any(symbols_of(each.exp) & constants and not each.exp.has(u) for each in objective.atoms(sympy.Pow)):
        return None
    sides = {each: sign(each, problem.conditions.closed) for each in constants}
    signed = {
        each: known.side * sympy.Dummy(positive=True) for each, known in sides.items() if known.nonzero and known.side
    }
    if signed.keys() != constants or (constants and end not in (*INFINITE, 0)):
        return None
    t = sympy.Dummy(positive=True)
    near = objective.xreplace({u: side * t if end in INFINITE else end - side / t}).xreplace(signed)
    with suppress(NotImplementedError, ValueError, sympy.PoleError):
        found = sympy.limit(near, t, sympy.oo)
        return found if found in INFINITE or (found.is_number and found.is_real) else None
    return None


def _leading_power(problem: UnivariateProblem, objective: Expr) -> tuple[int, Expr]:
    """The degree and the leading coefficient of the derivative. The degree is negative unless it has such a term."""
    u = problem.unknown
    with suppress(NotSmooth):
        slope = problem.context.numbers_in(summed_derivative(objective, u, problem.conditions.inside)[1])
        parts = linear_parts(sympy.expand(slope), u.__eq__)
        powers = {(u, sympy.S.Zero) if core == 1 else core.as_base_exp(): value for core, value in parts.items()}
        if powers and all(base == u and exponent.is_Integer for base, exponent in powers):
            degree = max(exponent for _, exponent in powers)
            return int(degree), powers[u, degree]
    return -1, sympy.S.Zero


def critical_points(problem: UnivariateProblem) -> Maximiser:
    """Compares the objective wherever its derivative is zero, and at or towards each end."""
    if problem.integer or problem.others or any(len(problem.interval.towards(side)) > 1 for side in (-1, 1)):
        raise Decline
    derivative, conditions, u = derivative_of(problem), problem.conditions, problem.unknown
    # A factor of even power is not among those that decide the sign, and makes no turn.
    turns = _zeros(problem, derivative.deciding) if problem.involves(derivative.deciding) else None
    if turns is None:
        raise Decline
    second = differentiated(derivative.summed, u)
    turns = [each for each in turns if each.is_number or not sign(problem.at(each, second), conditions.closed).positive]
    ends = {side: problem.interval.towards(side)[0] for side in (-1, 1)}
    reached = [end for end, closed in ends.values() if closed and not problem.singular_at(end)]
    limits: dict[int, Expr] = {}
    for side in (side for side, (end, _) in ends.items() if end not in reached):
        if (limit := _limit(problem, ends[side].value, side, {})) is None or limit == sympy.oo:
            raise Decline
        limits[side] = limit
    own = [fact for fact in problem.constraints if problem.involves(fact.expr) and fact not in problem.interval.loose]
    tried = (candidate_at({u: each}, problem.objective, own, conditions) for each in dict.fromkeys((*turns, *reached)))
    if not (candidates := list(filter(None, tried))):
        raise Decline
    steps = [*differentiating(problem, derivative), _comparing(problem, candidates, limits)]
    side = max(limits, key=limits.__getitem__, default=0)
    if side and limits[side] != -sympy.oo:
        leads = [sign(each.score - limits[side], conditions.closed) for each in candidates]
        if not any(lead.positive and not each.slacks for lead, each in zip(leads, candidates, strict=True)):
            if ends[side].closed or not all(lead.negative for lead in leads):
                raise Decline
            why = "The {} rises towards a value that it never reaches, as {} tends to {}."
            reason = say(why, problem.context.objective, problem.node, problem.show(ends[side].value))
            return Maximiser(None, tuple(steps), reason=reason)
    best = tuple(point[u] for point in best_of(candidates, conditions))
    if best[1:]:
        return Maximiser(best[0], tuple(steps), Ties("{}", tuple(sorted(best, key=sympy.default_sort_key))))
    return Maximiser(best[0], (*steps, problem.best(say("Take the highest."), best[0])))


def _zeros(problem: UnivariateProblem, deciding: Expr) -> list[Expr] | None:
    """Every real zero, and perhaps some other points."""
    conditions, zeros = problem.conditions, []
    if deciding.has(sympy.sin, sympy.cos, sympy.tan):
        return None
    for factor in filter(problem.involves, sympy.Mul.make_args(deciding)):
        if (found := branches(factor, sympy.S.Zero, problem.unknown, conditions.inside)) is None:
            return None
        for root, needs in found:
            if root.is_number:
                if root.is_real is None:
                    return None
                zeros += [root] * root.is_real
            elif not any(holds(Fact(-each.lhs, ">"), conditions.closed) for each in needs):
                for fact in (*(Fact(each.lhs, ">") for each in needs), *domain_of(root)):
                    conditions.require(fact.expr, fact.op)
                zeros.append(root)
    return zeros


def _comparing(problem: UnivariateProblem, candidates: list[Candidate], limits: dict[int, Expr]) -> Step:
    context, u = problem.context, problem.unknown
    reason = say(
        "A maximum lies where the derivative changes sign, or at an end of the range. Compare {} there.", problem.name
    )
    rest = factored(sympy.expand(context.convert(problem.label.meaning) - problem.objective))  # its constant terms
    if problem.involves(rest):
        return Step(say("{} The points are {}.", reason, listed(problem.show(each.point[u]) for each in candidates)))
    steps = []
    for point, _, slacks in candidates:
        at, value = problem.show(point[u]), problem.show(sympy.expand(problem.at(point[u]) + rest))
        where = tuple(context.state(Fact(slack, ">="), problem.conditions.closed) for slack in slacks)
        steps.append(Step(say("At {}:", equal(problem.node, at)), equal(problem.label_at(at), value), where))
    for side, limit in limits.items():
        towards = _towards(problem, problem.interval.end(side), side)
        value = problem.show(limit if limit in INFINITE else limit + rest)
        steps.append(Step(say("Towards {}:", towards.to), equal(towards, value)))
    return Step(reason, steps=tuple(steps))
