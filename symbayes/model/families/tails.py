"""`cdf(law, t)` and its complement, each to full relative accuracy however small it is.

Nearly every family's is an incomplete gamma or beta integral, which continued fractions give at any size of argument.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal, localcontext
from functools import lru_cache, partial
from typing import TypeAlias

from symbayes.limits import LIMITS
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import pieces, summed
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, real, value
from symbayes.syntax.evaluation.functions import FUNCTIONS
from symbayes.syntax.evaluation.numbers import ONE, ZERO, total
from symbayes.syntax.tree import Call, Keyword, Name, Node, call, node
from symbayes.syntax.walk import without_aliases

Tails: TypeAlias = tuple[Number, Number]  # P(X <= t) and P(X > t)

POINT = Name("point of the law")
_MOST_STEPS = 40_000  # of a continued fraction
_DECIMALS = Context(prec=MP.dps + 5, rounding=ROUND_HALF_EVEN, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_TINY, _SETTLED = Decimal("1e-1000"), Decimal("1e-49")


@lru_cache(maxsize=1024)
def law_in(written: Node) -> Law:
    """The law that is the first argument of `cdf` or `quantile`."""
    written = without_aliases(written)
    if not isinstance(written, Call) or written.name not in (*FAMILIES, "Categorical"):
        raise Unevaluable("cdf and quantile need a named family")
    return build_law(written, (POINT,))


def in_slots(family: str, slots: Iterable[str]) -> Call:
    """The family with each slot's own name in it."""
    return Call(family, tuple(Name(slot) if family == "Categorical" else Keyword(slot, Name(slot)) for slot in slots))


def as_phi(function: Call) -> Node:
    """The distribution function of a normal law, by Φ. That of any other stays as it is."""
    law, point = law_in(function.args[0]), function.args[1]
    if law.written.name != "Normal":
        return function
    mean, spread = _arguments(law)
    return call("Phi", (point - mean) / spread)


def tails(law: Law, point: Number, env: Environment) -> Tails:
    return tails_of(law, env)(point)


def tails_of(law: Law, env: Environment) -> Callable[[Number], Tails]:
    """For many points."""
    if law.density is None or not all(value(fact, env) for fact in law.ranges):
        raise Undefined("a law outside its range")
    return partial(_tails, law, law.density, pieces(POINT, law.support, env)[0], env)


def _tails(law: Law, density: Node, ends: tuple[Number, Number], env: Environment, point: Number) -> Tails:
    low, high = ends
    if law.discrete and not MP.isinf(real(point)):
        point = FUNCTIONS["floor"](point)
    if real(point) >= real(high):
        return ONE, ZERO
    if real(point) < real(low) or (real(point) == real(low) and not law.discrete):
        return ZERO, ONE
    if formula := _FORMULAS.get(law.written.name):
        return formula(real(point), *(real(value(each, env)) for each in _arguments(law)))
    LIMITS.require("cells", high - low, "A range has too many terms")

    def mass(k: Number) -> Number:
        return value(density, env.given({POINT.id: k}))

    return summed(mass, low, point), summed(mass, total((point, ONE)), high)


def _arguments(law: Law) -> Iterator[Node]:
    """In one form for each family: a spread is a standard deviation or a scale."""
    usual = {"df": node(1), "loc": node(0), "scale": node(1)} if law.written.name == "StudentT" else {}
    for slot, argument in {**usual, **law.parameters}.items():
        inverse = 1 / argument if slot in ("precision", "rate") and not law.discrete else argument
        yield call("sqrt", inverse) if slot in ("var", "precision") else inverse


def _continued(term: Callable[..., tuple[Decimal, Decimal]], *numbers: Number) -> Number:
    """1/(b0 + a1/(b1 + a2/(b2 + ...))), by Lentz's method. `term(k, *numbers)` is ak and bk.

    It is worked in decimals, whose arithmetic is many times quicker than mpmath's.
    """
    with localcontext(_DECIMALS) as context:
        decimals = [context.create_decimal(MP.nstr(each, context.prec)) for each in numbers]
        below = result = 1 / (term(0, *decimals)[1] or _TINY)
        above = Decimal("inf")
        for k in range(1, _MOST_STEPS):
            a, b = term(k, *decimals)
            below, above = 1 / ((b + a * below) or _TINY), (b + a / above) or _TINY
            result *= below * above
            if abs(below * above - 1) < _SETTLED:
                return MP.mpf(str(result))
    raise Unevaluable("a distribution function that could not be computed accurately")


