"""Each kind of result passes the audit as it was derived, and fails once it is changed."""

from dataclasses import replace

import pytest

import symbayes
from symbayes.derivation.result import Counterexample, Status
from symbayes.solving.audit import audit
from symbayes.syntax.reading import read

BAYES = "x[i] ~ Exponential(r); r ~ Gamma(a, rate=b)"
OPEN = "P(A) = 3/4; P(B) = 1/3; find P(A, B)"
CAUSE = "P(A) = 0.3; P(D | A) = 0.5; P(D | not A) = 0.1"
PAIR = "X ~ Uniform(0, 1); Y ~ Uniform(0, 1)"
SUM = "assume E[X] = 0; prove Var(X + Y) = Var(X) + Var(Y)"


def example(*outcomes):
    pairs = tuple((read(f"P(X = {x}, Y = {y})"), read(f"1/{len(outcomes)}")) for x, y in outcomes)
    return Counterexample(pairs, read("0"), read("1"))


CHANGES = {
    "estimate": ("x[i] ~ Normal(m, s^2); estimate m, s^2", {"formula": "sum((x[i] - mean(x))^2)/(n - 1)"}),
    "invariance": ("x[i] ~ Poisson(r); estimate r, exp(-r)", {"formula": "exp(mean(x))"}),
    "moments": ("x[i] ~ Uniform(0, t); estimate t by moments", {"formula": "max(x)"}),
    "implicit": ("x[i] ~ Logistic(m, 1); estimate m", {"statement": "sum(x[i] - m) = 0"}),
    "number": ("x[i] ~ Poisson(r); data x = [1, 2, 6]", {"number": "2"}),
    "error": ("x[i] ~ Exponential(r); find MSE(hat(r))", {"formula": "r^2/n"}),
    "information": ("x[i] ~ Gamma(k, rate=r); find Fisher(k)", {"formula": "n*digamma(k)"}),
    "nuisance": ("y[i] ~ Normal(a + b*t[i], 1); estimate a, b; find CRLB(a)", {"formula": "1/n"}),
    "posterior": (f"{BAYES}; find Posterior(r)", {"statement": "r ~ Gamma(a + n, rate=b)"}),
    "predictive": (f"{BAYES}; find Predictive(x)", {"formula": "a*b^a/(b + x_new)^(a + 1)"}),
    "credible": (f"{BAYES}; find Credible(r, 90%)", {"bounds": ("a/(2*b)", "2*a/b")}),
    "wald": ("x[i] ~ Poisson(r); find WaldInterval(r, 95%)", {"bounds": ("mean(x) - 1", "mean(x) + 1")}),
    "confidence": ("x[i] ~ Uniform(0, t); find Confidence(t, 90%)", {"bounds": ("max(x)", "2*max(x)")}),
    "test": ("k ~ Binomial(12, p); find Test(p = 1/2 vs p > 1/2, 5%)", {"formula": "k >= 9"}),
    "standard error": ("x[i] ~ Poisson(r); find SE(hat(r))", {"formula": "sqrt(mean(x))/n"}),
    "unbiased": ("x[i] ~ Poisson(r); find UMVUE(r^2)", {"formula": "mean(x)^2"}),
    "decision": (f"{BAYES}; find BayesEstimate(r)", {"formula": "(a + sum(x[i]) - 1)/(b + n)"}),
    "factor": (f"{BAYES}; find BayesFactor(r = 1)", {"formula": "exp(-n)"}),
    "hypothesis": (f"{CAUSE}; find MAP(A | D)", {"formula": "not A"}),
    "bounds": (OPEN, {"bounds": ("1/11", "1/3")}),
    "not determined": (OPEN, {"status": Status.DETERMINED, "formula": "1/4", "bounds": None}),
    "not inconsistent": (OPEN, {"status": Status.INCONSISTENT}),
    "not undefined": (f"{CAUSE}; find P(A | D)", {"status": Status.UNDEFINED}),
    "undefined": ("X ~ Cauchy(0, 1); find E[X]", {"status": Status.DETERMINED, "formula": "0"}),
    "a lost condition": ("X ~ InverseGamma(a, b); find E[X]", {"conditions": ("a < 1",)}),
    "a typed law's constant": ("X ~ pmf(c*x, 1 <= x <= 3); find c", {"formula": "1/5"}),
    "a narrow case": (
        "X ~ Uniform(0, 1); find P(X/100 + 50 <= t)",
        {"formula": "0 if t < 50 else (100*(t - 50))^2 if t < 50.01 else 1"},
    ),
    "the side of a step": (
        "X ~ Bernoulli(1/3); find P(X + 50 <= t)",
        {"formula": "0 if t <= 50 else 2/3 if t < 51 else 1"},
    ),
    "a mass function": ("X ~ Exponential(1); find Law(ceil(X))", {"formula": "Geometric(1/2)"}),
    "a joint density": (
        f"{PAIR}; find pdf(min(X, Y) = u, max(X, Y) = v)",
        {"formula": "1 if 0 < u and u < 1 and 0 < v and v < 1 else 0"},
    ),
    "a law given a statistic": (f"{PAIR}; find Law(X | X/Y = s)", {"formula": "Uniform(0, min(s, 1))"}),
    "a mean given an extreme": ("x[i] ~ Uniform(0, a); find E[x[1] | max(x)]", {"formula": "max(x)/2"}),
    "a variance given a ratio": (f"{PAIR}; find Var(X | X/Y = s)", {"formula": "1/18"}),
    "not proved": (SUM, {"status": Status.PROVED}),
    "a broken assumption": (SUM, {"counterexample": example((0, 0), (1, 1))}),
    "a claim that holds": (SUM, {"counterexample": example((-1, 0), (1, 0))}),
}


