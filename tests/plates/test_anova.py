"""Proofs and moments over arrays. The moments are checked by listing every outcome."""

from fractions import Fraction
from itertools import product
from math import comb, prod

import pytest

import symbayes
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Name

NORMAL = "y[k, j] ~ Normal(mu[k], sigma^2) for k in 1..K, j in 1..m; "
LABELLED = "y[i] ~ Normal(mu[g[i]], sigma^2); assume g[i] in 1..K; "
MEANS = "r[k] = sum(y[k, j] for j in 1..m)/m for k in 1..K; w = sum(r[k] for k in 1..K)/K; "
WITHIN = "sum(sum((y[k, j] - r[k])^2 for j in 1..m) for k in 1..K)"
BETWEEN = "m*sum((r[k] - w)^2 for k in 1..K)"
TOTAL = "sum(sum((y[k, j] - w)^2 for j in 1..m) for k in 1..K)"
UNEQUAL = (
    "r[k] = sum(y[k, j] for j in 1..m[k])/m[k] for k in 1..K; "
    "w = sum(m[k]*r[k] for k in 1..K)/sum(m[k] for k in 1..K); "
)


def result(text):
    return symbayes.derive(text.replace("; ", "\n")).results[-1]


def array(numbers):
    return {(Fraction(k),): Fraction(each) for k, each in enumerate(numbers, 1)}


def moments(outcomes):
    mean = sum(chance * each for chance, each in outcomes)
    return {"E": mean, "Var": sum(chance * (each - mean) ** 2 for chance, each in outcomes)}


@pytest.mark.parametrize("question", ["E", "Var"])
def test_unequal_binomial_groups(question):
    chances, sizes = [Fraction(1, 3), Fraction(3, 5)], [1, 3]
    outcomes = []
    for first, *second in product(range(3), repeat=4):
        cells = [(chances[0], first), *((chances[1], each) for each in second)]
        grand = Fraction(first + sum(second), 4)
        between = (first - grand) ** 2 + 3 * (Fraction(sum(second), 3) - grand) ** 2
        outcomes.append((prod(comb(2, y) * p**y * (1 - p) ** (2 - y) for p, y in cells), between))
    law = "y[k, j] ~ Binomial(2, p[k]) for k in 1..K, j in 1..m[k]; "
    found = result(f"{law}{UNEQUAL}find {question}(sum(m[k]*(r[k] - w)^2 for k in 1..K))")
    assert (
        value(found.formula, Environment({"K": 2, "m": array(sizes), "p": array(chances)}))
        == moments(outcomes)[question]
    )


@pytest.mark.parametrize("question", ["E", "Var"])
def test_random_labels(question):
    shares, chances = [Fraction(1, 6), Fraction(1, 3), Fraction(1, 2)], [Fraction(1, 5), Fraction(1, 2), Fraction(3, 4)]
    outcomes = []
    for rows in product(product(range(3), range(2)), repeat=3):
        chance = prod(shares[z] * (chances[z] if x else 1 - chances[z]) for z, x in rows)
        outcomes.append((chance, sum(sum(x for z, x in rows if z == k) ** 2 for k in range(3))))
    laws = "z[i] ~ Categorical(p[k] for k in 1..K); x[i] ~ Bernoulli(q[z[i]]); "
    found = result(f"{laws}find {question}(sum(sum(x[i]*1(z[i] = k) for i in 1..n)^2 for k in 1..K))")
    env = Environment({"K": 3, "n": 3, "p": array(shares), "q": array(chances)})
    assert value(found.formula, env) == moments(outcomes)[question]


@pytest.mark.parametrize("question", ["E", "Var"])
def test_pearsons_statistic(question):
    shares = [Fraction(1, 6), Fraction(1, 3), Fraction(1, 2)]
    outcomes = [
        (prod(shares[k] for k in draws), sum((draws.count(k) - 4 * p) ** 2 / (4 * p) for k, p in enumerate(shares)))
        for draws in product(range(3), repeat=4)
    ]
    law = "c ~ Multinomial(N, p[k] for k in 1..K); "
    found = result(f"{law}find {question}(sum((c[k] - N*p[k])^2/(N*p[k]) for k in 1..K))")
    assert value(found.formula, Environment({"K": 3, "N": 4, "p": array(shares)})) == moments(outcomes)[question]


