from dataclasses import replace

import pytest

import symbayes
from symbayes.derivation.step import Step, Table
from symbayes.model.read import read_problem
from symbayes.solving.audit import audit_steps
from symbayes.syntax.reading import read
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Alias,
    ArgMax,
    Derivative,
    Group,
    Limit,
    Logic,
    Name,
    Rel,
    equal,
    relation,
)
from symbayes.verify import Semantics

COIN = "likelihood t^T*(1 - t)^H; assume 0 < t < 1, T > 0, H > 0; estimate t"
NORMAL = "x[i] ~ Normal(m, s^2); estimate m, s^2"
BAYES = "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)"
T = Name("t")
LOG = read("T*log(t) + H*log(1 - t)")
SLOPE = Derivative(LOG, T)
INSIDE = (read("t > 0"), read("t < 1"))


def semantics_of(problem):
    return Semantics(problem, problem.goals[0])


def findings(text, claim, *conditions):
    problem = read_problem(text)
    claim, *conditions = (read(each, problem.scope) if isinstance(each, str) else each for each in (claim, *conditions))
    return audit_steps([Step((), conditions=tuple(conditions), steps=(Step((), claim),))], semantics_of(problem))


def best(objective):
    return ArgMax(read(objective) if isinstance(objective, str) else objective, (T,), INSIDE)


KINDS = {
    "equal": (COIN, "log(t^T*(1 - t)^H) = T*log(t) + H*log(1 - t)", "log(t^T*(1 - t)^H) = H*log(t) + T*log(1 - t)"),
    "middle of a chain": (COIN, "2*t = t + t = 4*t/2", "2*t = t*t = 4*t/2"),
    "sample size": (NORMAL, "sum(x[i] - m) = n*(mean(x) - m)", "sum(x[i] - m) = 3*(mean(x) - m)"),
    "rounded": (COIN, "63/166 ≈ 0.3795", "63/166 ≈ 0.3796"),
    "inequality": (NORMAL, "mean(x)^2 <= mean(x^2)", "mean(x) <= median(x)"),
    "proportional": (COIN, "T*t^T ∝ t^T", "T*t^T ∝ t^H"),
    "constant": (COIN, equal(LOG + read("T"), LOG + CONST), equal(LOG + T, LOG + CONST)),
    "derivative": (COIN, equal(SLOPE, read("T/t - H/(1 - t)")), equal(SLOPE, read("T/t + H/(1 - t)"))),
    "limit": (COIN, equal(Limit(LOG, T, ZERO, "+"), read("-oo")), equal(Limit(LOG, T, ZERO, "+"), 0)),
    "same solutions": (COIN, "T/t = H/(1 - t) ⇔ t = T/(T + H)", "T/t = H/(1 - t) ⇔ t = H/(T + H)"),
    "a lost root": (NORMAL, "m = mean(x) ⇒ m^2 = mean(x)^2", "m^2 = mean(x)^2 ⇒ m = mean(x)"),
    "an irrational root": (
        NORMAL,
        "s^2 + s = n ⇔ s = (sqrt(1 + 4*n) - 1)/2",
        "s^2 + s = n ⇒ s = (sqrt(1 + 4*n) + 1)/2",
    ),
    "sign change": (COIN, *(Logic("iff", (relation(SLOPE, ">", 0), read(f"t {op} T/(T + H)"))) for op in "<>")),
    "maximiser": (COIN, *(equal(read(point), best(LOG)) for point in ("T/(T + H)", "(T + 1/100)/(T + H)"))),
    "a minimum": (COIN, *(equal(read("1/2"), best(shape)) for shape in ("t*(1 - t)", "t*(t - 1)"))),
    "a local maximum": (COIN, *(equal(read("1/4"), best(f"-(t - 1/4)^2 + {k}*1(t > 0.8)")) for k in ("0.1", "1"))),
    "a tie": (COIN, *(relation(read("1/2"), op, best("-max(abs(t - 1/2), 1/5)")) for op in ("in", "="))),
    "same maximiser": (COIN, *(equal(best("t^T*(1 - t)^H"), best(other)) for other in (LOG, LOG + T))),
    "same maximiser alone": (COIN, *(equal(best(LOG), best(f"-abs(t - {k}/(T + H))")) for k in "TH")),
    "posterior": (BAYES, "r ~ Gamma(a + sum(x[i]), rate=b + n)", "r ~ Gamma(a + sum(x[i]), rate=b + 1)"),
    "posterior moment": (BAYES, "E[r | x] = (a + sum(x[i]))/(b + n)", "E[r | x] = (a + sum(x[i]) - 1)/(b + n)"),
    "law of a statistic": (BAYES, "sum(x[i]) ~ Poisson(n*r)", "sum(x[i]) ~ Poisson(r)"),
    "sampling moment": (BAYES, "Var(mean(x) | r) = r/n", "Var(mean(x)) = r/n"),
    "identity": ("assume X, Y independent; prove E[X*Y] = E[X]*E[Y]", "Cov(X, Y) = 0", "E[X^2] = E[X]^2"),
    "pointwise": ("prove E[E[X | Y]] = E[X]", "E[X*Y | Y] = Y*E[X | Y]", "E[X | Y] = E[X]"),
    "probability": ("P(A) = 1/2; P(B | A) = 1/3; find P(A, B)", "P(A, B) = 1/6", "P(B) = 1/3"),
}


