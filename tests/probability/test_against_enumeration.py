"""Random problems, each stated from a known joint distribution, against sums over that distribution."""

from fractions import Fraction
from itertools import combinations, product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import linprog

import symbayes
from symbayes.algebra.bridge import to_sympy
from symbayes.model.read import read_problem
from symbayes.probability.answering import answer
from symbayes.solving import Solved
from symbayes.solving.audit import audit
from symbayes.syntax.walk import literal

NAMES = "ABCD"
chances = st.randoms(use_true_random=True)


class Truth:
    """A random Bayes net on events, with some cells 0 or 1, and its joint table."""

    def __init__(self, chance, size):
        self.chance, self.names = chance, NAMES[:size]
        self.parents = {
            name: [each for each in self.names[:k] if chance.random() < 0.5] for k, name in enumerate(self.names)
        }
        self.cells = {
            (name, row): Fraction(chance.choice([0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6]), 6)
            for name in self.names
            for row in product((True, False), repeat=len(self.parents[name]))
        }
        self.outcomes = [dict(zip(self.names, each, strict=True)) for each in product((True, False), repeat=size)]
        self.weights = [prod(self.cell(name, outcome) for name in self.names) for outcome in self.outcomes]

    def cell(self, name, outcome):
        value = self.cells[name, tuple(outcome[each] for each in self.parents[name])]
        return value if outcome[name] else 1 - value

    def indicator(self, event):
        return [int(eval(event, {}, outcome)) for outcome in self.outcomes]

    def mass(self, event):
        return sum(weight * each for weight, each in zip(self.weights, self.indicator(event), strict=True))

    def conditional(self, event, condition):
        return self.mass(f"({event}) and ({condition})") / self.mass(condition) if self.mass(condition) else None

    def event(self):
        chosen = self.chance.sample(self.names, self.chance.choice([1, 1, 1, 2, 2, 3]))
        return self.chance.choice([" and ", " and ", " or "]).join(
            self.chance.choice(["", "", "not "]) + each for each in chosen
        )

    def pair(self):
        return self.event(), self.event() if self.chance.random() < 0.5 else "True"

    def rows(self):
        for name, row in self.cells:
            yield name, conjunction(self.parents[name], row), self.cells[name, row]

    def independences(self):
        for size, count in product((2, 3), (0, 1)):
            for members in combinations(self.names, size):
                for known in combinations([each for each in self.names if each not in members], count):
                    if self.is_independent(members, known):
                        yield f"assume {', '.join(members)} independent" + "".join(f" given {each}" for each in known)

    def is_independent(self, members, known):
        for row, values in product(*(product((True, False), repeat=len(each)) for each in (known, members))):
            if self.mass(condition := conjunction(known, row)):
                singles = (
                    self.conditional(conjunction([a], [b]), condition) for a, b in zip(members, values, strict=True)
                )
                if self.conditional(conjunction(members, values), condition) != prod(singles):
                    return False
        return True


def conjunction(names, values):
    return " and ".join("not " * (not value) + name for name, value in zip(names, values, strict=True)) or "True"


def typed(event, condition):
    return f"P({event})" if condition == "True" else f"P({event} | {condition})"


def solved(statements, asked):
    text = "\n".join([*statements, f"find {asked}"])
    problem = read_problem(text)
    solution = answer(problem, problem.goals[0])
    if len(text) % 4 == 0:  # the audit takes longer than all the rest
        assert [each for each in audit(Solved(problem, (solution,))) if each.fails] == [], text
    return solution.results[0], text


@settings(max_examples=60)
@given(chances)
def test_a_network_gives_the_conditional_of_its_joint_table(chance):
    truth = Truth(chance, 4)
    event, condition = truth.pair()
    rows = [f"{typed(name, row)} = {value}" for name, row, value in truth.rows()]
    result, text = solved(["assume network", *rows], typed(event, condition))
    expected = truth.conditional(event, condition)
    assert result.status == ("undefined" if expected is None else "determined"), text
    assert expected is None or literal(result.formula) == expected, text


@settings(max_examples=80)
@given(chances)
def test_true_facts_and_assumptions_never_rule_out_the_truth(chance):
    truth = Truth(chance, 3)
    pairs = [(name, row) for name, row, _ in truth.rows() if chance.random() < 0.85]
    pairs += [truth.pair() for _ in range(chance.randrange(3))]
    statements = [f"{typed(*pair)} = {value}" for pair in pairs if (value := truth.conditional(*pair)) is not None]
    assumptions = list(truth.independences())
    statements += chance.sample(assumptions, min(len(assumptions), chance.randrange(3)))
    event, condition = truth.pair()
    result, text = solved(statements, typed(event, condition))
    expected = truth.conditional(event, condition)
    assert result.status != "inconsistent", text
    if expected is not None:
        assert result.status != "undefined", text
        assert result.formula is None or literal(result.formula) == expected, text
        assert not result.bounds or to_sympy(result.bounds[0]) <= expected <= to_sympy(result.bounds[1]), text


