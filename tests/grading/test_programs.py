import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from symbayes.grading.readings import respelt
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, real, value
from symbayes.syntax.reading import Scope, read

SCOPE = Scope(families=SPELLINGS, closed=True)


def number(text):
    return float(real(value(read(respelt(text, SCOPE), SCOPE), Environment({}, calls=CALLS))))


@pytest.mark.parametrize(
    ("law", "at", "in_r", "in_scipy", "in_a_sheet"),
    [
        (stats.norm(1, 2), 0.4, "norm({}, 1, 2)", "norm.{}({}, 1, 2)", "NORM.DIST({}, 1, 2, {})"),
        (stats.binom(9, 0.3), 2, "binom({}, 9, 0.3)", "binom.{}({}, 9, 0.3)", "BINOM.DIST({}, 9, 0.3, {})"),
        (stats.poisson(3), 2, "pois({}, 3)", "poisson.{}({}, mu=3)", "POISSON.DIST({}, 3, {})"),
        (stats.expon(0, 0.5), 0.4, "exp({}, 2)", "expon.{}({}, scale=0.5)", "EXPON.DIST({}, 2, {})"),
        (stats.gamma(3, 0, 0.5), 0.4, "gamma({}, 3, 2)", "gamma.{}({}, 3, scale=0.5)", "GAMMA.DIST({}, 3, 0.5, {})"),
        (stats.beta(2, 5), 0.4, "beta({}, 2, 5)", "beta.{}({}, 2, 5)", "BETA.DIST({}, 2, 5, {})"),
        (stats.t(4), 0.4, "t({}, df=4)", "t.{}({}, 4)", "T.DIST({}, 4, {})"),
        (stats.chi2(3), 0.4, "chisq({}, 3)", "chi2.{}({}, 3)", "CHISQ.DIST({}, 3, {})"),
    ],
)
def test_the_functions_of_a_law_have_scipys_values(law, at, in_r, in_scipy, in_a_sheet):
    density = "pmf" if hasattr(law, "pmf") else "pdf"
    height = getattr(law, density)(at)
    expected = {
        ("d" + in_r.format(at), in_scipy.format(density, at), in_a_sheet.format(at, "FALSE")): height,
        ("p" + in_r.format(at), in_scipy.format("cdf", at), in_a_sheet.format(at, "TRUE")): law.cdf(at),
        (f"p{in_r.format(at)[:-1]}, lower.tail=FALSE)", in_scipy.format("sf", at)): law.sf(at),
        ("q" + in_r.format(0.9), in_scipy.format("ppf", 0.9)): law.ppf(0.9),
    }
    for texts, true in expected.items():
        assert [number(text) for text in texts] == pytest.approx([true] * len(texts))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["{}·{}", "{}/({} + 1)", "exp(-{}) - {}", "2^({} - {})", "({} + {})/2"]),
    st.lists(st.decimals("0.01", "9.99", places=2), min_size=2, max_size=2),
)
def test_decimal_commas_give_what_decimal_points_do(formula, numbers):
    with_points = formula.format(*numbers)
    assert number(with_points.replace(".", ",")) == number(with_points)
