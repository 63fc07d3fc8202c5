from fractions import Fraction
from itertools import product

import pytest
from scipy import stats

from symbayes.model.families.quantiles import CALLS
from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.reading import read
from symbayes.verify.posterior import ModelMeasure

FACES = [Fraction(k) for k in range(1, 7)]
DICE = Environment({"S": read("X + Y")}, Joint(({"X": x, "Y": y}, Fraction(1)) for x, y in product(FACES, FACES)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(S = 7)", "1/6"),
        ("P(X = 6 | S > 10)", "2/3"),
        ("Var(X)", "35/12"),
        ("Cov(X, S)", "35/12"),
        ("E[X | S = 4]", "2"),
        ("Var(E[X | S])", "35/24"),
        ("sum(y*P(S = 12 | Y = y) for y in Y)", "1"),
    ],
)
def test_two_dice(text, expected):
    assert value(read(text), DICE) == Fraction(expected)


def test_an_impossible_condition_is_undefined():
    with pytest.raises(Undefined):
        value(read("P(X = 1 | S = 12, Y = 1)"), DICE)


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        ("x[i] ~ Normal(m, s^2)", "Var(sum((x[i] - mean(x))^2))", 9**2 * stats.chi2(3).var()),
        ("x[i] ~ Exponential(m)", "E[1/sum(x[i])]", stats.invgamma(4, scale=2).mean()),
        ("x[i] ~ Uniform(0, m)", "Var(max(x))", stats.beta(4, 1, scale=2).var()),
        ("x[i] ~ Poisson(m)", "P(sum(x[i]) <= 5)", stats.poisson(8).cdf(5)),
        ("x[i] ~ Laplace(m, s)", "P(x[2] > 4)", stats.laplace(2, 3).sf(4)),
        ("x[i] ~ Poisson(m); m ~ Gamma(s, rate=1)", "Var(m | x)", stats.gamma(10, scale=1 / 5).var()),
        ("x[i] ~ Uniform(0, m); m ~ Pareto(scale=1, shape=s)", "E[m | x]", stats.pareto(7, scale=3).mean()),
        ("x[i] ~ Poisson(m)", "quantile(Beta(m, s), 0.975)", stats.beta(2, 3).ppf(0.975)),
        ("x[i] ~ Poisson(m)", "quantile(Normal(m, s^2), 0.01)", stats.norm(2, 3).ppf(0.01)),
    ],
)
def test_laws_agree_with_scipy_within_the_stated_tolerance(model, text, expected):
    problem = read_problem(model)
    env = Environment({"x": [1, 3, 2, 1], "n": 4, "m": 2, "s": 3}, ModelMeasure(problem.model), CALLS)
    found = float(value(read(text, problem.scope), env))
    assert found == pytest.approx(expected, rel=env.measure.tolerance)
    assert env.measure.tolerance < 0.01
