"""Proofs take the road that a textbook takes."""

import pytest

import symbayes
from symbayes.model.read import read_problem
from symbayes.solving import solve
from symbayes.syntax.printing import plain, prose_text

LINE = (
    "Sxx = sum((x[i] - mean(x))^2); Sxy = sum((x[i] - mean(x))*(y[i] - mean(y))); Syy = sum((y[i] - mean(y))^2); "
    "b = Sxy/Sxx; a = mean(y) - b*mean(x); f[i] = a + b*x[i]; SSR = sum((f[i] - mean(y))^2); SSE = sum((y[i] - f[i])^2)"
)
GROUPS = "r[k] = sum(y[k, j] for j in 1..m)/m for k in 1..K; w = sum(r[k] for k in 1..K)/K"


def steps_of(text):
    derivation = symbayes.derive(text)
    assert derivation.results[0].status == "proved"
    assert derivation.audit() == []
    return solve(read_problem(text)).solutions[0].steps


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        ("assume X >= 0, a > 0; prove P(X >= a) <= E[X]/a", "1(X >= a) <= X/a"),
        ("assume k > 0; prove P(abs(X - E[X]) >= k) <= Var(X)/k^2", "1(abs(X - E[X]) >= k) <= (X - E[X])^2/k^2"),
        ("assume t > 0; prove E[exp(t*X)]/exp(t*a) >= P(X >= a)", "exp(t*X)/exp(t*a) >= 1(X >= a)"),
        ("assume X > 0; prove E[log(X)] <= log(E[X])", "log(X) <= log(E[X]) + (X - E[X])/E[X]"),
    ],
)
def test_an_inequality_of_means_runs_forwards_from_a_bound_at_each_outcome(text, bound):
    first, *rest = steps_of(text)
    assert plain(first.claim) == bound
    assert [step.claim.terms[-1] for step in rest[:-1]] == [step.claim.terms[0] for step in rest[1:]]


@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}; prove Syy = SSR + SSE",
        "prove Var(X) + (c - E[X])^2 = E[(X - c)^2]",
        "prove sum((x[i] - c)^2) = n*(mean(x) - c)^2 + sum((x[i] - mean(x))^2)",
        f"{GROUPS}; prove sum(sum((y[k, j] - w)^2 for j in 1..m) for k in 1..K) = "
        "sum(sum((y[k, j] - r[k])^2 for j in 1..m) for k in 1..K) + m*sum((r[k] - w)^2 for k in 1..K)",
    ],
)
def test_a_sum_of_squares_splits_as_its_cross_term_vanishes(text):
    steps = steps_of(text)
    assert len(steps) <= 7 and prose_text(steps[2].reason).startswith("The cross term vanishes")


@pytest.mark.parametrize("claim", ["SSE = Syy - b*Sxy", "sum(x[i]*(y[i] - f[i])) = 0", "b^2*Sxx = SSR"])
def test_a_definition_goes_in_only_when_it_is_needed(claim):
    assert not any("of Sx" in prose_text(step.reason) for step in steps_of(f"{LINE}; prove {claim}"))


@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}; prove Syy = SSR + 2*SSE",
        "prove sum((x[i] - c)^2) = sum((x[i] - d)^2) + n*(d - c)^2",
        "U = 2*X; prove E[U*X] = E[U]*E[X]",
        "U = 2*X; prove Var(U) = 0",
        "c = x^2; prove diff(c*x, x) = c",
    ],
)
def test_a_name_hides_nothing_from_the_proof(text):
    assert symbayes.derive(text).results[0].status != "proved"


@pytest.mark.parametrize("turn", [1, -1])
def test_definitions_of_elements_and_of_names_may_use_each_other_in_any_order(turn):
    definitions = ["b = 3*c", "a = 2*b", "f[i] = a*x[i]", "g[i] = f[i] + b", "S = sum(g[i])"][::turn]
    assert steps_of("; ".join(definitions) + "; prove S = 6*c*sum(x[i]) + 3*c*n")


def test_a_variable_less_its_mean_is_a_definition():
    assert steps_of("Z = X - E[X]; prove E[Z^2] = Var(X)")


def test_a_sum_of_a_stated_size_is_not_written_out():
    steps = steps_of("x[i] ~ any(mean=mu, var=v) for i in 1..25; prove Var(mean(x)) = v/25")
    assert not any("x[2]" in plain(step.claim) for step in steps)
