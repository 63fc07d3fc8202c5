"""Conditions, refusals, and how the parts of one problem share their working."""

import pytest

import symbayes
from symbayes.notation.printing import plain, prose_text


def last(text):
    return symbayes.derive(text).solved.results[-1]


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("x[i] ~ Exponential(r); find MSE(hat(r))", ["n > 2"]),
        ("x[i] ~ Exponential(r); assume n > 5; find MSE(hat(r))", []),
        ("x[i] ~ Exponential(scale=s); find CRLB(s)/Var(hat(s))", []),
        ("x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Bias(hat(p))", ["a >= 1", "b >= 1"]),
        ("x[i] ~ Normal(mu, 1); find Var(x[1] + x[3])", ["n >= 3"]),
        ("x[i] ~ Pareto(scale=c, shape=k); k ~ Gamma(a, rate=b); find E[k | x]", []),
        ("x[i] ~ Pareto(scale=1, shape=k); estimate k by moments", ["mean(x) > 1"]),
    ],
)
def test_conditions_are_carried_to_the_result(text, conditions):
    assert sorted(map(plain, last(text).conditions)) == conditions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x[i] ~ Bernoulli(p); find Posterior(p)", "needs a prior"),
        ("x[i] ~ Normal(mu, s^2); mu ~ Normal(0, 1); find Posterior(s)", "s has no prior"),
        ("x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Credible(p, 95)", "between 0 and 1"),
        ("x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Evidence(p)", r"Evidence\(x\)"),
        ("x[i] ~ Bernoulli(p); T = mean(x); find Bias(T)", r"Bias\(T, p\)"),
        ("x[i] ~ Bernoulli(p); T = mean(x); find MSE(p, T)", "estimator first"),
    ],
)
def test_a_question_that_cannot_be_meant_says_what_to_type(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(text)


def test_a_formula_that_holds_only_for_some_samples_is_remarked_on():
    assert "every sample" in prose_text(last("x[i] ~ Poisson(r); assume r > 0; find Var(hat(r))").reason)


def test_the_posterior_is_written_out_once():
    text = "x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Posterior(p), E[p | x], Predictive(x)"
    solutions = symbayes.derive(text).solved.solutions
    assert [any("Bayes" in prose_text(step.reason) for step in each.steps) for each in solutions] == [
        True,
        False,
        False,
    ]
