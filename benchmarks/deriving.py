"""Deriving estimators: beside a careful SymPy script that only solves the score equations, and on large models."""

import time
from collections.abc import Iterator

import sympy
from sympy import exp, factorial, gamma, pi, sqrt
from sympy.core.cache import clear_cache
from timing import Row, cold, megabytes, seconds

import symbayes

i = sympy.Symbol("i", integer=True)
n = sympy.Symbol("n", integer=True, positive=True)
x, y, t = (sympy.IndexedBase(name, positive=True)[i] for name in "xyt")
a, b, k, m, p, r, v = sympy.symbols("a b k m p r v", positive=True)


def normal(value: sympy.Expr, mean: sympy.Expr) -> sympy.Expr:
    return exp(-((value - mean) ** 2) / (2 * v)) / sqrt(2 * pi * v)


# Each problem, and for the script one observation's density, the prior and the unknowns.
PROBLEMS = {
    "x[i] ~ Bernoulli(p); p ~ Beta(a, b)": (p**x * (1 - p) ** (1 - x), p ** (a - 1) * (1 - p) ** (b - 1), [p]),
    "x[i] ~ Poisson(r)": (r**x * exp(-r) / factorial(x), 1, [r]),
    "x[i] ~ Gamma(k, rate=b); estimate b": (b**k * x ** (k - 1) * exp(-b * x) / gamma(k), 1, [b]),
    "x[i] ~ Normal(m, var=v)": (normal(x, m), 1, [m, v]),
    "y[i] ~ Normal(a + b*t[i], var=v)": (normal(y, a + b * t), 1, [a, b, v]),
    "x[i] ~ density(k*x^(k - 1), 0 < x < 1)": (k * x ** (k - 1), 1, [k]),
}


def by_plain_sympy(density: sympy.Expr, prior: sympy.Expr, unknowns: list[sympy.Symbol]) -> list[sympy.Expr]:
    """Expand the logarithm, hide each sum of data behind a symbol, differentiate, solve and simplify."""
    sums: dict[sympy.Expr, sympy.Symbol] = {}
    objective = sympy.expand_log(sympy.log(prior), force=True)
    for term in sympy.Add.make_args(sympy.expand(sympy.expand_log(sympy.log(density), force=True))):
        fixed, moving = sympy.factor_terms(term).as_independent(i, as_Add=False)
        objective += fixed * (n if moving == 1 else sums.setdefault(moving, sympy.Dummy(real=True)))
    (root,) = sympy.solve([objective.diff(each) for each in unknowns], unknowns, dict=True)
    back = {symbol: sympy.Sum(body, (i, 1, n)) for body, symbol in sums.items()}
    return [sympy.simplify(root[each]).xreplace(back) for each in unknowns]


def large_models() -> dict[str, str]:
    counts, cells = (", ".join(f"{letter}{place}" for place in range(1, 31)) for letter in "kp")
    return {
        "a multinomial of 30 cells": f"({counts}) ~ Multinomial({cells})",
        "20 means and their shared variance": "; ".join(f"x{g}[i] ~ Normal(m{g}, s^2)" for g in range(1, 21)),
        "a regression on 3 covariates": "y[i] ~ Normal(a + b*t[i] + c*u[i] + d*w[i], s^2)",
    }


def with_matrices() -> dict[str, str]:
    fit = " + ".join(f"b{place}*x{place}[i]" for place in range(1, 21))
    return {
        "ridge": "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); w ~ Normal(0, t^2*I); estimate w",
        "the multivariate normal": "assume x[i] in R^d; x[i] ~ Normal(m, S); estimate m, S",
        "a regression on 20 scalar covariates": f"y[i] ~ Normal(b0 + {fit}, s^2)",
    }


def afresh(text: str) -> float:
    return cold(lambda: symbayes.derive(text).to_dict(), 5, time.process_time)


def measurements() -> Iterator[Row]:
    """Each problem is timed once, on its first run: a second would be served from caches."""
    symbayes.derive("z[i] ~ density(3*q*exp(-3*q*z), z > 0)").to_dict()  # both sides pay for their imports first
    by_plain_sympy(3 * r * exp(-3 * r * x), sympy.S.One, [r])
    for text, script in PROBLEMS.items():
        clear_cache()
        ours = seconds(lambda text=text: symbayes.derive(text).to_dict())
        clear_cache()
        yield Row(f"derive {text}", ours, "SymPy script", seconds(lambda script=script: by_plain_sympy(*script)))
    for what, text in large_models().items():
        took = seconds(lambda text=text: symbayes.derive(text).to_dict())
        yield Row(f"derive {what}", took, megabytes=megabytes(lambda text=text: symbayes.derive(text).to_dict()))
    gaussian = afresh("x[i] ~ Normal(m, var=v)")
    for what, text in with_matrices().items():
        yield Row(f"derive {what}", afresh(text), "the scalar Gaussian", gaussian)
