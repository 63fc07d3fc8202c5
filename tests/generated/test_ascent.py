"""No iteration of EM lowers the likelihood, as SciPy computes it, in mixtures that are drawn at random.

`PYTHONPATH=tests python -m generated.test_ascent 0 300` tries those seeds, and prints each fault.
"""

import re
import sys
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy import special, stats

import symbayes

# A law in its own unknown U, a shared one V and a covariate C; its twin; and a prior for U with its twin.
NORMAL, BETA, GAMMA = (
    ("Normal(0, 1)", stats.norm()),
    ("Beta(2, 3)", stats.beta(2, 3)),
    ("Gamma(2, rate=1)", stats.gamma(2)),
)
LAWS = [
    ("Normal(U, var=V)", lambda u, v, c: stats.norm(u, v**0.5), NORMAL),
    ("Normal(V, var=U)", lambda u, v, c: stats.norm(v, u**0.5), None),
    ("Normal(U*C, var=V)", lambda u, v, c: stats.norm(u * c, v**0.5), None),
    ("Normal(U + V*C, 1)", lambda u, v, c: stats.norm(u + v * c), None),
    ("Normal(U, 1)", lambda u, v, c: stats.norm(u), NORMAL),
    ("Bernoulli(U)", lambda u, v, c: stats.bernoulli(u), BETA),
    ("Binomial(5, U)", lambda u, v, c: stats.binom(5, u), BETA),
    ("Geometric(U)", lambda u, v, c: stats.geom(u), BETA),
    ("Poisson(U*C)", lambda u, v, c: stats.poisson(u * c), GAMMA),
    ("Exponential(rate=U)", lambda u, v, c: stats.expon(scale=1 / u), GAMMA),
    ("Gamma(2, rate=U)", lambda u, v, c: stats.gamma(2, scale=1 / u), GAMMA),
    ("LogNormal(U, 1)", lambda u, v, c: stats.lognorm(1, scale=np.exp(u)), NORMAL),
    ("Laplace(0, U)", lambda u, v, c: stats.laplace(0, u), None),
]


def tried(seed):
    """The status. Raises AssertionError if the likelihood, times any prior, falls or never rises."""
    random = np.random.default_rng(seed)
    law, twin, prior = LAWS[seed % len(LAWS)]
    is_binary, is_matrix, has_prior = map(bool, random.random(3) < [0.3, 0.4, 0.4 * bool(prior)])
    size, j, inner = 2 if is_binary else random.integers(2, 4), ", j" * is_matrix, " for j in 1..d" * is_matrix
    label, classes = ("Bernoulli(w)", "0..1") if is_binary else ("Categorical(w[k] for k in 1..K)", "1..K")
    written = re.sub(r"\b[UVC]\b", lambda m: {"U": f"u[z[i]{j}]", "V": "v", "C": f"c[i{j}]"}[m[0]], law)
    weights, (u, truth) = random.dirichlet([3] * size), random.uniform(0.1, 0.9, (2, size, 1 + 2 * is_matrix))
    start = {"w": weights[1]} if is_binary else {"w[k]": weights}
    start |= {f"u[k{j}]": u if is_matrix else u[:, 0]} | ({"v": 1.0} if "V" in law else {})
    text = f"z[i] ~ {label}; x[i{j}] ~ {written}{inner}; assume z hidden; estimate {', '.join(start)} by EM"
    text += f"; u[k{j}] ~ {prior[0]} for k in {classes}{', j in 1..d' * is_matrix}" if has_prior else ""
    if (derivation := symbayes.derive(text))[0].status != "iterative":
        return derivation[0].status
    c = random.uniform(2, 6, (40, u.shape[1]))
    x = twin(truth[random.integers(size, size=40)], 0.5, c).rvs(random_state=random)

    def height(w, u, v=None):
        u = np.reshape(u, (size, -1))
        each = twin(u, v, c[:, None])
        logs = (each.logpmf if hasattr(each.dist, "pmf") else each.logpdf)(x[:, None]).sum(axis=2)
        total = special.logsumexp(logs, b=[1 - w, w] if is_binary else w, axis=1).sum()
        return total + (prior[1].logpdf(u).sum() if has_prior else 0)

    data = {name: each if is_matrix else each[:, 0] for name, each in [("x", x), *[("c", c)] * ("C" in law)]}
    heights = [height(*each.values()) for each in (start, *islice(derivation.iterate(data, start), 6))]
    assert min(np.diff(heights)) > -1e-9 and heights[-1] > heights[0], (text, heights)
    return "iterative"


@pytest.mark.parametrize("first", [0, len(LAWS)])
def test_no_iteration_lowers_the_likelihood(first):
    outcomes = Counter(map(tried, range(first, first + len(LAWS))))
    assert outcomes["iterative"] >= len(LAWS) - 2, outcomes


if __name__ == "__main__":
    outcomes = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        try:
            outcomes[tried(seed)] += 1
        except Exception as fault:
            outcomes["fault"] += 1
            print(seed, "FAULT", repr(fault), flush=True)
    print(dict(outcomes))
