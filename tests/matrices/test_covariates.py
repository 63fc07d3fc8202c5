"""A scalar regression on many covariates, against NumPy's least squares."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.errors import NoEstimate, SymbayesError

derive = cache(symbayes.derive)
CUBIC = "a + b*t[i] + c*t[i]^2 + d*t[i]^3"


def many(count):
    return f"y[i] ~ Normal(b0 + {' + '.join(f'b{j}*x{j}[i]' for j in range(1, count + 1))}, sigma^2)"


def drawn(seed=0):
    random = np.random.default_rng(seed)
    data = {"t": random.normal(size=12), "y": random.normal(size=12), "w": random.uniform(1, 3, 12)}
    return data, np.vander(data["t"], 4, increasing=True)


def values(text, data, *wanted, **more):
    return [*derive(text).evaluate({name: data[name] for name in wanted}, **more).values()]


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([3, 4, 20]))
def test_least_squares(seed, count):
    *x, y = np.random.default_rng(seed).normal(size=(count + 1, 40))
    data = {"y": y, **{f"x{j}": each for j, each in enumerate(x, 1)}}
    fit, (squares,), *_ = np.linalg.lstsq(np.c_[np.ones(40), np.transpose(x)], y)
    found = derive(many(count)).evaluate(data)
    assert list(found) == [*(f"b{j}" for j in range(count + 1)), "sigma^2"]
    np.testing.assert_allclose([*found.values()], [*fit, squares / 40], rtol=1e-9)
    np.testing.assert_allclose(derive(many(count)).function()(**data), [*found.values()])


def test_the_document_is_short_and_three_coefficients_keep_their_formulas():
    assert len(str(derive(many(20)))) < 5000
    assert "design vector" in str(derive(many(3)))
    assert "design vector" not in str(derive(many(2)))


@pytest.mark.parametrize(
    "text",
    [
        f"y[i] ~ Normal({CUBIC}, var=v/w[i]); estimate a, b, c, d",
        f"y[i] ~ Normal({CUBIC}, 1) weighted by w[i]; estimate a, b, c, d",
        f"minimize sum(w[i]*({CUBIC} - y[i])^2) over a, b, c, d; assume w[i] > 0",
        f"loglikelihood -sum(w[i]*(y[i] - ({CUBIC}))^2)/2; estimate a, b, c, d; assume w[i] > 0",
    ],
)
def test_weights(text):
    data, design = drawn()
    root = np.sqrt(data["w"])
    right = np.linalg.lstsq(design * root[:, None], data["y"] * root)[0]
    np.testing.assert_allclose(values(text, data, "t", "y", "w"), right)


@pytest.mark.parametrize(
    ("text", "weights", "centres"),
    [
        (f"y[i] ~ Normal({CUBIC}, 1); " + "; ".join(f"{e} ~ Normal(0, var=1/2)" for e in "abcd"), [2, 2, 2, 2], 0),
        (f"y[i] ~ Normal({CUBIC}, var=2); b ~ Normal(0, 1); d ~ Normal(3, var=4)", [0, 2, 0, 0.5], [0, 0, 0, 3]),
        (f"minimize sum((y[i] - ({CUBIC}))^2) + 3*(b^2 + c^2 + d^2) over a, b, c, d", [0, 3, 3, 3], 0),
    ],
)
def test_priors_and_penalties(text, weights, centres):
    data, design = drawn(1)
    right = np.linalg.solve(design.T @ design + np.diag(weights), design.T @ data["y"] + np.multiply(weights, centres))
    np.testing.assert_allclose(values(text + "; estimate a, b, c, d" * ("~" in text), data, "t", "y"), right)


def test_an_offset_signs_and_a_function_of_the_coefficients():
    data, design = drawn(2)
    text = "y[i] ~ Normal(w[i] + a - b*t[i] - c*t[i]^2/2 - d*t[i]^3, s^2); estimate a, b, c, d, s, b/c"
    found = derive(f"{text}; find Bias(hat(b))").evaluate(data)
    fit, (squares,), *_ = np.linalg.lstsq(design * [1, -1, -0.5, -1], data["y"] - data["w"])
    np.testing.assert_allclose([*found.values()], [*fit, np.sqrt(squares / 12), fit[1] / fit[2], 0])


def test_sampling_properties_of_ridge():
    data, design = drawn(3)
    priors = "; ".join(f"{each} ~ Normal(0, 1)" for each in "abcd")
    asked = "Var(hat(b)), Cov(hat(a), hat(c) - 2*hat(d)), Bias(hat(c))"
    text = f"y[i] ~ Normal({CUBIC}, s^2); {priors}; estimate a, b, c, d; find {asked}"
    linear = np.linalg.solve(design.T @ design + 4 * np.eye(4), design.T)
    spread, truth = 4 * linear @ linear.T, np.array([1.0, -2, 3, 0.5])
    right = [spread[1, 1], spread[0, 2] - 2 * spread[0, 3], (linear @ design @ truth - truth)[2]]
    np.testing.assert_allclose(values(text, data, "t", s=2, **dict(zip("abcd", truth, strict=True))), right)


def test_a_singular_design_and_the_problems_own_data():
    with pytest.raises(NoEstimate) as caught:
        derive(f"y[i] ~ Normal({CUBIC}, 1)").evaluate(t=[1, 2, 3, 1, 2], y=[1, 2, 3, 4, 5])
    assert caught.value.status == "not-unique"
    found = derive(f"y[i] ~ Normal({CUBIC}, 1); data t = [0, 1, 2, 3], y = [1, 4, 15, 40]")
    assert [each["number"] for each in found.to_dict()["results"]] == ["1"] * 4


def test_four_coefficients_still_export_to_sql():
    assert "SELECT" in symbayes.export(derive("y[i] ~ Normal(a + b*t[i] + c*u[i] + d*v[i], 1)"), "sql")
    with pytest.raises(SymbayesError, match="Export this to numpy"):
        symbayes.export(derive(many(20)), "sql")


def test_what_is_no_free_least_squares_keeps_its_own_engines():
    groups = " + ".join(f"m{k}*1(g[i] = {k})" for k in range(1, 5))
    for text in (f"y[i] ~ Normal({groups}, 1)", "y[i] ~ Normal(a + b*t[i] + c*u[i] + 2*d*u[i], 1)"):
        assert "design vector" not in str(derive(text))


def test_the_audit_and_a_verdict():
    found = derive("y[i] ~ Normal(a + b*x[i] + c*u[i] + d*v[i], s^2); b ~ Normal(1, t^2); estimate a, b, c, d")
    assert found.audit() == []
    centred = "mean(y) - hat(b)*mean(x) - hat(c)*mean(u) - hat(d)*mean(v)"
    assert [symbayes.check(found, each, "a").status for each in (centred, "mean(y)")] == ["correct", "incorrect"]


def test_another_goal_goes_to_its_own_engine(monkeypatch):
    monkeypatch.delenv("SYMBAYES_DEBUG", raising=False)
    data, _ = drawn(4)
    text = f"y[i] ~ Normal({CUBIC} + g*w[i], 1); estimate a, b, c, d, g; find Fisher(g)"
    assert values(text, data, "t", "y", "w")[-1] == pytest.approx(data["w"] @ data["w"])