@settings(max_examples=50)
@given(chances)
def test_bounds_are_those_of_a_numeric_linear_programme(chance):
    truth = Truth(chance, chance.choice([3, 4]))
    pairs = [(name, row) for name, row, _ in truth.rows() if chance.random() < 0.6]
    pairs += [truth.pair() for _ in range(chance.randrange(4))]
    facts = {pair: value for pair in pairs if (value := truth.conditional(*pair)) is not None}
    event, condition = truth.pair()
    result, text = solved([f"{typed(*pair)} = {value}" for pair, value in facts.items()], typed(event, condition))
    # Scaled so that the condition has probability 1, which makes the conditional linear.
    rows = [
        [a * b - float(value) * b for a, b in zip(*map(truth.indicator, pair), strict=True)]
        for pair, value in facts.items()
    ]
    costs = truth.indicator(f"({event}) and ({condition})")
    low, high = (
        linprog([way * each for each in costs], A_eq=[*rows, truth.indicator(condition)], b_eq=[0] * len(rows) + [1])
        for way in (1, -1)
    )
    if low.status == 2:
        assert result.status == "undefined", text
    else:
        ends = result.bounds or (result.formula,) * 2
        assert [float(literal(each)) for each in ends] == pytest.approx([low.fun, -high.fun], abs=1e-7), text


@settings(max_examples=16)
@given(chances)
def test_moments_of_dice_are_averages_over_their_outcomes(chance):
    sides = {name: chance.randint(2, 6) for name in "XYZ"}
    formula = chance.choice(["X + Y + Z", "X*Y - Z", "max(X, Y, Z)", "abs(X - Y)*Z", "(X + Y)/Z", "min(X + Y, 2*Z)"])
    condition = chance.choice(["X + Y + Z >= 5", "X != Y", "X*Y*Z < 9", "X <= Y or Y <= Z"])
    outcomes = [
        dict(zip(sides, map(Fraction, each), strict=True))
        for each in product(*(range(1, k + 1) for k in sides.values()))
    ]
    values = [eval(formula, {}, each) for each in outcomes if eval(condition, {}, each)]
    mean = sum(values) / len(values)
    laws = [f"{name} ~ DiscreteUniform(1, {count})" for name, count in sides.items()]
    kind, expected = chance.choice([("E", mean), ("Var", sum((each - mean) ** 2 for each in values) / len(values))])
    result, text = solved(laws, f"{kind}({formula} | {condition})")
    assert literal(result.formula) == expected, text


LAWS = {
    "Normal({}, 1)": lambda slot: stats.norm(slot, 1),
    "Exponential({})": lambda slot: stats.expon(scale=1 / slot),
    "Uniform(0, {})": lambda slot: stats.uniform(0, slot),
}


@settings(max_examples=15)
@given(chances)
def test_a_continuous_value_weighs_each_cause_by_its_density(chance):
    law, twin = chance.choice(list(LAWS.items()))
    priors, seen = chance.sample([0.15, 0.25, 0.6], 3), chance.choice([0.3, 1.3, 2.6])
    facts = "; ".join(f"P(C = {cause}) = {prior}" for cause, prior in enumerate(priors, 1))
    asked = f"P(C = 2 | X = {seen}), MAP(C | X = {seen}), ML(C | X = {seen})"
    posterior, best, likeliest = symbayes.derive(
        f"C in {{1, 2, 3}}; {facts}; X ~ {law.format('C')}; find {asked}"
    ).results
    densities = [twin(cause).pdf(seen) for cause in (1, 2, 3)]
    products = [prior * density for prior, density in zip(priors, densities, strict=True)]
    assert float(posterior.value) == pytest.approx(products[1] / sum(products))
    assert best.best == (str(1 + products.index(max(products))),)
    assert likeliest.best == (str(1 + densities.index(max(densities))),)


@settings(max_examples=10)
@given(chances)
def test_pairs_that_covariances_tie_are_independent_of_each_other(chance):
    means = {name: Fraction(chance.randint(2, 3), 5) for name in "WXYZ"}
    covariances = {pair: Fraction(chance.randint(-3, 3), 25) for pair in ("WX", "YZ")}
    laws = [f"{name} ~ Bernoulli({means[name]})" for name in chance.sample("WXYZ", 4)]
    facts = [f"Cov({a}, {b}) = {each}" for (a, b), each in covariances.items()]
    (result,) = symbayes.derive("; ".join([*laws, *facts, "find E[W*X*Y*Z]"])).results
    assert literal(result.formula) == prod(means[a] * means[b] + each for (a, b), each in covariances.items())
