import math
from fractions import Fraction

import pytest

import symbayes
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Facts
from symbayes.errors import SymbayesError
from symbayes.estimation import rerun
from symbayes.model.read import read_problem
from symbayes.solving import Solved
from symbayes.solving.audit import audit
from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.reading import read

COIN = "likelihood theta^T*(1 - theta)^H; assume T >= 0, H >= 0; estimate theta"
BETA = f"{COIN}; theta ~ Beta(a, b)"
TRUNCATED = "x[i] ~ pmf(r^x/(factorial(x)*(exp(r) - 1)), x >= 1); assume r > 0"


def solved(text):
    whole = symbayes.derive(text).solved
    return whole.problem.for_goal(whole.problem.goals[0]), whole.solutions[0]


@pytest.mark.parametrize(
    ("text", "formulas", "conditions"),
    [
        (COIN, ["T/(T + H)"], ["T + H > 0"]),
        (BETA, ["(T + a - 1)/(T + H + a + b - 2)"], ["T + a >= 1", "H + b >= 1", "T + H + a + b > 2"]),
        ("x[i] ~ Normal(mu, sigma^2)", ["mean(x)", "(1/n)*sum((x[i] - mean(x))^2)"], ["sum((x[i] - mean(x))^2) > 0"]),
        ("x[i] ~ Geometric(p)", ["1/mean(x)"], []),
        ("x[i] ~ Uniform(a, b)", ["min(x)", "max(x)"], ["max(x) > min(x)"]),
        ("x ~ density(2*(w - x)/w^2, 0 < x < w)", ["2*x"], ["x > 0"]),
        (TRUNCATED, ["mean(x) + LambertW(-mean(x)*exp(-mean(x)))"], ["mean(x) > 1"]),
        ("x[i] ~ Uniform(0, t); t ~ Gamma(a, rate=1)", ["max(max(x), a - n - 1)"], ["max(x) > 0"]),
        ("y[i] ~ Poisson(r*t[i]); estimate r", ["sum(y[i])/sum(t[i])"], ["t[i] > 0"]),
    ],
)
def test_textbook_form_and_conditions(text, formulas, conditions):
    results = solved(text)[1].results
    assert [plain(result.formula) for result in results] == formulas
    assert list(map(plain, results[0].conditions)) == conditions


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("x[i] ~ Beta(a, 1)", ["-n/sum(log(x[i]))"]),
        ("x[i] ~ Rayleigh(s)", ["sqrt(sum(x[i]^2)/(2*n))"]),
        ("x[i] ~ Bernoulli(1/(1 + exp(-e)))", ["log(mean(x)/(1 - mean(x)))"]),
        ("x[i] ~ Normal(t, var=t)", ["(sqrt(1 + 4*mean(x[i]^2)) - 1)/2"]),
        ("x[i] ~ Uniform(m - w, m + w)", ["(min(x) + max(x))/2", "(max(x) - min(x))/2"]),
        ("x[i] ~ DiscreteUniform(1, N); estimate N", ["max(x)"]),
        ("x[i] ~ Normal(a + b, 1); estimate a + b", ["mean(x)"]),
        ("x[i] ~ density(x*exp(-x/s)/s^2, x > 0)", ["mean(x)/2"]),
        ("likelihood prod(1(x[i] < w)/w); assume x[i] > 0; estimate w", ["max(x)"]),
        ("(j, k, m) ~ Multinomial(t^2, 2*t*(1 - t), (1 - t)^2)", ["(2*j + k)/(2*(j + k + m))"]),
        ("x ~ Normal(a, 1); y ~ Normal(b, 1); assume a + b = 1", ["(x - y + 1)/2", "(y - x + 1)/2"]),
        ("x[i] ~ Exponential(scale=s); s ~ InverseGamma(a, b)", ["(sum(x[i]) + b)/(n + a + 1)"]),
        ("x[i] ~ Normal(log(t), 1)", ["exp(mean(x))"]),
        ("x ~ Cauchy(t, 1)", ["x"]),
        ("x[i] ~ density(1/(x*log(b/a)), a <= x <= b); assume 0 < a < b; estimate a, b", ["min(x)", "max(x)"]),
        ("x[i] ~ Normal(m, 1); y[i] ~ Normal(r*m, 1)", ["mean(x)", "mean(y)/mean(x)"]),
        ("x ~ Binomial(9, p); y ~ Binomial(9, r*p)", ["x/9", "y/x"]),
        (
            "(a, b, c, d) ~ Multinomial(p*q, p*(1 - q), (1 - p)*q, (1 - p)*(1 - q))",
            ["(a + b)/(a + b + c + d)", "(a + c)/(a + b + c + d)"],
        ),
        (
            "loglikelihood -log(s) - log(1 - r^2)/2 - (A - r*B)/(s*(1 - r^2)); assume s > 0, -1 < r < 1; estimate s, r",
            ["A", "B/A"],
        ),
    ],
)
def test_closed_forms_with_true_steps(text, formulas):
    problem, solution = solved(text)
    facts = Facts.of(problem.model.givens(), problem.scope.samples.values())
    for result, formula in zip(solution.results, formulas, strict=True):
        assert provably_equal(result.formula, read(formula, problem.scope), facts), plain(result.formula)
    assert not [finding for finding in audit(Solved(problem, (solution,))) if finding.fails]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("x[i] ~ Normal(a + b, 1)", "not-unique"),
        ("x[i] ~ Normal(0, var=1/t^2); estimate t", "not-unique"),
        ("x ~ Laplace(m, 1); y ~ Laplace(m, 1)", "not-unique"),
        ("x[i] ~ Bernoulli(t^2); assume -1 <= t <= 1", "not-unique"),
        ("likelihood t^T; assume 0 < t < 1, T >= 1; estimate t", "no-maximum"),
        ("x[i] ~ density(k*(x - t)^(k - 1)*exp(-(x - t)^k), x > t); assume k > 0", "no-maximum"),
    ],
)
def test_no_estimate_comes_with_its_reason(text, status):
    assert all(result.status == status and result.reason for result in solved(text)[1].results)


