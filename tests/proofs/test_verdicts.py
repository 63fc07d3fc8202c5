from pathlib import Path

import pytest

from symbayes.errors import SymbayesError
from symbayes.model.read import read_problem
from symbayes.proofs.rules import FIRST_PRINCIPLES, RANKED, SHORTCUTS, SIMPLIFYING
from symbayes.solving import Solved, solve
from symbayes.solving.audit import audit
from symbayes.syntax.printing import plain, prose_text


def claims_in(name):
    lines = (Path(__file__).parent / name).read_text("utf-8").splitlines()
    return [line.split(": ", 1) for line in lines if line and not line.startswith("#")]


CLAIMS, GENERAL = claims_in("claims.txt"), claims_in("general_claims.txt")


def solved(text):
    problem = read_problem(text)
    return problem, solve(problem).solutions[0]


def reasons(text):
    return [prose_text(step.reason) for step in solved(text)[1].steps]


@pytest.mark.parametrize(("verdict", "text"), CLAIMS + GENERAL, ids=[text for _, text in CLAIMS + GENERAL])
def test_verdict(verdict, text):
    _, solution = solved(text)
    assert solution.results[0].status == verdict
    links = [step.claim for step in solution.steps if getattr(step.claim, "ops", None) == ("=",)]
    assert all(link.terms[0] != link.terms[1] for link in links), "a step changes nothing"


DEFINED_IN_A_LAW = [
    "v = 2*s; X ~ Exponential(v); prove E[X] = 1/(2*s)",
    "v = s^2; w = 2*v; X ~ Normal(0, var=w); prove Var(X) = 2*s^2",
    "N ~ Poisson(a); M = N + 1; K ~ Binomial(M, p); prove E[K] = p*(a + 1)",
]


@pytest.mark.parametrize("text", [text for _, text in CLAIMS if "~" not in text][::6] + DEFINED_IN_A_LAW)
def test_every_step_passes_the_auditor(text):
    problem, solution = solved(text)
    assert list(map(str, audit(Solved(problem, (solution,))))) == []


@pytest.mark.parametrize("text", [text for _, text in GENERAL][::9])
def test_no_step_about_a_density_or_a_tail_fails_the_auditor(text):
    problem, solution = solved(text)
    assert [str(each) for each in audit(Solved(problem, (solution,))) if each.fails] == []


@pytest.mark.parametrize(
    ("text", "needed", "barred"),
    [
        ("prove Var(X) = E[X^2] - E[X]^2", "definition of variance", "mean of the square"),
        ("prove E[W*W] = E[W]*E[W] + Var(W)", "definition of variance", "mean of the square"),
        ("assume E[X] = mu; prove Var(X) + mu^2 = E[X^2]", "definition of variance", "mean of the square"),
        ("prove E[X + Y] = E[X] + E[Y]", "definition of expectation", "linearity"),
        ("prove E[2*(U - V)] + 2*E[V] - 2*E[U] = 0", "definition of expectation", "linearity"),
        ("prove Var(3 - c*X) = c^2*Var(X)", "definition of variance", "comes out"),
        ("prove Cov(X, Y) = Cov(Y, X)", "definition of covariance", "linear in each"),
        ("prove Cov(X + Y, Z) = Cov(X, Z) + Cov(Y, Z)", "mean of the product", "linear in each"),
        ("prove E[X] = E[E[X | Y]]", "definition of expectation", "tower"),
        ("assume X, Y independent; prove E[X*Y] = E[X]*E[Y]", "definition of independence", "product of their"),
        ("prove E[sum(X[i])] = sum(E[X[i]])", "induction", "any number of terms"),
        ("prove P(A) + P(not A) = 1", "axiom", "complement rule"),
        ("prove P(A or B) + P(A, B) = P(B) + P(A)", "exclusive pieces", "inclusion"),
        ("prove P(not A | B) = 1 - P(A | B)", "definition of conditional", "complement rule"),
        ("prove P(A, B) = P(B)*P(A | B)", "definition of conditional", "product rule"),
        ("assume A, B independent; prove P(A, not B) = P(A)*P(not B)", "definition of independence", "made from"),
    ],
)
def test_a_rule_is_not_proved_by_itself(text, needed, barred):
    said = " ".join(reasons(text))
    assert needed in said and barred not in said


@pytest.mark.parametrize(("rule", "statement"), [pair for pair in RANKED.items() if pair[1]])
def test_each_rule_is_proved_from_those_before_it(rule, statement):
    later = {each.words for each in list(RANKED)[list(RANKED).index(rule) :] if RANKED[each]}
    said = reasons(statement)
    assert len(said) > 1 and not any(words in each for words in (*later, "case of the rule") for each in said)


def test_a_case_of_a_rule_is_preceded_by_the_proof_of_the_rule():
    lemma, use = solved("prove E[c*max(X)] = c*E[max(X)]")[1].steps
    working = " ".join(prose_text(step.reason) for step in lemma.steps)
    assert "definition of expectation" in working and "linearity" not in working
    assert "linearity" in prose_text(use.reason)


def test_products_are_tidied_as_they_arise():
    steps = solved("prove sum((x[i] - mean(x))^2) = sum(x[i]^2) - n*mean(x)^2")[1].steps
    assert plain(steps[2].claim.terms[1]) == "sum(x[i]^2) - 2*n*mean(x)^2 + n*mean(x)^2"


def test_the_variance_shortcut_reads_as_in_a_textbook():
    steps = solved("prove Var(X) = E[X^2] - E[X]^2")[1].steps
    assert [plain(step.claim.terms[1]) for step in steps] == [
        "E[(X - E[X])^2]",
        "E[X^2 - 2*X*E[X] + E[X]^2]",
        "E[X^2] - 2*E[X]^2 + E[X]^2",
        "E[X^2] - E[X]^2",
    ]


def test_a_refutation_names_the_missing_assumption_and_term():
    remark = prose_text(solved("prove Var(X + Y) = Var(X) + Var(Y)")[1].results[0].reason)
    assert "X and Y were independent" in remark and "+ 2 Cov(X, Y)" in remark


def test_a_counterexample_is_small():
    text = "assume A, B, C pairwise independent; prove P(A, B, C) = P(A)*P(B)*P(C)"
    assert [plain(p) for _, p in solved(text)[1].results[0].counterexample.values] == ["1/4"] * 4


def test_trials_are_no_proof():
    (result,) = solved("prove E[sin(X)^2] + E[cos(X)^2] = 1")[1].results
    assert result.status == "unsolved" and "No proof" in prose_text(result.reason)


def test_a_claim_that_is_never_defined_is_not_proved():
    assert solved("assume A, B exclusive; prove P(A | A, B) = 1")[1].results[0].status == "unsolved"


def test_a_moment_that_may_not_exist_gives_a_condition():
    (result,) = solved("X ~ InverseGamma(a, b); prove E[X] = b/(a - 1)")[1].results
    assert result.status == "proved" and len(result.conditions) == 1


def test_a_name_cannot_be_both_an_event_and_a_variable():
    with pytest.raises(SymbayesError, match="both as an event"):
        solved("prove E[A] = P(A)")


def test_every_ranked_rule_is_in_use():
    assert set(RANKED) <= {*SIMPLIFYING, *SHORTCUTS} and set(RANKED).isdisjoint(FIRST_PRINCIPLES)


def test_a_repair_hint_is_no_tautology():
    assert not solved("prove E[X^2] = E[X^2] - E[X]^2")[1].results[0].reason
