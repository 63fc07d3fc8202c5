"""Laws of transformations, and moments, beside sympy.stats on those that it gets right. Caches are emptied first."""

import math
import re
from collections.abc import Callable, Iterator
from statistics import geometric_mean

import sympy
from sympy import exp, log, sqrt
from sympy import stats as ss
from timing import Row, cold

import symbayes

a, b, r, s = sympy.symbols("a b r s", positive=True)
m, t = sympy.symbols("m t", real=True)
_POINT = {"a": 2.5, "b": 1.5, "r": 0.7, "s": 1.3, "m": 0.4, "t": 0.6}

Z, W, U = ss.Normal("Z", 0, 1), ss.Normal("W", 0, 1), ss.Uniform("U", 0, 1)
PROBLEMS: dict[str, Callable[[], sympy.Expr]] = {
    "X ~ Normal(0, 1); find pdf(X^2 = t)": lambda: ss.density(Z**2)(t),
    "X ~ Normal(m, s^2); find pdf(exp(X) = t)": lambda: ss.density(exp(ss.Normal("X", m, s)))(t),
    "X ~ Normal(m, s^2); find pdf(2*X + 1 = t)": lambda: ss.density(2 * ss.Normal("X", m, s) + 1)(t),
    "X ~ Uniform(0, 1); find pdf(-log(X) = t)": lambda: ss.density(-log(U))(t),
    "X ~ Uniform(0, 1); find pdf(X^2 = t)": lambda: ss.density(U**2)(t),
    "X ~ Exponential(r); find pdf(sqrt(X) = t)": lambda: ss.density(sqrt(ss.Exponential("X", r)))(t),
    "X ~ Gamma(a, scale=b); find pdf(1/X = t)": lambda: ss.density(1 / ss.Gamma("X", a, b))(t),
    "X ~ Normal(0, 1); Y ~ Normal(0, 1); find pdf(X + Y = t)": lambda: ss.density(Z + W)(t),
    "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find pdf(X + Y = t)": lambda: ss.density(U + ss.Uniform("V", 0, 1))(t),
    "X ~ Exponential(r); Y ~ Exponential(r); find pdf(X + Y = t)": lambda: ss.density(
        ss.Exponential("X", r) + ss.Exponential("Y", r)
    )(t),
    "X ~ Exponential(a); Y ~ Exponential(b); find P(X < Y)": lambda: ss.P(
        ss.Exponential("X", a) < ss.Exponential("Y", b)
    ),
    "X ~ Exponential(r); find P(X <= t)": lambda: ss.cdf(ss.Exponential("X", r))(t),
    "X ~ Normal(m, s^2); find E[X^4]": lambda: ss.E(ss.Normal("X", m, s) ** 4),
    "X ~ Normal(m, s^2); find E[exp(t*X)]": lambda: ss.E(exp(t * ss.Normal("X", m, s))),
    "X ~ Gamma(a, scale=b); find Var(X)": lambda: ss.variance(ss.Gamma("X", a, b)),
    "X ~ Beta(a, b); find Var(X)": lambda: ss.variance(ss.Beta("X", a, b)),
    "X ~ Poisson(r); find E[X^3]": lambda: ss.E(ss.Poisson("X", r) ** 3),
    "X ~ Exponential(r); find E[X | X > 1]": lambda: (lambda x: ss.E(x, x > 1))(ss.Exponential("X", r)),
    "X ~ Uniform(0, 1); find Var(exp(X))": lambda: ss.variance(exp(U)),
    "X ~ Rayleigh(s); find Var(X)": lambda: ss.variance(ss.Rayleigh("X", s)),
}


def _agrees(text: str, peer: Callable[[], sympy.Expr]) -> bool:
    """Whether the peer has a closed form, and it gives our number."""
    try:
        derivation, found = symbayes.derive(text), peer()
    except (ValueError, NotImplementedError):
        return False
    point = {each: _POINT[each.name] for each in found.free_symbols if each.name in _POINT}
    (ours,) = derivation.evaluate(
        {name: each for name, each in _POINT.items() if re.search(rf"\b{name}\b", text)}
    ).values()
    value = sympy.S.NaN if found.has(sympy.Integral, sympy.Sum) else found.subs(point).evalf()
    return bool(value.is_real) and math.isclose(value, ours, rel_tol=1e-9)


def measurements() -> Iterator[Row]:
    rows = [
        Row(text, cold(lambda text=text: symbayes.derive(text)), "sympy.stats", cold(peer))
        for text, peer in PROBLEMS.items()
        if _agrees(text, peer)
    ]
    rows.sort(key=lambda row: (row.peer_seconds or 0) / row.seconds)
    ours, theirs = (
        geometric_mean(each) for each in zip(*((row.seconds, row.peer_seconds) for row in rows), strict=True)
    )
    yield Row(f"The geometric mean of {len(rows)} transformations and moments", ours, "sympy.stats", theirs)
    yield rows[0]._replace(what=f"The worst: {rows[0].what}")
    yield rows[-1]._replace(what=f"The best: {rows[-1].what}")
