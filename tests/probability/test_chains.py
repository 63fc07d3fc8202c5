"""Facts for every t, against enumeration of the paths and against NumPy."""

from fractions import Fraction
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes

UMBRELLA = """assume network; P(R[0]) = 0.5
P(R[t] | R[t-1]) = 0.7 for t in 1..T; P(R[t] | not R[t-1]) = 0.3 for t in 1..T
P(U[t] | R[t]) = 0.9 for t in 1..T; P(U[t] | not R[t]) = 0.2 for t in 1..T
"""
STATES = ("sun", "rain", "snow")


def results(text):
    return symbayes.derive(text).to_dict()["results"]


def law(chance, size):
    weights = [chance.randint(0, 3) + (k == 0) for k in range(size)]
    chance.shuffle(weights)
    return [Fraction(each, sum(weights)) for each in weights]


def weather(moves):
    facts = (
        f"P(W[t] = {then} | W[t-1] = {now}) = {moves[j][k]} for t in 2..T"
        for (j, now), (k, then) in product(enumerate(STATES), enumerate(STATES[:2]))
    )
    return "\n".join(("W[t] in {sun, rain, snow}", *facts, ""))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True))
def test_messages_agree_with_a_sum_over_every_path(chance):
    start, moves, shows = law(chance, 3), [law(chance, 3) for _ in STATES], [law(chance, 2)[0] for _ in STATES]
    seen = {t: chance.random() < 0.5 for t in chance.sample(range(4), chance.randint(1, 4))}
    first, last = sorted(chance.choices(range(4), k=2))
    weights = {
        path: start[path[0]]
        * prod(moves[j][k] for j, k in pairwise(path))
        * prod(shows[path[t]] if each else 1 - shows[path[t]] for t, each in seen.items())
        for path in product(range(3), repeat=4)
    }
    evidence = ", ".join(f"{'not ' * (not each)}O[{t + 1}]" for t, each in seen.items())
    facts = [f"P(W[1] = {STATES[k]}) = {start[k]}; P(O[t] | W[t] = {STATES[k]}) = {shows[k]}" for k in range(3)]
    whole, one, two, best = results(
        f"assume network; data T = 4; {weather(moves)}{'; '.join(facts)}; find P({evidence}), "
        f"P(W[{first + 1}] = rain | {evidence}), P(W[{first + 1}] != snow, W[{last + 1}] = sun | {evidence}), "
        f"MAP({', '.join(f'W[{t + 1}]' for t in range(first, last + 1))} | {evidence})"
    )
    total = sum(weights.values())
    assert Fraction(whole["formula"]) == total
    if not total:
        assert {one["status"], two["status"], best["status"]} == {"undefined"}
        return
    assert Fraction(one["formula"]) == sum(w for path, w in weights.items() if path[first] == 1) / total
    assert (
        Fraction(two["formula"]) == sum(w for path, w in weights.items() if path[first] != 2 and not path[last]) / total
    )
    parts = product(range(3), repeat=last - first + 1)
    scores = {part: sum(w for path, w in weights.items() if path[first : last + 1] == part) for part in parts}
    winners = {tuple(STATES[k] for k in part) for part, each in scores.items() if each == max(scores.values())}
    assert {tuple(item.split()[-1] for item in each.split(", ")) for each in best["best"]} == winners


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True))
def test_a_stationary_law_is_the_left_eigenvector(chance):
    moves = [law(chance, 3) for _ in STATES]
    derivation = symbayes.derive(weather(moves) + "find Stationary(W)")
    values, vectors = np.linalg.eig(np.array(moves, dtype=float).T)
    if sum(fixed := np.isclose(values, 1)) > 1:
        assert derivation.to_dict()["results"][0]["status"] == "undetermined"
    else:
        vector = vectors[:, fixed].real.ravel()
        assert derivation.evaluate({})["Stationary(W)"] == pytest.approx(vector / vector.sum(), abs=1e-9)


