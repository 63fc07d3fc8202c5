"""Draws problems with indexed unknowns: classes, groups, chains and mixtures, with priors and shared unknowns."""

import re
from random import Random
from typing import NamedTuple

# A law in its own unknown U, a shared one V and a covariate C; and a prior for U.
LAWS = [
    ("Normal(U, V^2)", "Normal(m0, tau^2)"),
    ("Normal(U, var=V)", "Normal(0, var=w0)"),
    ("Normal(V, var=U)", "InverseGamma(a0, scale=b0)"),
    ("Normal(U*C, V^2)", "Normal(0, 1)"),
    ("Normal(U + V*C, 1)", "Normal(0, 1)"),
    ("Bernoulli(U)", "Beta(a0, b0)"),
    ("Bernoulli(U)", "Beta(2, 3)"),
    ("Binomial(5, U)", "Beta(2, 2)"),
    ("Geometric(U)", "Beta(3, 2)"),
    ("Poisson(U)", "Gamma(a0, rate=b0)"),
    ("Poisson(U*C)", "Gamma(2, rate=b0)"),
    ("Exponential(rate=U)", "Gamma(3, rate=2)"),
    ("Exponential(mean=U)", "InverseGamma(3, scale=b0)"),
    ("Gamma(2, rate=U)", "Gamma(a0, rate=b0)"),
    ("LogNormal(U, V^2)", "Normal(0, tau^2)"),
    ("Laplace(0, U)", "InverseGamma(2, scale=1)"),
    ("Uniform(0, U)", ""),
    ("density(U*x^(U - 1), 0 < x < 1)", "Gamma(2, rate=1)"),
]
LABELS = [
    "assume g[i] in 1..K",
    "g[i] ~ Categorical(q[k] for k in 1..K)",
    "g[i] ~ Bernoulli(phi)",
    "assume g[i] in 1..3",
]
CHAINS = [
    ("x[t] ~ Normal(u*x[t-1], v^2) for t in 2..T", "u, v^2"),
    ("x[t] ~ Normal(b + u*x[t-1], v^2) for t in 2..T", "b, u, v^2"),
    ("x[t] ~ Normal(b*x[t-1] + u*x[t-2], 1) for t in 3..T", "b, u"),
    ("x[t] ~ Normal(x[t-1] + u*c[t], v^2) for t in 2..T", "u, v^2"),
    ("x[t] ~ Normal(u*x[t-1], v^2) for t in 2..T; u ~ Normal(m0, tau^2)", "u"),
    ("x[t] ~ Poisson(u*(1 + x[t-1])) for t in 2..T; assume x[t] >= 0", "u"),
    ("x[t] ~ Exponential(rate=u/x[t-1]) for t in 2..T; assume x[t] > 0", "u"),
    ("x[t] ~ Binomial(x[t-1], u) for t in 2..T", "u"),
    ("x[t] ~ Bernoulli(u[x[t-1]]) for t in 2..T", "u[k]"),
    ("x[t] ~ Categorical(A[x[t-1], k] for k in 1..K) for t in 2..T", "A[j, k]"),
    ("x[t] ~ Categorical(A[x[t-1], k] for k in 1..K) for t in 2..T; A[j] ~ Dirichlet(2 for k in 1..K)", "A[j, k]"),
    ("x[k, t] ~ Normal(u[k]*x[k, t-1], v^2) for k in 1..K, t in 2..T", "u[k], v^2"),
]


class Drawn(NamedTuple):
    text: str


def draw(seed):
    random = Random(seed)
    return Drawn("; ".join(random.choice([_groups] * 5 + [_outcomes, _chain, _mixture])(random)))


