from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.signs import Fact, Facts, follows, sign
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import DEFAULT_SPAN

SCOPE = Scope(samples=dict.fromkeys("xt", DEFAULT_SPAN))
STATED = ["T > 0", "a > 1", "0 <= x[i] <= 1", "t[i] > 0", "0 < p < 1", "p*c > 0", "k > 0"]
FACTS = Facts.of([read(each, SCOPE) for each in STATED], [DEFAULT_SPAN])


@pytest.mark.parametrize(
    ("text", "possible"),
    [
        ("T + a - 1", {1}),
        ("T - a", {-1, 0, 1}),
        ("n - sum(x[i])", {0, 1}),
        ("mean(x) - min(x)", {0, 1}),
        ("min(x) - max(x)", {-1, 0}),
        ("sum(log(x[i]))", {-1, 0}),
        ("p - p^2", {1}),
        ("1 - (1 - p)^k", {1}),
        ("n*a - 1", {1}),
        ("c", {1}),
        ("1 - max(mean(x), 1/2)", {0, 1}),
        ("n/k - n*trigamma(k)", {-1}),
        ("t[1]", {1}),
        ("sum(t[i] for i in 2..n)", {0, 1}),
        ("z^k", {-1, 0, 1}),
        ("exp(-200)", {1}),
    ],
)
def test_sign(text, possible):
    assert sign(to_sympy(read(text, SCOPE)), FACTS).possible == possible


def test_a_sign_names_the_facts_that_it_rests_on():
    assert set(map(plain, sign(to_sympy(read("T + a - 1")), FACTS).because)) == {"T > 0", "a > 1"}


U, V = symbol("u"), symbol("v")
SMALL = st.integers(-2, 2)
LINEAR = st.builds(lambda a, b, c: a * U + b * V + c, SMALL, SMALL, SMALL)
FORMULAS = st.recursive(
    LINEAR,
    lambda inner: st.one_of(
        st.builds(lambda f, g: sympy.expand(f * g), inner, inner),
        st.builds(sympy.Add, inner, inner),
        st.builds(lambda f, g: sympy.Max(f, g, evaluate=False), inner, inner),
        st.builds(abs, inner),
    ),
    max_leaves=3,
)
GRID = [{U: sympy.Rational(u, 2), V: sympy.Rational(v, 2)} for u, v in product((-5, -2, -1, 0, 1, 2, 5), repeat=2)]


@settings(max_examples=120)
@given(FORMULAS, st.lists(st.tuples(LINEAR, st.sampled_from([">", ">="])), min_size=1, max_size=3))
def test_no_point_has_a_sign_that_was_ruled_out(formula, stated):
    possible = sign(formula, Facts(Fact(*each) for each in stated)).possible
    for point in GRID if len(possible) < 3 else ():
        if all(sympy.Rel(sympy.S(side.xreplace(point)), 0, op) for side, op in stated):
            assert sympy.sign(sympy.S(formula.xreplace(point)).doit()) in possible


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("k in {0, 1, 2}", True),
        ("k in {0, 2}", False),
        ("k in {-1/2, 1/2, 3/2, 5/2}", False),
        ("p in {0, 1}", False),
        ("k >= 0 and k <= 3", True),
        ("k >= 0 and (k = 0 or k = 2)", False),
    ],
)
def test_a_statement_follows_only_if_all_of_it_does(statement, expected):
    facts = Facts.of(read(each, SCOPE) for each in ("integer(k)", "0 <= k <= 2", "0 <= p <= 1"))
    assert follows(read(statement, SCOPE), facts) is expected


def test_a_choice_that_stands_in_several_terms_takes_one_case_in_all():
    y = sympy.Symbol("y", real=True)
    root = sympy.sqrt(y + sympy.S.Half)
    choice = sympy.Piecewise((sympy.S.Half, root >= 1), (root / (4 - 2 * root), True))
    assert not sign(4 * y * choice + 2 * y - 8 * root * choice - 8 * root + 2 * choice + 17, Facts()).decided
