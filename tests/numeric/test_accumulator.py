import pickle
from functools import cache, reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from local_spark import spark_session

import symbayes

derive = cache(symbayes.derive)
GAUSSIAN, LINE = "x[i] ~ Normal(mu, sigma^2)", "y[i] ~ Normal(a + b*t[i], sigma^2)"
NOW = 1.7e9


def stamps(random, n):
    """In eighths of a second, so that each is the decimal that it prints as."""
    return NOW + random.permutation(40 * n)[:n] / 8


def drifting(random, n):
    t = stamps(random, n)
    return {"t": t, "y": 1000 * (t - NOW) + random.integers(-40, 40, n) / 8}


MODELS = {
    GAUSSIAN: lambda random, n: {"x": stamps(random, n)},
    LINE: drifting,
    "y[i] ~ Normal(b*t[i], sigma^2)": lambda random, n: {"t": random.random(n), "y": random.normal(size=n)},
    "y[i] ~ Normal(a + b*t[i], var=sigma^2/w[i])": lambda r, n: drifting(r, n) | {"w": 10.0 ** r.integers(-2, 3, n)},
    "x[i] ~ LogNormal(mu, sigma^2)": lambda random, n: {"x": stamps(random, n)},
    "x[i] ~ Pareto(scale=m, shape=alpha)": lambda random, n: {"x": stamps(random, n)},
    "x[i] ~ Weibull(shape=40, scale=s)": lambda random, n: {"x": 1e20 * random.random(n)},
    "x[i] ~ Gamma(a, scale=s)": lambda random, n: {"x": random.gamma(3, 2, n)},
    "x[i] ~ Poisson(l*t[i])": lambda r, n: {"t": (t := np.arange(n) % 3), "x": r.poisson(5 * t)},
    f"{GAUSSIAN}; find Confidence(mu, 95%); find sum((x[i] - mean(x))^4)/n": lambda r, n: {"x": r.gamma(2, 9, n)},
}


@cache
def exported(model):
    module = {"__name__": "exported"}
    exec(symbayes.export(derive(model), accumulator=True), module)
    return module["Accumulator"]


def flat(values):
    return np.hstack([*values])


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=6)
@given(seed=st.integers(0, 999), cuts=st.lists(st.integers(0, 14), max_size=8))
def test_any_split_and_order_give_what_evaluate_does(model, seed, cuts):
    random = np.random.default_rng(seed)
    data = MODELS[model](random, 14)
    expected = derive(model).evaluate(data)
    parts = [
        {name: each[rows] for name, each in data.items()} for rows in np.split(random.permutation(14), sorted(cuts))
    ]
    for new in (derive(model).accumulator, exported(model)):
        in_turn = reduce(lambda so_far, part: so_far.update(**part), parts, new())
        apart = [new().update(**part) for part in parts]
        while apart[1:]:
            apart.append(apart.pop(random.integers(len(apart))).merge(apart.pop(0)))
        for found in (in_turn.result(), apart[0].result()):
            assert not isinstance(found, dict) or found.keys() == expected.keys()
            values = found.values() if isinstance(found, dict) else found
            np.testing.assert_allclose(flat(values), flat(expected.values()), rtol=1e-9)


def test_single_values_pickles_and_a_merge_that_changes_neither():
    first = pickle.loads(pickle.dumps(derive(GAUSSIAN).accumulator().update(x=NOW + 4).update(x=NOW + 7)))
    second = derive(GAUSSIAN).accumulator().update({"x": [NOW + 13, NOW + 16], "note": ["a", "b"]})
    assert first.merge(second).result() == {"mu": NOW + 10, "sigma^2": 22.5}
    assert (first.result()["sigma^2"], second.result()["sigma^2"]) == (2.25, 2.25)
    assert len(pickle.dumps(first.update(x=np.arange(1e5)))) == len(pickle.dumps(first.update(x=np.arange(1e5))))


def test_each_sample_has_its_own_size():
    two = derive(f"{GAUSSIAN}; y[j] ~ Normal(nu, sigma^2) for j in 1..m")
    expected = two.evaluate(x=[1, 2, 6], y=[3, 9])
    assert two.accumulator().update(x=[1, 2], y=3).update(y=9).update(x=6).result() == pytest.approx(expected)
    with pytest.raises(symbayes.SymbayesError, match="some values of y"):
        two.accumulator().update(x=[1, 2]).result()


def test_a_stated_size_is_that_of_the_whole_sample():
    half = derive(f"{GAUSSIAN} for i in 1..4").accumulator().update(x=[1, 3])
    assert half.merge(half).result() == {"mu": 2, "sigma^2": 1}
    with pytest.raises(symbayes.SymbayesError, match="4 values of x"):
        half.result()


def test_constants_and_bad_data():
    trials = derive("x[i] ~ Binomial(m, p)")
    accumulator = trials.accumulator().update(x=[3, 5], m=10)
    refusals = {
        r"x = 11 and m = 10 \(value 2 of 2\)": lambda: accumulator.update(x=[1, 11]),
        "x has a missing value": lambda: accumulator.update(x=np.nan),
        "it was 10, and now is 12": lambda: accumulator.update(x=1, m=12),
        "it was 10, and now is 9": lambda: accumulator.merge(trials.accumulator(m=9).update(x=1)),
        "weights, which is not in the problem": lambda: accumulator.update(x=1, weights=2),
        "no value for m": lambda: trials.accumulator().update(x=1),
        "m = -1": lambda: trials.accumulator(m=-1),
        "no rows yet": trials.accumulator(m=3).update(x=[]).result,
        "the same problem": lambda: accumulator.merge(derive(GAUSSIAN).accumulator()),
    }
    for message, misuse in refusals.items():
        with pytest.raises(symbayes.SymbayesError, match=message):
            misuse()
    assert accumulator.result() == {"p": 0.4}


def test_a_failed_condition_gives_the_boundary_or_the_reason():
    assert derive("x[i] ~ Exponential(rate=l); assume l <= 5").accumulator().update(x=[0, 0]).result() == {"l": 5}
    with pytest.raises(symbayes.NoEstimate, match="no-maximum"):
        derive(GAUSSIAN).accumulator().update(x=[0.1] * 3).update(x=[0.1] * 7).result()
    with pytest.raises(symbayes.SymbayesError, match="holds only if"):
        derive(LINE).accumulator().update(t=[0.1, 0.2], y=[1, 2]).update(t=0.3, y=3).result()


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("x[i] ~ Laplace(m, s)", "a median takes all the values"),
        ("x[i] ~ Cauchy(m, 1)", "goes through all the rows"),
        ("y[i] ~ Normal(b*i, 1)", "the order of the rows"),
        ("x[i] ~ Poisson(l); find sum(abs(x[i] - mean(x)))", "a second pass"),
        ("P(A) = p; find P(not A)", "no sample"),
        ("x[i] ~ Poisson(l[g[i]]); assume g[i] in 1..K; estimate l[k]", "groups"),
    ],
)
def test_what_cannot_stream_says_why(model, reason):
    with pytest.raises(symbayes.SymbayesError, match=reason):
        derive(model).accumulator()


def test_over_spark_partitions(tmp_path):
    data = drifting(np.random.default_rng(0), 60)
    with spark_session(tmp_path) as session:
        rows = session.sparkContext.parallelize(np.column_stack([data["t"], data["y"]]).tolist(), 3)
        found = rows.aggregate(
            derive(LINE).accumulator(), lambda a, row: a.update(t=row[0], y=row[1]), lambda a, b: a.merge(b)
        )
    assert found.result() == pytest.approx(derive(LINE).evaluate(data), rel=1e-9)