def _groups(random):
    law, prior = random.choice(LAWS)
    label = random.choice(LABELS)
    classes = "k in " + ("1..K" if "K" in label else "1..3" if "3" in label else "0..1")
    x, own, ranges, member, over, rest = random.choice(
        [
            ("x[i]", "u[g[i]]", "", "u[k]", classes, [label]),
            ("x[i]", "u[g[i]]", "", "u[k]", classes, [label]),
            ("x[i, j]", "u[g[i], j]", " for j in 1..d", "u[k, j]", f"{classes}, j in 1..d", [label]),
            ("x[i, j]", "u[g[i]]", " for j in 1..d", "u[k]", classes, [label]),
            ("x[k, j]", "u[k]", " for k in 1..K, j in 1..m", "u[k]", "k in 1..K", []),
            ("x[k, j]", "u[j]", " for k in 1..K, j in 1..m", "u[j]", "j in 1..m", []),
            ("x[k, j]", "u[k]", " for k in 1..K, j in 1..m[k]", "u[k]", "k in 1..K", []),
        ]
    )
    has_prior, covariate = prior and random.random() < 0.5, x.replace("x", "c")
    is_own = not has_prior and "V" in law and random.random() < 0.3
    shared, target = (own.replace("u", "v"), member.replace("u", "v")) if is_own else ("v", "v")
    written = re.sub(r"U(?![a-z])", own, law)
    yield f"{x} ~ {written.replace('V', shared).replace('C', covariate)}{ranges}"
    yield from rest
    yield from [f"assume {covariate} > 0"] * ("C" in law)
    yield from [f"assume {member} > 0"] * ("density" in law)
    yield from [f"{member} ~ {prior} for {over}"] * bool(has_prior)
    seen = "x, g" if rest and "~" in label else "x"
    if has_prior and random.random() < 0.6:
        yield "find " + random.choice(["E[M | S]", "Var(M | S)", "Posterior(M)"]).replace("M", member).replace(
            "S", seen
        )
    elif not has_prior and random.random() < 0.25:
        asked = random.choice([member, *[target + "^2" * ("V^2" in law)] * ("V" in law)])
        yield f"find {random.choice(['Bias', 'MSE', 'Var'])}(hat({asked}))"
    elif random.random() < 0.15:
        total = f"sum({x}{random.choice(['', '^2'])}{ranges or ' for i in 1..n'})"
        yield f"find {random.choice(['E', 'Var'])}({total.replace(', j in', ' for j in')})"
    else:
        targets = [member, *[target + "^2" * ("V^2" in law)] * ("V" in law and (is_own or random.random() < 0.7))]
        targets += [name for name in ("q[k]", "phi") if rest and name in label and random.random() < 0.7]
        yield "estimate " + ", ".join(random.sample(targets, len(targets)))


def _outcomes(random):
    data, law = random.choice(
        [("x", "x[i] ~ Categorical(u[k] for k in 1..K)"), ("c", "c ~ Multinomial(u[k] for k in 1..K)")]
    )
    yield law
    if prior := random.choice(["", "a0[k]", "a0", "2", "a0*w0[k]"]):
        yield f"u ~ Dirichlet({prior} for k in 1..K)"
    questions = [f"E[u[k] | {data}]", f"Var(u[k] | {data})", "Posterior(u)", f"Evidence({data})", "Posterior(u[k])"]
    questions += [f"E[u[1] | {data}]", *["P(x_new = 2 | x)"] * (data == "x")]
    yield f"find {random.choice(questions)}" if prior and random.random() < 0.7 else "estimate u[k]"


def _mixture(random):
    law, _ = random.choice([each for each in LAWS if "C" not in each[0] and "Uniform" not in each[0]])
    label, own = random.choice([(LABELS[1], "q[k]"), (LABELS[2], "phi")])
    yield f"{label}; x[i] ~ {re.sub(r'U(?![a-z])', 'u[g[i]]', law).replace('V', 'v')}; assume g hidden"
    yield from ["assume u[k] > 0"] * ("density" in law)
    yield f"estimate {own}, u[k]{', v' * ('V' in law)}{'^2' * ('V^2' in law)} by EM"


def _chain(random):
    law, targets = random.choice(CHAINS)
    yield f"{law}; estimate {targets}"
