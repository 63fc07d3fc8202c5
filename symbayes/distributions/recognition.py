"""Names a density by the shape of its kernel, held against the catalogue's own densities."""

from dataclasses import dataclass
from functools import cache

import sympy

from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Unworkable, shortest, tidy
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, kernel_of
from symbayes.algebra.integrals.terms import as_gammas
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign, strict_sign
from symbayes.model.families.construction import build_law
from symbayes.syntax.tree import Call, Keyword, Name, Node
from symbayes.syntax.walk import substitute

_X, _A, _B = map(Name, ("_x", "_a", "_b"))

# How each family that can be named is written, with the letters that its arguments go by.
_SPELLINGS = {
    Call("Normal", (_A, Keyword("var", _B))): "mv",
    Call("Gamma", (_A, Keyword("rate", _B))): "ab",
    Call("Beta", (_A, _B)): "ab",
    Call("InverseGamma", (_A, _B)): "ab",
    Call("Pareto", (Keyword("scale", _A), Keyword("shape", _B))): "ca",
    Call("LogNormal", (_A, Keyword("var", _B))): "mv",
    Call("Uniform", (_A, _B)): "ab",
    Call("Poisson", (_A,)): "r",
    Call("Geometric", (_A,)): "p",
    Call("NegativeBinomial", (_A, _B)): "rp",
}


@dataclass(frozen=True, slots=True)
class Match:
    family: Call  # with a placeholder in each slot
    slots: tuple[Node, ...]  # the placeholders
    values: tuple[Expr, ...]
    letters: str
    conditions: tuple[Fact, ...] = ()  # for the values to be in range
    truncated: bool = False  # the kernel is the family's, on part of its support

    def written(self, arguments: tuple[Node, ...]) -> Call:
        return self.family.map(lambda arg: substitute(arg, dict(zip(self.slots, arguments, strict=True))))


@dataclass(frozen=True, slots=True)
class _Pattern:
    kernel: Kernel
    range: Range
    discrete: bool
    slots: tuple[Node, ...]
    needs: tuple[Fact, ...]


def bernoulli(success: Expr) -> Match:
    return Match(Call("Bernoulli", (_A,)), (_A,), (success,), "p")


def recognise(density: Expr, x: Expr, where: Range, discrete: bool, facts: Facts) -> Match | None:
    """The family whose density is proportional to this one."""
    if where.restriction != 1 or where.values:
        return None
    own = to_sympy(_X)
    kernel = kernel_of(as_gammas(density, x).xreplace({x: own}), own, inside(own, where, facts, discrete))
    found = (_match(family, kernel, where, facts) for family in _SPELLINGS if _pattern(family).discrete == discrete)
    truncated = None
    for match in filter(None, found):
        if not match.truncated:
            return match
        truncated = truncated or match
    return truncated


def student(density: Expr, x: Expr, where: Range, facts: Facts) -> tuple[Expr, Expr, Expr] | None:
    """The degrees of freedom, location and squared scale, where the kernel is a power of one quadratic."""
    if where != Range(-sympy.oo, sympy.oo):
        return None
    kernel = kernel_of(density, x, facts)
    if kernel.exponent or len(kernel.powers) != 1:
        return None
    ((base, power),) = kernel.powers.items()
    terms = kernel.terms(kernel.parts(base))
    if not terms or terms.keys() - {0, 1} != {2}:
        return None
    freedom, location = -2 * power - 1, -terms.get(ONE, ZERO) / (2 * terms[TWO])
    least = shortest(tidy(terms.get(ZERO, ZERO) - terms[TWO] * location**2, facts))
    return freedom, tidy(location, facts), least / tidy(terms[TWO] * freedom, facts)


@cache
def _pattern(family: Call) -> _Pattern:
    law, x = build_law(family, (_X,)), to_sympy(_X)
    assert law.density is not None
    facts = Facts.of(law.ranges)
    where = range_of(_X, law.support, facts, law.discrete)
    kernel = kernel_of(as_gammas(to_sympy(law.density), x), x, inside(x, where, facts, law.discrete))
    needs = tuple(fact for each in law.ranges for fact in facts_in(each) if fact.op != "integer")
    return _Pattern(kernel, where, law.discrete, (_A, _B)[: len(family.args)], needs)


