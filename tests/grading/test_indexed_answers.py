"""Answers to problems with indexed unknowns."""

from functools import cache

import pytest
from click.testing import CliRunner

import symbayes
from symbayes.cli.app import app

DIE = "x[i] ~ Categorical(theta[k] for k in 1..K); estimate theta[k]"
GROUPS = "y[i] ~ Normal(mu[g[i]], sigma^2); assume g[i] in 1..K; estimate mu[k], sigma^2"
ON_DATA = f"{GROUPS}; data g = [b, a, b, a, a]; data y = [1, 2, 4, 3, 5]"
RAGGED = "y[k, j] ~ Poisson(r[k]) for k in 1..K, j in 1..m[k]; estimate r[k]"
CHAIN = "s[t] ~ Categorical(A[s[t-1], k] for k in 1..K) for t in 2..T; estimate A[j, k]"
COUNTS = "c ~ Multinomial(p[k] for k in 1..K); p ~ Dirichlet(alpha[k] for k in 1..K); find Posterior(p)"
RATES = "y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; r[k] ~ Gamma(a, rate=b) for k in 1..K; find Posterior(r[k])"
MIXTURE = "z[i] ~ Bernoulli(w); x[i] ~ Normal(mu if z[i] = 1 else 0, var=v); assume z hidden; estimate w, mu, v by EM"
TABLE = "network A -> C; A in {yes, no}; C in {no, yes}; estimate P(C = yes | A = yes)"
TOTAL = "sum(y[i]*1(g[i] = k))"

derived = cache(symbayes.derive)


@pytest.mark.parametrize(
    ("problem", "target", "answer", "status"),
    [
        (DIE, None, "N_k/N", "correct"),
        (DIE, None, r"\hat{\theta}_k = \frac{n_k}{\sum_j N_j}", "correct"),
        (DIE, None, r"1 - \frac{1}{n} \sum_{l \neq k} N_l", "correct"),
        (DIE, None, "sum(1(x[i] = K))/n", "incorrect"),
        (DIE, None, "(N_k + 1)/(n + K)", "incorrect"),
        (DIE, None, "N_k/n + 1(n > 50)", "undecided"),
        (DIE, None, "x[i]", "unreadable"),
        (GROUPS, "mu[k]", r"\bar{y}_k", "correct"),
        (GROUPS, "mu[k]", r"\frac{1}{N_k} \sum_{i: g_i = k} y_i", "correct"),
        (GROUPS, "mu[k]", "ybar", "incorrect"),
        (GROUPS, "sigma^2", "sum((y[i] - ybar[g[i]])^2)/n", "correct"),
        (GROUPS, "sigma^2", "(sum(y^2) - sum(N_k*hat(mu[k])^2))/n", "correct"),
        (GROUPS, "sigma^2", "sum((y[i] - hat(mu[g[i]]))^2)/(n - K)", "incorrect"),
        (GROUPS, "sigma^2", "sum((y[i] - mu[g[i]])^2)/n", "incorrect"),
        (ON_DATA, "mu[k]", "[3.33, 2.5]", "correct"),
        (ON_DATA, "mu[k]", "[2.5, 3.33]", "incorrect"),
        (ON_DATA, "sigma^2", "11/6", "correct"),
        (ON_DATA, "sigma^2", "2.2", "incorrect"),
        (RAGGED, None, r"\frac{1}{m_k} \sum_j y_{kj}", "correct"),
        (RAGGED, None, "sum(y[k, j] for j in 1..m[k])/m[1]", "incorrect"),
        (CHAIN, None, r"N_{jk}/\sum_l N_{jl}", "correct"),
        (CHAIN, None, "N[j, k]/sum(1(s[t] = j) for t in 1..T)", "incorrect"),
        (CHAIN, None, "hat(A[k, j]) = N[k, j]/sum(N[k, l] for l in 1..K)", "undecided"),
        (COUNTS, None, "p | c ~ Dir(c[j] + alpha[j] for j in 1..K)", "correct"),
        (COUNTS, None, "Dirichlet(alpha_1 + c_1, ..., alpha_K + c_K)", "correct"),
        (COUNTS, None, "Dirichlet(alpha + c - 1)", "incorrect"),
        (COUNTS, None, "Dirichlet(alpha[k] + c[k] for k in 2..K)", "incorrect"),
        (MIXTURE, "v", "sum(r[i]*(x[i] - mu)^2 + (1 - r[i])*x[i]^2)/n", "correct"),
        (MIXTURE, "v", "sum(r[i]*(x[i] - hat(mu))^2)/sum(r[i])", "incorrect"),
        (TABLE, None, "P(C = yes | A = yes) = sum(1(A[i] = yes and C[i] = yes))/sum(1(A[i] = yes))", "correct"),
        (TABLE, None, "sum(1(A[i] = yes and C[i] = no))/sum(1(A[i] = yes))", "incorrect"),
        (RATES, None, f"Gamma(a + {TOTAL}, b + N_k)", "correct"),
        (RATES, None, f"∝ r[k]^(a + {TOTAL} - 1)*exp(-(b + N_k)*r[k])", "correct"),
        (RATES, None, f"Gamma(a + {TOTAL}, rate=b + n)", "incorrect"),
    ],
)
def test_verdicts(problem, target, answer, status):
    assert symbayes.check(derived(problem), answer, target).status == status


def test_a_witness_has_the_data_and_the_index():
    witness = symbayes.check(derived(DIE), "N_k/K").counterexample
    x, k = witness["values"]["x"].strip("[]").split(", "), witness["values"]["k"]
    top, _, bottom = witness["right"].partition("/")
    assert int(top) / int(bottom or 1) == pytest.approx(x.count(k) / len(x))


def test_working_goes_to_a_person():
    assert symbayes.check_working(derived(DIE), ["theta[k] = N_k/n"]).status == "undecided"


def test_a_class_is_marked(tmp_path):
    (assignment := tmp_path / "die.toml").write_text(f'[[question]]\ncolumn = "q"\nproblem = "{DIE}"\n')
    (sheet := tmp_path / "class.csv").write_text("name,q\nAda,N_k/n\nBo,1/K\n")
    outcome = CliRunner().invoke(app, ["grade", str(assignment), str(sheet), "-o", str(marks := tmp_path / "m.csv")])
    assert outcome.exit_code == 0, outcome.output
    assert [row.split(",")[2] for row in marks.read_text().splitlines()[1:]] == ["correct", "incorrect"]


def test_the_command():
    outcome = CliRunner().invoke(app, ["check", GROUPS, "ybar_k", "--target", "mu[k]"])
    assert outcome.exit_code == 0, outcome.output
