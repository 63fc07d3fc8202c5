"""A problem has one meaning: for every goal, beside any other, and with no statement left out."""

import math
import re
from dataclasses import replace
from pathlib import Path

import pytest

import symbayes

NORMALS = "X ~ Normal(0, 1); Y ~ Normal(X, 1)"
SQUARE = "(X, Y) ~ density(x + y, 0 < x < 1, 0 < y < 1)"
COUNTS = "x[i] ~ Poisson(l); l ~ Gamma(3, rate=2)"
TWO_URNS = "x[i] ~ Uniform(0, t); t in {1, 2}; P(t = 1) = 1/2"
GREENHOUSE = Path(__file__).parents[1] / "derivations" / "probability" / "greenhouse.bif"

# Each value was worked out apart from symbayes, from the definitions.
VALUES = [
    (NORMALS, "Var(Y)", {}, 2),
    (NORMALS, "Cov(X, Y)", {}, 1),
    (NORMALS, "E[X | Y = 1]", {}, 1 / 2),
    (NORMALS, "E[X | Y]", {"Y": 3}, 3 / 2),
    (NORMALS, "E[Var(X | Y)] + Var(E[X | Y])", {}, 1),
    (SQUARE, "Cov(X, Y)", {}, -1 / 144),
    (SQUARE, "P(X + Y < 1)", {}, 1 / 3),
    (SQUARE, "E[X | Y]", {"Y": 0.25}, 11 / 18),
    ("(X, Y) ~ density(2*(x + y), 0 < x < y < 1)", "Cov(X, Y)", {}, 1 / 48),
    ("(X, Y) ~ pmf((x + y)/21, 1 <= x <= 3, 1 <= y <= 2)", "E[X | Y = 1]", {}, 20 / 9),
    (COUNTS, "Var(mean(x))", {"n": 5}, 3 / 10 + 3 / 4),
    (COUNTS, "Var(mean(x) | l)", {"n": 5, "l": 2}, 2 / 5),
    (COUNTS, "Cov(x[1], x[2])", {"n": 5}, 3 / 4),
    (COUNTS, "E[l | x[1] = 3]", {"n": 5}, 2),
    (COUNTS, "E[hat(l)]", {"n": 5, "l": 2}, 12 / 7),
    ("K ~ Binomial(10, p); p ~ Beta(2, 2)", "Var(K)", {}, 7),
    ("K ~ Binomial(10, p); p ~ Beta(2, 2); assume p > 1/2", "E[K]", {}, 55 / 8),
    ("N ~ Poisson(l); K ~ Binomial(N, p)", "E[N | K = 2]", {"l": 3, "p": 0.4}, 3.8),
    ("K ~ Binomial(20, p)", "P(K >= 19 | p = 1/2)", {}, 21 / 2**20),
    ("x[i] ~ Normal(0, 1); y[i] ~ Normal(x[i], 1)", "Var(mean(y) - mean(x))", {"n": 4}, 1 / 4),
    ("x[i] ~ Normal(mu, 1)", "E[sum(x[i]*x[i + 1] for i in 1..n - 1)]", {"n": 4, "mu": 2}, 12),
    ("x[i] ~ Normal(0, 1)", "E[abs(x[1] + x[2])]", {"n": 2}, 2 / math.sqrt(math.pi)),
    ("X ~ Normal(0, 1); Y ~ Normal(0, 1)", "E[abs(X + Y)]", {}, 2 / math.sqrt(math.pi)),
    ("X ~ Normal(0, 1); Y ~ Normal(0, 1)", "E[max(X, Y)]", {}, 1 / math.sqrt(math.pi)),
    ("x[i] ~ Pareto(scale=1, shape=3/2)", "E[x[1]*x[2]]", {"n": 2}, 9),
    ("X ~ Normal(0, 1); Y ~ Exponential(2); Cov(X, Y) = r", "Var(X + Y)", {"r": 0.25}, 7 / 4),
    ("X ~ Bernoulli(1/2); Y ~ Bernoulli(1/2); Cov(X, Y) = 1/8", "P(X = 1, Y = 1)", {}, 3 / 8),
    ("P(Well) = 0.5; X ~ Normal(0 if Well else 2, 1)", "P(Well | X = 0)", {}, 1 / (1 + math.exp(-2))),
    ("h in {1/2, 1}; P(h = 1) = 1/2; x[i] ~ Bernoulli(h)", "P(h = 1 | x)", {"x": [1, 1, 1]}, 8 / 9),
    (TWO_URNS, "P(t = 1 | x)", {"x": [0.5, 0.25]}, 4 / 5),
    (TWO_URNS, "P(t = 1 | x)", {"x": [0.5, 1.5]}, 0),
    (TWO_URNS, "E[t | x]", {"x": [0.5, 1.5]}, 2),
    ("x[i] ~ Normal(0, 1); y[i] ~ Binomial(2, 1/4)", "E[min(sum(y), 1) | x[1]]", {"n": 3}, 1 - (3 / 4) ** 6),
    ("x[i] ~ Normal(0, 1)", "Var(1 if sum(x) > 0 else 0)", {"n": 3}, 1 / 4),
    ("x[i] ~ Normal(0, 1) for i in 1..5", "P(sum((x[i] - mean(x))^2) > 3)", {}, 2.5 * math.exp(-1.5)),
    ("X ~ Normal(0, 1); Y ~ Poisson(1)", "E[X + Y | Y > 0, X > 0]", {}, math.sqrt(2 / math.pi) + 1 / (1 - 1 / math.e)),
    ("X ~ Uniform{1, m}; Y ~ Uniform{1, m}", "P(X + Y = 7)", {"m": 4}, 1 / 8),
    ("X ~ Uniform{1, m}; Y ~ Uniform{1, m}", "P(X + Y = 7)", {"m": 8}, 6 / 64),
    ("X ~ DiscreteUniform(a, b)", "P(X = 0)", {"a": 1, "b": 6}, 0),
    ("U ~ Uniform(0, a); X ~ Bernoulli(U); assume a <= 1", "P(X = 1)", {"a": 0.5}, 1 / 4),
    ("(X, Y, Z) ~ Multinomial(0.2, 0.3, 0.5); X + Y + Z = 10", "Cov(X, Y)", {}, -0.6),
    ("X ~ density(3/4*(1 - x^2), x^2 < 1)", "E[X^2]", {}, 1 / 5),
    ("(X, Y) ~ density(1/2, abs(x) + abs(y) < 1)", "E[X^2]", {}, 1 / 6),
    ("X ~ density(x/3, x in (0, 1) or x in (2, 3))", "E[X]", {}, 20 / 9),
    ("X ~ Exponential(1); Y = X if X < 1 else 1", "P(Y = 1)", {}, 1 / math.e),
    ("X ~ Exponential(1); Y ~ Exponential(1); Corr(X, Y) = -0.6", "Var(X + Y)", {}, 0.8),
    ("X ~ Exponential(1); Y ~ Exponential(3); Corr(X, Y) = 1", "Var(X + Y)", {}, 16 / 9),
    ("X ~ Exponential(1)", "E[P(X > 1 | X)]", {}, 1 / math.e),
    ("X ~ Uniform(0, 2); Y ~ Uniform(0, 1)", "E[P(Y < X | X)]", {}, 3 / 4),
    ("X ~ Uniform(0, 2); Y ~ Uniform(0, 1)", "E[E[max(X, Y) | X]]", {}, 13 / 12),
    ("X ~ Exponential(1); Y ~ Exponential(2)", "E[P(X < Y | Y)]", {}, 1 / 3),
    ("x[i] ~ InverseGamma(1, 2)", "Var(sum(x) | x)", {"x": [1, 2]}, 0),
    ("X ~ Poisson(2)", "E[X/X | X > 0]", {}, 1),
    ("X ~ Uniform(0, 1)", "E[exp(t*X)]", {"t": 0}, 1),
    ("X ~ Binomial(m, p); assume p = 1", "E[z^X]", {"m": 3, "z": 2}, 8),
    ("assume x random; E[x] = 2; Var(x) = 3", "E[x^2]", {}, 7),
    (
        "y[i] = a + b*t[i] + e[i]; e[i] ~ Normal(0, s^2); estimate a, b",
        "Var(e[1])",
        {"s": 2, "y": [1, 2, 4], "t": [0, 1, 2]},
        4,
    ),
]


