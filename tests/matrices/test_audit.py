"""The audit accepts textbook results that are typed in, and notices when a result or a step is corrupted."""

from dataclasses import replace

import pytest
from matrices.keys import CLASSES, GAUSSIAN, KALMAN, POSTERIOR, RIDGE, SCORE, WISHART, keyed

import symbayes
from symbayes.solving.audit import audit
from symbayes.syntax.tree import Call, Logic, Name, Rel
from symbayes.syntax.walk import walk

NORMAL = "assume mu in R^d, A in R^(d x d); assume A constant; X ~ Normal(mu, S); "
PRIOR = "assume x[i] in R^d, nu > d + 1; x[i] ~ Normal(0, S); S ~ InverseWishart(nu, Psi); "
FIT = "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); estimate w, s^2; find "
FITTED = ("inv(X^T*X)*X^T*y", "norm(y - X*inv(X^T*X)*X^T*y)^2/n")
CONSTRAINED = "assume A in R^(k x d), x in R^d, b in R^k; assume A*x = b; minimize norm(x - c)^2 over x"
LAWLESS = "assume X in R^d, S in R^(d x d); assume S, m constant; E[X] = m; Cov(X) = S; find E[norm(X)^2]"

# A problem, the results before its last, and that one as it is and with a slip.
RESULTS = [
    (NORMAL + "find Var(X^T*A*X)", (),
     "tr(A*S*(A + A^T)*S) + mu^T*(A + A^T)*S*(A + A^T)*mu", "2*tr(A*S*A*S) + 4*mu^T*A*S*A*mu"),
    (NORMAL + "find Entropy(X)", (), "log(det(2*pi*exp(1)*S))/2", "log(2*pi*exp(1)*det(S))/2"),
    (PRIOR + "find E[S | x]", (), "(Psi + sum(x[i]*x[i]^T))/(nu + n - d - 1)", "(Psi + sum(x[i]*x[i]^T))/(nu + n)"),
    (PRIOR + "find Cov(x_new | x)", (), "(Psi + sum(x[i]*x[i]^T))/(nu + n - d - 1)", "Psi/(nu - d - 1)"),
    (FIT + "E[hat(s^2)]", FITTED, "s^2*(n - d)/n", "s^2*(n - 1)/n"),
    ("assume w in R^d; y ~ Normal(w, S); find CRLB(w)", (), "S", "inv(S)"),
    (FIT + "SE(w)", FITTED, f"sqrt({FITTED[1]}*diag(inv(X^T*X)))", "s*sqrt(diag(inv(X^T*X)))"),
    (NORMAL + "find E[exp(mu^T*X)]", (), "exp(mu^T*mu + mu^T*S*mu/2)", "exp(mu^T*mu)"),
    (NORMAL + "find E[X | mu^T*X = 1]", (), "mu + S*mu*(1 - mu^T*mu)/(mu^T*S*mu)", "mu/(mu^T*mu)"),
    (CONSTRAINED, (), "c + A^T*inv(A*A^T)*(b - A*c)", "A^T*inv(A*A^T)*b"),
    (LAWLESS, (), "tr(S) + m^T*m", "tr(S)"),
    ("assume w in R^d, x[i] in R^d; y[i] ~ Poisson(exp(w^T*x[i])); find Fisher(w)", (),
     "sum(exp(w^T*x[i])*x[i]*x[i]^T)", "sum(x[i]*x[i]^T)"),
]  # fmt: skip

DERIVED = [
    "assume X in R^(n x d), lam > 0; minimize norm(y - X*w)^2 + lam*norm(w)^2 over w",
    "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma",
    "assume A in R^(d x d), X in R^(d x k); find Gradient(tr(X^T*A*X), X)",
    "assume mu in R^d, A in R^(k x d); assume A constant; X ~ Normal(mu, S); find Cov(A*X), E[X^T*X]",
    "assume m in R^d, H in R^(k x d); x ~ Normal(m, P); z ~ Normal(H*x, R); find E[x | z]",
]


@pytest.mark.parametrize("solved", [CLASSES, GAUSSIAN, KALMAN, POSTERIOR, RIDGE, SCORE, WISHART])
def test_textbook_results_hold(solved):
    assert audit(solved) == []


