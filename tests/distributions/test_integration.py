"""Moments and probabilities of every named family, against SciPy's."""

import pytest
import sympy
from scipy import stats

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.integrals import Diverges
from symbayes.algebra.signs import Facts
from symbayes.distributions.integration import expectation, probability
from symbayes.model.read import read_problem

a, b, m, p, X = map(symbol, ("a", "b", "m", "p", "X"))
POINT = {a: sympy.Rational(7, 2), b: sympy.Rational(5, 4), m: 6, p: sympy.Rational(3, 10)}

WITH_CDF = {
    "Bernoulli(p)": stats.bernoulli(0.3),
    "Poisson(a)": stats.poisson(3.5),
    "Geometric(p)": stats.geom(0.3),
    "NegativeBinomial(a, p)": stats.nbinom(3.5, 0.3),
    "Normal(a, sd=b)": stats.norm(3.5, 1.25),
    "LogNormal(p, sd=b)": stats.lognorm(1.25, scale=float(sympy.exp(0.3))),
    "HalfNormal(sd=b)": stats.halfnorm(scale=1.25),
    "Exponential(b)": stats.expon(scale=0.8),
    "Uniform(b, a)": stats.uniform(1.25, 2.25),
    "Rayleigh(b)": stats.rayleigh(scale=1.25),
    "Laplace(a, b)": stats.laplace(3.5, 1.25),
    "Logistic(a, b)": stats.logistic(3.5, 1.25),
    "Gumbel(a, b)": stats.gumbel_r(3.5, 1.25),
    "Pareto(scale=b, shape=a)": stats.pareto(3.5, scale=1.25),
    "Weibull(shape=a, scale=b)": stats.weibull_min(3.5, scale=1.25),
}
FAMILIES = {
    **WITH_CDF,
    "Binomial(m, p)": stats.binom(6, 0.3),
    "DiscreteUniform(1, m)": stats.randint(1, 7),
    "Gamma(a, rate=b)": stats.gamma(3.5, scale=0.8),
    "InverseGamma(a, b)": stats.invgamma(3.5, scale=1.25),
    "ChiSquared(a)": stats.chi2(3.5),
    "Beta(a, b)": stats.beta(3.5, 1.25),
    "InverseGaussian(a, b)": stats.invgauss(3.5 / 1.25, scale=1.25),
    "StudentT(a)": stats.t(3.5),
}


def law_and_facts(family):
    (law,) = read_problem(f"X ~ {family}; find E[X]").laws
    return law, Facts.of(law.ranges)


def at_point(moment):
    assert all(condition.subs(POINT) for condition in moment.conditions)
    return float(moment.value.subs(POINT))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("order", [1, 2])
def test_a_moment_agrees_with_scipy(family, order):
    found = expectation(X**order, *law_and_facts(family))
    assert at_point(found) == pytest.approx(FAMILIES[family].moment(order), abs=1e-9)


@pytest.mark.parametrize("family", WITH_CDF)
def test_a_distribution_function_agrees_with_scipy(family):
    law, facts = law_and_facts(family)
    assert at_point(probability(to_sympy(law.variable) <= 2, law, facts)) == pytest.approx(FAMILIES[family].cdf(2))


@pytest.mark.parametrize(("family", "order"), [("Cauchy(a, b)", 1), ("StudentT(2)", 2), ("InverseGamma(1, b)", 1)])
def test_a_moment_that_does_not_exist_is_reported(family, order):
    with pytest.raises(Diverges):
        expectation(X**order, *law_and_facts(family))
