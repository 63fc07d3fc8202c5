"""The estimated tables of a network, against counting by hand."""

import numpy as np
import pytest

import symbayes

SIGNS = "network A -> B; A in {-1, 1}; "


def test_a_variable_may_have_the_name_of_an_index_or_a_size():
    found = symbayes.derive("network n -> i; estimate P(i | n)").evaluate(n=[0, 1, 1], i=[0, 1, 0])
    assert np.allclose(found["P(i | n)"], [[1, 0], [0.5, 0.5]])


def test_a_table_that_is_asked_for_twice_has_both_estimates():
    text = "network A -> B; estimate P(B | A); estimate P(B | A) with pseudocount 1"
    found = symbayes.derive(text).evaluate(A=[0, 1, 1], B=[0, 1, 0])
    assert np.allclose(found["P(B | A)"][0], [1, 0])
    assert np.allclose(found["P(B | A) with pseudocount 1"][0], [2 / 3, 1 / 3])


def test_values_are_shown_as_they_were_stated():
    derived = symbayes.derive(SIGNS + "estimate P(B | A), P(B = 1 | A = -1); data A = [-1, 1, 1], B = [0, 1, 0]")
    rows = [line.split()[1:] for line in str(derived).splitlines()]
    assert ["-1", "1", "0"] in rows
    assert ["1", "0.5", "0.5"] in rows
    assert derived.to_dict()["results"][1]["formula"].endswith("/sum(1(A[i] = -1))")


def test_an_empty_row_is_named_by_its_value():
    with pytest.raises(symbayes.SymbayesError, match=r"a = '?-1"):
        symbayes.derive(SIGNS + "estimate P(B | A)").evaluate(A=[1, 1], B=[0, 1])