def only(text):
    return symbayes.derive(text).to_dict()["results"][-1]


@pytest.mark.parametrize(("model", "asked", "data", "expected"), VALUES, ids=[f"{m}; {a}" for m, a, _, _ in VALUES])
def test_a_mean_is_over_every_law(model, asked, data, expected):
    assert symbayes.derive(f"{model}; find {asked}").evaluate(data)[asked] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "goal", "other"),
    [
        (NORMALS, "find Var(Y)", "find E[X | Y = 1]"),
        ("x[i] ~ Gamma(a, rate=b)", "find CRLB(b)", "find Fisher(a)"),
        ("m = 10; K ~ Binomial(m, p)", "find P(K = 0)", "find Fisher(p)"),
        ("assume A, B independent", "prove E[A*B] = E[A]*E[B]", "prove P(A, B) = P(A)*P(B)"),
    ],
)
def test_another_goal_changes_nothing(model, goal, other):
    assert only(f"{model}; {other}; {goal}") == only(f"{model}; {goal}")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "x[i] ~ Normal(mu, 1); y[i] ~ Normal(nu, 1); Cov(x[i], y[i]) = 1/2; find P(mean(x) > mean(y))",
            "Cov(xᵢ, yᵢ)",
        ),
        ("x[i] ~ Normal(mu, 1); assume x[i] pairwise independent; estimate mu", "pairwise independent"),
        ("x[i] ~ Normal(mu, 1); assume x[i] > 0; find E[mean(x)]", "xᵢ > 0"),
        ("x[i] ~ Poisson(l); l ~ Gamma(2, rate=1); assume l integer; find E[l | x]", "λ|l"),
        ("N ~ Poisson(3); x[i] ~ Exponential(1) for i in 1..N; find E[mean(x)]", "random"),
    ],
)
def test_a_statement_that_cannot_be_used_is_named(text, named):
    result = only(text)
    assert result["status"] == "unsolved"
    assert re.search(named if "|" in named else re.escape(named), result["reason"])


