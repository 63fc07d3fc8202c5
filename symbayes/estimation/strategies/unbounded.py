"""The likelihood grows without bound at an end of the interval, so there is no maximum."""

from collections.abc import Iterator

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, at_index, symbols_of
from symbayes.algebra.derivatives import poles
from symbayes.algebra.factoring import factors
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, holds, sign
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.region import is_linear
from symbayes.estimation.univariate import Maximiser, UnivariateProblem
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import INFINITY, Limit, equal

_TRIED = (sympy.S.Half, sympy.Integer(2))  # for another unknown in a logarithm's coefficient


def logarithmic_pole(problem: UnivariateProblem) -> Maximiser:
    """A term c log(distance to the end) has c < 0, and the others stay finite."""
    problem.require_continuous()
    for side in () if problem.integer else (-1, 1):
        bounds = problem.interval.highs if side > 0 else problem.interval.lows
        if len(bounds) != 1 or not (zeros := set(problem.zeros_at(end := bounds[0].value))):
            continue
        weights = _weights(problem, zeros)
        for fixed in _choices(problem, weights):
            if all(sign(weight.xreplace(fixed), problem.conditions.inside).negative for weight in weights):
                for pole in set(problem.poles) - zeros:
                    problem.conditions.require(problem.at(end, pole), "!=")
                why = say("a logarithm with a negative coefficient tends to infinity and the other terms stay finite")
                return _no_maximum(problem, end, side, fixed, why)
    raise Decline


def _weights(problem: UnivariateProblem, zeros: set[Expr]) -> list[Expr]:
    """The coefficient of log(distance); a sum's stands apart, since any number of its terms may share the pole."""
    single: list[Expr] = []
    summed: list[Expr] = []
    for core, coefficient in linear_parts(problem.objective, problem.unknown.__eq__, powers=False).items():
        inner = core.body if isinstance(core, Aggregate) and core.op == "sum" else core
        if isinstance(inner, sympy.log) and inner.args[0] in zeros and is_linear(inner.args[0], [problem.unknown]):
            (single if inner is core else summed).append(coefficient)
        elif zeros & set(poles(core)) or not all(
            sign(part.exp, problem.conditions.inside).positive for part in core.atoms(sympy.Pow) if part.base in zeros
        ):
            raise Decline
    return [*summed, *([sum_of(*single)] if single else [])]


def _choices(problem: UnivariateProblem, weights: list[Expr]) -> Iterator[dict[Expr, Expr]]:
    """One direction of growth is enough, so another unknown may be held wherever that helps."""
    yield {}
    for other in problem.conditions.unknowns:
        if other in problem.others and any(other in symbols_of(weight) for weight in weights):
            yield from ({other: value} for value in _TRIED if _allowed(problem, other, value))


def _allowed(problem: UnivariateProblem, unknown: Expr, value: Expr) -> bool:
    facts = [fact for fact in problem.constraints if unknown in symbols_of(fact.expr)]
    strict = (Fact(fact.expr.xreplace({unknown: value}), fact.op.replace(">=", ">")) for fact in facts)
    return all(fact.expr.is_number and holds(fact, problem.conditions.closed) for fact in strict)


def mixture_spike(problem: UnivariateProblem) -> Maximiser:
    """One component sits on an observation and narrows, while another keeps the other observations possible."""
    parts = linear_parts(problem.objective, problem.unknown.__eq__, powers=False)
    over = next(iter(parts), None)
    if len(parts) != 1 or not isinstance(over, Aggregate) or not isinstance(over.body, sympy.log):
        raise Decline
    facts = problem.conditions.inside
    if problem.values or problem.integer or problem.interval.end(-1) != 0 or not sign(parts[over], facts).positive:
        raise Decline
    components = sympy.Add.make_args(over.body.args[0])
    if all(map(problem.involves, components)) or not all(sign(each, facts).positive for each in components):
        raise Decline
    for component in filter(problem.involves, components):
        first = at_index(component, over.index, over.args[2])
        for centre, place in _centres(problem, first):
            height = linear_parts(first.xreplace({centre: place}), problem.unknown.__eq__)
            base, power = next(iter(height)).as_base_exp()
            if len(height) == 1 and base == problem.unknown and power.is_negative:
                why = say("one component becomes a spike on the first observation, while another accounts for the rest")
                return _no_maximum(problem, sympy.S.Zero, -1, {centre: place}, why)
    raise Decline


def _centres(problem: UnivariateProblem, component: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The free unknowns that can make the component's exponent zero, each with the value that does."""
    for part in sympy.Mul.make_args(component):
        for factor, power in factors(part.exp)[1] if isinstance(part, sympy.exp) else ():
            factor = factor.args[0] if isinstance(factor, sympy.Abs) else factor
            for centre in symbols_of(factor) & problem.others:
                terms = linear_parts(factor, centre.__eq__)
                free = not any(centre in symbols_of(fact.expr) for fact in problem.constraints)
                if power > 0 and free and set(terms) == {1, centre} and terms[centre].is_Rational:
                    yield centre, -terms[sympy.S.One] / terms[centre]


def _no_maximum(problem: UnivariateProblem, end: Expr, side: int, fixed: dict[Expr, Expr], why: Prose) -> Maximiser:
    values = {unknown: problem.show(value) for unknown, value in fixed.items()}
    held = listed(equal(problem.context.nodes[unknown], value) for unknown, value in values.items())
    approach = say("{} approaches {}{}", problem.node, problem.show(end), say(" with {}", held) if fixed else "")
    limit = Limit(problem.context.put(problem.label, values), problem.node, problem.show(end), "-" if side > 0 else "+")
    step = Step(say("As {}, {}.", approach, why), equal(limit, INFINITY), problem.within)
    return Maximiser(
        None, (step,), reason=say("The {} grows without bound as {}.", problem.context.objective, approach)
    )