@pytest.mark.parametrize(
    ("text", "left", "concave"),
    [
        ("x[i] ~ Gamma(a, rate=b)", ["a"], True),
        ("x[i] ~ Weibull(shape=k, scale=s)", ["k"], True),
        ("x[i] ~ Beta(a, b)", ["a", "b"], True),
        ("y[i] ~ Bernoulli(1/(1 + exp(-a - b*t[i])))", ["a", "b"], True),
        ("x[i] ~ Cauchy(m, 1)", ["m"], False),
        ("loglikelihood log(t^2) - t^4 + t; estimate t", ["t"], False),
    ],
)
def test_what_is_left_to_a_search(text, left, concave):
    search = solved(text)[1].search
    assert (list(map(plain, search.unknowns)), search.concave) == (left, concave)


def test_the_steps_read_like_a_lecture():
    coin, gaussian, poisson = (solved(text)[1].steps for text in (COIN, "x[i] ~ Normal(m, s^2)", "x[i] ~ Poisson(r)"))
    assert prose_text(coin[0].reason).startswith("Take logarithms")
    assert plain(gaussian[-1].claim.terms[-1].items[-1]) == "(1/n)*sum((x[i] - mean(x))^2)"
    assert plain(poisson[4].claim.terms[-1]) == "(sum(x[i]) - n*r)/r"


def test_thirty_cells():
    counts, cells = (", ".join(f"{letter}{k}" for k in range(1, 31)) for letter in "kp")
    results = solved(f"({counts}) ~ Multinomial({cells})")[1].results
    assert value(results[4].formula, Environment({f"k{k}": k for k in range(1, 31)})) == Fraction(5, 465)


def with_numbers(text, data):
    problem = read_problem(text)
    env = Environment({**data, "n": len(next(iter(data.values()))) if "[i]" in text else 1})

    def value_of(node):
        try:
            found = value(node, env)
        except Undefined:
            return math.nan
        return found if isinstance(found, Fraction) else float(found)

    result = rerun(problem, problem.goals[0], value_of).results[0]
    return result.status if result.formula is None else value(result.formula, env)


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        (COIN, {"T": 0, "H": 0}, "not-unique"),
        (BETA, {"T": 0, "H": 2, "a": 0.1, "b": 0.1}, "no-maximum"),
        ("x[i] ~ LogNormal(m, s^2)", {"x": [2.3, 2.3]}, "no-maximum"),
        ("x[i] ~ Pareto(scale=c, shape=a)", {"x": [Fraction(5, 6)]}, "no-maximum"),
        ("x[i] ~ Laplace(m, 1)", {"x": [1, 2, 4, 9]}, "not-unique"),
        ("x[i] ~ Laplace(m, 1)", {"x": [1, 4, 4, 9]}, 4),
        ("x[i] ~ Uniform(t, t + 1)", {"x": [8, 9]}, 8),
        ("x[i] ~ DiscreteUniform(a, b); estimate a, b", {"x": [8, 9]}, 8),
        ("k ~ Binomial(N, p); estimate N", {"k": 3, "p": 0.05}, "not-unique"),
        ("x[i] ~ Poisson(r); assume r integer, r >= 1", {"x": [2]}, 2),
        ("x[i] ~ Bernoulli(p); p in {1/3, 2/3}", {"x": [0, 1]}, "not-unique"),
        ("k ~ Binomial(m, p); p in {1/2, 3/4}; P(p = 1/2) = 0.9; estimate p", {"k": 7, "m": 10}, Fraction(1, 2)),
        ("x ~ Normal(a, 1); y ~ Normal(b, 1); assume a < b", {"x": 2, "y": 1}, "no-maximum"),
        ("x ~ Normal(a, 1); y ~ Normal(b, 1); assume a^2 + b^2 <= 1", {"x": 2, "y": 4}, "implicit"),
        ("x[i] ~ Bernoulli(p); assume p != 1/2", {"x": [0, 1]}, "no-maximum"),
        ("y[i] ~ Normal(a + b*t[i], 1)", {"t": [2, 2], "y": [1, 5]}, "not-unique"),
        ("x[i] ~ Normal(sqrt(t), 1)", {"x": [-2, 1]}, 0),
        ("x ~ Binomial(9, p); y ~ Binomial(9, r*p); estimate r, p", {"x": 0, "y": 0}, "not-unique"),
        (
            "x[i] ~ density(r*exp(-r*x)/2 if x >= 0 else exp(x)/2, -oo < x < oo); assume r > 0",
            {"x": [-0.3]},
            "not-unique",
        ),
    ],
)
def test_rerun_decides_where_the_conditions_fail(text, data, expected):
    assert with_numbers(text, data) == expected


def test_data_that_no_value_fits_are_refused():
    with pytest.raises(SymbayesError, match="No value of t is possible"):
        with_numbers("x[i] ~ Uniform(t, t + 1)", {"x": [0, 3]})


def test_a_ratio_that_is_always_1_somewhere_is_a_tie():
    d = symbayes.derive("k ~ Binomial(N, 1/2); estimate N")
    assert d["N"].status == "not-unique"
    assert d.evaluate(k=0) == {"N": 0}
