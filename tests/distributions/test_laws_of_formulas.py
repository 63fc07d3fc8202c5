"""Laws of functions and statistics, and means given a statistic, against simulation and SciPy."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import symbayes

DRAWS = 100_000
NORMALS = "X ~ Normal(0, 1); Y ~ Normal(0, 1)"
UNIFORMS = "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); Z ~ Uniform(0, 1)"
CLOCKS = "X ~ Exponential(a); Y ~ Exponential(b)"
SAMPLE = "x[i] ~ Normal(mu, sigma^2); S = sqrt(sum((x[i] - mean(x))^2)/(n - 1))"
LINE = "y[i] ~ Normal(a + b*t[i], sigma^2); estimate a, b; R = sum((y[i] - hat(a) - hat(b)*t[i])^2)"


def last(text):
    return symbayes.derive(text).to_dict()["results"][-1]


def uniforms(rng):
    return rng.random((3, DRAWS))


def on_disc(rng):
    x, y = rng.uniform(-1, 1, (2, DRAWS))
    return np.stack([x, y])[:, x**2 + y**2 < 1]


def ordered(rng, size=5):
    return np.sort(rng.exponential(1 / 2, (size, DRAWS)), axis=0)


# A model, a formula, the constants, and a way to draw the formula's values that shares nothing with symbayes.
CONTINUOUS = [
    ("X ~ Uniform(-1, 2)", "X^2", {}, lambda rng: rng.uniform(-1, 2, DRAWS) ** 2),
    ("X ~ Normal(m, 1)", "X^3", {"m": 0.45}, lambda rng: rng.normal(0.45, 1, DRAWS) ** 3),
    ("X ~ Normal(m, 1)", "1/X", {"m": 0.5}, lambda rng: 1 / rng.normal(0.5, 1, DRAWS)),
    ("X ~ Exponential(1)", "c*X + 1", {"c": -2}, lambda rng: 1 - 2 * rng.exponential(1, DRAWS)),
    (UNIFORMS, "X*(1 - X)", {}, lambda rng: (x := rng.random(DRAWS)) * (1 - x)),
    (UNIFORMS, "sin(2*pi*X)", {}, lambda rng: np.sin(2 * np.pi * rng.random(DRAWS))),
    (UNIFORMS, "X + Y + Z", {}, lambda rng: uniforms(rng).sum(axis=0)),
    (UNIFORMS, "X*Y*Z", {}, lambda rng: uniforms(rng).prod(axis=0)),
    (UNIFORMS, "X/Y", {}, lambda rng: np.divide(*uniforms(rng)[:2])),
    (UNIFORMS, "abs(X - 2*Y)", {}, lambda rng: abs(rng.random(DRAWS) - 2 * rng.random(DRAWS))),
    (CLOCKS, "X - Y", {"a": 1, "b": 3}, lambda rng: rng.exponential(1, DRAWS) - rng.exponential(1 / 3, DRAWS)),
    (CLOCKS, "max(X, Y)", {"a": 1, "b": 3}, lambda rng: rng.exponential([[1], [1 / 3]], (2, DRAWS)).max(axis=0)),
    ("B ~ Bernoulli(p); X ~ Normal(0, 1)", "X + 3*B", {"p": 0.3}, lambda r: r.normal(3 * (r.random(DRAWS) < 0.3))),
    ("X ~ Uniform(0, 1); Y ~ Uniform(0, X)", "X + Y", {}, lambda rng: rng.random(DRAWS) * (1 + rng.random(DRAWS))),
    ("(X, Y) ~ density(1/pi, x^2 + y^2 < 1)", "X", {}, lambda rng: on_disc(rng)[0]),
    ("(X, Y) ~ density(2, 0 < x < y < 1)", "X + Y", {}, lambda rng: uniforms(rng)[:2].sum(axis=0)),
    ("x[i] ~ Exponential(r)", "max(x) - min(x)", {"n": 5, "r": 2}, lambda rng: np.ptp(ordered(rng), axis=0)),
    ("x[i] ~ Exponential(r)", "x_{(2)}", {"n": 5, "r": 2}, lambda rng: ordered(rng)[1]),
    (SAMPLE, "S", {"n": 4, "mu": 1, "sigma": 2}, lambda rng: rng.normal(1, 2, (4, DRAWS)).std(axis=0, ddof=1)),
]


@pytest.mark.parametrize(("model", "formula", "data", "draw"), CONTINUOUS, ids=[f"{m}: {f}" for m, f, *_ in CONTINUOUS])
def test_a_density_has_the_simulated_mass_between_quantiles(model, formula, data, draw):
    derivation = symbayes.derive(f"{model}; find pdf({formula} = w)")
    values = draw(np.random.default_rng(1))

    def density(w):
        return derivation.evaluate({**data, "w": w})[derivation[0].name]

    for low, high in np.quantile(values, [[0.05, 0.3], [0.36, 0.45], [0.7, 0.9]]):
        mass = integrate.fixed_quad(np.vectorize(density), low, high, n=30)[0]
        assert mass == pytest.approx(np.mean((low < values) & (values < high)), abs=0.008)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        (f"{NORMALS}; find Law(X/Y)", "Cauchy(0, 1)"),
        (f"{NORMALS}; find Law(sqrt(X^2 + Y^2))", "Rayleigh(1)"),
        (f"{NORMALS}; find Law(Phi(X))", "Uniform(0, 1)"),
        (f"{NORMALS}; find Law(X | X + Y = s)", "Normal(s/2, var=1/2)"),
        (f"{UNIFORMS}; find Law(log(X/(1 - X)))", "Logistic(0, 1)"),
        (f"{UNIFORMS}; find Law(-log(-log(X)))", "Gumbel(0, 1)"),
        (f"{UNIFORMS}; find Law(tan(pi*(X - 1/2)))", "Cauchy(0, 1)"),
        (f"{UNIFORMS}; find Law(floor(6*X) + 1)", "DiscreteUniform(1, 6)"),
        (f"{CLOCKS}; find Law(X | X < Y)", "Exponential(a + b)"),
        ("X ~ Exponential(r); Y ~ Exponential(r); find Law(X - Y)", "Laplace(0, 1/r)"),
        ("U ~ ChiSquared(a); V ~ ChiSquared(b); find Law((U/a)/(V/b))", "F(a, b)"),
        ("X ~ Geometric(p); Y ~ Geometric(p); find Law(X | X + Y = s)", "DiscreteUniform(1, s - 1)"),
        (
            "X ~ Binomial(a, p); Y ~ Binomial(b, p); find Law(X | X + Y = s)",
            "Hypergeometric(population=a + b, successes=a, draws=s)",
        ),
        ("X ~ pmf({-1: 1/4, 0: 1/2, 1: 1/4}); find Law(2*X + 1)", "pmf({-1: 1/4, 1: 1/2, 3: 1/4})"),
        ("N ~ Geometric(p); S ~ Gamma(N, rate=r); find Law(S)", "Exponential(p*r)"),
        ("L ~ Gamma(a, rate=b); K ~ Poisson(L); find Law(L | K = k)", "Gamma(a + k, rate=b + 1)"),
        ("(A, B, C) ~ Dirichlet(a, b, c); find Law(A + B)", "Beta(a + b, c)"),
        ("(A, B, C) ~ Multinomial(m, p, q, 1 - p - q); find Law(A)", "Binomial(m, p)"),
        ("(X, Y) ~ density(exp(-y), 0 < x < y); find Law(X | Y)", "Uniform(0, Y)"),
        ("x[i] ~ Cauchy(m, s); find Law(mean(x))", "Cauchy(m, s)"),
        ("x[i] ~ Geometric(p); find Law(min(x))", "Geometric(1 - (1 - p)^n)"),
        ("x[i] ~ Bernoulli(p); find Law(x[1] | sum(x) = t)", "Bernoulli(t/n)"),
        ("x[i] ~ Uniform(0, c); find Law(min(x)/max(x))", "Beta(1, n - 1)"),
        (f"{SAMPLE}; find Law((x_new - mean(x))/(S*sqrt(1 + 1/n)))", "StudentT(n - 1)"),
        (
            f"{SAMPLE}; y[j] ~ Normal(nu, sigma^2) for j in 1..m; "
            "V = ((n - 1)*S^2 + sum((y[j] - mean(y))^2))/(n + m - 2); "
            "find Law((mean(x) - mean(y) - mu + nu)/sqrt(V*(1/n + 1/m)))",
            "StudentT(n + m - 2)",
        ),
        (f"{LINE}; find Law((hat(b) - b)*sqrt(sum((t[i] - mean(t))^2)*(n - 2)/R))", "StudentT(n - 2)"),
    ],
)
def test_a_law_is_named(text, law):
    assert last(text)["formula"] == law


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(-3, 3).filter(bool), st.integers(-3, 3).filter(bool), st.integers(-2, 2), st.floats(-7, 7))
def test_a_sum_of_two_uniform_variables_has_the_area_under_its_line(a, b, low, t):
    text = f"X ~ Uniform({low}, {low + 1}); Y ~ Uniform(0, 2); find P(({a})*X + ({b})*Y <= t)"
    (found,) = symbayes.derive(text).evaluate(t=round(t, 3)).values()
    x, y = np.meshgrid(*(np.linspace(start, stop, 1601)[1::2] for start, stop in ((low, low + 1), (0, 2))))
    assert found == pytest.approx(np.mean(a * x + b * y <= round(t, 3)), abs=2e-3)


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("x[i] ~ Cauchy(0, 1); find P(x[1] < min(x))", {"n": 3}, 0),
        ("x[i] ~ Poisson(r); T = sum(x[i]); find E[sum((x[i] - mean(x))^2)/(n - 1) | T]", {"n": 4, "T": 6}, 1.5),
        ("x[i] ~ Poisson(r); T = sum(x[i]); find P(x[1] = 1 | T)", {"x": [1, 0, 4]}, stats.binom.pmf(1, 5, 1 / 3)),
        ("x[i] ~ Uniform(0, c); find E[2*mean(x) | max(x) = t]", {"n": 4, "t": 2, "c": 3}, 2.5),
        ("x[i] ~ Uniform(0, c); find E[x[1] | max(x) = t]", {"n": 1, "t": 2, "c": 3}, 2),
        ("x[i] ~ Laplace(0, 1); find E[abs(x[1]) | sum(abs(x[i])) = t]", {"n": 4, "t": 2}, 0.5),
        ("X ~ Normal(0, 1); find E[X | max(X, 0) = 0]", {}, -math.sqrt(2 / math.pi)),
        ("X ~ Normal(0, 1); find pdf(abs(X) = 0)", {}, 2 * stats.norm.pdf(0)),
        ("X ~ Exponential(2); find pdf(X = 0)", {}, 2),
        (f"{UNIFORMS}; find P(Y^2 > 4*X*Z)", {}, 5 / 36 + math.log(2) / 6),
        (
            f"{SAMPLE}; assume c > 0; find P(abs(mean(x) - mu) < c*S/sqrt(n))",
            {"n": 10, "c": 2},
            2 * stats.t.cdf(2, 9) - 1,
        ),
    ],
)
def test_a_value(text, data, expected):
    (found,) = symbayes.derive(text).evaluate(data).values()
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        (f"{UNIFORMS}; find Law(max(X, 1/2))", "unsolved", "positive probability"),
        ("B ~ Bernoulli(1/2); X ~ Normal(0, 1); find Law(B*X)", "unsolved", "positive probability"),
        (f"{NORMALS}; find Law(X*Y)", "unsolved", "no closed form"),
        (f"{NORMALS}; find pdf(X = x | X = Y)", "unsolved", "no one meaning"),
        (f"{UNIFORMS}; find E[X | X + Y = 3]", "undefined", "impossible"),
        ("x[i] ~ Cauchy(0, 1); find E[x[1] | sum(x) = t]", "unsolved", "not worked out"),
    ],
)
def test_what_has_no_answer_gets_its_reason(text, status, reason):
    result = last(text)
    assert result["status"] == status
    assert reason in result["reason"]


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        (f"{NORMALS}; prove X^2 + Y^2, X/Y independent", True),
        (f"{NORMALS}; prove X ⊥ X^2", False),
        (f"{NORMALS}; prove X/Y ~ StudentT(1)", True),
        (f"{NORMALS}; prove X/Y ~ Normal(0, 1)", False),
        (f"{UNIFORMS}; prove X^2 ~ density(1/(2*sqrt(y)), 0 < y < 1)", True),
        (f"{UNIFORMS}; prove X + Y ~ Uniform(0, 2)", False),
        (f"{CLOCKS}; prove min(X, Y), X < Y independent", True),
        (f"{SAMPLE}; prove mean(x) ~ Normal(mu, sigma^2/n)", True),
        (f"{LINE}; prove mean(y), hat(b) independent", True),
        ("N ~ Poisson(r); K ~ Binomial(N, p); prove K, N - K independent", True),
        ("M ~ Normal(0, 1); X ~ Normal(M, 1); Y ~ Normal(M, 1); prove X, Y independent given M", True),
        ("M ~ Normal(0, 1); X ~ Normal(M, 1); Y ~ Normal(M, 1); prove X, Y independent", False),
        ("X ~ Bernoulli(1/2); Y ~ Bernoulli(1/2); Z = abs(X - Y); prove X, Z independent", True),
        ("X ~ Bernoulli(1/2); Y ~ Bernoulli(1/2); Z = abs(X - Y); prove X, Y, Z independent", False),
        ("assume A, B independent; prove A, not B independent", True),
        ("assume A, B independent; prove A', B' independent", True),
        ("assume A, B, C pairwise independent; prove A, B, C independent", False),
    ],
)
def test_a_claim_about_laws(text, is_true):
    result = last(text)
    assert result["status"] == ("proved" if is_true else "refuted")
    assert is_true or result["counterexample"]["left"] != result["counterexample"]["right"]


def test_a_claim_that_holds_under_another_convention_is_not_refuted():
    with pytest.raises(symbayes.SymbayesError, match="variance or the standard deviation"):
        symbayes.derive("X ~ Normal(0, 1); prove 2*X ~ Normal(0, 2)")


def test_cases_inside_an_event_about_a_statistic():
    model = "x[i] ~ Uniform(0, 2)"
    for asked, expected in (("P(1(max(x) > 1) <= u)", 1 / 8), ("P(sum(1(x[i] > 1)) = 1 | x[1] = u)", 1 / 2)):
        assert symbayes.derive(f"{model}; find {asked}").evaluate(n=3, u=0.5) == {asked: pytest.approx(expected)}


@pytest.mark.parametrize(
    ("asked", "value"), [("E[max(min(x), x[2])]", 1 / 2), ("P(min(x) > x[2]/2)", 2 * (1 - 1 / 8) / 3)]
)
def test_an_element_beside_the_minimum_is_one_variable(asked, value):
    assert symbayes.derive(f"x[i] ~ Uniform(0, 1); find {asked}").evaluate(n=3) == {asked: pytest.approx(value)}
