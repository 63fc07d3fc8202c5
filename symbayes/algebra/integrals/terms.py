"""The standard series. A term is read as z^k times gamma functions of k, which covers factorials and brackets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy
from sympy import exp, gamma, oo

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.cdf import cdf
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals.kernel import ONE, ZERO, Kernel, exponential
from symbayes.algebra.integrals.shapes import is_count
from symbayes.algebra.integrals.worked import Standard
from symbayes.algebra.signs import Facts, is_integer, sign

MOST_TERMS = 2000  # that are added up one by one


@dataclass(frozen=True, slots=True)
class Term:
    """ratio^k · Π Γ(k + a) · Π Γ(b - k) / (Π Γ(k + c) · Π Γ(d - k))."""

    ratio: Expr
    a: tuple[Expr, ...] = ()
    b: tuple[Expr, ...] = ()
    c: tuple[Expr, ...] = ()
    d: tuple[Expr, ...] = ()

    def at(self, k: int) -> Expr:
        above = product_of(*(gamma(k + a) for a in self.a), *(gamma(b - k) for b in self.b))
        return self.ratio**k * above / product_of(*(gamma(k + c) for c in self.c), *(gamma(d - k) for d in self.d))

    def later(self, by: Expr) -> "Term":
        """The term at k + by, less the factor ratio^by."""
        a, c = (tuple(each + by for each in side) for side in (self.a, self.c))
        b, d = (tuple(each - by for each in side) for side in (self.b, self.d))
        return Term(self.ratio, a, b, c, d)

    def times(self, a: Expr, c: Expr) -> "Term":
        """This term times Γ(k + a)/Γ(k + c)."""
        above, below = [*self.a, a], [*self.c, c]
        for each in tuple(above):
            if each in below:
                above.remove(each)
                below.remove(each)
        return replace(self, a=tuple(above), c=tuple(below))


_Series = Callable[[Term, Expr, Expr, Facts], Standard | None]


def as_gammas(expr: Expr, k: Expr) -> Expr:
    def rewritten(part: Expr) -> Expr:
        if isinstance(part, sympy.factorial):
            return gamma(part.args[0] + 1)
        top, bottom = part.args
        return gamma(top + 1) / (gamma(bottom + 1) * gamma(top - bottom + 1))

    def halved(part: Expr) -> Expr:
        """Legendre's duplication formula."""
        half = part.args[0] / 2
        return 4**half * gamma(half) * gamma(half + ONE / 2) / (2 * sympy.sqrt(sympy.pi))

    expr = expr.replace(lambda part: isinstance(part, sympy.factorial | sympy.binomial) and part.has(k), rewritten)
    return expr.replace(lambda part: isinstance(part, gamma) and part.args[0].diff(k) == 2, halved)


def standard_series(kernel: Kernel, count: Expr, facts: Facts) -> Standard | None:
    """The sum of the kernel, without its constant, as its variable runs over 0..count."""
    k = kernel.variable
    if kernel.exponent.keys() - {k}:
        return None
    ratio = exponential(kernel.exponent.get(k, ZERO))
    slots: dict[tuple[bool, bool], list[Expr]] = {(up, top): [] for top in (True, False) for up in (True, False)}
    polynomial, divisors = ONE, []
    for base, power in kernel.powers.items():
        line = kernel.line(base.args[0] if isinstance(base, gamma) else base)
        if isinstance(base, gamma) and line and abs(line[1]) == 1 and power.is_Integer:
            slots[line[1] == 1, bool(power > 0)] += [line[0]] * abs(int(power))
        elif is_count(power) and base.is_polynomial(k):
            polynomial *= base**power
        elif line and power.is_Integer and not isinstance(base, gamma):
            polynomial /= line[1] ** -power
            divisors += [line[0] / line[1]] * -int(power)
        else:
            return None
    term = Term(ratio, *map(tuple, slots.values()))
    for offset in divisors:
        term = term.times(offset, offset + 1)
    if term == Term(ONE):
        return _power_sums(polynomial, k, count)
    if term == Term(ratio) and count != oo:
        return _geometric_sum(polynomial, k, ratio, count)
    whole = _by_falling_factorials(polynomial, k, term, count, facts, _whole_series)
    return whole or _by_falling_factorials(polynomial, k, term, count, facts, _partial_series)


def _power_sums(polynomial: Expr, k: Expr, count: Expr) -> Standard:
    name = "the sums of powers"
    if count == oo:
        return Standard(name, oo, converges=(-ONE,))
    pairs = sympy.Poly(polynomial, k).terms()
    value = sum(c * (sympy.bernoulli(m + 1, count + 1) - sympy.bernoulli(m + 1, ZERO)) / (m + 1) for (m,), c in pairs)
    return Standard(name, sympy.S(value))


def _geometric_sum(polynomial: Expr, k: Expr, ratio: Expr, count: Expr) -> Standard:
    """Each factor k in the term is z d/dz of the sum."""
    z = sympy.Dummy()
    value, current = ZERO, (1 - z ** (count + 1)) / (1 - z)
    for coefficient in reversed(sympy.Poly(polynomial, k).all_coeffs()):
        value, current = value + coefficient * current, z * current.diff(z)
    return Standard("the geometric series", value.xreplace({z: ratio}), nonzero=(1 - ratio,))


