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
    "confidence": ("x[i] ~ Poisson(r); find Confidence(r, 95%)", {"bounds": ("mean(x) - 1", "mean(x) + 1")}),
    "hypothesis": (f"{CAUSE}; find MAP(A | D)", {"formula": "not A"}),
    "bounds": (OPEN, {"bounds": ("1/11", "1/3")}),
    "not determined": (OPEN, {"status": Status.DETERMINED, "formula": "1/4", "bounds": None}),
    "not inconsistent": (OPEN, {"status": Status.INCONSISTENT}),
    "not undefined": (f"{CAUSE}; find P(A | D)", {"status": Status.UNDEFINED}),
    "undefined": ("X ~ Cauchy(0, 1); find E[X]", {"status": Status.DETERMINED, "formula": "0"}),
    "a lost condition": ("X ~ InverseGamma(a, b); find E[X]", {"conditions": ("a < 1",)}),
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