def test_an_engine_that_forgets_to_say_what_it_heeded_gets_no_result(monkeypatch):
    from symbayes import estimation

    estimate = estimation.estimate
    monkeypatch.setattr(estimation, "estimate", lambda *given: replace(estimate(*given), heeded=frozenset()))
    assert only("x[i] ~ Poisson(l)")["status"] == "unsolved"


def test_a_statement_that_the_graph_shows_to_be_irrelevant_does_no_harm():
    tied = "X ~ Normal(0, 1); Y ~ Normal(0, 1); P(X > Y) = 0.9"
    assert only(f"{tied}; Z ~ Exponential(2); find E[Z]")["formula"] == "1/2"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); find E[Y/X]", "undefined"),
        ("x[i] ~ Normal(0, 1); find E[x[1]/x[2]]", "undefined"),
        ("X ~ Cauchy(0, 1); Y ~ Cauchy(0, 1); find E[X - Y]", "undefined"),
        ("X ~ Exponential(1); Y ~ Normal(0, var=1/X^4); find E[Y]", "undefined"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); prove E[Y/X] = 0", "unsolved"),
        (f"{SQUARE}; find E[X | Y = 2]", "undefined"),
        ("x[i] ~ Bernoulli(p); assume p = 1/2; find Asymptotic(mean(x)*(1 - mean(x)))", "undefined"),
        ("x[i] ~ Poisson(l); assume l > 2, l < 1; find E[mean(x)]", "inconsistent"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); Cov(X, Y) = 2; find Var(X + Y)", "inconsistent"),
        ("X, Y, Z ~ Bernoulli(1/2); assume X, Y, Z pairwise independent; find P(X = 1, Y = 1, Z = 1)", "undetermined"),
        ("E[x] = 2; Var(x) = 3; prove E[x^2] = 7", "proved"),
        ("P(A) = 0.5; P(B) = 0.5; assume network; prove P(A, B) = 1/4", "proved"),
        ("P(A) = 0.5; P(B) = 0.5; assume network; prove P(A, B) = 1/3", "refuted"),
        ("A -> C; B -> C; assume network; prove P(A, B) = P(A)*P(B)", "proved"),
        ("A -> C; B -> C; assume network; prove P(A, B | C) = P(A | C)*P(B | C)", "refuted"),
        (f'load "{GREENHOUSE.as_posix()}"; prove P(Pump = working) = 1/2', "refuted"),
        (f"{NORMALS}; prove E[X | Y = 1] = 1/2", "proved"),
        (f"{NORMALS}; prove E[X | Y = 1] = 1", "refuted"),
        ("data a = 2, x = [1, 2, 3]; prove mean(x) = a", "proved"),
        ("data a = 3, x = [1, 2, 3]; prove mean(x) = a", "refuted"),
        ("t ~ Exponential(2); x[i] ~ Uniform(0, t); assume t > 1; prove E[mean(x)] = 3/4", "proved"),
        ("X ~ Beta(2, 1); Y ~ Normal(X, 1); assume X > 1/2; find E[Y | X = 1/3]", "undefined"),
        ("X ~ Uniform{1, m}; prove P(X = 3) = 1/m", "refuted"),
        ("X ~ Exponential(l); prove E[exp(t*X)] = l/(l - t)", "proved"),
        ("U ~ Uniform(0, 3); X ~ Bernoulli(U); find P(X = 1)", "unsolved"),
        ("N ~ Poisson(3); X ~ Bernoulli(N/5); prove P(X = 1) = 3/5", "unsolved"),
        ("X ~ Uniform(-1, 1); find E[X^(1/3)]", "unsolved"),
        ("X ~ Normal(0, 1); find E[log(X)]", "undefined"),
        ("prove sum(r^k for k in 0..oo) = 1/(1 - r)", "unsolved"),
        ("(X, Y) ~ density(8*x*y, 0 < x < y < 1); find E[X | Y = y]; data y = -3", "undefined"),
        ("x[i] ~ Normal(mu, 1); assume mu >= 0; data mu = 0, n = 9; find Asymptotic(hat(mu))", "undefined"),
        ("X ~ Exponential(1); Y ~ Exponential(1); Corr(X, Y) = -0.7; find Var(X + Y)", "inconsistent"),  # 1 - π²/6
        ("X ~ Normal(100, sd=15); Y ~ Exponential(1); Corr(X, Y) = 1; find Var(X - Y)", "inconsistent"),
        ("X ~ Beta(2, 1); Y ~ Exponential(X); Z ~ Poisson(1); assume X > 1/2; find E[Z]", "determined"),
        ("p ~ Uniform(0, 2); x[i] ~ Bernoulli(p); find E[p]", "unsolved"),
        ("p ~ Uniform(0, 2); x[i] ~ Bernoulli(p); prove E[p] = 1", "unsolved"),
        ("p ~ Uniform(0, 2); x[i] ~ Bernoulli(p); assume p <= 1; prove E[p] = 1/2", "proved"),
        ("(a, b, c) ~ Multinomial(t, 2*t, 1 - t); estimate t", "unsolved"),
        ("x[i] ~ Normal(mu, 1); prove Bias(hat(mu)) = 0", "proved"),
    ],
)
def test_status(text, status):
    assert only(text)["status"] == status


