"""Every density against SciPy's."""

import pytest
from peer_laws import PEER_LAWS
from scipy import stats

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import Environment, holds, value

LAWS = {
    **PEER_LAWS,
    "NegativeBinomial(3, 0.4)": stats.nbinom(3, 0.4),
    "Normal(1, 2^2)": stats.norm(1, 2),
    "Normal(1, sd=2)": stats.norm(1, 2),
    "Normal(mean=1, precision=4)": stats.norm(1, 0.5),
    "LogNormal(0, var=4)": stats.lognorm(2),
    "LogNormal(0, precision=4)": stats.lognorm(0.5),
    "HalfNormal(sd=2)": stats.halfnorm(0, 2),
    "Gamma(3, rate=2)": stats.gamma(3, 0, 0.5),
    "StudentT(4, loc=1)": stats.t(4, 1),
    "StudentT(4, loc=1, scale=2)": stats.t(4, 1, 2),
}


def test_every_family_is_compared():
    assert {typed.partition("(")[0] for typed in LAWS} == set(FAMILIES)


@pytest.mark.parametrize(("typed", "peer"), LAWS.items())
def test_density_and_support(typed, peer):
    (law,) = read_problem(f"X ~ {typed}; find E[X]").laws
    for x in range(-1, 9) if law.discrete else (-1.3, 0.2, 0.7, 1.9, 3.1, 6.5):
        env = Environment({"X": x})
        ours = float(value(law.density, env)) if all(holds(fact, env) for fact in law.support) else 0
        assert ours == pytest.approx(peer.pmf(x) if law.discrete else peer.pdf(x), rel=1e-9)


def test_laws_on_the_simplex():
    prior, counts = read_problem("(p, q, r) ~ Dirichlet(2, 3, 1.5); (a, b, c) ~ Multinomial(p, q, r)").laws
    env = Environment({"p": 0.25, "q": 0.125, "r": 0.625, "a": 2, "b": 0, "c": 3})
    assert float(value(prior.density, env)) == pytest.approx(stats.dirichlet([2, 3, 1.5]).pdf([0.25, 0.125, 0.625]))
    assert float(value(counts.density, env)) == pytest.approx(stats.multinomial(5, [0.25, 0.125, 0.625]).pmf([2, 0, 3]))
