from fractions import Fraction
from itertools import islice

import pytest

from symbayes.model.read import read_problem
from symbayes.model.trials import trials
from symbayes.syntax.reading import read


def some(text, *conditions, count=12):
    problem = read_problem(text)
    found = trials(problem, [read(condition, problem.scope) for condition in conditions])
    return [env.values for env in islice(found, count)]


@pytest.mark.parametrize(
    ("text", "conditions", "is_right"),
    [
        ("x[i] ~ Uniform(a, a + 1)", [], lambda w: w["a"] <= min(w["x"]) and max(w["x"]) <= w["a"] + 1),
        (
            "k[i] ~ Binomial(N[i], p)",
            [],
            lambda w: all(k in range(int(m) + 1) for k, m in zip(w["k"], w["N"], strict=True)),
        ),
        (
            "(a, b, c) ~ Multinomial(p, q, r)",
            [],
            lambda w: w["p"] + w["q"] + w["r"] == 1 and min(w["p"], w["q"], w["r"]) >= 0,
        ),
        ("x[i] ~ Bernoulli(p); p in {1/3, 1/2}; estimate p", [], lambda w: w["p"] in (Fraction(1, 3), Fraction(1, 2))),
        ("x[i] ~ Poisson(m)", ["sum(x[i]) = 0"], lambda w: not any(w["x"])),
        (
            "x[i] ~ Normal(m, 1)",
            ["n > 30", "m = mean(x)"],
            lambda w: len(w["x"]) > 30 and w["m"] * w["n"] == sum(w["x"]),
        ),
    ],
)
def test_worlds_satisfy_the_facts(text, conditions, is_right):
    worlds = some(text, *conditions, count=4)
    assert len(worlds) == 4
    assert all(map(is_right, worlds))


def test_worlds_are_varied_and_repeatable():
    text = "x[i] ~ Normal(a, 1); y[j] ~ Normal(b, 1) for j in 1..m"
    worlds = some(text)
    assert worlds == some(text)
    assert {len(env["x"]) % 2 for env in worlds} == {0, 1}
    assert {sum(env["x"]) > 0 for env in worlds} == {True, False}
    assert all(len(env["x"]) != len(env["y"]) for env in worlds)


def test_an_identity_among_the_facts_leaves_its_names_free():
    worlds = some("(a, b, c) ~ Multinomial(t^2, 2*t*(1 - t), (1 - t)^2)")
    assert len({env["t"] for env in worlds}) > 4


def test_impossible_conditions_give_no_world():
    assert some("x[i] ~ Exponential(r)", "mean(x) < 0") == []


def test_given_data_fix_the_size():
    env = next(trials(read_problem("x[i] ~ Normal(m, 1)"), [read("x = [1, 2]")]))
    assert (env.values["x"], env.values["n"]) == ((1, 2), 2)