def test_the_t_statistic_has_a_mean_only_beyond_two_observations():
    derivation = symbayes.derive("x[i] ~ Normal(0, 1); find E[sqrt(n)*mean(x)/sqrt(sum((x[i] - mean(x))^2)/(n - 1))]")
    (result,) = derivation.to_dict()["results"]
    assert (result["formula"], result["conditions"]) == ("0", ["n > 2"])
    with pytest.raises(symbayes.NoEstimate, match="undefined: "):
        derivation.evaluate(n=2)


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Poisson(2); find E[X^2/X]",
        "X ~ Normal(0, 1); find E[sqrt(X)^2]",
        "X ~ Normal(0, 1); find P(log(X) < 1)",
        "X ~ Normal(0, 1); find P(X > 1 | log(X) < 1)",
    ],
)
def test_algebra_does_not_hide_outcomes_with_no_value(text):
    result = only(text)
    assert result["status"] == "unsolved"
    assert "has no value where" in result["reason"]


@pytest.mark.parametrize("asked", ["E[F_X(X)]", "E[-log(p_X(X))]", "Var(F_X(y))"])
def test_a_laws_function_at_a_random_point_is_not_read_as_an_event(asked):
    with pytest.raises(symbayes.SymbayesError, match="random point"):
        symbayes.derive(f"X ~ Poisson(1); y ~ Poisson(2); find {asked}")


@pytest.mark.parametrize(("q", "best"), [(0.5, ["not H"]), (1, ["H", "not H"])])
def test_hypotheses_tie_at_the_end_of_a_symbols_range(q, best):
    text = "P(H) = 1/2; P(D | H) = q; P(D | not H) = 1; find MAP(H | D)"
    assert only(f"data q = {q}; {text}")["best"] == best
    assert list(symbayes.derive(text).evaluate(q=q)["MAP(H | D)"]) == best


