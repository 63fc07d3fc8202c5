"""The derivative in one unknown, in factors, sorted by what is known of their signs."""

from dataclasses import dataclass
from functools import lru_cache

import sympy

from symbayes.algebra.arithmetic import product_of, raised_to, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, moves, symbols_of
from symbayes.algebra.derivatives import NotSmooth
from symbayes.algebra.derivatives import derivative as differentiated
from symbayes.algebra.factoring import factored, factors, squares_in
from symbayes.algebra.forms import without_means
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, essential, sign
from symbayes.algebra.sums import centred_total, collected, outside_sums, statistics_in, upright
from symbayes.algebra.textbook import as_fraction, tidy
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.univariate import UnivariateProblem
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Derivative, Logic, Node, Rel, equal, node, relation
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class FactoredDerivative:
    plain: Expr  # term by term
    summed: Expr  # with the unknown taken out of the sums, where it can be
    deciding: Expr  # has the sign of the derivative inside the interval
    denominators: tuple[tuple[Expr, int], ...]
    facts: Facts  # under which its factors' signs were worked out; they remember them

    @property
    def is_fraction(self) -> bool:
        """As it is written, where exp(−x) stands above the line."""
        return any(not isinstance(factor, sympy.exp) for factor, _ in self.denominators)


@lru_cache(maxsize=8)  # each strategy asks in turn
def summed_derivative(expr: Expr, unknown: Expr, facts: Facts) -> tuple[Expr, Expr]:
    """The derivative term by term, and again with the unknown taken out of its sums where that frees it."""
    plain = differentiated(expr, unknown)
    plain = sum_of(*(product_of(*_pieces(term)) for term in sympy.Add.make_args(plain)))
    plain = outside_sums(plain, {each: _constants_out(each) for each in statistics_in(plain) if each.op == "sum"})
    opened = {}
    for each in statistics_in(plain):
        if each.op == "sum" and unknown in symbols_of(each):
            for rewritten in (lambda body: body, factored):
                whole = centred_total(each.of(rewritten(each.body)), facts)
                if not any(unknown in symbols_of(part) for part in statistics_in(whole)):
                    opened[each] = whole
                    break
    return plain, outside_sums(plain, opened)


def _pieces(term: Expr) -> list[Expr]:
    """The factors, with the number and the sign that SymPy multiplied into a bracket taken out again."""
    return [piece for part in sympy.Mul.make_args(term) for piece in upright(part)]


def _constants_out(statistic: Aggregate) -> Expr:
    pieces = _pieces(statistic.body)
    moving = [piece for piece in pieces if moves(piece, statistic.index)]
    fixed = (piece for piece in pieces if piece not in moving)
    return product_of(*fixed, statistic.of(product_of(*moving)) if moving else statistic.size)


def derivative_of(problem: UnivariateProblem) -> FactoredDerivative:
    """Declines unless the objective is smooth. What makes the other factors' signs strict is a side condition."""
    problem.require_continuous()
    conditions = problem.conditions
    try:
        plain, summed = summed_derivative(problem.objective, problem.unknown, conditions.inside)
    except NotSmooth:
        raise Decline from None
    summed = problem.context.numbers_in(summed)
    in_sums = without_means(summed)
    scale, found = factors(in_sums, frozenset(each for each in squares_in(in_sums) if not problem.involves(each)))
    denominators = tuple((factor, -power) for factor, power in found if power < 0)
    if any(problem.involves(each) for each in statistics_in(summed)):
        known = sign(summed, conditions.inside)
        if known.nonzero and known.side:
            return FactoredDerivative(plain, summed, sympy.Integer(known.side), denominators, conditions.inside)
    # Factoring multiplies out a denominator such as 1 + (x - θ)², and its sign would be lost.
    inside = conditions.inside.plus(
        Fact(form, ">")
        for pole in filter(squares_in, problem.poles)
        for whole in [factored(problem.side(pole) * pole)]
        for form in dict.fromkeys((whole, essential(whole, conditions.inside)))
    )
    deciding = [sympy.Integer((scale.p > 0) - (scale.p < 0))]
    for factor, power in found:
        known = sign(factor, conditions.closed if conditions.of_data(factor) else inside)
        if factor.is_number and not known.side and power > 0:  # too near zero to tell from it
            return FactoredDerivative(plain, summed, sympy.S.Zero, denominators, inside)
        if not problem.involves(factor):
            if power > 0 and (known.side or power % 2 == 0):
                conditions.require(known.side * factor if known.side else factor, ">" if known.side else "!=")
        elif power < 0 and not known.nonzero:
            raise Decline
        elif not known.nonzero and (known.side or power % 2 == 0):
            _require_few_zeros(factor, problem)
        deciding.append(sympy.Integer(known.side) ** abs(power) if known.side else raised_to(factor, power % 2))
    return FactoredDerivative(plain, summed, product_of(*deciding), denominators, inside)