def _match(family: Call, kernel: Kernel, where: Range, facts: Facts) -> Match | None:
    pattern = _pattern(family)
    slots = [to_sympy(slot) for slot in pattern.slots]
    equations = _equations(pattern.kernel, kernel, set(slots))
    if equations is None:
        return None
    truncated = False
    for own, end in ((pattern.range.low, where.low), (pattern.range.high, where.high)):
        if own in slots and not end.is_infinite:
            equations.append((own, end))
        elif own != end:
            way = 1 if own == pattern.range.low else -1
            if end.is_infinite or not (own.is_infinite or holds(Fact(way * (end - own), ">="), facts)):
                return None
            truncated = True
    if (values := _solved(equations, slots, facts)) is None:
        return None
    needs = [Fact(fact.expr.xreplace(values), fact.op) for fact in pattern.needs]
    if any(holds(fact, facts) is False for fact in needs):
        return None
    conditions = tuple(fact for fact in needs if not holds(fact, facts))
    return Match(family, pattern.slots, tuple(values[s] for s in slots), _SPELLINGS[family], conditions, truncated)


def _equations(pattern: Kernel, kernel: Kernel, slots: set[Expr]) -> list[tuple[Expr, Expr]] | None:
    """What the slots must satisfy for the two to agree, power by power and term by term of the exponent."""
    # A normal law's mean may be 0, and a Poisson law's rate 1.
    may_vanish = len(pattern.exponent) > 1 or any(isinstance(base, sympy.gamma) for base in pattern.powers)
    optional = {kernel.variable} if may_vanish else set()
    if (
        kernel.exponent.keys() | optional != pattern.exponent.keys() | optional
        or kernel.exponent.keys() - pattern.exponent.keys()
    ):
        return None
    equations = [(own, kernel.exponent.get(core, ZERO)) for core, own in pattern.exponent.items()]
    powers = dict(kernel.powers)
    for base, own in pattern.powers.items():
        if not symbols_of(base) & slots:
            equations.append((own, powers.pop(base, ZERO)))
            continue
        twin = next((each for each, power in powers.items() if each.func == base.func and power == own), None)
        if twin is None or (offset := twin.args[0] - kernel.variable).has(kernel.variable):
            return None
        equations.append((base.args[0] - kernel.variable, offset))
        del powers[twin]
    return None if powers else equations


def _solved(equations: list[tuple[Expr, Expr]], slots: list[Expr], facts: Facts) -> dict[Expr, Expr] | None:
    values: dict[Expr, Expr] = {}
    for left, right in sorted(equations, key=lambda pair: len(symbols_of(pair[0]))):
        left = left.xreplace(values)
        open_slots = [slot for slot in slots if left.has(slot)]
        if not open_slots:
            if not is_zero(left - right):
                return None
        elif len(open_slots) == 1 and len(found := roots(left, right, open_slots[0], facts) or []) == 1:
            values[open_slots[0]] = shortest(tidy(found[0], facts))
    return values if len(values) == len(slots) else None


def by_generating_function(kernel: Kernel, facts: Facts) -> tuple[Match, Expr, int]:
    """The family of Y, a shift and a sign, such that shift + sign · Y has this moment generating function."""
    t, exponent = kernel.variable, kernel.exponent
    shift, others = exponent.get(t, ZERO), exponent.keys() - {t}

    def named(name: str, *values: Expr) -> Match:
        family = next((each for each in _SPELLINGS if each.name == name), Call(name, (_A, _B)))
        return Match(family, (_A, _B)[: len(values)], values, "")

    if not kernel.powers and others == {t**2}:
        return named("Normal", shift, 2 * exponent[t**2]), ZERO, 1
    if not kernel.powers and others == {sympy.exp(t)}:
        return named("Poisson", exponent[sympy.exp(t)]), shift, 1
    if len(kernel.powers) == 1 and not others:
        ((base, power),) = kernel.powers.items()
        parts, known = kernel.parts(base), sign(power, facts)
        if is_zero(constant := parts.get(ONE, ZERO)):
            raise Unworkable("symbayes cannot find the law of the sum")
        parts = {core: each / constant for core, each in parts.items()}
        if t in parts and known.negative and (way := strict_sign(-parts[t], facts)):
            return named("Gamma", -power, -way / parts[t]), shift, way
        if (odds := parts.get(sympy.exp(t))) is not None and known.nonnegative:
            return named("Binomial", power, factored(odds / (1 + odds))), shift, 1
        if odds is not None and known.negative:
            return named("NegativeBinomial", -power, factored(1 + odds)), shift, 1
    raise Unworkable("symbayes cannot find the law of the sum")