def _by_falling_factorials(
    polynomial: Expr, k: Expr, term: Term, count: Expr, facts: Facts, series: _Series
) -> Standard | None:
    """Writes the polynomial in falling factorials, each of which cancels into the factorial below the line."""
    whole = [c for c in term.c if c.is_Integer] or [c for c in term.c[:1] if series is _partial_series]
    if not whole:
        term, whole = replace(term, a=(*term.a, ONE), c=(*term.c, ONE)), [ONE]
    c = min(whole)
    found, remaining = [], sympy.Poly(polynomial, k)
    while not remaining.is_zero:
        remaining, coefficient = remaining.div(sympy.Poly(k + c - 1, k))
        if not coefficient.is_zero:
            if (part := series(term, c, count, facts)) is None:
                return None
            found.append(replace(part, value=coefficient.as_expr() * part.value))
        others = list(term.c)
        others.remove(c)
        c -= 1
        term = replace(term, c=(*others, c))
    converges = dict.fromkeys(each for part in found for each in part.converges)
    positive = dict.fromkeys(each for part in found for each in part.positive)
    return Standard(found[0].name, sum_of(*(part.value for part in found)), tuple(converges), tuple(positive))


def _whole_series(term: Term, c: Expr, count: Expr, facts: Facts) -> Standard | None:
    """Moves the index to where the factorial Γ(k + c) starts, and takes off the terms that this adds in front."""
    start = 1 - c
    moved = term.later(start)
    if -start > MOST_TERMS or (count != oo and not any(is_zero(d - 1 - count) for d in term.d)):
        return None
    front = range(max(0, -int(start)))
    match moved:
        case Term(z, (), (), (_,), ()):
            found = Standard("the exponential series", exp(z))
        case Term(z, (), (), (e, f), ()) if abs(e - f) == ONE / 2 and sign(z, facts).positive:
            root = sympy.sqrt(z)
            value = sympy.cosh(2 * root) if e * f < 1 else sympy.sinh(2 * root) / root
            found = Standard("the exponential series", value / sympy.sqrt(sympy.pi))
        case Term(z, (r,), (), (_,), ()) if r == 0 and front:
            found, front = Standard("the logarithmic series", -sympy.log(1 - z), _within_one(z, facts)), front[1:]
        case Term(z, (r,), (), (_,), ()) if not (r.is_Integer and r <= 0):
            name = "the geometric series" if term.a == (1,) else "the negative binomial series"
            found = Standard(name, gamma(r) / (1 - z) ** r, _within_one(z, facts))
        case Term(z, (), (), (_,), (d,)):
            found = Standard("the binomial theorem", (factored(1 + z) if d.is_Integer else 1 + z) ** (d - 1) / gamma(d))
        case Term(1, (a,), (b,), (_,), (d,)):
            value = gamma(a) * gamma(b - d + 1) * gamma(a + b) / (gamma(d) * gamma(a + b - d + 1))
            found = Standard("Vandermonde's identity", value, positive=(a, b - d + 1))
        case Term(1, (), (), (e, f), (d, g)):
            gap = e * f - 1
            value = gamma(d + g + gap - 1) / (gamma(d) * gamma(g) * gamma(d + gap) * gamma(g + gap))
            found = Standard("Vandermonde's identity", value, positive=(d + g + gap - 1,))
        case Term(1, (a, b), (), (e, f), ()):
            gap = e * f - a - b
            value = gamma(a) * gamma(b) * gamma(gap) / (gamma(gap + a) * gamma(gap + b))
            found = Standard("Gauss's hypergeometric sum", value, (gap,), (a, b))
        case _:
            return None
    return replace(found, value=term.ratio**start * (found.value - sum_of(*map(moved.at, front))))


def _partial_series(term: Term, c: Expr, count: Expr, facts: Facts) -> Standard | None:
    """Some of the masses of a Poisson, binomial or negative binomial law, from its value c - 1 on."""
    z = term.ratio
    positive: tuple[Expr, ...]
    if not is_integer(c, facts):
        return None
    match term.later(1 - c):
        case Term(_, (), (), (_,), ()):
            family, slots, whole, positive = "Poisson", {"rate": z}, exp(z), ()
        case Term(_, (), (), (_,), (d,)) if is_integer(d, facts):
            family, slots, positive = "Binomial", {"m": d - 1, "p": factored(z / (1 + z))}, (d,)
            whole = (1 - slots["p"]) ** (1 - d) / gamma(d)
        case Term(_, (r,), (), (_,), ()):
            family, slots, whole, positive = (
                "NegativeBinomial",
                {"r": r, "p": 1 - z},
                gamma(r) / (1 - z) ** r,
                (r, 1 - z),
            )
        case _:
            return None
    share = cdf(family, count if count == oo else count + c - 1, **slots) - cdf(family, c - 2, **slots)
    needed = (*positive, *[z] * (not sign(z, facts).nonnegative))
    return Standard("the distribution function of a count", z ** (1 - c) * whole * share, positive=needed)


def _within_one(z: Expr, facts: Facts) -> tuple[Expr, ...]:
    return (1 - z,) if sign(z, facts).nonnegative else (1 - z, 1 + z)
