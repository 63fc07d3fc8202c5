"""The family of a law that was derived. Its density is known to be proper, so its shape and support settle it."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.cases import Case, solved
from symbayes.algebra.factoring import factors, is_zero
from symbayes.algebra.integrals import tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, Kernel, kernel_of
from symbayes.algebra.integrals.terms import as_gammas
from symbayes.algebra.intervals import Range, inside, range_of, tightest
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import absolute, log_of, power_of
from symbayes.algebra.signs import Facts, sign, strict_sign
from symbayes.algebra.sums import joined
from symbayes.distributions.recognition import Match, recognise, student
from symbayes.model.families.construction import build_law, is_bare_square
from symbayes.syntax.tree import Call, Div, Keyword, Name, Node, call
from symbayes.syntax.walk import literal, names

_SLOTS = tuple(map(Name, ("_a", "_b", "_c")))
_LINE, _HALF_LINE = Range(-sympy.oo, sympy.oo), Range(ZERO, sympy.oo)


def family_of(cases: Sequence[Case], x: Expr, discrete: bool, facts: Facts) -> Match | None:
    """From the cases of a density or a mass function in x."""
    first, *others = (each for each in cases if each.value != 0)
    if others:
        return None if discrete or others[1:] else _laplace(first, others[0], x, facts)
    if not all(fact.expr.has(x) for fact in first.conditions):
        return None
    where = range_of(Name(x.name), (from_sympy(solved(fact, (x,))) for fact in first.conditions), facts, discrete)
    if where.restriction != 1:
        return None
    known = recognise(first.value, x, where, discrete, facts)
    if known and not known.truncated:
        return known
    if known and known.family.name == "Normal" and known.values[0] == 0 and where == _HALF_LINE:
        return _match("HalfNormal", var=known.values[1])
    return next((_of_counts if discrete else _of_shape)(first.value, x, where, facts), None)


def family_of_table(masses: Mapping[Expr, Expr], facts: Facts) -> Match | None:
    values = list(masses)
    low, size = values[0], len(values) - 1
    if not size or not low.is_Integer or values != [low + k for k in range(size + 1)]:
        return None
    if values != [0, 1] and len({*masses.values()}) == 1:
        return _match("DiscreteUniform", low, values[-1])
    p = tidy(joined(dict(masses)) / size, facts)
    is_binomial = low == 0 and all(
        is_zero(mass - sympy.binomial(size, k) * p**k * (1 - p) ** (size - k)) for k, mass in masses.items()
    )
    return _match("Binomial", sympy.S(size), p) if is_binomial else None


def specialised(family: Call) -> Call:
    """Under the name of the special case that it is, if it is one."""
    law = build_law(family, (Name("_x"),))
    slots = law.parameters
    numbers = [literal(each) for each in slots.values()]
    match family.name, list(slots), numbers:
        case "Gamma", ["shape", "rate"], [1, rate] if rate != Fraction(1, 2):
            match slots["rate"]:
                case Div(top, scale) if literal(top) == 1 and rate is None:
                    return Call("Exponential", (Keyword("scale", scale),))
            return Call("Exponential", (slots["rate"],))
        case "Gamma", ["shape", "rate"], [shape, rate] if rate == Fraction(1, 2) and (
            shape is None or (2 * shape).denominator == 1
        ):
            return Call("ChiSquared", (from_sympy(sympy.expand(2 * to_sympy(slots["shape"])), names(family)),))
        case "Normal" | "LogNormal", ["mu", "var"], [_, variance] if variance == 1 or is_bare_square(slots["var"]):
            return Call(family.name, tuple(slots.values()))
        case "Beta", _, [1, 1]:
            return call("Uniform", 0, 1)
        case "Binomial", _, [1, _]:
            return Call("Bernoulli", (slots["p"],))
    return family


def _match(name: str, *values: Expr, **named: Expr) -> Match:
    slots = _SLOTS[: len(values) + len(named)]
    args: tuple[Node, ...] = (*slots[: len(values)], *map(Keyword, named, slots[len(values) :]))
    return Match(Call(name, args), slots, (*values, *named.values()), "")


def _of_shape(density: Expr, x: Expr, where: Range, facts: Facts) -> Iterator[Match]:
    if found := student(density, x, where, facts):
        freedom, location, scale = (tidy(each, facts) for each in (*found[:2], power_of(found[2], ONE / 2, facts)))
        if freedom == 1:
            yield _match("Cauchy", location, scale)
        yield (
            _match("StudentT", freedom)
            if (location, scale) == (0, 1)
            else _match("StudentT", freedom, loc=location, scale=scale)
        )
    kernel = kernel_of(density, x, inside(x, where, facts))
    if where == _HALF_LINE:
        yield from _on_half_line(kernel, facts)
    elif where == _LINE:
        yield from _on_line(kernel, facts)


def _on_half_line(kernel: Kernel, facts: Facts) -> Iterator[Match]:
    terms, shape = kernel.terms(kernel.exponent), kernel.degree + 1
    if (
        terms
        and not kernel.brackets
        and len(terms) == 1
        and is_zero(next(iter(terms)) - shape)
        and sign(shape, facts).positive
    ):
        scale = tidy(power_of(-next(iter(terms.values())), -1 / shape, facts), facts)
        yield _match("Rayleigh", scale / sympy.sqrt(2)) if shape == 2 else _match("Weibull", shape=shape, scale=scale)
    for base, power in kernel.brackets.items() if len(kernel.brackets) == 1 and not kernel.exponent else ():
        if (line := kernel.line(base)) and is_zero(line[1] * (-power - shape) - line[0] * shape):
            yield _match("F", sympy.expand(2 * shape), sympy.expand(-2 * (power + shape)))


def _on_line(kernel: Kernel, facts: Facts) -> Iterator[Match]:
    x, exponent = kernel.variable, dict(kernel.exponent)
    slope = exponent.pop(x, ZERO)

    def as_exponential(parts: Mapping[Expr, Expr]) -> tuple[Expr, Expr] | None:
        """(c, k) where the parts are one term, c·exp(k x)."""
        one = kernel_of(joined(dict(parts)), x, facts)
        return (
            (one.constant, one.exponent[x])
            if len(parts) == 1 and not one.powers and one.exponent.keys() == {x}
            else None
        )

    if (
        not kernel.powers
        and (found := as_exponential(exponent))
        and is_zero(found[1] - slope)
        and sign(slope, facts).negative
    ):
        yield _match("Gumbel", tidy(-log_of(-found[0], facts) / slope, facts), -1 / slope)
    for base, power in kernel.powers.items() if len(kernel.powers) == 1 and not exponent else ():
        parts = kernel.parts(base)
        constant, way = parts.pop(ONE, ZERO), strict_sign(slope, facts)
        if power == -2 and constant != 0 and way and (found := as_exponential(parts)) and is_zero(found[1] - slope):
            yield _match("Logistic", tidy(log_of(constant / found[0], facts) / slope, facts), way / slope)
    for core, rate in exponent.items() if len(exponent) == 1 and not kernel.powers and slope == 0 else ():
        if isinstance(core, sympy.Abs) and (line := kernel.line(core.args[0])):
            yield _match("Laplace", -line[0] / line[1], -1 / (rate * absolute(line[1], facts)))


def _laplace(left: Case, right: Case, x: Expr, facts: Facts) -> Match | None:
    """Two exponential tails that meet, and fall alike."""
    gaps = [fact.expr for each in (left, right) for fact in each.conditions]
    if len(left.conditions) != 1 or len(gaps) != 2 or gaps[0] != -gaps[1] or slope_of(gaps[1], x) != 1:
        return None
    centre, (rising, falling) = x - gaps[1], (kernel_of(each.value, x, facts) for each in (left, right))
    if any(each.powers or each.exponent.keys() != {x} for each in (rising, falling)):
        return None
    is_even = is_zero(rising.exponent[x] + falling.exponent[x])
    meets = tidy((left.value / right.value).xreplace({x: centre}), facts) == 1
    return _match("Laplace", centre, 1 / rising.exponent[x]) if is_even and meets else None


def _of_counts(mass: Expr, x: Expr, where: Range, facts: Facts) -> Iterator[Match]:
    """By the ratio of each mass to the one before."""
    if not where.is_bounded:
        return
    whole = as_gammas(mass, x)
    ratio = tidy(whole.xreplace({x: x + 1}) / whole, inside(x, where, facts, True))
    if ratio == 1:
        yield _match("DiscreteUniform", where.low, where.high)
    odds = tidy(ratio * (x + 1) / (where.high - x), facts)
    if where.low == 0 and not odds.has(x):
        yield _match("Binomial", where.high, tidy(odds / (1 + odds), facts))
    lines = [(factor, power) for factor, power in factors(ratio * (x + 1))[1] if slope_of(factor, x) in (1, -1)]
    tops = [x - factor * factor.diff(x) for factor, power in lines for _ in range(max(power, 0))]
    bottoms = [factor * factor.diff(x) - x for factor, power in lines if power == -1]
    if (
        len(tops) == 2
        and len(bottoms) == 1
        and is_zero(ratio * (x + 1) * (bottoms[0] + x) - (tops[0] - x) * (tops[1] - x))
    ):
        ends = tightest([ZERO, 1 - bottoms[0]], 1, facts), tightest(tops, -1, facts)
        if all(
            is_zero(a - b) or {*a.args} == {*b.args} != set()
            for a, b in zip(ends, (where.low, where.high), strict=True)
        ):
            draws, successes = sorted(tops, key=lambda each: (not bottoms[0].has(each), str(each)))
            yield _match("Hypergeometric", population=bottoms[0] + sum(tops) - 1, successes=successes, draws=draws)