@pytest.mark.parametrize(("problem", "before", "right", "wrong"), RESULTS)
def test_a_slip_in_a_result_fails(problem, before, right, wrong):
    assert audit(keyed(problem, *before, right)) == []
    assert [finding.fails for finding in audit(keyed(problem, *before, wrong))] == [True]


def test_a_claim_that_needs_independence_or_symmetry_fails_without_it():
    claim = "prove Cov(X + Y) = Cov(X) + Cov(Y)"
    assert audit(keyed(f"assume X in R^d, Y in R^d; assume X, Y independent; {claim}")) == []
    assert audit(keyed(f"assume X in R^d, Y in R^d; {claim}"))[0].fails
    assert audit(keyed("assume x in R^d, A in R^(d x d); prove Gradient(x^T*A*x, x) = 2*A*x"))[0].fails


def test_what_cannot_be_checked_says_so():
    (finding,) = audit(keyed(NORMAL + "find E[norm(X)]", "norm(mu)"))
    assert not finding.fails
    assert "polynomial" in finding.reason


def corrupted(claim):
    """With its last side tripled, or the last side of its last equation."""
    if isinstance(claim, Logic):
        return replace(claim, args=(*claim.args[:-1], corrupted(claim.args[-1])))
    if isinstance(claim, Rel) and claim.ops == ("~",):
        variable, law = claim.terms
        return replace(claim, terms=(variable, replace(law, args=(law.args[0], 3 * law.args[1]))))
    if isinstance(claim, Rel):
        return replace(claim, terms=(*claim.terms[:-1], 3 * claim.terms[-1]))
    return Call(claim.name, (-claim.args[0],))


@pytest.mark.parametrize("problem", DERIVED)
def test_each_corrupted_step_and_result_is_noticed(problem):
    solved = symbayes.derive(problem).solved
    assert audit(solved) == []
    for at, solution in enumerate(solved.solutions):

        def fails(at=at, solution=solution, **changes):
            changed = (*solved.solutions[:at], replace(solution, **changes), *solved.solutions[at + 1 :])
            return any(
                finding.fails for finding in audit(replace(solved, solutions=changed), only=solution.results[0].name)
            )

        first, *others = solution.results
        assert fails(steps=(), results=(replace(first, formula=first.formula * 1001 / 1000), *others))
        for step in (each for top in solution.steps for each in top.flattened() if each.claim):
            is_zero = any(isinstance(part, Call) and part.name == "zeros" for part in [*walk(step.claim)][-3:])
            assert is_zero or fails(steps=(replace(step, claim=corrupted(step.claim), steps=()),)), step.reason


def test_an_update_of_em_must_maximise_q():
    solved = symbayes.derive(
        "assume x[i] in R^2; z[i] ~ Bernoulli(1/3); x[i] ~ Normal(mu[z[i]], I); assume z hidden; estimate mu[k] by EM"
    ).solved
    assert audit(solved) == []
    ((result,),) = (solution.results for solution in solved.solutions)
    wrong = replace(solved.solutions[0], results=(replace(result, formula=result.formula * 1001 / 1000),))
    assert audit(replace(solved, solutions=(wrong,)), steps=False)[0].fails


def test_a_standard_error_is_taken_at_the_estimate_with_or_without_a_hat():
    derivation = symbayes.derive(FIT + "SE(w), SE(hat(w))")
    found = derivation.evaluate(X=[[1, 0], [1, 1], [1, 2], [1, 3]], y=[0, 2, 1, 3])
    # The residual sum of squares is 1.8, and the inverse of X'X has the diagonal 0.7, 0.2.
    assert found["SE(w)"] == pytest.approx([(0.45 * 0.7) ** 0.5, (0.45 * 0.2) ** 0.5])
    assert found["SE(hat(w))"] == pytest.approx(found["SE(w)"])


def test_a_counterexample_is_recomputed():
    solved = symbayes.derive("assume A in R^(d x d), B in R^(d x d); prove A*B = B*A").solved
    assert audit(solved) == []
    (solution,) = solved.solutions
    (result,) = solution.results
    values = dict(result.counterexample.values)
    commuting = replace(result.counterexample, values=tuple((values | {Name("B"): values[Name("A")]}).items()))
    wrong = replace(solution, results=(replace(result, counterexample=commuting),))
    assert audit(replace(solved, solutions=(wrong,)), steps=False)[0].fails