@pytest.mark.parametrize(("text", "true", "corrupted"), KINDS.values(), ids=KINDS)
def test_each_kind_of_claim_passes_and_its_corruption_is_caught(text, true, corrupted):
    assert findings(text, true) == []
    assert [finding.fails for finding in findings(text, corrupted)] == [True]


def test_conditions_are_inherited_and_narrow_the_claim():
    rising = relation(SLOPE, ">", 0)
    assert findings(COIN, rising, "t < T/(T + H)") == []
    assert findings(COIN, rising, "t < 2*T/(T + H)")[0].fails


def test_a_maximiser_on_a_simplex():
    text = "(a, b, c) ~ Multinomial(p, q, r); assume a > 0, b > 0, c > 0"
    model = read_problem(text).model
    search = ArgMax(model.log_likelihood, model.unknowns, model.domain())

    def shares(order):
        return equal(Group("()", tuple(read(f"{count}/(a + b + c)") for count in order)), search)

    assert findings(text, shares("abc")) == []
    assert findings(text, shares("acb"))[0].fails


def test_table_cells_are_claims():
    semantics = semantics_of(read_problem("P(A) = 1/3; find P(not A)"))
    cells = tuple((Alias(read(number), read("P(not A)")),) for number in ("2/3", "0.67", "0.66"))
    (finding,) = audit_steps([Step((), figure=Table((), (cells,)))], semantics)
    assert finding.fails
    assert finding.claim.terms[1] == read("0.66")


@pytest.mark.parametrize(
    ("claim", "conditions"),
    [("1/(t - t) = 2", ()), ("t = t", ("T < 0",)), ("integral(1/u for u in 1..oo) = 1", ()), ("t + 1", ())],
)
def test_what_cannot_be_checked_is_reported(claim, conditions):
    (finding,) = findings(COIN, claim, *conditions)
    assert not finding.fails
    assert "could not be checked" in str(finding)


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("x[i] ~ Cauchy(m, s); estimate s", "Fisher(s) = n/(2*s^2)"),
        ("x[i] ~ Laplace(m, s); estimate m", "Fisher(m) = n/s^2"),
        ("x[i] ~ Uniform(a, b)", "E[min(x)] - a = (b - a)/(n + 1)"),
    ],
)
def test_kinks_tails_and_cancelling_means_refute_nothing(text, claim):
    assert findings(text, claim) == []


def test_heavy_tails_raise_no_false_alarm():
    assert not any(each.fails for each in findings("x[i] ~ Cauchy(m, 1)", "E[1/(1 + (mean(x) - m)^2)] = 1/2"))


def test_digits_lost_to_cancellation_refute_nothing():
    claim = "log(1 - 1/(1 + exp(-40*m))) = -log(1 + exp(40*m))"
    assert not any(finding.fails for finding in findings(NORMAL, claim))


def test_a_finding_shows_the_numbers_and_both_values():
    (finding,) = findings(COIN, "T + H = T*H", "T = 3", "H = 7")
    assert "10 against 21 at T = 3, H = 7" in str(finding)


@pytest.mark.parametrize("text", [COIN, "P(D) = 0.01; P(T | D) = 0.9; P(T | not D) = 0.2; find P(D | T)"])
def test_any_equation_of_a_real_derivation_is_caught_once_it_is_corrupted(text):
    derivation = symbayes.derive(text)
    assert derivation.audit() == []
    solved = derivation.solved
    steps = [step for top in solved.solutions[0].steps for step in top.flattened()]
    equations = [step for step in steps if isinstance(step.claim, Rel) and {*step.claim.ops} <= {"=", "≈"}]
    assert len(equations) > 2
    for step in equations:
        terms = tuple(
            term if k or isinstance(term, ArgMax) else 2 * term + 1 for k, term in enumerate(step.claim.terms)
        )
        corrupted = replace(step, claim=Rel(terms, step.claim.ops), steps=())
        assert terms == step.claim.terms or audit_steps([corrupted], semantics_of(solved.problem))


def test_a_pole_at_an_end_raises_no_false_alarm():
    assert symbayes.derive("T ~ Beta(a, b); K ~ Binomial(m, T); prove E[K] = m*a/(a + b)").audit() == []


def test_each_element_has_its_own_law():
    trend = "y[i] ~ Normal(b*i, 1); estimate b"
    assert not findings(trend, "E[sum(y[i])] = b*n*(n + 1)/2")
    assert findings(trend, "E[sum(y[i])] = b*n")[0].fails


def test_a_name_that_only_the_goal_has_gets_a_value():
    assert not findings("x[i] ~ Exponential(r); estimate r; find P(x[1] > c)", "c*r = r*c")
