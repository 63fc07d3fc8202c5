import json
import re

import pytest
from click.testing import CliRunner

import symbayes
from symbayes.cli.check import check

# A problem, a target, something that a hint must teach, and what none may show.
CASES = [
    ("x[i] ~ Normal(mu, sigma^2)", "mu", "∂ℓ/∂μ =", r"x̄|\(Σ xᵢ\)/n"),
    ("x[i] ~ Normal(mu, sigma^2)", "sigma^2", "Substitute for μ", r"\(1/n\) Σ|μ = x̄"),
    ("x[i] ~ Uniform(0, theta)", None, "ℓ′\\(θ\\) < 0", "max xᵢ"),
    ("x[i] ~ Poisson(lambda); data x = [2, 4, 3, 0, 5, 2]; estimate lambda", None, "ℓ′", r"x̄|8/3|2\.6"),
    ("P(D) = 0.02; P(T | D) = 0.9; P(T | not D) = 0.05; find P(D | T)", None, r"0\.067", r"18/67|0\.26|/0\.067"),
    ("x[i] ~ Poisson(l); l ~ Gamma(a, rate=b); find Posterior(l)", None, "prior", r"Gamma|n \+ b|a \+ Σ"),
    ("X ~ Binomial(5, 0.2); find P(X = 2)", None, "Binomial", r"128|0\.2048"),
    ("x[i] ~ Exponential(lambda); find Sufficient(lambda)", None, "likelihood", "Σ xᵢ"),
    ("x[i] ~ Uniform(theta, theta + 1); estimate theta", None, "indicator", "unique|max xᵢ − 1"),
    ("P(A) = 0.3; P(B) = 0.5; find P(A and B)", None, "definition", r"0\.3|3/10|≥|independent"),
    ("B in {s, t}; P(C | B = s) = 0.5; P(C | B = t) = 0.3; P(B = t) = 0.9; find MAP(B | C)", None, "rule", "largest|>"),
    ("prove Var(X) = E[X^2] - E[X]^2", None, "linearity", "claim holds|= E\\[X²\\] − E\\[X\\]²$"),
    ("prove E[X^2] = E[X]^2", None, "simplest case", r"false|differ|\d/\d"),
    ("assume X in R^(n x d); y ~ Normal(X*w, I); estimate w", None, "gradient", "⁻¹ Xᵀ y"),
    ("y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; estimate r[k]", None, "Differentiate", "ȳ|r̂"),
]


@pytest.mark.parametrize(("problem", "target", "taught", "secret"), CASES)
def test_hints_teach_the_method_and_keep_the_answer(problem, target, taught, secret):
    hints = symbayes.derive(problem).hints(target)
    assert any(re.search(taught, hint) for hint in hints), hints
    assert not any(re.search(secret, hint) for hint in hints), hints


def test_a_true_claim_and_a_false_one_start_alike():
    true, false = (symbayes.derive(f"prove Var(2*X) = {k}*Var(X)").hints() for k in (4, 2))
    assert true[0] == false[0]


def test_the_command_prints_as_many_as_are_asked_for():
    hints = symbayes.derive("x[i] ~ Poisson(lambda)").hints()
    run = CliRunner().invoke(check, ["x[i] ~ Poisson(lambda)", "--hint", "2", "--json"])
    assert json.loads(run.output) == {"hints": hints[:2], "total": len(hints)}


@pytest.mark.parametrize(
    ("earlier", "target"),
    [("estimate r", "Bias(hat(r))"), ("find LogLikelihood(r)", "Score(r)"), ("find Var(x[1])", "SD(x[1])")],
)
def test_no_hint_points_back_to_an_earlier_part(earlier, target):
    derivation = symbayes.derive(f"x[i] ~ Exponential(r); {earlier}; find {target}")
    hints = derivation.hints(target)
    assert hints
    assert not any("above" in hint for hint in hints), hints