def _require_few_zeros(factor: Expr, problem: UnivariateProblem) -> None:
    """A polynomial with a coefficient that is not zero is zero at single points only."""
    parts = linear_parts(factor, problem.unknown.__eq__)
    if not all(core == 1 or core.as_base_exp()[0] == problem.unknown for core in parts):
        raise Decline
    if not any(sign(value, problem.conditions.closed).nonzero for value in parts.values()):
        problem.conditions.require(min(parts.values(), key=size), "!=")


def differentiating(problem: UnivariateProblem, derivative: FactoredDerivative) -> list[Step]:
    """The steps from the objective to its derivative in factors."""
    reason = (
        say("Differentiate with respect to {}.", problem.node)
        if len(problem.context.unknowns) > 1
        else say("Differentiate.")
    )
    first = problem.show(derivative.plain)
    steps = [Step(reason, equal(problem.derivative, first))]
    facts, whole = derivative.facts, without_means(derivative.summed)
    neat = as_fraction(whole, facts, squares_in(whole)) if derivative.denominators else tidy(whole, facts, keep=False)
    neat = collected(neat, problem.unknown.__eq__)
    is_worth_it = neat != derivative.plain and size(neat) <= 2 * size(derivative.plain) + 20
    if is_worth_it and (last := problem.context.show(neat, last=names(problem.node))) != first:
        over = "put over a common denominator" if derivative.is_fraction and derivative.plain.is_Add else ""
        over = over or ("factorise" if neat.is_Mul and derivative.plain.is_Add else "collect the terms")
        wording = (
            over.capitalize() if derivative.summed == derivative.plain else f"Take the sum term by term, and {over}"
        )
        steps.append(Step(say(f"{wording}."), equal(problem.derivative, last)))
    return steps


def turning_at(
    problem: UnivariateProblem, derivative: FactoredDerivative, root: Expr, solving: Prose, clamped: bool = False
) -> tuple[Step, ...]:
    """The steps to the one point at which the derivative passes from positive to negative."""
    unknown, at = problem.node, problem.show(root)
    if problem.others:
        scope = say("the maximum in {}, whatever the other unknowns are", unknown)
    elif clamped:
        scope = say("the maximum, if it is allowed")
    else:
        scope = say("the maximum in {}", unknown) if problem.is_profile else say("the global maximum")
    reason = say("The derivative is positive before this point and negative after it: this is {}.", scope)
    zero = Logic("iff", (equal(problem.derivative, 0), equal(unknown, at)))
    rising = Logic("iff", (relation(problem.derivative, ">", 0), relation(unknown, "<", at)))
    verdict = Step(reason, rising, problem.within, (unknown,))
    if curvature := _curvature(problem, derivative):
        reason = say("The second derivative is negative throughout, so this is {}.", scope)
        verdict = Step(reason, curvature, problem.within)
    return (*differentiating(problem, derivative), Step(solving, zero, problem.within, (unknown,)), verdict)


def _curvature(problem: UnivariateProblem, derivative: FactoredDerivative) -> Node | None:
    """The familiar check, where it is true throughout."""
    second = differentiated(derivative.summed, problem.unknown)
    signs = [sign(term, problem.conditions.inside) for term in sympy.Add.make_args(second)]
    if not (all(each.nonpositive for each in signs) and any(each.negative for each in signs)):
        return None
    return Rel((Derivative(problem.label, problem.node, 2), problem.show(second), node(0)), ("=", "<"))
