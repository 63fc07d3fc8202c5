"""Sums of many dice and chains of many nodes, against plain recurrences."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.algebra.convolution import convolution
from symbayes.syntax.walk import literal

DIE = dict.fromkeys(range(1, 7), Fraction(1, 6))


def added(terms):
    total = {0: 1}
    for term in terms:
        before, total = total, Counter()
        for value, weight in before.items():
            for other, factor in term.items():
                total[value + other] += weight * factor
    return total


def value(text):
    return literal(symbayes.derive(text).results[0].formula)


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.dictionaries(st.integers(-9, 9), st.integers(1, 9), min_size=1), st.integers(1, 6))))
def test_a_convolution_is_its_terms_added_one_at_a_time(kinds):
    terms = [term for term, count in kinds for _ in range(count)]
    assert convolution(terms) == added(terms)


def test_the_sum_of_many_dice_is_exact_and_its_document_short():
    derivation = symbayes.derive("D[i] ~ DiscreteUniform(1, 6) for i in 1..120; find P(sum(D[i]) = 420)")
    assert literal(derivation.results[0].formula) == Fraction(added([dict.fromkeys(DIE, 1)] * 120)[420], 6**120)
    assert "P(D₁ + D₂ + … + D₁₂₀ = 420)" in str(derivation)
    assert len(str(derivation)) < 1000


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("P(D[1] = 6 | S = 60)", lambda: added([DIE] * 15)[54] / 6 / added([DIE] * 16)[60]),
        ("P(S + D[1] = 60)", lambda: added([DIE] * 15 + [{2 * k: p for k, p in DIE.items()}])[60]),
        ("P(S = 60 and max(D) < 6)", lambda: added([dict.fromkeys(range(1, 6), Fraction(1, 6))] * 16)[60]),
        ("P(S = 60 | D[1] = D[2])", lambda: added([DIE] * 14 + [{2 * k: p for k, p in DIE.items()}])[60]),
        ("P(sum(D[i]^2)/2 = 120)", lambda: added([{k * k: p for k, p in DIE.items()}] * 16)[240]),
    ],
)
def test_a_term_that_bears_on_more_than_the_sum_is_kept_apart(asked, expected):
    assert value(f"D[i] ~ DiscreteUniform(1, 6) for i in 1..16; S = sum(D[i]); find {asked}") == expected()


def test_two_long_sums_are_compared_by_their_difference():
    text = "X[i] ~ DiscreteUniform(1, 6) for i in 1..14; Y[j] ~ DiscreteUniform(1, 6) for j in 1..15"
    gaps = added([{15 * k: p for k, p in DIE.items()}] * 14 + [{-14 * k: p for k, p in DIE.items()}] * 15)
    assert value(f"{text}; find P(mean(X) > mean(Y))") == sum(p for gap, p in gaps.items() if gap > 0)


def test_terms_with_a_common_cause_are_added_for_each_of_its_values():
    fair, bent = Fraction(1, 2) ** 30, Fraction(3, 5) ** 20 * Fraction(2, 5) ** 10
    text = "P(F) = 1/2; D[i] ~ Bernoulli(1/2 if F else 3/5) for i in 1..30; find P(F | sum(D[i]) = 20)"
    assert value(text) == fair / (fair + bent)


def test_the_quantiles_and_the_mode_of_a_long_sum_are_read_off_its_convolution():
    masses = added([DIE] * 20)
    text = "D[i] ~ DiscreteUniform(1, 6) for i in 1..20; S = sum(D[i]); find"
    assert value(f"{text} Mode(S)") == max(masses, key=masses.get)
    reached = (top for top in sorted(masses) if sum(p for each, p in masses.items() if each <= top) >= Fraction(9, 10))
    assert value(f"{text} Quantile(S, 0.9)") == next(reached)


def chain(size):
    """Its text, and the chance of the last node."""
    facts, last = ["P(X1) = 0.3"], Fraction(3, 10)
    for k in range(2, size + 1):
        facts.append(f"P(X{k} | X{k - 1}) = {k % 7 + 90}%; P(X{k} | not X{k - 1}) = {k % 5 + 1}%")
        last = (last * (k % 7 + 90) + (1 - last) * (k % 5 + 1)) / 100
    return "\n".join([*facts, "assume network", f"find P(X{size})"]), last


def test_a_long_chain_is_exact_and_its_document_short():
    text, last = chain(150)
    derivation = symbayes.derive(text)
    assert literal(derivation.results[0].formula) == last
    assert "299 statements in all" in " ".join(str(derivation).split())
    assert len(str(derivation)) < 1500


def test_a_fraction_past_the_limit_on_digits_is_rounded_and_says_so(monkeypatch):
    monkeypatch.setattr(symbayes.LIMITS, "digits", 30)
    text, last = chain(40)
    derivation = symbayes.derive(text)
    assert float(literal(derivation.results[0].formula)) == pytest.approx(float(last), rel=1e-14)
    assert "so it is rounded" in str(derivation)