def _gamma(x: Number, a: Number) -> Tails:
    if not x:
        return ZERO, ONE
    scale = MP.exp(a * MP.log(x) - x - MP.loggamma(a))
    if x > a + 5:
        upper = scale * _continued(lambda k, x, a: (k * (a - k), x + 2 * k + 1 - a), x, a)
        return 1 - upper, upper
    lower = scale * _continued(lambda k, x, a: (-(a + k // 2) * x if k % 2 else k // 2 * x, a + k), x, a)
    return lower, 1 - lower


def _beta(p: Number, q: Number, a: Number, b: Number) -> Tails:
    """At the point p/(p + q), which is given so because 1 less it may be tiny."""
    if p * (b + 1) > q * (a + 1):
        return _beta(q, p, b, a)[::-1]
    if not p:
        return ZERO, ONE
    x, y = p / (p + q), q / (p + q)

    def term(k: int, x: Decimal, a: Decimal, b: Decimal) -> tuple[Decimal, Decimal]:
        m = k // 2
        top = x * (-(a + m) * (a + b + m) if k % 2 else m * (b - m))
        return top / ((a + k - 1) * (a + k)) if k else top, Decimal(1)

    scale = MP.exp(a * MP.log(x) + b * MP.log(y) + MP.loggamma(a + b) - MP.loggamma(a + 1) - MP.loggamma(b))
    lower = scale * _continued(term, x, a, b)
    return lower, 1 - lower


def _symmetric(z: Number, of_size: Tails) -> Tails:
    """From the tails of |Z|."""
    far = real(of_size[1]) / 2
    return (far, 1 - far) if z < 0 else (1 - far, far)


def _normal(z: Number) -> Tails:
    return FUNCTIONS["Phi"](z), FUNCTIONS["Phi"](-z)


def _exponential(x: Number) -> Tails:
    return -MP.expm1(-x), FUNCTIONS["exp"](-x)


def _student(z: Number, df: Number) -> Tails:
    return _symmetric(z, _beta(z**2, df, MP.one / 2, df / 2))


def _inverse_gaussian(t: Number, mean: Number, shape: Number) -> Tails:
    (lower, upper), root = _normal(MP.sqrt(shape / t) * (t / mean - 1)), MP.sqrt(shape / t)
    reflected = MP.exp(2 * shape / mean) * _normal(-root * (t / mean + 1))[0]
    return lower + reflected, upper - reflected


# Inside the support. The families with a finite support that are not here have their masses added up.
_FORMULAS: dict[str, Callable[..., Tails]] = {
    "Binomial": lambda k, m, p: _beta(1 - p, p, m - k, k + 1),
    "Poisson": lambda k, rate: _gamma(rate, k + 1)[::-1],
    "DiscreteUniform": lambda k, a, b: ((k - a + 1) / (b - a + 1), (b - k) / (b - a + 1)),
    "Geometric": lambda k, p: _beta(p, 1 - p, MP.one, k),
    "NegativeBinomial": lambda k, r, p: _beta(p, 1 - p, r, k + 1),
    "Normal": lambda t, mu, sd: _normal((t - mu) / sd),
    "LogNormal": lambda t, mu, sd: _normal((MP.log(t) - mu) / sd),
    "HalfNormal": lambda t, sd: _gamma((t / sd) ** 2 / 2, MP.one / 2),
    "Exponential": lambda t, scale: _exponential(t / scale),
    "Gamma": lambda t, shape, scale: _gamma(t / scale, shape),
    "InverseGamma": lambda t, shape, scale: _gamma(scale / t, shape)[::-1],
    "ChiSquared": lambda t, df: _gamma(t / 2, df / 2),
    "Beta": lambda t, a, b: _beta(t, 1 - t, a, b),
    "Uniform": lambda t, a, b: ((t - a) / (b - a), (b - t) / (b - a)),
    "Rayleigh": lambda t, scale: _exponential((t / scale) ** 2 / 2),
    "Laplace": lambda t, loc, scale: _symmetric(t - loc, _exponential(abs(t - loc) / scale)),
    "Cauchy": lambda t, loc, scale: _student((t - loc) / scale, MP.one),
    "Logistic": lambda t, loc, scale: tuple(1 / (1 + MP.exp(way * (loc - t) / scale)) for way in (1, -1)),
    "Gumbel": lambda t, loc, scale: _exponential(FUNCTIONS["exp"]((loc - t) / scale))[::-1],
    "Pareto": lambda t, scale, shape: _exponential(shape * MP.log(t / scale)),
    "Weibull": lambda t, shape, scale: _exponential((t / scale) ** shape),
    "InverseGaussian": _inverse_gaussian,
    "StudentT": lambda t, df, loc, scale: _student((t - loc) / scale, df),
    "F": lambda t, d1, d2: _beta(d1 * t, d2, d1 / 2, d2 / 2),
}
