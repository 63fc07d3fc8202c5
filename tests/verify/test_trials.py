from fractions import Fraction
from itertools import islice

import pytest

from symbayes.model.read import read_problem
from symbayes.model.trials import Replay, trials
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
def test_environments_satisfy_the_facts(text, conditions, is_right):
    environments = some(text, *conditions, count=4)
    assert len(environments) == 4
    assert all(map(is_right, environments))


def test_environments_are_varied_and_repeatable():
    text = "x[i] ~ Normal(a, 1); y[j] ~ Normal(b, 1) for j in 1..m"
    environments = some(text)
    assert environments == some(text)
    assert {len(env["x"]) % 2 for env in environments} == {0, 1}
    assert {sum(env["x"]) > 0 for env in environments} == {True, False}
    assert all(len(env["x"]) != len(env["y"]) for env in environments)


def test_an_identity_among_the_facts_leaves_its_names_free():
    environments = some("(a, b, c) ~ Multinomial(t^2, 2*t*(1 - t), (1 - t)^2)")
    assert len({env["t"] for env in environments}) > 4


def test_impossible_conditions_give_no_environment():
    assert some("x[i] ~ Exponential(r)", "mean(x) < 0") == []


def test_given_data_fix_the_size():
    env = next(trials(read_problem("x[i] ~ Normal(m, 1)"), [read("x = [1, 2]")]))
    assert (env.values["x"], env.values["n"]) == ((1, 2), 2)


def test_items_are_made_once_and_only_when_reached():
    made = []

    def source():
        for item in "abcd":
            made.append(item)
            yield item

    items = Replay(source)
    assert list(islice(items, 2)) == made == ["a", "b"]
    assert list(items) == list(items) == made == ["a", "b", "c", "d"]


def test_a_reader_cut_short_loses_no_item_for_the_next():
    interruptions = [TimeoutError()]

    def source():
        yield from "ab"
        if interruptions:
            raise interruptions.pop()
        yield from "cd"

    items = Replay(source)
    with pytest.raises(TimeoutError):
        list(items)
    assert list(items) == ["a", "b", "c", "d"]


def test_a_total_of_one_fixes_a_typed_constant():
    environments = some("X ~ pmf(c*x, 1 <= x <= m); find P(X = 1)", count=4)
    assert len({env["m"] for env in environments}) > 1
    assert all(env["c"] * env["m"] * (env["m"] + 1) == 2 for env in environments)
