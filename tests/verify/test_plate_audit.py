"""The audit of plate models passes right results, and notices each kind of result when it is changed."""

from dataclasses import replace
from itertools import islice

import pytest

import symbayes
from symbayes.model.read import read_problem
from symbayes.solving.audit import audit
from symbayes.syntax.tree import Call, Reduction, Rel
from symbayes.verify.plates.cells import index_ranges
from symbayes.verify.plates.datasets import Setting

DIE = "x[i] ~ Categorical(p[k] for k in 1..K)"
RATES = "y[k, j] ~ Poisson(r[k]) for k in 1..K, j in 1..m[k]; r[k] ~ Gamma(a, rate=b) for k in 1..K"


def changed(result):
    match result.statement:
        case Rel((variable, Call(name, (first, *rest))), ("~",)):
            first = replace(first, body=first.body + 1) if isinstance(first, Reduction) else first + 1
            return replace(result, statement=Rel((variable, Call(name, (first, *rest))), ("~",)))
    return replace(result, formula=result.formula * 5 / 4)


@pytest.mark.parametrize(
    "problem",
    [
        f"{DIE}; estimate p[k]",
        f"{DIE}; p ~ Dirichlet(a[k] for k in 1..K); find Posterior(p)",
        f"{DIE}; p ~ Dirichlet(a[k] for k in 1..K); find Evidence(x)",
        "y[i] ~ Normal(mu[g[i]], sigma^2); assume g[i] in 1..K; estimate mu[k], sigma^2",
        "x[t] ~ Binomial(x[t-1], p) for t in 2..T; estimate p",
        "z[i] ~ Bernoulli(w); x[i] ~ Poisson(r[z[i]]); assume z hidden; estimate w, r[k] by EM",
        "network A -> C; estimate P(C = 1 | A = 0)",
        "y[k, j] ~ Normal(mu[k], sigma^2) for k in 1..K, j in 1..m; assume m > 1; find Bias(hat(sigma^2))",
        f"{RATES}; estimate r[k]",
        f"{RATES}; find Posterior(r[k])",
        f"{RATES}; find Var(r[k] | y)",
    ],
)
def test_a_changed_result_fails(problem):
    solved = symbayes.derive(problem).solved
    assert audit(solved, steps=False) == []
    (solution,) = solved.solutions
    wrong = replace(solution, results=(*solution.results[:-1], changed(solution.results[-1])))
    assert any(finding.fails for finding in audit(replace(solved, solutions=(wrong,)), steps=False))


def test_a_changed_step_fails():
    solved = symbayes.derive("y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; estimate r[k]").solved
    assert not any(finding.fails for finding in audit(solved))
    (solution,) = solved.solutions
    first = next(step for step in solution.steps if isinstance(step.claim, Rel))
    wrong = replace(first, claim=Rel((first.claim.terms[0], first.claim.terms[1] + 1), ("=",)))
    assert any(finding.fails for finding in audit(replace(solved, solutions=(replace(solution, steps=(wrong,)),))))


def datasets(problem):
    model = read_problem(problem).plates
    return [each.env.values for each in islice(Setting(model, index_ranges(model)).datasets(), 12)]


def test_data_keep_to_their_laws():
    for values in datasets("x[t] ~ Binomial(x[t-1], p) for t in 2..T; assume p > 1/2; estimate p"):
        path = [*values["x"].values()]
        assert len(path) == values["T"]
        assert path == sorted(path, reverse=True)
        assert 0.5 < values["p"] <= 1


def test_data_have_unequal_rows_and_empty_groups():
    assert any(len({*values["m"].values()}) > 1 for values in datasets(f"{RATES}; estimate r[k]"))
    drawn = datasets("y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; estimate r[k]")
    assert {len({*values["g"].values()}) == values["K"] for values in drawn} == {True, False}
