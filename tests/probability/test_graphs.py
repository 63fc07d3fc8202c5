"""Claims about a network's graph, against enumeration of its joint table."""

import re
import time
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes


def result(text):
    (found,) = symbayes.derive(text).to_dict()["results"]
    return found


def network(parents):
    arrows = (f"{parent} -> {name}" for name, own in parents.items() for parent in own)
    return "network " + ", ".join((*arrows, *parents))


def joint(parents, entry):
    """`entry(name, outcome)` is the probability that the variable is true."""
    outcomes = (dict(zip(parents, each, strict=True)) for each in product((True, False), repeat=len(parents)))
    return [(each, prod(entry(n, each) if each[n] else 1 - entry(n, each) for n in parents)) for each in outcomes]


def are_independent(table, x, y, known):
    def mass(**values):
        return sum(weight for outcome, weight in table if values.items() <= outcome.items())

    cases = (dict(zip(known, each, strict=True)) for each in product((True, False), repeat=len(known)))
    return all(
        mass(**{x: True, y: True}, **c) * mass(**c) == mass(**{x: True}, **c) * mass(**{y: True}, **c) for c in cases
    )


def row(name, own, outcome):
    conditions = ", ".join("not " * (not outcome[each]) + each for each in own)
    return f"P({name}{' | ' * bool(own)}{conditions})"


def rows(parents):
    for name, own in parents.items():
        yield from (
            row(name, own, dict(zip(own, each, strict=True))) for each in product((True, False), repeat=len(own))
        )


def drawn(chance):
    names = "ABCDGH"[: chance.randint(3, 6)]
    parents = {name: [each for each in names[:k] if chance.random() < 0.4][:2] for k, name in enumerate(names)}
    x, y, *others = chance.sample(names, len(names))
    return parents, x, y, others[: chance.randint(0, len(others))]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True), st.booleans())
def test_a_graph_gives_the_independences_of_generic_tables(chance, as_equation):
    parents, x, y, known = drawn(chance)
    entries = {each: Fraction(chance.randint(1, 996), 997) for each in rows(parents)}
    claim = f"{x}, {y} independent{' given ' * bool(known)}{', '.join(known)}"
    if as_equation:
        claim = f"P({x} | {', '.join((y, *known))}) = P({x}{' | ' * bool(known)}{', '.join(known)})"
    found = result(f"{network(parents)}; prove {claim}")
    holds = are_independent(
        joint(parents, lambda name, outcome: entries[row(name, parents[name], outcome)]), x, y, known
    )
    assert found["status"] == ("proved" if holds else "refuted")
    if not holds:
        entries |= {each: Fraction(number) for each, number in found["counterexample"]["values"].items()}
        table = joint(parents, lambda name, outcome: entries[row(name, parents[name], outcome)])
        assert not are_independent(table, x, y, known)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True))
def test_stated_tables_decide_where_a_path_is_open(chance):
    parents, x, y, known = drawn(chance)
    entries = {each: Fraction(chance.choice((0, 1, 1, 2, 3, 3, 4)), 4) for each in rows(parents)}
    stated = "; ".join(f"{each} = {number}" for each, number in entries.items())
    claim = f"{x}, {y} independent{' given ' * bool(known)}{', '.join(known)}"
    holds = are_independent(
        joint(parents, lambda name, outcome: entries[row(name, parents[name], outcome)]), x, y, known
    )
    assert result(f"{network(parents)}; {stated}; prove {claim}")["status"] == ("proved" if holds else "refuted")


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("A -> B -> C; prove A, C independent given B", "proved", "A → B → C is blocked at B"),
        ("A -> C, B -> C -> D; prove A, B independent given D", "refuted", "A → C ← B is open"),
        ("A -> {B, C}, Z; prove B, C, Z independent given A", "proved", "middle of a fork"),
        ("A -> B -> C; B in {x, y, z}; prove A, C independent given B = x", "proved", "blocked at B"),
        ("A -> B -> C; B in {x, y, z}; prove A, C independent given B != x", "refuted", "so choose these"),
        ("A -> B -> C; A in {x, y, z}; C in {lo, hi}; prove A, C independent", "refuted", "is open"),
        ("A -> B -> C; B in {x, y, z}; C in {lo, hi}; prove P(C | A, B) = P(C | A)", "refuted", "is open"),
        ("A -> B; A in {0, 1}; B in {x, y}; prove P(A | B) = P(B | A)*P(A)/P(B)", "proved", "the same factors"),
        ("X -> Y -> Z; prove P(Z = z | X = x, Y = y) = P(Z = z | Y = y)", "proved", "blocked at Y"),
        ("A -> B -> C; prove P(A, B, C) = P(B)*P(A | B)*P(C | B)", "proved", "The chain rule"),
        ("A -> B -> C; prove P(A, B, C) = P(A)*P(B | A)*P(C | A)", "refuted", "so choose these"),
        ("A -> B -> C; P(B | A) = 0.2; P(B | not A) = 0.2; prove A, C independent", "proved", "Leave out A → B"),
        ("A -> B -> C; P(B | A) = 0.2; prove A, C independent", "refuted", "Keep the stated entries"),
        ("A -> B -> C; P(B | A) = p; prove A, C independent given B", "proved", "blocked at B"),
        ("A -> B -> C; P(C | A) = 0.2; prove A, C independent given B", "proved", ""),
        ("Z[t-1] -> Z[t], Z[t] -> X[t] for t in 1..5; prove X[1], X[5] independent given X[3]", "refuted", "is open"),
    ],
)
def test_a_verdict_comes_with_its_paths(text, status, words):
    derivation = symbayes.derive(f"network {text}")
    record = derivation.to_dict()
    assert record["results"][0]["status"] == status
    assert words in str(record["steps"])
    assert not [each for each in derivation.audit() if each.fails]


def test_an_impossible_condition_proves_nothing():
    assert result("network A -> B -> C; P(A) = 0; prove P(C | A, B) = P(C | B)")["status"] == "unsolved"


def test_a_grid_of_a_hundred_variables_is_quick():
    parents = {f"X{k}": [f"X{k - 1}"] * (k % 10 > 0) + [f"X{k - 10}"] * (k > 9) for k in range(100)}
    diagonal, start = [f"X{9 * k}" for k in range(1, 11)], time.process_time()
    assert result(f"{network(parents)}; prove X0, X99 independent given {', '.join(diagonal)}")["status"] == "proved"
    assert (
        result(f"{network(parents)}; prove X0, X99 independent given {', '.join(diagonal[1:])}")["status"] == "refuted"
    )
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("graph", "message"),
    [("A -> B -> A", "cycle"), ("A -> A, B", "cycle"), ("A -> 3", "name of a variable"), ("A -> B C", "an arrow or")],
)
def test_a_bad_graph_is_refused(graph, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f"network {graph}; prove A, B independent")


def test_a_document_draws_the_graph_and_marks_the_open_path(tmp_path):
    derivation = symbayes.derive("network A -> C, B -> C, C -> D, D -> G; prove A, B independent given D")
    derivation.save(tmp_path / "a.tex")
    plain, marked = re.findall(r"begin\{tikzpicture\}(.*?)end\{tikzpicture\}", (tmp_path / "a.tex").read_text(), re.S)
    assert (plain.count("ellipse"), plain.count("cycle"), plain.count("1.8pt")) == (5, 4, 0)
    assert (marked.count("1.8pt"), marked.count("fill=ink")) == (3, 1)
