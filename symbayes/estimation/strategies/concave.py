"""The objective is strictly concave, so a zero of its derivative is the maximum, however it was found."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.derivatives import derivative as differentiated
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.roots import domain_of, roots
from symbayes.algebra.signs import sign
from symbayes.algebra.textbook import tidy
from symbayes.estimation.context import Decline
from symbayes.estimation.derivative import derivative_of, turning_at
from symbayes.estimation.transforms import INFINITE
from symbayes.estimation.univariate import Maximiser, UnivariateProblem
from symbayes.syntax.prose import say


def stationary_point(problem: UnivariateProblem) -> Maximiser:
    if problem.integer:
        raise Decline
    derivative, conditions, u = derivative_of(problem), problem.conditions, problem.unknown
    slope = _with_fractions_merged(derivative.summed)
    derivative, second = replace(derivative, summed=slope), differentiated(slope, u)
    if not (sign(second, conditions.inside).negative or sign(factored(second), conditions.inside).negative):
        raise Decline
    for root, is_exact in _candidates(problem, derivative.summed):
        if root.has(sympy.I, sympy.zoo, sympy.nan):
            continue
        if is_exact or provably_equal(problem.at(root, derivative.summed), sympy.S.Zero, conditions.closed):
            root = tidy(root, conditions.closed)
            for fact in domain_of(root):
                conditions.require(fact.expr, fact.op)
            for side in (-1, 1):
                for bound in (each for each in problem.interval.towards(side) if each.value not in INFINITE):
                    conditions.require(factored(side * (bound.value - root)))
            steps = turning_at(problem, derivative, root, say("Set it to zero and solve."))
            return Maximiser(root, steps, single_hill=True)
    raise Decline


def _with_fractions_merged(slope: Expr) -> Expr:
    """The slope of (1 − p) log(1 − p) comes with 1/(1 − p) − p/(1 − p), which is 1."""
    terms = sympy.Add.make_args(slope)
    fractions = sum_of(*(term for term in terms if not any(each.free_symbols for each in term.atoms(sympy.log))))
    return min(slope, slope - fractions + factored(fractions), key=size)


def _candidates(problem: UnivariateProblem, slope: Expr) -> Iterator[tuple[Expr, bool]]:
    """Each with whether it is sure to be a zero if it lies inside the range. Squaring may bring in others."""
    u, facts = problem.unknown, problem.conditions.inside
    parts = linear_parts(slope, u.__eq__, powers=False)
    constant = parts.pop(sympy.S.One, sympy.S.Zero)
    if parts and all(isinstance(core, sympy.log) for core in parts):
        unit = next(iter(parts.values()))
        powers = {core.args[0]: factored(weight / unit) for core, weight in parts.items()}
        top, bottom = (product_of(*(base for base, power in powers.items() if power == way)) for way in (1, -1))
        gap = linear_parts(sympy.expand(top - (level := sympy.Dummy(positive=True)) * bottom), u.__eq__)
        if set(powers.values()) <= {1, -1} and u in gap and gap.keys() <= {1, u}:
            root = factored(-gap.get(sympy.S.One, sympy.S.Zero) / gap[u])
            yield root.xreplace({level: sympy.exp(sympy.expand(-constant / unit))}), True
        return
    radicals = {
        each.base for each in slope.atoms(sympy.Pow) if each.exp.is_Rational and each.exp.q == 2 and each.has(u)
    }
    if len(radicals) == 1:
        (base,), r = radicals, sympy.Dummy(positive=True)
        opened = slope.replace(lambda each: each.is_Pow and each.base == base, lambda each: r ** (2 * each.exp))
        terms = linear_parts(sympy.expand(sympy.together(opened).as_numer_denom()[0]), r.__eq__)
        if terms.keys() == {1, r}:
            slope = sympy.expand(terms[sympy.S.One] ** 2 - terms[r] ** 2 * base)
    yield from ((root, False) for root in roots(slope, sympy.S.Zero, u, facts) or ())