@pytest.mark.parametrize(
    ("text", "formula", "conditions"),
    [
        (NORMAL + "find Bias(hat(sigma^2))", "-sigma^2/m", []),
        (NORMAL + "find Cov(hat(mu[k]), hat(mu[l]))", "sigma^2*1(l = k)/m", []),
        (NORMAL + MEANS + f"find E[{WITHIN}/(K*(m - 1))]", "sigma^2", ["m > 1"]),
        (LABELLED + "find Bias(hat(sigma^2))", "-sigma^2*K/n", ["sum(1(g[i] = k)) > 0"]),
        ("y[k, j] ~ Uniform(0, b[k]) for k in 1..K, j in 1..m; find Bias(hat(b[k]))", "-b[k]/(m + 1)", []),
        (LABELLED + "find E[y[i]]", "mu[g[i]]", []),
        (NORMAL + "mu[k] ~ Normal(a, tau^2) for k in 1..K; find Cov(y[1, 1], y[1, 2])", "tau^2", []),
        (NORMAL + "mu[k] ~ Normal(a, tau^2) for k in 1..K; find Cov(y[1, 1], y[1, 2] | mu)", "0", []),
        ("y[k, j] ~ StudentT(v[k]) for k in 1..K, j in 1..m; find Var(y[1, 1])", "v[1]/(v[1] - 2)", ["v[k] > 2"]),
    ],
)
def test_textbook_answers(text, formula, conditions):
    found = result(text)
    assert (plain(found.formula), [*map(plain, found.conditions)]) == (formula, conditions)


@pytest.mark.parametrize(
    "text",
    [
        MEANS + f"prove {TOTAL} = {WITHIN} + {BETWEEN}",
        MEANS + f"prove {WITHIN} <= {TOTAL}",
        MEANS + f"prove {WITHIN} <= {WITHIN.replace('r[k]', 'c[k]')}",
        "h[k] ~ Binomial(m[k], p[k]) for k in 1..K; prove Bias(hat(p[k])) = 0",
        NORMAL + MEANS + f"prove Cov({WITHIN}, {BETWEEN}) = 0",
        NORMAL + MEANS + "assume k != l; prove Cov(r[k], r[l]) = 0",
        "assume g[i] in 1..K; prove sum(sum(x[i]*1(g[i] = k) for i in 1..n) for k in 1..K) = sum(x)",
    ],
)
def test_true_claims(text):
    assert result(text).status == "proved"


def test_a_counterexample_is_one():
    example = result(UNEQUAL + "prove w = sum(r[k] for k in 1..K)/K").counterexample
    rows = value(dict(example.values)[Name("y")], Environment({}))
    sides = sum(map(sum, rows)) / sum(map(len, rows)), sum(sum(row) / len(row) for row in rows) / len(rows)
    assert sides == tuple(value(each, Environment({})) for each in (example.left, example.right))
    assert sides[0] != sides[1]


def test_a_counterexample_has_the_groups_that_the_claim_names():
    example = result(NORMAL + MEANS + "prove Var(r[1] - r[3]) = sigma^2/m").counterexample
    assert int({plain(name): plain(each) for name, each in example.values}["K"]) >= 3


def test_an_empty_group_refutes_a_count_of_groups():
    counts = "assume g[i] in 1..K; c[k] = sum(1(g[i] = k) for i in 1..n) for k in 1..K; "
    assert result(counts + "prove sum(1/c[g[i]]) = K").status == "refuted"


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (NORMAL + MEANS + f"find E[{BETWEEN}/{WITHIN}]", "unsolved", "random denominator"),
        (NORMAL + "assume y[k, j] > 0; find E[y[1, 1]]", "unsolved", "into account"),
        (NORMAL + "assume m < 0; prove E[y[1, 1]] = mu[1]", "unsolved", "satisfy the assumptions"),
        ("prove Var(sum(sum(x[i, j] for j in 1..m) for i in 1..n)) = 0", "unsolved", "no law"),
        (NORMAL + "find E[sqrt(y[1, 1])^2]", "unsolved", "may be negative"),
        (NORMAL + "find E[sum(y[1, j] for j in 1..m + 1)]", "unsolved", "have no law"),
        (NORMAL + "find E[y[1, 1]*Z]", "unsolved", "no law"),
        (NORMAL + MEANS + "prove r[k], r[l] independent", "unsolved", "not shown"),
        (NORMAL.replace("Normal(mu[k], sigma^2)", "Cauchy(mu[k], 1)") + "find E[y[1, 1]]", "undefined", "not exist"),
        ("y[k, j] ~ Poisson(r[k]) for k in 1..K, j in 1..m truncated to y > 0; find E[y[1, 1]]", "unsolved", "kind"),
        ("y[k, j] ~ Poisson(r[k]) for k in 1..K, j in 1..m; r[k] ~ Normal(0, 1); find E[y[1, 1]]", "unsolved", "needs"),
    ],
)
def test_refusals(text, status, words):
    found = result(text)
    assert found.status == status
    assert words in prose_text(found.reason)


def test_an_element_outside_its_range():
    with pytest.raises(symbayes.SymbayesError, match="outside its range"):
        result("y[k, j] ~ Normal(mu[k], 1) for k in 1..3, j in 1..m; find E[y[4, 1]]")
