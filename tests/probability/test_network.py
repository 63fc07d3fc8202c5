import subprocess
import sys
from fractions import Fraction
from itertools import combinations, product
from math import prod
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.errors import LimitError, SymbayesError
from symbayes.model.bif import Conditional, load_bif
from symbayes.model.read import read_problem
from symbayes.probability.answering import answer
from symbayes.probability.network import Network, load_network
from symbayes.syntax.walk import literal

GREENHOUSE = Path(__file__).parents[2] / "derivations" / "probability" / "greenhouse.bif"


def enumerated(tables, variable, evidence):
    weights = {}
    for states in product(*(table.states for table in tables)):
        outcome = {table.variable: state for table, state in zip(tables, states, strict=True)}
        cells = (t.rows[tuple(map(outcome.get, t.parents))][t.states.index(outcome[t.variable])] for t in tables)
        weights[outcome[variable]] = weights.get(outcome[variable], 0) + prod(cells) * (
            evidence.items() <= outcome.items()
        )
    return (
        {state: weight / sum(weights.values()) for state, weight in weights.items()} if any(weights.values()) else None
    )


@settings(max_examples=80)
@given(st.randoms(use_true_random=True))
def test_elimination_agrees_with_enumeration(chance):
    tables = []
    for k in range(chance.randint(1, 6)):
        states, parents, rows = (
            tuple("abc"[: chance.randint(1, 3)]),
            chance.sample(tables, chance.randint(0, min(k, 3))),
            {},
        )
        for key in product(*(each.states for each in parents)):
            counts = [chance.randrange(4) for _ in states]
            counts[0] += not any(counts)
            rows[key] = tuple(Fraction(each, sum(counts)) for each in counts)
        tables.append(Conditional(f"v{k}", states, tuple(each.variable for each in parents), rows))
    evidence = {each.variable: chance.choice(each.states) for each in tables if chance.random() < 0.4}
    variable = chance.choice(tables).variable
    if expected := enumerated(tables, variable, evidence):
        assert Network(tables).query(variable, evidence) == expected
    else:
        with pytest.raises(SymbayesError, match="probability 0"):
            Network(tables).query(variable, evidence)


def test_a_problem_and_a_query_agree_on_a_loaded_network():
    expected = enumerated(load_bif(GREENHOUSE), "Pump", {"Leaves": "wilted", "Probe": "<20%"})
    assert load_network(GREENHOUSE).query("Pump", {"Leaves": "wilted", "Probe": "<20%"}) == expected
    text = 'load "greenhouse.bif"; find P(Pump = failed | Leaves = wilted, Probe = "<20%")'
    problem = read_problem(text, GREENHOUSE.parent)
    assert literal(answer(problem, problem.goals[0]).results[0].formula) == expected["failed"]


def test_a_state_may_start_with_a_capital(tmp_path):
    (tmp_path / "one.bif").write_text(
        "variable S { type discrete [2] { High, Low }; } probability (S) { table .2, .8; }"
    )
    problem = read_problem('load "one.bif"; find P(S = Low)', tmp_path)
    assert literal(answer(problem, problem.goals[0]).results[0].formula) == Fraction(4, 5)


@pytest.mark.parametrize(
    ("variable", "evidence", "hint"), [("Pmup", {}, "Pump"), ("Pump", {"Leaves": "wiltd"}, "wilted")]
)
def test_a_misspelt_name_gets_the_nearest(variable, evidence, hint):
    with pytest.raises(SymbayesError, match=f"Did you mean {hint}"):
        load_network(GREENHOUSE).query(variable, evidence)


def test_a_network_that_is_too_dense_is_refused_with_its_size():
    halves, states = (Fraction(1, 2),) * 2, ("a", "b")
    roots = [Conditional(f"r{k}", states, (), {(): halves}) for k in range(30)]
    rows = dict.fromkeys(product(states, states), halves)
    leaves = [
        Conditional(a.variable + b.variable, states, (a.variable, b.variable), rows) for a, b in combinations(roots, 2)
    ]
    with pytest.raises(LimitError, match="1,073,741,824 cells"):
        Network([*roots, *leaves]).query("r0", {each.variable: "a" for each in leaves})


def test_loading_a_network_imports_no_algebra_system():
    query = f"symbayes.load_network({str(GREENHOUSE)!r}).query('Pump')"
    code = f"import sys, symbayes; {query}; assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
