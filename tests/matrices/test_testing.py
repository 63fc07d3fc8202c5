"""Tests and intervals in a normal linear model, against least squares done by NumPy."""

import numpy as np
import pytest
from scipy import stats

import symbayes

MODEL = "assume X in R^(n x p); y ~ Normal(X*b, sigma^2*I); "
RANDOM = np.random.default_rng(3)
X, Y = RANDOM.normal(size=(9, 3)), RANDOM.normal(size=9)
FIT = np.linalg.lstsq(X, Y, rcond=None)[0]
COVARIANCE = np.sum((Y - X @ FIT) ** 2) / 6 * np.linalg.inv(X.T @ X)


def values(text, **data):
    return [*symbayes.derive(MODEL + text).evaluate(X=X, y=Y, **data).values()]


def test_a_contrast():
    c = np.array([1.0, -2, 0])
    t = (c @ FIT - 1) / np.sqrt(c @ COVARIANCE @ c)
    asked = "PValue(c^T*b = 1), PValue(c^T*b = 1 vs c^T*b < 1), PValue(c^T*b <= 1 vs c^T*b > 1)"
    expected = [2 * stats.t.sf(abs(t), 6), stats.t.cdf(t, 6), stats.t.sf(t, 6)]
    assert values(f"assume c in R^p; find {asked}", c=c) == pytest.approx(expected)


def test_an_interval_for_one_coefficient():
    (found,) = values("find Confidence(b[2], 90%)")
    assert tuple(found) == pytest.approx(stats.t.interval(0.9, 6, FIT[1], COVARIANCE[1, 1] ** 0.5))


def test_several_contrasts_at_once():
    chance = stats.f.sf(FIT[:2] @ np.linalg.solve(COVARIANCE[:2, :2], FIT[:2]) / 2, 2, 6)
    text = "assume C in R^(q x p); find PValue(C*b = 0), Test(C*b = 0, high), Test(C*b = 0, low)"
    found = values(text, C=np.eye(3)[:2], high=chance * 1.01, low=chance * 0.99)
    assert found == [pytest.approx(chance), True, False]


def test_a_known_variance_gives_a_normal_pivot():
    z = FIT[0] / (2 * np.linalg.inv(X.T @ X)[0, 0] ** 0.5)
    assert values("assume sigma known; find PValue(b[1] = 0)", sigma=2) == pytest.approx([2 * stats.norm.sf(abs(z))])


@pytest.mark.parametrize(
    "text",
    [
        "find PValue(b[1]*b[2] = 0)",
        "find PValue(sigma = 1)",
        "assume b[1] >= 0; find PValue(b[1] = 0)",
        "b ~ Normal(0, I); find PValue(b[1] = 0)",
        "find Confidence(b, 95%)",
    ],
)
def test_what_has_no_such_pivot_is_unsolved(text):
    assert symbayes.derive(MODEL + text).results[0].status == "unsolved"
