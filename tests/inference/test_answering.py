"""Conditions, refusals, and how the parts of one problem share their working."""

import math

import pytest
from scipy import stats

import symbayes
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.printing import plain, prose_text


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
        ("x[i] ~ Exponential(r); r ~ Exponential(1); find Predictive(x)", ["x_new >= 0"]),
        ("x[i] ~ Uniform(a, b); find LogLikelihood(a)", ["b >= max(x)", "min(x) >= a"]),
        ("y[i] ~ Normal(a + b*i, 1); estimate a, b; find Var(hat(b))", ["n > 1"]),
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
        ("x[i] ~ Bernoulli(p); find Bias(T, p)", "T is not defined"),
    ],
)
def test_a_question_that_cannot_be_meant_says_what_to_type(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(text)


def test_a_formula_that_holds_only_for_some_samples_is_remarked_on():
    assert "every sample" in prose_text(last("x[i] ~ Poisson(r); assume r > 0; find Var(hat(r))").reason)


@pytest.mark.parametrize(
    "text",
    [
        "x[i] ~ Normal(mu, 1); assume mu > 0; find Var(hat(mu))",
        "x[i] ~ Bernoulli(p); p ~ Beta(1/2, 1/2); find E[hat(p)]",
    ],
)
def test_a_formula_that_is_not_the_estimate_on_some_samples_is_not_averaged(text):
    assert last(text).status == "unsolved"


def test_an_integral_is_implicit_and_a_number_on_data():
    text = "x[i] ~ Bernoulli(p); p ~ Beta(2, 2); assume p > 1/2; find E[log(p) | x]"
    assert last(text).status == "implicit"
    mean = stats.beta(4, 3).expect(math.log, lb=0.5, conditional=True)
    assert symbayes.derive(text).evaluate({"x": [1, 0, 1]}) == {"E[log(p) | x]": pytest.approx(mean)}
    assert last(f"data x = [1, 0, 1]; {text}").number is not None


def test_a_likelihood_is_zero_beyond_either_end_of_the_support():
    formula = last("x[i] ~ Uniform(a, b); find Likelihood(a)").formula
    assert value(formula, Environment({"x": [1, 3], "n": 2, "a": 0, "b": 2})) == 0


def test_the_posterior_is_written_out_once():
    text = "x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Posterior(p), E[p | x], Predictive(x)"
    solutions = symbayes.derive(text).solved.solutions
    assert [any("Bayes" in prose_text(step.reason) for step in each.steps) for each in solutions] == [
        True,
        False,
        False,
    ]