@pytest.mark.parametrize(
    "text",
    [
        "x[i] ~ Normal(0, 1); find E[(max(x) - min(x))^2]",
        "X ~ InverseGamma(3, b); Y ~ Poisson(1/2); find E[max(X, Y)]",
        "X ~ Beta(1, 4); Y ~ Uniform(0, 1); Z ~ Pareto(scale=1, shape=1); find E[1(Y > 1)*Z | X < 1 or X > 2]",
    ],
)
def test_a_hard_mean_is_right_or_unsolved(text):
    derivation = symbayes.derive(text)
    assert derivation[0].status == "unsolved" or derivation.audit(steps=False) == []


def test_cancellation_is_no_counterexample():
    model = "x[i] ~ Normal(mu, var=2)"
    formula = only(f"{model}; find Var(min(mean(x), 1))")["formula"]
    assert only(f"{model}; prove Var(min(mean(x), 1)) = {formula}")["status"] != "refuted"


def test_an_element_that_is_given_is_not_dropped_from_its_sample():
    assert only("x[i] ~ Normal(0, 1); find E[mean(x) | x[1]]")["formula"] == "x[1]/n"


def test_a_constant_that_was_put_in_takes_no_other_value():
    with pytest.raises(symbayes.SymbayesError, match="data m = 10"):
        symbayes.derive("m = 10; K ~ Binomial(m, p); find P(K = 0)").evaluate({"m": 20, "p": 0.5})


@pytest.mark.parametrize("constraint", ["10*p integer", "p in {1/4, 1/2}", "p < 1/4 or p > 2/5"])
def test_a_moment_estimate_is_refused_outside_a_stated_set(constraint):
    derivation = symbayes.derive(f"x[i] ~ Bernoulli(p); assume {constraint}; estimate p by moments")
    assert derivation.evaluate(x=[1, 0]) == {"p": 0.5}
    with pytest.raises(symbayes.SymbayesError, match="holds only if"):
        derivation.evaluate(x=[1, 0, 0])


def test_a_statement_is_repeated_for_each_value_of_its_index():
    assert only("P(X = k) = k/10 for k in 1..4; find E[X]")["formula"] == "3"
    assert only("assume a > k for k in 1..3; prove a > 3")["status"] == "proved"
    assert only("prove k^2 < 10 for k in 1..3")["status"] == "proved"
    for text in ("P(X = k) = 1/m for k in 1..m; find E[X]", "X ~ Normal(k, 1) for k in 1..3; find E[X]"):
        with pytest.raises(symbayes.SymbayesError, match="`for"):
            symbayes.derive(text)


@pytest.mark.parametrize(
    ("likelihood", "best"), [("p^3 (1 - p)^2", "3/5"), ("binomial(10, 4) p^4 (1 - p)^6", "2/5"), ("p^6 exp(-3p)", "2")]
)
def test_an_even_power_does_not_hide_the_range_of_a_chance_or_a_rate(likelihood, best):
    assert only(f"likelihood {likelihood}; estimate p")["formula"] == best


def test_a_count_stops_at_the_last_whole_number_below_a_bound():
    derivation = symbayes.derive("x[i] ~ density(exp(t - x), x > t); t ~ DiscreteUniform(0, 2); find E[t | x]")
    assert derivation.evaluate(x=[1.25, 2.5]) == {"E[t | x]": pytest.approx(1 / (1 + math.exp(-2)))}


def test_a_score_equation_says_that_it_fails_on_an_edge():
    result = only("x[i] ~ Cauchy(m, 1); assume m >= 5; data x = [0, 1, 2]; estimate m")
    assert "unless the maximum is on the edge of m ≥ 5" in result["reason"]
    assert "edge" not in only("x[i] ~ Gamma(k, rate=1); estimate k")["reason"]


def test_data_that_leave_a_posterior_improper_give_none():
    model = "x[i] ~ Poisson(l); l ~ density(1/l, l > 0); find Posterior(l)"
    assert only(f"{model}; data x = [0, 0]")["status"] == "undefined"
    assert only(f"{model}; data x = [0, 1]")["status"] == "determined"


def test_moments_of_a_long_binomial_need_no_table():
    found = symbayes.derive("X ~ Binomial(100000, 1/7); Y ~ Binomial(500, 1/2); find E[X], Var(X - Y)").evaluate()
    assert [*found.values()] == pytest.approx([100000 / 7, 600000 / 49 + 125])