@pytest.mark.parametrize(("text", "changes"), CHANGES.values(), ids=CHANGES)
def test_a_result_holds_until_it_is_changed(text, changes):
    solved = symbayes.derive(text).solved
    *earlier, last = solved.solutions
    assert audit(solved, steps=False) == []

    def tree(part):
        is_text = type(part) is str
        return tuple(map(tree, part)) if type(part) is tuple else read(part, solved.problem.scope) if is_text else part

    changed = replace(last.results[-1], **{name: tree(part) for name, part in changes.items()})
    solved = replace(solved, solutions=(*earlier, replace(last, results=(*last.results[:-1], changed))))
    assert any(finding.fails for finding in audit(solved, steps=False))


def test_bounds_that_are_too_wide_are_not_vouched_for():
    solved = symbayes.derive(OPEN).solved
    (solution,) = solved.solutions
    wide = replace(solution, results=(replace(solution.results[0], bounds=(read("0"), read("1/3"))),))
    (finding,) = audit(replace(solved, solutions=(wide,)), steps=False)
    assert "comes near 0" in str(finding)


@pytest.mark.parametrize(
    "text",
    [
        "T ~ DiscreteUniform(0, 2); x[i] ~ Uniform(0, 2); find E(E(sum(x) | T))",
        "X ~ Uniform(0, 2); Y ~ DiscreteUniform(0, 4); find E(Cov(X, abs(X) | Y))",
        "X ~ Cauchy(0, 1); Y ~ Cauchy(0, 1); find Law((X + Y)/2)",
        "X ~ Beta(1/10, 1/10); find Law(1 - X), Law(X^5)",
        "X ~ Exponential(b); Y ~ Normal(mu, b^2); find pdf(Y - X = t)",
        "X ~ Geometric(2/3); find P(exp(-2*X - 1) <= u)",
        "X ~ Uniform(-b, 1); find P(c*X > u), P(ceil(2*(X - 1)^2) <= u)",
        "X ~ Uniform(0, 1); find pdf(2*X = 2), pdf(X/2 = 0)",
    ],
)
def test_a_true_result_is_vouched_for_where_numbers_are_treacherous(text):
    derivation = symbayes.derive(text)
    assert derivation[0].status == Status.DETERMINED
    assert derivation.audit(steps=False) == []


@pytest.mark.parametrize(
    "text",
    [
        "x[i] ~ Uniform(0, a); find Var(x[1] | max(x))",
        "x[i] ~ Normal(0, s^2); find Law(sqrt(sum((x[i] - mean(x))^2)))",
        "x[i] ~ Geometric(p); find Law(sum(x))",
        "V ~ ChiSquared(k); Z ~ Normal(0, 1); find Law(Z/sqrt(V/k))",
    ],
)
def test_the_steps_to_a_law_hold(text):
    assert symbayes.derive(text).audit() == []