def test_a_thousand_times_agree_with_floating_point():
    seen = [t % 3 > 0 for t in range(1, 1001)]
    evidence = ", ".join(f"{'not ' * (not each)}U[{t}]" for t, each in enumerate(seen, 1))
    moves, shows = np.array([[0.7, 0.3], [0.3, 0.7]]), {True: np.array([0.9, 0.2]), False: np.array([0.1, 0.8])}
    forward, backward = np.full(2, 0.5), np.ones(2)
    for early, late in zip(seen[:500], reversed(seen[500:]), strict=True):
        forward, backward = forward @ moves * shows[early], moves @ (shows[late] * backward)
        forward, backward = forward / forward.sum(), backward / backward.sum()
    derivation = symbayes.derive(f"{UMBRELLA}data T = 1000; find P(R[500] | {evidence})")
    assert [*derivation.evaluate({}).values()] == pytest.approx([forward[0] * backward[0] / (forward @ backward)])
    assert len(repr(derivation)) < 5000


def test_the_working_passes_the_audit():
    asked = "P(R[1] | U[1], ..., U[T]), P(R[T] | U[1]), P(U[3] | U[1]), MAP(R[1], R[2] | not U[1], U[3]), Stationary(R)"
    assert symbayes.derive(f"{UMBRELLA}data T = 3; find {asked}").audit() == []


def test_a_stationary_law_in_symbols_has_its_condition():
    (found,) = results("P(R[t+1] | R[t]) = 1 - a; P(R[t+1] | not R[t]) = b; find Stationary(R)")
    assert (found["formula"], found["conditions"]) == ("b/(a + b)", ["a + b != 0"])


def test_moves_that_change_with_time_have_no_stationary_law():
    (found,) = results("P(R[t] | R[t-1]) = 1/max(t, 9); P(R[t] | not R[t-1]) = 0.2; find Stationary(R)")
    assert found["status"] == "unsolved"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("R1 and not R2", "correct"),
        ("not R[2], R[1]", "correct"),
        ("(1, 0)", "correct"),
        ("R1, R2", "incorrect"),
        ("R1", "unreadable"),
    ],
)
def test_a_path_is_marked(answer, status):
    assert symbayes.check(f"{UMBRELLA}find MAP(R[1], R[2] | U[1], not U[2])", answer).status == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [("(13/46, 19/46, 14/46)", "correct"), ("0.283, 0.413, 0.304", "correct"), ("(19/46, 13/46, 7/23)", "incorrect")],
)
def test_a_stationary_law_is_marked(answer, status):
    assert symbayes.check(weather([[0.6, 0.3], [0.2, 0.5], [0.1, 0.4]]) + "find Stationary(W)", answer).status == status


def test_an_observation_may_have_a_law():
    law = "X[t] ~ Bernoulli(0.9 if R[t] else 0.2) for t in 1..T; data T = 2"
    by_law, by_table = results(f"{UMBRELLA}{law}; find P(R[2] | X[1] = 1, X[2] = 0), P(R[2] | U[1], not U[2])")
    assert by_law["formula"] == by_table["formula"] == "69/397"


def test_odds_are_a_ratio_of_two_answers():
    (found,) = results(f"{UMBRELLA}find P(R[2] | U[1], U[2])/P(not R[2] | U[1], U[2])")
    assert found["formula"] == "621/82"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("data T = 2; find P(R[3])", r"no R\[3\]: the facts run from R\[0\] to R\[2\]"),
        ("find P(R[T] | U[1])", "T must be a number"),
        ("data U = [1, 0]; find P(R[1])", "belong after the bar"),
        ("data T = 2.5; find P(R[1])", "whole number"),
    ],
)
def test_a_time_that_does_not_exist_is_refused(rest, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(UMBRELLA + rest)


def test_an_answer_that_rests_on_the_length_refuses_another():
    with pytest.raises(symbayes.SymbayesError, match="rest on that"):
        symbayes.derive(f"{UMBRELLA}data T = 2; find P(R[T] | U[1])").evaluate({"T": 3})
